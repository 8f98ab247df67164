"""Results as plain JSON values."""

import math
from collections.abc import Mapping
from typing import Any

# Engines add floats in no fixed order; the digits past these are noise that differs between runs.
_DIGITS = 6


def plain(value: Any) -> Any:
    """Nested dicts and lists with rounded floats, and null in place of NaN and infinity."""
    if isinstance(value, float):
        return float(f"{value:.{_DIGITS}g}") + 0.0 if math.isfinite(value) else None
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value
