"""The options of every command that reads a log."""

from collections.abc import Callable
from functools import wraps
from typing import Any

import click

from kbeval.data.options import ENGINES, FORMATS, Join, Reading
from kbeval.model.roles import Derived


def _filter(ctx: click.Context, option: click.Parameter, given: tuple[str, ...]) -> Derived | None:
    if not given:
        return None
    from kbeval.rules.arguments import parse_filter

    first, *others = map(parse_filter, given)
    if not others:
        return first
    return parse_filter(" and ".join(f"({each.text})" for each in (first, *others)))


def _joins(ctx: click.Context, option: click.Parameter, given: tuple[str, ...]) -> tuple[Join, ...]:
    joins = []
    for text in given:
        file, _, listed = text.rpartition(":")
        keys = tuple(key.strip() for key in listed.split(","))
        if not file or not all(keys):
            raise click.BadParameter("write FILE:KEY, as in items.csv:item_id")
        joins.append(Join(file, keys))
    return tuple(joins)


def _tables(
    ctx: click.Context, option: click.Parameter, given: tuple[str, ...]
) -> dict[str, list[str]]:
    tables: dict[str, list[str]] = {}
    for text in given:
        name, _, file = text.partition("=")
        if not (name.strip() and file):
            raise click.BadParameter("write NAME=FILE, as in events=events.csv")
        tables.setdefault(name.strip(), []).append(file)
    return tables


# Each is named after the field of Reading that it fills.
_OPTIONS: dict[str, dict[str, Any]] = {
    "where": {
        "metavar": "FILTER",
        "multiple": True,
        "callback": _filter,
        "help": "Keep only these rows, as in 'price > 100'. If repeated, all must hold.",
    },
    "joins": {
        "metavar": "FILE:KEY,...",
        "multiple": True,
        "callback": _joins,
        "help": "Add the columns of a table that has one row for each key.",
    },
    "tables": {
        "metavar": "NAME=FILE",
        "multiple": True,
        "callback": _tables,
        "help": "A further table, such as events or orders, for the rules to total.",
    },
    "encoding": {"metavar": "NAME", "default": "utf-8", "help": "Of text files, such as cp1252."},
    "time_format": {"metavar": "FORMAT", "help": "How times are written: %d/%m/%y, seconds, ..."},
    "decimal": {"type": click.Choice([".", ","]), "help": "The decimal mark, if it is unclear."},
    "header": {"default": None, "help": "Whether the first row holds names, if it is unclear."},
    "quotes": {"default": None, "help": "Whether quotes enclose values, if it is unclear."},
    "log_format": {"type": click.Choice(FORMATS), "help": "Of files whose suffix names none."},
    "sheet": {"metavar": "NAME", "help": "The first by default; * for all with its columns."},
    "engine": {"type": click.Choice(ENGINES), "help": "What runs the queries; duckdb by default."},
    "master": {"metavar": "URL", "help": "The Spark master; local by default."},
    "memory": {
        "metavar": "GB",
        "type": click.FloatRange(min=0.1, max=100_000),
        "help": "Memory for queries, past which they spill to disk.",
    },
}
_FLAGS = {
    "joins": "--join",
    "tables": "--table",
    "header": "--header/--no-header",
    "quotes": "--quotes/--no-quotes",
}


def log_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds the options, and passes them to the command as one argument, `reading`."""

    @wraps(command)
    def with_reading(*args: Any, **given: Any) -> None:
        options = {name: given.pop(name) for name in _OPTIONS}
        command(*args, reading=Reading(**options), **given)

    return _with_options(with_reading, list(_OPTIONS))


def file_options(command: Callable[..., None]) -> Callable[..., None]:
    """Adds only those that say how a file is written, each as its own argument."""
    return _with_options(command, ["encoding", "header", "quotes", "log_format", "sheet"])


def _with_options(command: Callable[..., None], names: list[str]) -> Callable[..., None]:
    for name in reversed(names):
        flag = _FLAGS.get(name, "--" + name.replace("_", "-"))
        click.option(flag, name, **_OPTIONS[name])(command)
    return command
