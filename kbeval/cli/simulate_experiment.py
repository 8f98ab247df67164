"""`kbeval simulate experiment`"""

from pathlib import Path

import click

from kbeval.cli.output import format_option, show
from kbeval.model.errors import error, suggest
from kbeval.model.simulation import Simulation
from kbeval.simulate.experiment_worlds import WORLDS


class _WithWorlds(click.Command):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for rules in dict.fromkeys(world.rules for world in WORLDS.values()):
            with formatter.section(f"Worlds for {rules}"):
                formatter.write_dl(
                    [(name, w.description) for name, w in WORLDS.items() if w.rules == rules]
                )


@click.command("experiment", cls=_WithWorlds)
@click.option("--world", "name", default="good", show_default=True, help="One of those below.")
@click.option(
    "--units", default=40_000, show_default=True, type=click.IntRange(10, 10_000_000), help="Users."
)
@click.option(
    "--days",
    default=365,
    show_default=True,
    type=click.IntRange(2, 10_000),
    help="The length of a ctr_revenue world.",
)
@click.option("--seed", default=0, type=click.IntRange(0), help="Another seed gives another log.")
@click.option(
    "-o",
    "--out",
    default="experiment.csv",
    show_default=True,
    type=click.Path(path_type=Path),
    help="A .csv, .tsv or .parquet file.",
)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@format_option
def command(name: str, units: int, days: int, seed: int, out: Path, force: bool, form: str) -> None:
    """Write the log of an experiment, a holdout or a shop's days.

    \b
    Examples:
      kbeval simulate experiment --world more-visits -o test.csv
      kbeval simulate experiment --world redirected -o holdout.parquet
    """
    from kbeval.simulate.experiment import simulate
    from kbeval.simulate.writing import check_target, write_log

    if name not in WORLDS:
        hint = suggest(name, WORLDS, "The worlds are", most=len(WORLDS))
        raise error("unknown-world", f"there is no world `{name}`", hint=hint)
    world = WORLDS[name]
    check_target(out, force=force)
    table = simulate(world, units, seed, days)
    write_log(table, out, force=force)
    given = ("--given", world.given) if world.given else ()
    settings = (word for item in world.settings.items() for word in ("--set", "=".join(item)))
    simulation = Simulation(
        world=name,
        description=world.description,
        seed=seed,
        files={str(out): table.num_rows},
        truth=world.truth,
        command=("kbeval", "judge", world.rules, str(out), *given, *settings),
    )
    show(simulation, form)
