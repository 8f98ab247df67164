"""`kbeval simulate ranking`"""

import click

from kbeval.cli.simulating import Made, simulator
from kbeval.simulate.ranking_worlds import WORLDS, World

_MOST_LISTS = 2_000_000


@simulator("ranking", WORLDS)
@click.option("--lists", default=20_000, show_default=True, type=click.IntRange(10, _MOST_LISTS))
def command(world: World, seed: int, lists: int) -> Made:
    """Write the log of a shop that shows ranked lists.

    Unless its world says otherwise, slot k is seen with probability 1/k.

    \b
    Example:
      kbeval simulate ranking --world random --lists 5000 -o shop.csv
    """
    from kbeval.simulate.ranking import simulate

    table, slope = simulate(world, lists, seed)
    bindings = [word for role, glob in world.columns.items() for word in ("-c", f"{role}={glob}")]
    facts = {"appeal_order": slope, "complete_log": world.complete_log}
    return Made(table, "ranking", bindings, facts)
