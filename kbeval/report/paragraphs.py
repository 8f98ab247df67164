"""Layout that the text views share."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence

from kbeval.model.intake import Intake
from kbeval.model.text import count, shortened

# Fixed, so that the output does not depend on the terminal.
_WIDTH = 96


def wrapped(text: str, indent: str = "", hang: str = "") -> list[str]:
    return textwrap.wrap(
        text,
        _WIDTH,
        initial_indent=indent,
        subsequent_indent=indent + hang,
        break_long_words=False,
        break_on_hyphens=False,
    )


def bullets(texts: Iterable[str]) -> list[str]:
    return [line for text in texts for line in wrapped(f"- {text}", hang="  ")]


def section(title: str, body: Iterable[str]) -> Iterator[str]:
    """An indented block under a title; nothing where the block is empty."""
    lines = [f"  {line}" for line in body]
    if lines:
        yield from ("", title, *lines)


def table(rows: Sequence[Sequence[str]], *, figures: bool = False) -> Iterator[str]:
    """Aligned columns. With `figures`, all but the first are set to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pad = str.rjust if figures else str.ljust
    for name, *cells in rows:
        yield "  ".join([name.ljust(widths[0]), *map(pad, cells, widths[1:])]).rstrip()


def rows_read(log: Intake) -> str:
    sources = shortened(log.sources, 3)
    return f"Read {count(log.rows_read, 'row')} from {sources}, and used {log.rows_used:,}."


def intake_lines(log: Intake) -> Iterator[str]:
    yield from wrapped(rows_read(log))
    for why, rows in log.left_out.items():
        yield from wrapped(f"Left out {count(rows, 'row')}: {why}", "  ", "  ")
    for note in log.notes:
        yield from wrapped(note, "  ", "  ")
    for role, columns in log.roles.items():
        if columns:
            yield from wrapped(f"{role} = {shortened(columns, 40)}", "  ", "    ")
