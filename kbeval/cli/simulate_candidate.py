"""`kbeval simulate candidate`"""

import click

from kbeval.cli.simulating import Made, simulator
from kbeval.simulate.candidate_worlds import WORLDS, World

_MOST_LISTS = 1_000_000


@simulator("candidate", WORLDS)
@click.option("--lists", default=200_000, show_default=True, type=click.IntRange(100, _MOST_LISTS))
def command(world: World, seed: int, lists: int) -> Made:
    """Write the log of a live ranker, with a candidate's score for each row.

    \b
    Example:
      kbeval simulate candidate --world same -o shop.parquet
    """
    from kbeval.simulate.candidate import simulate

    table, truth = simulate(world, lists, seed)
    return Made(table, "candidate", facts=truth._asdict())
