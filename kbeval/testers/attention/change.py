"""The change that some moves make, allowing for shoppers whom attention alone does not describe."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from kbeval.model.errors import error
from kbeval.stats.arrays import NOISE
from kbeval.stats.attention import Curve
from kbeval.stats.estimates import Estimate
from kbeval.stats.reordering import Moves, Reordering, gain, share_of_stopping
from kbeval.testers.attention.arguments import Sourced
from kbeval.testers.attention.sources import Curves
from kbeval.testers.base.measurement import CrossCheck

# Two neighbours are both taken more often than chance, as some lists are better than others, and
# less often where one takes the other's place. A log shows only the product of the two. These
# are the usual size of the first, and the largest that is allowed for.
_USUAL_TOGETHER, _MOST_TOGETHER = 1.4, 1.75
_LEAST_STOPPING = 0.2  # of those who take a row; so many may stop, however often pairs are taken
BLIND = 0.3  # of a change; clicks that go to the top whatever is there may make up this much
_NEARLY_ALL = 0.95  # of lists; when so many have an outcome, the others were left out of the log

_DISPLACED = (
    "An outcome that a move wins may only take the place of another in its list. If you know that "
    "few shoppers stop once they take a row, say so: set most_stopping = 10%"
)
_NOT_DISPLACED = "Attention may be steeper, or outcomes compete less, than they seem to."
_TRUST = "Some shoppers may take the top row whatever it is."
_ALL_TAKEN = (
    "Nearly every list has an outcome. If shoppers always take one row, no order brings more. If "
    "the log kept only such lists, say how many there are: set lists_with_outcome = 5%"
)


class Change(NamedTuple):
    estimate: Estimate
    cross_checks: tuple[CrossCheck, ...]
    notes: tuple[str, ...]
    displaced: float  # of the whole change in events

    def over(
        self, lists: int, sign: int = 1, back: Callable[[float], float] = float
    ) -> tuple[Estimate, tuple[CrossCheck, ...]]:
        """The estimate and its cross-checks, as resting on so many lists."""

        def restated(found: Estimate) -> Estimate:
            return replace(found, value=sign * found.value, units=lists, back=back)

        checks = (replace(check, estimate=restated(check.estimate)) for check in self.cross_checks)
        return restated(self.estimate), tuple(checks)


def change(
    moves: Mapping[str, Moves],
    curves: Curves,
    lists: Mapping[str, Mapping[str, Any]],
    tester: Sourced,
) -> Change:
    with_outcome, stopping = _share(tester, "lists_with_outcome"), _share(tester, "most_stopping")
    shares = {n: _displaced(moves[n], curves[n], lists[n], with_outcome, stopping) for n in curves}
    parts = [[Reordering(moves[n], curves[n], shares[n][i]) for n in curves] for i in range(3)]
    usual, most, least = gain(parts[0]), gain(parts[1]), gain(parts[2], bent=True)
    damped = replace(usual, value=usual.value * (1 - BLIND), error=usual.error * (1 - BLIND))
    others = (most, _DISPLACED), (least, _NOT_DISPLACED), (damped, _TRUST)
    events = {name: moves[name].events.sum() for name in curves}
    displaced = sum(shares[n][0] * events[n] for n in curves) / max(sum(events.values()), NOISE)
    notes = [_ALL_TAKEN] * any(_all_taken(lists[name], with_outcome) for name in curves)
    if displaced > 0.05:
        notes.append(
            f"Rows compete: about {displaced:.0%} of what a move wins is taken from the rest of "
            "its list, and was not counted."
        )
    checks = tuple(CrossCheck(found, reason, widens=True) for found, reason in others)
    return Change(usual, checks, tuple(notes), displaced)


def _share(tester: Sourced, name: str) -> float | None:
    amount = tester.argument(name)
    if amount and not 0 <= amount.value <= 1:
        raise error("bad-share", f"`{name}` is {amount}", hint="Give a share, such as 5%.")
    return amount.value if amount else None


def _all_taken(lists: Mapping[str, Any], with_outcome: float | None) -> bool:
    return with_outcome is None and bool(lists["lists_taken"] > _NEARLY_ALL * lists["lists"])


def _displaced(
    moves: Moves,
    curve: Curve,
    lists: Mapping[str, Any],
    with_outcome: float | None,
    stopping: float | None,
) -> tuple[float, float, float]:
    """The usual share, the most and the least."""
    if _all_taken(lists, with_outcome):
        return 0, 1, 0
    logged = lists["lists_taken"] / max(lists["lists"], 1)
    taken = logged if with_outcome is None else with_outcome
    thinned = taken / max(logged, NOISE)
    rates = thinned * lists["events"] / (lists["rows"] + NOISE)
    # With the empty lists put back.
    tops, first, second, both = lists["tops"]
    together = (both + 1) / (thinned * first * second / max(tops, 1) + 1)
    apart = max(1 - together, 0)
    highest = together / max(1 - (_LEAST_STOPPING if stopping is None else stopping), NOISE)
    if stopping is None or stopping > 1 - _LEAST_STOPPING:
        highest = max(highest, _MOST_TOGETHER)
    lost = _USUAL_TOGETHER * apart, highest - together
    usual, most = (share_of_stopping(moves.events, curve, rates, each) for each in lost)
    # A shopper who weighs all rows and takes one is the mildest case. Where most lists have an
    # outcome, empty ones may have been thinned out.
    return usual, most, min(usual, apart * taken, 1 - taken)
