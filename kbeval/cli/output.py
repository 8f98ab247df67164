"""How every command prints: results to stdout, progress to stderr."""

import json
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import click

from kbeval.report.results import Result

format_option = click.option(
    "--format", "form", type=click.Choice(["text", "json"]), default="text", help="How to print."
)


def show(result: Result, form: str) -> None:
    if form == "json":
        click.echo(json.dumps(result.to_dict(), indent=2, allow_nan=False))
    else:
        click.echo(repr(result))


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """A function to call with each stage of long work. It shows only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda stage: None
        return
    from rich.console import Console
    from rich.text import Text

    from kbeval.model.text import printable

    with Console(stderr=True).status("Starting") as status:
        yield lambda stage: status.update(Text(printable(stage)))
