"""Work that several conditions share."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

T = TypeVar("T")


class Memo(dict[Hashable, Any]):
    def once(self, key: Hashable, make: Callable[[], T]) -> T:
        """What `make` gave the first time that this key was asked for."""
        if key not in self:
            self[key] = make()
        found: T = self[key]
        return found
