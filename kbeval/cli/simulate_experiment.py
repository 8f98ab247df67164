"""`kbeval simulate experiment`"""

import click

from kbeval.cli.simulating import Made, simulator
from kbeval.simulate.experiment_worlds import WORLDS, World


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
def command(world: World, seed: int, units: int, days: int) -> Made:
    """Write the log of an experiment, a holdout or a shop's days.

    \b
    Examples:
      kbeval simulate experiment --world more-visits -o test.csv
      kbeval simulate experiment --world redirected -o holdout.parquet
    """
    from kbeval.simulate.experiment import simulate

    given = (word for name in world.given for word in ("--given", name))
    settings = (word for item in world.settings.items() for word in ("--set", "=".join(item)))
    columns = (word for item in world.columns.items() for word in ("-c", "=".join(item)))
    return Made(simulate(world, units, seed, days), world.rules, (*columns, *given, *settings))
