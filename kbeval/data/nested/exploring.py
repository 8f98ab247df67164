"""Names the values inside a column, from some of its values."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from kbeval.data.nested.paths import Each, Either, Entry, Member, Path

DEEPEST = 16
MOST_FIELDS = 500  # of one record; with more it is a map by ids, and the commonest are named
_KEY_FIELDS = ("key", "name")


def as_objects(column: Any) -> tuple[list[Any], bool]:
    """An Arrow column's values in Python, and whether they had to be parsed as JSON."""
    if pa.types.is_nested(column.type):
        return [_specimen(column.type), *column.to_pylist(maps_as_pydicts="lossy")], False
    texts = [v for v in column.to_pylist() if isinstance(v, str) and v.startswith(("{", "["))]
    try:
        return [json.loads(text) for text in texts if 2 * len(texts) > len(column)], True
    except (ValueError, RecursionError):
        return [], False


def _specimen(kind: Any) -> Any:
    """A value with every field of its type, since real ones may be null or empty."""
    if pa.types.is_struct(kind):
        return {field.name: _specimen(field.type) for field in kind}
    if pa.types.is_map(kind):
        return {}
    return [_specimen(kind.value_type)] if hasattr(kind, "value_type") else None


def walk(name: str, path: Path, values: Sequence[Any]) -> Iterator[tuple[str, Path, bool]]:
    """Each name below this one, its path, and whether that leads to a plain value.

    A list comes under its own name, with the path to its elements. Lists in lists are not opened.
    """
    if len(path.steps) > DEEPEST:
        return
    records = [value for value in values if isinstance(value, dict)]
    lists = [value for value in values if isinstance(value, list)]
    if len(lists) > len(records):
        elements = [element for items in lists for element in items]
        yield from _entries(name, path, elements)
        if path.inside is None:
            variety = len(set(map(repr, elements[:MOST_FIELDS])))
            yield from walk(
                name, replace(path.then(Each()), inside=name, variety=variety), elements
            )
        return
    if path.steps:
        kinds = set(map(type, values)) - {type(None), int}
        yield name, replace(path, has_fractions=kinds == {float}), not records
    for field in _commonest(key for record in records for key in record):
        inner = [record[field] for record in records if field in record]
        yield from walk(f"{name}.{field}", path.then(Member(field)), inner)


def _entries(name: str, path: Path, elements: Sequence[Any]) -> Iterator[tuple[str, Path, bool]]:
    """A list of keys and values is a record too, as in GA4's `event_params`."""
    records = [element for element in elements if isinstance(element, dict)]
    fields = {key for record in records for key in record}
    field = next((field for field in _KEY_FIELDS if fields == {field, "value"}), None)
    if field is None:
        return
    values = (record.get("value") for record in records)
    kinds = _commonest(kind for value in values if isinstance(value, dict) for kind in value)
    for key in _commonest(record.get(field) for record in records):
        entry = path.then(Entry(field, key))
        yield f"{name}.{key}", entry.then(Either(tuple(kinds))) if kinds else entry, True


def _commonest(keys: Iterator[Any]) -> list[str]:
    """In the order in which they come."""
    counts = Counter(key for key in keys if isinstance(key, str) and key)
    kept = {key for key, _ in counts.most_common(MOST_FIELDS)}
    return [key for key in counts if key in kept]
