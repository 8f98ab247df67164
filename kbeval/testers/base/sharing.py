"""Lets conditions that get the same sample share what they compute from it."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import Any, Protocol, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])


class Keeper(Protocol):
    @property
    def derived(self) -> dict[Hashable, Any]: ...


def shared(function: Function) -> Function:
    """For a pure function. Its results are kept in its first argument, and go when that does."""

    @wraps(function)
    def once(keeper: Keeper, *arguments: Hashable) -> Any:
        key = function, arguments
        if key not in keeper.derived:
            keeper.derived[key] = function(keeper, *arguments)
        return keeper.derived[key]

    return cast(Function, once)
