"""Finds the view of a result. Each is imported on first use, to keep start-up short."""

from importlib import import_module

from kbeval.model.results import Result
from kbeval.model.text import printable


def as_text(result: Result) -> str:
    """The `lines` of the module named after the result's type, made safe for a terminal."""
    view = import_module(f"kbeval.report.{type(result).__name__.lower()}_text")
    return "\n".join(printable(line) for line in view.lines(result))


def as_html(result: Result) -> str:
    """A fragment for a notebook."""
    return str(import_module("kbeval.report.html").fragment(result))
