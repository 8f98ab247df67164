"""Shares alpha out, so that a whole run rules out the truth with probability at most alpha."""

from collections import Counter
from collections.abc import Collection, Sequence

from kbeval.judging.measuring import Readings
from kbeval.testers.base.measurement import Measurement

# Tests with a level of their own never take more than this much of the run's.
_MOST_RESERVED = 0.5


def share(
    alpha: float,
    parts: Sequence[Readings],
    periods: Sequence[str | None],
    consulted: Collection[str],
    sequential: bool,
) -> list[dict[str, float]]:
    """The alpha of each condition in each part of the log.

    Only `consulted` conditions can rule anything out under the assumptions, and their alphas sum
    to `alpha` at most. Each of the others is read as it would be if it joined them.
    """
    tested = [
        [
            name
            for name, reading in readings.items()
            # What tomorrow's rerun may be able to measure has its share today.
            if isinstance(reading, Measurement) or (sequential and not reading.lacks)
        ]
        for readings in parts
    ]
    own = {
        name: reading.alpha
        for readings in parts
        for name, reading in readings.items()
        if isinstance(reading, Measurement) and reading.alpha is not None
    }
    asked = sum(level for name, level in own.items() if name in consulted)
    reserved = min(asked, alpha * _MOST_RESERVED)
    tests = Counter(name for names in tested for name in names if name not in own)
    sharers = sum(times for name, times in tests.items() if name in consulted)
    fractions = _spending(periods) if sequential else [1 / len(parts)] * len(parts)

    def level(index: int, name: str) -> float:
        if name in own:
            return own[name] * fractions[index] * (reserved / asked if asked else 1)
        if sequential:
            beside = sum(n in tests and (n in consulted or n == name) for n in tested[index])
            return (alpha - reserved) * fractions[index] / beside
        return (alpha - reserved) / (sharers + (0 if name in consulted else tests[name]))

    return [{name: level(i, name) for name in names} for i, names in enumerate(tested)]


def _spending(periods: Sequence[str | None]) -> list[float]:
    """Each part's fraction of alpha, such that later periods leave the earlier ones' unchanged.

    The k-th period gets 1 / (k (k + 1)), counting the whole log as the first. However many
    arrive, these sum to less than 1.
    """
    sizes = Counter(periods)
    if len(sizes) == 1:
        return [1 / len(periods)] * len(periods)
    order = sorted(sizes, key=lambda period: period or "")
    fraction = {period: 1 / (k * (k + 1)) for k, period in enumerate(order, start=1)}
    return [fraction[period] / sizes[period] for period in periods]
