"""What every result offers: JSON, a data frame, text and notebook HTML."""

from abc import ABC, abstractmethod
from importlib import import_module
from typing import Any


class Result(ABC):
    """The views are looked up when called, so that a result costs no import until it is shown."""

    __slots__ = ()

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""

    @abstractmethod
    def to_rows(self) -> list[dict[str, Any]]:
        """The result as one flat table."""

    def to_pandas(self) -> Any:
        return import_module("pandas").DataFrame(self.to_rows())

    def __repr__(self) -> str:
        return str(import_module("kbeval.report.views").as_text(self))

    def _repr_html_(self) -> str:
        return str(import_module("kbeval.report.views").as_html(self))
