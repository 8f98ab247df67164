"""The long tails of the units' pulls on an estimate, from totals."""

from __future__ import annotations

from typing import TYPE_CHECKING

from kbeval.data.field import Field
from kbeval.data.needs import Totals
from kbeval.data.terms import Term, number

if TYPE_CHECKING:
    from kbeval.data.answers import Cells
    from kbeval.stats.tails import Tail


def totals(pull: Term, unit: tuple[Field | Term | None, ...], **sums: Term) -> Totals:
    """What `read` takes, with any other sums over the same units."""
    sides = {"upper": pull, "lower": pull * -1}
    for side, signed in sides.items():
        own = signed.only(signed > 0)
        sums[f"{side} units"] = number(signed > 0)
        sums |= {f"{side} total": own, f"{side} squares": own * own}
    return Totals(sums, highs=sides, unit=unit)


def read(cells: Cells, scale: float) -> tuple[Tail, Tail]:
    """The upper tail and the lower, of the pulls divided by `scale`."""
    from kbeval.stats.tails import Tail

    def tail(side: str) -> Tail:
        units, total, squares = (cells.sum(f"{side} {n}") for n in ("units", "total", "squares"))
        return Tail(units, total / scale, squares / scale**2, cells.sum(side) / scale)

    return tail("upper"), tail("lower")
