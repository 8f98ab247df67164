"""`kbeval simulate ranking`"""

from pathlib import Path

import click

from kbeval.cli.output import show
from kbeval.cli.simulating import find_world, simulator
from kbeval.simulate.ranking_worlds import WORLDS
from kbeval.simulate.simulation import Simulation

_MOST_LISTS = 2_000_000


@simulator("ranking", WORLDS)
@click.option("--lists", default=20_000, show_default=True, type=click.IntRange(10, _MOST_LISTS))
def command(name: str, lists: int, seed: int, out: Path, force: bool, form: str) -> None:
    """Write the log of a shop that shows ranked lists.

    Unless its world says otherwise, slot k is seen with probability 1/k.

    \b
    Example:
      kbeval simulate ranking --world random --lists 5000 -o shop.csv
    """
    from kbeval.simulate.ranking import simulate
    from kbeval.simulate.writing import check_target, write_log

    world = find_world(name, WORLDS)
    check_target(out, force=force)
    table, slope = simulate(world, lists, seed)
    write_log(table, out, force=force)
    bindings = (word for role, glob in world.columns.items() for word in ("-c", f"{role}={glob}"))
    simulation = Simulation(
        world=name,
        description=world.description,
        seed=seed,
        files={str(out): table.num_rows},
        truth=world.truth,
        facts={"appeal_order": slope, "complete_log": world.complete_log},
        command=("kbeval", "judge", "ranking", str(out), *bindings),
    )
    show(simulation, form)
