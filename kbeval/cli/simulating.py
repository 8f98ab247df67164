"""What the commands that simulate one log share."""

from collections.abc import Callable, Mapping, Sequence
from functools import wraps
from pathlib import Path
from types import MappingProxyType
from typing import Any, NamedTuple, Protocol

import click

from kbeval.cli.output import format_option, show
from kbeval.model.errors import error, suggest
from kbeval.simulate.simulation import Simulation


class World(Protocol):
    @property
    def description(self) -> str: ...

    @property
    def truth(self) -> str | None: ...


class Made(NamedTuple):
    table: Any
    rules: str  # to judge it by, with these options
    options: Sequence[str] = ()
    facts: Mapping[str, object] = MappingProxyType({})


def simulator(
    name: str, worlds: Mapping[str, World]
) -> Callable[[Callable[..., Made]], click.Command]:
    """A command that writes the log which a function of a world and a seed makes."""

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

    def make(function: Callable[..., Made]) -> click.Command:
        @wraps(function)
        def run(name: str, seed: int, out: Path, force: bool, form: str, **sizes: int) -> None:
            from kbeval.simulate.writing import check_target, write_log

            world = _find_world(name, worlds)
            check_target(out, force=force)
            made = function(world, seed, **sizes)
            write_log(made.table, out, force=force)
            simulation = Simulation(
                world=name,
                description=world.description,
                seed=seed,
                files={str(out): made.table.num_rows},
                truth=world.truth,
                facts=made.facts,
                command=("kbeval", "judge", made.rules, str(out), *made.options),
            )
            show(simulation, form)

        for option in reversed(shared):
            option(run)
        return click.command(name, cls=Listing)(run)

    return make


def _find_world(name: str, worlds: Mapping[str, World]) -> World:
    if name not in worlds:
        hint = suggest(name, worlds, "The worlds are", most=len(worlds))
        raise error("unknown-world", f"there is no world `{name}`", hint=hint)
    return worlds[name]
