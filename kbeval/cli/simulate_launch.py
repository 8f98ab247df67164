"""`kbeval simulate launch`"""

import click

from kbeval.cli.simulating import Made, simulator
from kbeval.simulate.launch_worlds import WORLDS, World


@simulator("launch", WORLDS)
@click.option(
    "--units", default=40, show_default=True, type=click.IntRange(4, 10_000), help="Regions."
)
def command(world: World, seed: int, units: int) -> Made:
    """Write the daily log of a launch that was not an A/B test.

    \b
    Examples:
      kbeval simulate launch --world stages -o rollout.csv
      kbeval simulate launch --world everyone -o launch.csv
    """
    from kbeval.simulate.launch import simulate

    table, effect = simulate(world, units, seed)
    return Made(table, "experiment", ("--given", world.given), {"relative_effect": effect})
