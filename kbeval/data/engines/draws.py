"""Seeded uniform draws that depend on a row's values alone, so every engine agrees on them."""

from collections.abc import Sequence
from random import Random

from kbeval.data.engines.engine import Engine, Frame, Stored

_MASK = 2**32 - 1
# Shifts and multipliers of a 32-bit mixer from Chris Wellons's hash prospector. Each multiplier
# is below 2**31, so no product overflows 64 bits, which both engines would refuse.
_ROUNDS = ((16, 0x21F0AAAD), (15, 0x735A2D97), (15, 1))
_HIGH_HALF = 0x2C1B3C6D
_MISSING = -0x61C8864680B583EB
_BATCH = 40  # terms to a bracket, since engines limit an expression's depth


def with_draw(
    engine: Engine,
    frame: Frame,
    columns: Sequence[str],
    seed: int,
    name: str,
    unordered: Sequence[str] = (),
) -> Frame:
    """Adds a number in [0, 1), shared by the rows that agree on the columns.

    The order of the `unordered` ones makes no difference, so rows that permute them share it too.
    """
    stored = engine.stored(frame)
    kept = {column: column for column in stored if column != name}
    keys = _keys(engine, frame, [*columns, *unordered])
    # The columns are summed with odd weights, and the sum is mixed.
    places = [*range(len(columns)), *[len(columns)] * len(unordered)]
    terms = [
        f"(({_halved(key)} * {Random(place).getrandbits(31) | 1 if place else 1}) & {_MASK})"
        for place, key in zip(places, keys, strict=True)
    ]
    sums = (f"({' + '.join(terms[at : at + _BATCH])})" for at in range(0, len(terms), _BATCH))
    start = f"CAST({Random(str(seed)).getrandbits(32)} AS BIGINT)"
    steps = engine.select(frame, keys, keep=True)
    steps = engine.select(steps, {**kept, "_state": f"({' + '.join([start, *sums])}) & {_MASK}"})
    # Each round is a projection of its own, since it uses the last one's result twice.
    for shift, multiplier in _ROUNDS:
        mixed = engine.xor("_state", f"(_state >> {shift})")
        steps = engine.select(steps, {**kept, "_state": f"({mixed} * {multiplier}) & {_MASK}"})
    return engine.select(steps, {**kept, name: f"CAST(_state AS DOUBLE) / {_MASK + 1}"})


def by_content(engine: Engine, frame: Frame, columns: Sequence[str]) -> list[str]:
    """The columns in an order that their values decide, not their names or places."""
    keys = _keys(engine, frame, columns)
    sums = {key: f"CAST(sum({_halved(key)}) AS BIGINT)" for key in keys}
    digests = engine.row(engine.select(engine.select(frame, keys), sums)).values()
    return sorted(columns, key=dict(zip(columns, digests, strict=True)).__getitem__)


def _keys(engine: Engine, frame: Frame, columns: Sequence[str]) -> dict[str, str]:
    stored = engine.stored(frame)
    return {
        f"_key{index}": f"coalesce({_integer(engine, column, stored[column])}, {_MISSING})"
        for index, column in enumerate(columns)
    }


def _halved(key: str) -> str:
    """64 bits folded into 32."""
    return f"((({key} & {_MASK}) + ({key} >> 32) * {_HIGH_HALF}) & {_MASK})"


def _integer(engine: Engine, column: str, stored: Stored) -> str:
    """One integer for 7, 7.0 and "7", since files differ in how they hold the same id."""
    whole = f"TRY_CAST({column} AS BIGINT)"
    if stored == "text":
        plain = f"CAST({whole} AS STRING) = {column}"
        return f"CASE WHEN {plain} THEN {whole} ELSE {engine.digest(column)} END"
    if stored == "time":
        return engine.to_micros(column)
    if stored in ("float", "exact"):
        fraction = f"CAST(floor(({column} - floor({column})) * {2**52}) AS BIGINT)"
        both = engine.xor(f"CAST(floor({column}) AS BIGINT)", fraction)
        return f"CASE WHEN abs({column}) < 9e18 THEN {both} END"
    return f"CAST({column} AS BIGINT)"
