import narwhals as nw

import kbeval
from kbeval import Estimate, Kind, Measurement, Unmeasurable


@kbeval.tester(item=Kind.LABEL, list=Kind.LABEL, least=Kind.AMOUNT, margin=Kind.AMOUNT)
def variety(log, *, item, list_, least, margin):
    """Does a list hold more than so many different values, on average?"""
    lists = log.frame.group_by(list_.name).agg(kinds=item.col.n_unique())
    kinds = nw.col("kinds")
    found = log.collect(lists.select(mean=kinds.mean(), spread=kinds.std(), lists=nw.len()))
    mean, spread, count = (found[name][0] for name in ("mean", "spread", "lists"))
    if count < 30:
        raise Unmeasurable(f"there are {count} lists, and it takes 30", too_few=True)
    return Measurement(
        Estimate(float(mean - least.value), float(spread / count**0.5), int(count)),
        margin.value,
        unit="list",
        summary=f"A list holds {mean:.1f} different values of {item.label}.",
    )
