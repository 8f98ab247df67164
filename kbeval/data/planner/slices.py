"""A share of a large log's units, with all their rows, for looks that need no more."""

import narwhals as nw

from kbeval.data.engines.engine import Engine, Frame
from kbeval.data.field import Field
from kbeval.data.needs import Totals

# What is too rare to show in a slice of this many rows does no harm.
SLICE_ROWS = 200_000
_THINNEST = 30  # a slice grows with the largest logs, whose units may have many rows each


def sliced_to(rows: int) -> int:
    """Of how many units a slice takes one."""
    return max(min(rows // SLICE_ROWS, _THINNEST), 1)


def thinning(need: Totals, rows: int) -> tuple[Field, int] | None:
    """The id that the need's slice goes by, and of how many units it takes one."""
    one_in = sliced_to(rows)
    return (need.sliced_by, one_in) if need.sliced_by and one_in > 1 else None


def one_part(engine: Engine, frame: Frame, by: list[str], one_in: int) -> Frame:
    """By the engine's own hash. One that all engines share would cost more than it saves."""
    marked = engine.select(frame, {"_part": f"{engine.fingerprint(by)} % {one_in}"}, keep=True)
    return marked.filter(nw.col("_part") == 0).drop("_part")


def slice_of(engine: Engine, frame: Frame, unit: Field, one_in: int) -> Frame:
    return engine.store(one_part(engine, frame, [unit.name], one_in))
