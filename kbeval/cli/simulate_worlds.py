"""`kbeval simulate bandit`, `interleaving` and `movement`"""

from collections.abc import Callable

import click

from kbeval.cli.simulating import Made, simulator
from kbeval.simulate import bandit_worlds, interleaving_worlds, movement_worlds


def _size(
    option: str, default: int, most: int
) -> Callable[[Callable[..., Made]], Callable[..., Made]]:
    return click.option(option, default=default, show_default=True, type=click.IntRange(100, most))


@simulator("bandit", bandit_worlds.WORLDS)
@_size("--rows", 30_000, 1_000_000)
def bandit(world: bandit_worlds.World, seed: int, rows: int) -> Made:
    """Write a bandit's log, with the propensities of the live policy and of a candidate.

    \b
    Example:
      kbeval simulate bandit -o log.csv
    """
    from kbeval.simulate.bandit import simulate

    return Made(simulate(world, rows, seed), "candidate")


@simulator("interleaving", interleaving_worlds.WORLDS)
@_size("--lists", 20_000, 2_000_000)
def interleaving(world: interleaving_worlds.World, seed: int, lists: int) -> Made:
    """Write the log of a team draft between two rankers.

    \b
    Example:
      kbeval simulate interleaving -o log.csv
    """
    from kbeval.simulate.interleaving import simulate

    return Made(simulate(world, lists, seed), "interleaving", ("--set", "control=live"))


@simulator("movement", movement_worlds.WORLDS)
@_size("--visits", 20_000, 100_000_000)
def movement(world: movement_worlds.World, seed: int, visits: int) -> Made:
    """Write daily totals of a rate that moves. --visits are those of a day.

    \b
    Example:
      kbeval simulate movement -o log.csv
    """
    from kbeval.simulate.movement import simulate

    segments = "-c", "segments=platform,country,channel"
    return Made(simulate(world, visits, seed), "movement", segments)
