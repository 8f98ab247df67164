"""A stored value as text, the same on every engine."""

from kbeval.data.engines.engine import Engine, Stored

EXACT_FLOATS = 2**53  # from here on, neighbouring whole numbers share a float
_EXACT_SINGLES = 2**24


def as_text(engine: Engine, column: str, stored: Stored) -> str:
    text = f"CAST({column} AS STRING)"
    if stored == "float":  # engines print large whole floats in different ways
        whole = f"TRY_CAST({column} AS BIGINT)"
        limit = f"if(lower(typeof({column})) = 'float', {_EXACT_SINGLES}, {EXACT_FLOATS})"
        # In the form that `is_rounded_id` knows, since the last digits are lost.
        rounded = f"printf('%.16E', CAST({column} AS DOUBLE))"
        return f"""CASE WHEN abs({column}) >= {limit} AND abs({column}) < 1e308 THEN {rounded}
            WHEN {whole} = {column} THEN CAST({whole} AS STRING)
            WHEN NOT isnan({column}) THEN {engine.print_number(column)} END"""
    if stored == "time":
        return f"replace(replace({text}, '+00', ''), ' 00:00:00', '')"
    return text
