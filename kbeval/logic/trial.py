"""The result of `check --cases`."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

from kbeval.logic.checkup import Checkup, Finding


@dataclass(frozen=True, slots=True)
class CaseFinding(Finding):
    rows: tuple[int, ...] = ()  # the first under the header is 1

    def to_dict(self) -> dict[str, object]:
        return {**Finding.to_dict(self), **({"rows": list(self.rows)} if self.rows else {})}


@dataclass(frozen=True, slots=True)
class Tally:
    """What the rules would have said of the cases. The four outcomes add up to the total."""

    total: int
    decided: int  # rightly
    undecided: int
    wrong: int  # the truth is ruled out, and something else is left
    contradicted: int
    left_out: int  # besides, for want of a scenario
    refuted_rules: int
    untested_rules: int


@dataclass(frozen=True, slots=True, repr=False)
class Trial(Checkup):
    cases: Tally

    def text_view(self) -> Iterator[str]:
        from kbeval.logic.views.checkup import trial_lines

        return trial_lines(self)

    def to_dict(self) -> dict[str, Any]:
        return {**Checkup.to_dict(self), "cases": asdict(self.cases)}
