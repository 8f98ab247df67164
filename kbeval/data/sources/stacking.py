"""A column that parts of a table store as different types, stacked with no value rounded."""

from collections.abc import Mapping, Sequence
from typing import Any

from kbeval.data.engines.duck import Duck
from kbeval.data.engines.engine import Stored
from kbeval.data.sources.parts import Part
from kbeval.data.types.stored import EXACT_FLOATS, as_text

_NUMBERS = {"integer", "exact", "float", "boolean"}
_NESTED = ("struct", "list", "array", "map")


class Stacking:
    """DuckDB would make floats of long ids, if one file has a float or a gap in their place."""

    def __init__(self, parts: Sequence[Part], duck: Duck) -> None:
        self._parts, self._duck = parts, duck
        self._types: dict[int, list[tuple[Stored, Any]]] = {}
        self._by_text: dict[str, bool] = {}

    def by_text(self, name: str) -> bool:
        """Whether each part gives its values as text, since no other type holds them all."""
        if name not in self._by_text:
            self._by_text[name] = len(self._parts) > 1 and self._clash(name)
        return self._by_text[name]

    def column(self, number: int, name: str) -> str | None:
        """Its SQL in the part with this number, if that part has it."""
        part = self._parts[number]
        if (place := part.place(name)) is None:
            return None
        sql = part.columns[place][1]
        return (
            as_text(self._duck, sql, self._typed(number)[place][0]) if self.by_text(name) else sql
        )

    def _clash(self, name: str) -> bool:
        places = {
            i: at for i, part in enumerate(self._parts) if (at := part.place(name)) is not None
        }
        types = [self._typed(i)[place] for i, place in places.items()]
        kinds = {kind for kind, _ in types}
        if len(kinds) < 2 or any(native in _NESTED for _, native in types):
            return False
        return not kinds <= _NUMBERS or ("float" in kinds and self._is_long(places))

    def _is_long(self, places: Mapping[int, int]) -> bool:
        tests = (
            f"""SELECT max(abs({self._parts[i].columns[place][1]}::DOUBLE)) >= {EXACT_FLOATS}
            FROM {self._parts[i].scan}"""
            for i, place in places.items()
            if self._typed(i)[place][0] in ("integer", "exact")
        )
        return any(self._duck.connection.sql(test).fetchall()[0][0] for test in tests)

    def _typed(self, number: int) -> list[tuple[Stored, Any]]:
        part = self._parts[number]
        if part.files[0].format != "parquet":
            return [("text", "varchar")] * len(part.columns)
        if number not in self._types:
            frame = self._duck.query(f"FROM {part.scan}")
            natives = (kind.id for kind in frame.to_native().types)
            self._types[number] = list(zip(self._duck.stored(frame).values(), natives, strict=True))
        return self._types[number]
