from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from kbeval.data.field import Field
from kbeval.data.needs import Need
from kbeval.model.quoting import spell
from kbeval.stats.estimates import critical
from kbeval.testers.base.measurement import Measurement, observed
from kbeval.testers.experiments.design import CHECK_ALPHA, OfRows, others

if TYPE_CHECKING:
    from kbeval.data.answers import Answers
    from kbeval.testers.experiments.kinds import Kinds


class UnevenShares(OfRows):
    """Does some column tell apart kinds of unit that were split between the arms differently?

    One arm then holds more of one platform or country, and is credited with its ways.
    """

    others: tuple[Field, ...] = others()

    _found: dict[str, Kinds] | None = None  # in the whole log, kept for its groups

    def needs(self) -> Mapping[str, Need]:
        from kbeval.testers.experiments import kinds

        layout = self.layout
        if not self.pair or layout.active_only or (layout.daily and not layout.per):
            return {}  # the rows don't count those who were assigned
        return {f.label: kinds.totals(layout, f) for f in self.others if f.type != "float"}

    def needs_in_groups(self, whole: Answers) -> Mapping[str, Need] | None:
        found = self._uneven(whole)
        return {name: need for name, need in self.needs().items() if name in found} or None

    def measure(self, got: Answers) -> Measurement:
        from kbeval.testers.experiments import kinds

        found = self._uneven(got.whole or got)
        if got.whole:  # a group is too small to clear itself, unless it is all of one kind
            found = {name: own for name, own in found.items() if not kinds.are_one(got[name])}
        if not found:
            return observed(False, "No other column divides the units by their arms' shares.")
        name = max(sorted(found), key=lambda name: round(found[name].unevenness, 6))
        (low, least), (high, most) = found[name].extremes()
        if found[name].are_times and not self.time:
            remedy = f"Bind it as `time`: column time = {spell(name)}"
        else:
            bound = [self.strata.label] if self.strata else []
            remedy = (
                f"If `{name}` was settled before the arm, compare within it: column strata = "
                f"{', '.join([*bound, spell(name)])}"
            )
        summary = (
            f"{self.arms.treatment} has {most:.0%} of the {self.layout.noun}s where `{name}` is "
            f"{high}, and {least:.0%} where it is {low}."
        )
        return observed(True, summary, remedy)

    def _uneven(self, whole: Answers) -> dict[str, Kinds]:
        from kbeval.testers.experiments import kinds

        if self._found is None:
            errors = critical(CHECK_ALPHA / max(len(whole), 1), float("inf"))
            every = {name: kinds.read(cells) for name, cells in whole.items()}
            self._found = {
                name: own
                for name, own in every.items()
                if own and own.unevenness > errors and not own.may_respond(self.layout.split)
            }
        return self._found
