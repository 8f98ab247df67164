#!/bin/sh
# Judges all the logs so far, week by week. Fails if the ranker is bad in any week,
# or if the latest complete week is worse than those before.
exec kbeval judge ranking logs/ -c 'product=product_*' \
    --every week --sequential --fail-on bad --fail-on-drop --report ranker.html
