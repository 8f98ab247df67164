"""What every result offers: JSON, a data frame, text and HTML."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from kbeval.model.text import printable


class HtmlView(NamedTuple):
    template: Path  # it may use the templates beside it, and this package's
    values: Mapping[str, object]  # what the template uses beside `result`
    files: Sequence[str] = ()  # the page names these without their folders


class Result(ABC):
    """A result imports a view only when it is shown, to keep start-up short."""

    __slots__ = ()

    @abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""

    @abstractmethod
    def to_rows(self) -> list[dict[str, Any]]:
        """The result as one flat table."""

    @abstractmethod
    def text_view(self) -> Iterable[str]:
        """The lines that its command prints, before they are made safe for a terminal."""

    def html_view(self) -> HtmlView:
        """A result with no page of its own shows its text."""
        return HtmlView(Path(__file__).parent / "templates/text.html", {"listing": repr(self)})

    def to_pandas(self) -> Any:
        import pandas as pd

        return pd.DataFrame(self.to_rows())

    def __repr__(self) -> str:
        return "\n".join(map(printable, self.text_view()))

    def _repr_html_(self) -> str:
        from kbeval.report.html import fragment

        return fragment(self)
