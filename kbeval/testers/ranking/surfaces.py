"""Finds kinds of list, such as devices, whose position-bias curves differ.

Left in one curve, that difference would be credited to whatever else differs between them.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from kbeval.stats.arrays import Codes, Floats, dense, mid_ranks
from kbeval.stats.estimates import FEWEST_EVENTS
from kbeval.testers.ranking.features import Features, quantile_bins
from kbeval.testers.ranking.lists import Lists, attention

_MOST_TRAITS, _MOST_STRATA = 3, 24  # more curves would each be too noisy to help
_EVENTS_PER_STRATUM = 4 * FEWEST_EVENTS  # a curve has several slots to fit
_LEVEL = 0.002  # for each of a few dozen traits
_MEAN_BINS = 4

Signal = Callable[[Lists], Floats]


def stratify(lists: Lists, features: Features, signal: Signal) -> tuple[Lists, list[str]]:
    """The lists, split by each list-level trait that the signal depends on, and those traits."""
    traits = _traits(lists, features)
    compared = np.isin(lists.row[lists.starts], lists.compared.row)
    used: list[str] = []
    while traits and len(used) < _MOST_TRAITS:
        values = lists.compared.sums(signal(lists.compared))
        chances = {name: _chance(codes[compared], values) for name, codes in traits.items()}
        name = min(chances, key=chances.__getitem__)
        if chances[name] > _LEVEL:
            break
        lists = replace(lists, stratum=_split(lists, lists.spread(traits.pop(name))))
        used.append(name)
    return lists, used


def steepness(lists: Lists) -> Floats:
    """How much nearer the top each outcome is than its stratum's curve expects."""
    steeper: Floats = attention(lists).residual * lists.height
    return steeper


def assignment(lists: Lists) -> Floats:
    """How much more often a list is ranked, and not shuffled, than others in its stratum."""
    stratum, ranked = lists.stratum[lists.starts], lists.ranked[lists.starts]
    share = np.bincount(stratum, ranked) / np.maximum(np.bincount(stratum), 1)
    return lists.spread((ranked - share[stratum]) / lists.sizes)


def _traits(lists: Lists, features: Features) -> dict[str, Codes]:
    """A code for each list, for each thing that might tell surfaces apart."""
    tops = lists.row[lists.starts]
    traits = {
        f"`{column.label}`": column.coarse[tops].astype(np.intp) for column in features.steady
    }
    if lists.pooled:  # where a list ends, and so its mean, may depend on the outcome
        return traits
    traits["the list's length"] = _binned(lists.sizes.astype(float))
    for column in features.varying:
        if column.rank is not None:
            mean = lists.sums(column.rank[lists.row].astype(float)) / lists.sizes
            traits[f"the list's mean `{column.label}`"] = _binned(mean)
    return traits


def _binned(values: Floats) -> Codes:
    return quantile_bins(mid_ranks(values, np.ones(len(values))), _MEAN_BINS).astype(np.intp)


def _chance(codes: Codes, values: Floats) -> float:
    """The p-value of the values' mean being zero at every code."""
    from scipy.special import chdtrc

    spread = np.bincount(codes, values**2)
    telling = (np.bincount(codes) >= _EVENTS_PER_STRATUM) & (spread > 0)
    if telling.sum() < 2:
        return 1.0
    statistic = (np.bincount(codes, values)[telling] ** 2 / spread[telling]).sum()
    return float(chdtrc(telling.sum() - 1, statistic))


def _split(lists: Lists, codes: Codes) -> Codes:
    """Splits each stratum by the codes. Parts too small for a curve of their own stay together."""
    parts = dense(lists.stratum * (int(codes.max()) + 1) + codes)
    events = np.bincount(parts, lists.outcome > 0)
    largest = np.argsort(-events, kind="stable")[:_MOST_STRATA]
    apart = np.zeros(len(events), bool)
    apart[largest] = events[largest] >= _EVENTS_PER_STRATUM
    return dense(np.where(apart[parts], parts, len(events) + lists.stratum))
