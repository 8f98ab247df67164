"""`kbeval init`"""

import os
import shlex
from collections.abc import Iterator
from dataclasses import fields, replace
from pathlib import Path

import click

from kbeval.cli.log_options import log_options
from kbeval.cli.output import format_option, progress, show
from kbeval.data.options import Reading
from kbeval.model.errors import KbevalError, error
from kbeval.model.text import printable
from kbeval.report.saving import writing


@click.command("init")
@click.argument("logs", metavar="LOG...", nargs=-1, required=True, type=click.Path())
@click.option(
    "-o",
    "--out",
    type=click.Path(path_type=Path),
    metavar="FILE.kb",
    help="Write the draft to this new file, and do not print it.",
)
@log_options
@format_option
def command(logs: tuple[str, ...], out: Path | None, reading: Reading, form: str) -> None:
    """Draft a commented .kb file from a log's columns. No file is ever overwritten.

    \b
    Examples:
      kbeval init log.csv -o shop.kb
      kbeval init log.csv --join items.csv:item_id > shop.kb
    """
    from kbeval.drafting.drafts import draft

    if out == Path("-"):
        out = None
    if out and os.path.lexists(out):
        raise _exists(out)
    with progress() as stage:
        result = draft(list(logs), replace(reading, progress=stage))
    if out:
        _create(out, result.text)
    if not out or form == "json":
        show(result, form)
    judge = shlex.join(["kbeval", "judge", str(out or "shop.kb"), *logs, *_flags(reading)])
    saved = f"Wrote {out}. Read it" if out else "Save the draft as shop.kb (-o shop.kb), read it"
    to_do = [f"To do: {question}" for question in result.questions]
    for line in (*result.intake.notes, *to_do, f"{saved}, then run: {judge}"):
        click.echo(printable(line), err=True)


def _create(path: Path, text: str) -> None:
    with writing(path):
        try:
            with path.open("x", encoding="utf-8") as file:
                file.write(text)
        except FileExistsError as cause:
            raise _exists(path) from cause


def _exists(path: Path) -> KbevalError:
    return error("file-exists", f"`{path}` already exists", hint="Choose another name.")


def _flags(reading: Reading) -> Iterator[str]:
    """The options that `judge` needs to read the log in the same way."""
    if reading.where:
        yield from ("--where", reading.where.text)
    for join in reading.joins:
        yield from ("--join", f"{join.source}:{','.join(join.keys)}")
    for name, files in reading.tables.items():
        for file in files:
            yield from ("--table", f"{name}={file}")
    for option in fields(reading):
        value = getattr(reading, option.name)
        if isinstance(value, bool):
            yield f"--{'' if value else 'no-'}{option.name}"
        elif isinstance(value, str | float) and value != option.default:
            yield from (f"--{option.name.replace('_', '-')}", str(value))
