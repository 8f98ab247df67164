from __future__ import annotations

import math
from collections.abc import Mapping
from itertools import chain, combinations
from typing import TYPE_CHECKING

from kbeval.data.needs import Need
from kbeval.model.roles import Kind
from kbeval.testers.attention.arguments import SOURCES, Check
from kbeval.testers.base.measurement import Observation, observed
from kbeval.testers.base.tester import optional

if TYPE_CHECKING:
    from kbeval.data.answers import Answers

_PLAINLY = 3.0  # standard errors
_LEEWAY = 0.15  # in the power; blind clicks weigh more among a shuffle's duller top rows


class SourcesDisagree(Check):
    """Do two sources give attention plainly different falls?"""

    among: str = optional(
        Kind.WORD,
        "the sources that the log can check, or each of those against repeats",
        default="checked",
        choices=("checked", "repeats"),
    )

    @property
    def pairs(self) -> list[tuple[str, str]]:
        bound = combinations((source for source in SOURCES if not self.lacking(source)), 2)
        return [pair for pair in bound if ("repeats" in pair) == (self.among == "repeats")]

    def applies(self) -> bool:
        return bool(self.pairs)

    def wanted(self) -> Mapping[str, Need]:
        return self.source_needs(*chain(*self.pairs))

    def observe(self, got: Answers) -> Observation | None:
        from kbeval.testers.attention.sources import NAMES, powers, usable
        from kbeval.testers.ranking.curves import per_halving

        curves = usable(self, got, set(chain(*self.pairs)))
        for first, second in (pair for pair in self.pairs if set(pair) <= curves.keys()):
            theirs = powers(curves[second], self, got)
            for surface, one in powers(curves[first], self, got).items():
                other, where = theirs[surface], f" on `{surface}`" if surface else ""
                error = math.hypot(one.error, other.error)
                if abs(one.value - other.value) > _PLAINLY * error + _LEEWAY:
                    return observed(
                        True,
                        f"A slot{where} gets {per_halving(one.value)} the attention of one twice "
                        f"as far down by {NAMES[first]}, and {per_halving(other.value)} by "
                        f"{NAMES[second]}.",
                        "Find out which source is wrong, and unbind it." * (second != "repeats"),
                        refutes=second != "repeats",
                    )
        return None
