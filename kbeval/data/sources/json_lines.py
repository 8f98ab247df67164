"""JSON Lines, or one array of objects. The top-level keys are the columns."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import duckdb

from kbeval.data.engines.duck import Duck
from kbeval.data.sources.table import folded, renamed


def scan_json(paths: Sequence[Path], duck: Duck) -> tuple[str, list[tuple[str, str]]]:
    """What follows FROM, and each column's name with its SQL.

    Values are read as text, like CSV: a guessed type would not hold for the whole file.
    """
    source = f"{duck.paths(paths)}, format = 'auto', hive_partitioning = false"
    found = duck.connection.sql(
        f"""SELECT key FROM (
            SELECT unnest(keys) AS key, generate_subscripts(keys, 1) AS place
            FROM (SELECT DISTINCT json_keys(json) AS keys FROM read_json_objects({source}))
        ) WHERE key <> '' GROUP BY key ORDER BY max(place), key"""
    ).fetchall()
    keys = [key for (key,) in found]
    spellings: dict[str, list[int]] = defaultdict(list)
    for place, key in enumerate(keys):
        spellings[folded(key)].append(place)
    if len(spellings) == len(keys):
        types = ", ".join(_declared(key, "VARCHAR", duck) for key in keys)
        return renamed(f"read_json({source}, columns = {{{types}}})", [k.strip() for k in keys])
    # DuckDB's columns ignore case, so `Arm` and `arm` are taken out by their paths.
    pointers = ["/" + key.replace("~", "~0").replace("/", "~1") for key in keys]
    values = [f"json_extract_string(json, {duck.text(pointer)})" for pointer in pointers]
    return f"read_json_objects({source})", [
        (keys[places[0]].strip(), _merged([values[i] for i in places], keys[places[0]], duck))
        for places in spellings.values()
    ]


def with_shapes(scan: str, shapes: Mapping[str, Any], duck: Duck) -> str | None:
    """The same scan, which parses these keys' values as it reads. None if it lacks one of them."""
    for key, shape in shapes.items():
        if (as_text := _declared(key, "VARCHAR", duck)) not in scan:
            return None
        scan = scan.replace(as_text, _declared(key, shape, duck))
    return scan


def _declared(key: str, shape: Any, duck: Duck) -> str:
    return f"{duck.text(key)}: {duck.text(str(_type(shape)))}"


def _type(shape: Any) -> Any:
    if isinstance(shape, dict):
        return duckdb.struct_type({key: _type(inner) for key, inner in shape.items()})
    return duckdb.list_type(_type(shape[0])) if isinstance(shape, list) else duckdb.dtype(shape)


def _merged(values: list[str], key: str, duck: Duck) -> str:
    """One column from a key's several spellings, unless a row gives them different values."""
    if len(values) == 1:
        return values[0]
    listed = ", ".join(values)
    clash = duck.text(f"a row has several values for `{key}`, in keys that differ only in case")
    return f"""CASE WHEN least({listed}) <> greatest({listed}) THEN error({clash})
        ELSE coalesce({listed}) END"""
