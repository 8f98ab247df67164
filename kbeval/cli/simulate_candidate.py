"""`kbeval simulate candidate`"""

from pathlib import Path

import click

from kbeval.cli.output import show
from kbeval.cli.simulating import find_world, simulator
from kbeval.simulate.candidate_worlds import WORLDS
from kbeval.simulate.simulation import Simulation

_MOST_LISTS = 1_000_000


@simulator("candidate", WORLDS)
@click.option("--lists", default=200_000, show_default=True, type=click.IntRange(100, _MOST_LISTS))
def command(name: str, lists: int, seed: int, out: Path, force: bool, form: str) -> None:
    """Write the log of a live ranker, with a candidate's score for each row.

    \b
    Example:
      kbeval simulate candidate --world same -o shop.parquet
    """
    from kbeval.simulate.candidate import simulate
    from kbeval.simulate.writing import check_target, write_log

    world = find_world(name, WORLDS)
    check_target(out, force=force)
    table, truth = simulate(world, lists, seed)
    write_log(table, out, force=force)
    simulation = Simulation(
        world=name,
        description=world.description,
        seed=seed,
        files={str(out): table.num_rows},
        truth=world.truth,
        facts=truth._asdict(),
        command=("kbeval", "judge", "candidate", str(out)),
    )
    show(simulation, form)
