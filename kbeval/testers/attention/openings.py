"""Where a live order could do better, from the sample: a learned order, and its worst segments."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from kbeval.data.answers import Answers
from kbeval.data.planner.groups import MISSING_SEGMENT
from kbeval.data.sample import Sample
from kbeval.model.text import figure
from kbeval.stats.arrays import Codes, Mask, dense, mid_ranks
from kbeval.stats.estimates import FEWEST_CLUSTERS
from kbeval.stats.influence import by_cluster, clustered, count_clusters
from kbeval.testers.attention.change import change
from kbeval.testers.attention.moves import sorted_by
from kbeval.testers.attention.shown import BUCKETS, Shown
from kbeval.testers.attention.sources import Curves
from kbeval.testers.base.measurement import REPORTED_ALPHA, Measurement, Unmeasurable
from kbeval.testers.order_worth import OrderWorth
from kbeval.testers.ranking.fitted import regress
from kbeval.testers.ranking.lists import Lists

_COMMONEST, _QUANTILES = 20, 4  # segments of one attribute
_MOST_NAMED = 3


def openings(
    tester: OrderWorth, got: Answers, curves: Curves
) -> tuple[dict[str, object], tuple[str, ...]]:
    """Details and notes."""
    details: dict[str, object] = {"headroom": None, "worst_segments": []}
    notes = []
    with suppress(Unmeasurable):
        details["worst_segments"] = worst = _worst_segments(tester, got, curves)
        notes += [
            f"The order does worse where {found['segment']}: {found['worth']:+.0%} over a shuffle, "
            f"against {found['elsewhere']:+.0%} elsewhere. Attention that differs there would look "
            "the same; if it may, bind `surface`."
            for found in worst[:1]
        ] + [f"So it does where {s['segment']}: {s['worth']:+.0%}." for s in worst[1:]]
        value, (low, high) = _headroom(tester, got, curves)
        details["headroom"] = {"relative": value, "relative_interval": (low, high)}
        notes.insert(
            0,
            f"Headroom: an order learned from the logged attributes, on other lists, would change "
            f"the outcome by {value:+.1%} ({low:+.1%} to {high:+.1%}).",
        )
    return details, tuple(notes)


def _surfaces(
    tester: OrderWorth, sample: Sample, lists: Lists
) -> Iterator[tuple[Any, Mask, Shown]]:
    """The sample's lists on each surface that has a curve, weighted to stand for the log."""
    outcome, labels, codes = sample[tester.of][lists.row], [""], np.zeros(len(lists), np.intp)
    if tester.surface:
        labels, codes = [*sample.levels(tester.surface), MISSING_SEGMENT], sample[tester.surface]
        codes = codes[lists.row] % len(labels)
    cases = tester.listing.cases(outcome)
    for name, slots in tester.listing.surfaces:
        if name in labels and (inside := codes == labels.index(name)).any():
            rows = lists.take(inside)
            place, weight = slots.places(sample[tester.position][rows.row]), rows.weight
            taken = outcome[inside] * weight, cases[inside] * weight
            bucket = rows.cluster % BUCKETS
            yield name, inside, Shown(dense(rows.run), slots, place, *taken, bucket, rows.ranked)


def _headroom(
    tester: OrderWorth, got: Answers, curves: Curves
) -> tuple[float, tuple[float, float]]:
    if (features := tester.features(got)).traces or not (features.varying or tester.item):
        raise Unmeasurable("no attribute can teach an order")
    fitted = tester.fitted(got)
    scores, fit = fitted.scores.both, fitted.fit
    # With no time, an item's own clicks may have reordered the lists that it was learned from.
    if not fitted.scores.timed and (earlier := fitted.scores.without_hindsight) is not None:
        if not earlier.shape[1]:
            raise Unmeasurable("only hindsight could teach an order")
        scores, fit = earlier, regress(fitted.lists, earlier)
    appeal = scores @ fit.slopes[: scores.shape[1]]
    moves = {
        name: sorted_by(rows, appeal[inside])
        for name, inside, rows in _surfaces(tester, got["rows"], fitted.lists)
        if name in curves
    }
    own = {name: curves[name] for name in moves}
    found = change(moves, own, got["lists"], tester)
    whole = Measurement(found.estimate, 0, cross_checks=found.cross_checks)
    return found.estimate.value, whole.interval(REPORTED_ALPHA)


def _worst_segments(tester: OrderWorth, got: Answers, curves: Curves) -> list[dict[str, Any]]:
    """Those in which a shuffle would plainly lose less than elsewhere, allowing for the search."""
    sample, lists = got["rows"], tester.served(got).ranked()
    live, shuffled = np.zeros((2, len(lists)))
    for name, inside, rows in _surfaces(tester, sample, lists):
        if name in curves:
            attention = curves[name].attention[rows.band]
            live[inside] = rows.outcome
            shuffled[inside] = rows.outcome * (1 - rows.centred(attention) / attention)
    live, shuffled, cluster = lists.sums(live), lists.sums(shuffled), lists.cluster[lists.starts]
    segments = list(_segments(tester, sample, lists))
    found: list[dict[str, Any]] = []
    for segment, inside in segments:
        sides = inside, ~inside
        if min(count_clusters(cluster[side & (live > 0)]) for side in sides) < FEWEST_CLUSTERS:
            continue
        ratios = [shuffled[side].sum() / live[side].sum() for side in sides]
        own, rest = (
            side * (shuffled - ratio * live) / live[side].sum()
            for side, ratio in zip(sides, ratios, strict=True)
        )
        gap = clustered(
            ratios[0] - ratios[1], by_cluster(own - rest, cluster), count_clusters(cluster)
        )
        if gap.interval(REPORTED_ALPHA / len(segments))[0] > 0:
            worth, elsewhere = (float(1 / ratio - 1) for ratio in ratios)
            found.append({"segment": segment, "worth": worth, "elsewhere": elsewhere})
    return sorted(found, key=lambda each: each["worth"])[:_MOST_NAMED]


def _segments(tester: OrderWorth, sample: Sample, lists: Lists) -> Iterator[tuple[str, Mask]]:
    """Of the lists, by each column that is the same all down a list."""
    for field in dict.fromkeys(filter(None, (tester.surface, tester.query, *tester.attributes))):
        values = np.nan_to_num(sample[field][lists.row], nan=-np.inf)
        if (values != lists.spread(values := values[lists.starts])).any():
            continue
        distinct, codes, sizes = np.unique(values, return_inverse=True, return_counts=True)
        if sample.is_coded(field) or len(distinct) <= _QUANTILES:
            levels = [*sample.levels(field), "missing"] if sample.is_coded(field) else None
            for code in np.argsort(-sizes, kind="stable")[:_COMMONEST]:
                value = distinct[code]
                shown = levels[value] if levels else f"{value:g}".replace("-inf", "missing")
                yield f"`{field.label}` is {shown}", codes == code
        else:
            known = np.isfinite(values)
            part: Codes = (mid_ranks(values, np.ones(len(values))) * _QUANTILES).astype(np.intp)
            for inside in (known & (part == each) for each in np.unique(part[known])):
                low, high = (figure(float(end(values[inside]))) for end in (np.min, np.max))
                yield f"`{field.label}` is from {low} to {high}", inside
