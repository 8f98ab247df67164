from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from kbeval.data.needs import Need
from kbeval.testers.attention.arguments import Check
from kbeval.testers.base.measurement import Observation, observed

if TYPE_CHECKING:
    from kbeval.data.answers import Answers

_PLAINLY = 3.5  # standard errors


class SliceSorted(Check):
    """Do the lists that are marked as shuffled follow the live score, or a candidate's?"""

    def applies(self) -> bool:
        return bool(self.shuffled and (self.score or self.candidates))

    def wanted(self) -> Mapping[str, Need]:
        from kbeval.testers.attention.swaps import count_leaning

        fields = [self.score, *(field for field, _ in self.candidates)]
        return {f.label: self.sweep(count_leaning, f) for f in fields if f and f.is_numeric}

    def observe(self, got: Answers) -> Observation | None:
        from kbeval.testers.attention.sources import total

        for label, swept in got.items():
            if total(swept, "lean") ** 2 > _PLAINLY**2 * total(swept, "squares"):
                return observed(
                    True,
                    f"Lists that are marked as shuffled follow `{label}`, in whole or in part.",
                    "Shuffle the whole of each list in the slice, and mark only those.",
                    refutes=True,
                )
        return None
