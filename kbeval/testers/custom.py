"""The decorator that makes a user's function a tester."""

from collections.abc import Callable
from inspect import getdoc
from typing import Any

from kbeval.model.formulas import DIRECTION, Value
from kbeval.model.roles import Kind
from kbeval.model.specs import Parameter, TesterSpec


def tester(
    *, values: tuple[Value, ...] = DIRECTION, **parameters: Kind | Parameter
) -> Callable[[Callable[..., Any]], TesterSpec]:
    """Declare a tester's arguments. Rules call it by the function's name.

    The function takes the log and each argument by keyword, and returns a `Measurement` or
    raises `Unmeasurable`. A bare `Kind` is a required argument.
    """

    def declare(function: Callable[..., Any]) -> TesterSpec:
        declared = {
            name.rstrip("_"): Parameter(kind) if isinstance(kind, Kind) else kind
            for name, kind in parameters.items()
        }
        summary = (getdoc(function) or "").partition("\n")[0]
        return TesterSpec(function.__name__, summary, values, declared, function)

    return declare


tester.__test__ = False  # type: ignore[attr-defined]  # its name would make pytest collect it
