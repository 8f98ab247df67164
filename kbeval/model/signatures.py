"""Refuses an argument of the wrong type at the Python call, where the message can name it."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import wraps
from inspect import Parameter, signature
from numbers import Integral, Real
from os import PathLike
from reprlib import repr as brief
from typing import Any, NamedTuple, ParamSpec, TypeVar

from kbeval.model.errors import error

_P = ParamSpec("_P")
_R = TypeVar("_R")


class Takes(NamedTuple):
    """What a parameter takes, and how a message says it."""

    wanted: str
    fits: Callable[[Any], bool]

    def __or__(self, other: "Takes") -> "Takes":
        wanted = f"{self.wanted.replace(' or ', ', ')} or {other.wanted}"
        return Takes(wanted, lambda value: self.fits(value) or other.fits(value))


def instance(wanted: str, *types: type) -> Takes:
    """True is no number, though Python counts it as one."""
    return Takes(wanted, lambda value: isinstance(value, types) and not isinstance(value, bool))


def several(wanted: str, each: Takes) -> Takes:
    def fits(value: Any) -> bool:
        listed = isinstance(value, Collection) and not isinstance(value, str | bytes | Mapping)
        return listed and all(map(each.fits, value))

    return Takes(wanted, fits)


def pair(first: Takes, second: Takes) -> Takes:
    def fits(value: Any) -> bool:
        is_pair = isinstance(value, tuple | list) and len(value) == 2
        return is_pair and first.fits(value[0]) and second.fits(value[1])

    return Takes("a pair", fits)


def mapping(wanted: str, keys: Takes, values: Takes) -> Takes:
    def fits(value: Any) -> bool:
        if not isinstance(value, Mapping):
            return False
        return all(map(keys.fits, value)) and all(map(values.fits, value.values()))

    return Takes(wanted, fits)


ANY = Takes("anything", lambda value: True)
NONE = instance("None", type(None))
TEXT = instance("text", str)
TEXTS = TEXT | several("a list of texts", TEXT)
NUMBER = instance("a number", Real)
WHOLE = instance("a whole number", Integral)
PATH = instance("a path", str, PathLike)
# NumPy's own booleans are neither `bool` nor `Integral`.
FLAG = Takes(
    "True or False", lambda value: repr(value).strip("np._") in ("True", "False", "1", "0")
)


def checked(table: Mapping[str, Takes]) -> Callable[[Callable[_P, _R]], Callable[_P, _R]]:
    """By each argument's name. One that `**rest` gathers falls back on the entry `rest`."""

    def decorate(function: Callable[_P, _R]) -> Callable[_P, _R]:
        declared = signature(function)

        @wraps(function)
        def call(*args: _P.args, **keywords: _P.kwargs) -> _R:
            bound = declared.bind(*args, **keywords)
            for name, value in bound.arguments.items():
                if declared.parameters[name].kind is Parameter.VAR_KEYWORD:
                    for key, each in value.items():
                        value[key] = _passed(key, each, table.get(key) or table.get(name))
                else:
                    bound.arguments[name] = _passed(name, value, table.get(name))
            return function(*bound.args, **bound.kwargs)

        return call

    return decorate


def _passed(name: str, value: Any, takes: Takes | None) -> Any:
    if takes is None:
        return value
    if isinstance(value, Iterator) and takes.fits([]):  # checking would use it up
        value = list(value)
    if not takes.fits(value):
        is_plain = type(value).__module__ == "builtins"
        found = brief(value) if is_plain else f"of the type {type(value).__name__}"
        raise error("bad-option", f"`{name}` is {takes.wanted}, not {found}")
    if isinstance(value, Real) and not isinstance(value, bool):  # such as NumPy's
        return int(value) if isinstance(value, Integral) else float(value)
    return value
