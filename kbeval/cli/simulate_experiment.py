"""`kbeval simulate experiment`"""

from pathlib import Path

import click

from kbeval.cli.output import show
from kbeval.cli.simulating import find_world, simulator
from kbeval.simulate.experiment_worlds import WORLDS
from kbeval.simulate.simulation import Simulation


@simulator("experiment", WORLDS)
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
def command(name: str, units: int, days: int, seed: int, out: Path, force: bool, form: str) -> None:
    """Write the log of an experiment, a holdout or a shop's days.

    \b
    Examples:
      kbeval simulate experiment --world more-visits -o test.csv
      kbeval simulate experiment --world redirected -o holdout.parquet
    """
    from kbeval.simulate.experiment import simulate
    from kbeval.simulate.writing import check_target, write_log

    world = find_world(name, WORLDS)
    check_target(out, force=force)
    table = simulate(world, units, seed, days)
    write_log(table, out, force=force)
    given = (word for name in world.given for word in ("--given", name))
    settings = (word for item in world.settings.items() for word in ("--set", "=".join(item)))
    columns = (word for item in world.columns.items() for word in ("-c", "=".join(item)))
    simulation = Simulation(
        world=name,
        description=world.description,
        seed=seed,
        files={str(out): table.num_rows},
        truth=world.truth,
        command=("kbeval", "judge", world.rules, str(out), *columns, *given, *settings),
    )
    show(simulation, form)
