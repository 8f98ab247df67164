#!/bin/sh
# Judges all the logs so far, week by week. Fails if the ranker is bad in any week.
exec kbeval judge ranking logs/ \
    -c 'product=product_*,customer=customer_*' --given complete_log \
    --every week --sequential --fail-on bad --report ranker.html
