"""What the commands that simulate one log share."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol, TypeVar

import click

from kbeval.cli.output import format_option
from kbeval.model.errors import error, suggest


class World(Protocol):
    @property
    def description(self) -> str: ...


AnyWorld = TypeVar("AnyWorld", bound=World)


def simulator(
    name: str, worlds: Mapping[str, World]
) -> Callable[[Callable[..., None]], click.Command]:
    """A command that lists its worlds, and takes `name`, `seed`, `out`, `force` and `form`."""

    class Listing(click.Command):
        def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
            with formatter.section("Worlds"):
                formatter.write_dl([(key, world.description) for key, world in worlds.items()])

    usual = "good" if "good" in worlds else next(iter(worlds))
    shared: list[Callable[[Any], Any]] = [
        click.option(
            "--world", "name", default=usual, show_default=True, help="One of those below."
        ),
        click.option(
            "--seed", default=0, type=click.IntRange(0), help="Another seed gives another log."
        ),
        click.option(
            "-o",
            "--out",
            default=f"{name}.csv",
            show_default=True,
            type=click.Path(path_type=Path),
            help="A .csv, .tsv or .parquet file.",
        ),
        click.option("--force", is_flag=True, help="Replace the file if it exists."),
        format_option,
    ]

    def make(function: Callable[..., None]) -> click.Command:
        for option in reversed(shared):
            function = option(function)
        return click.command(name, cls=Listing)(function)

    return make


def find_world(name: str, worlds: Mapping[str, AnyWorld]) -> AnyWorld:
    if name not in worlds:
        hint = suggest(name, worlds, "The worlds are", most=len(worlds))
        raise error("unknown-world", f"there is no world `{name}`", hint=hint)
    return worlds[name]
