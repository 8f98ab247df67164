"""`kbeval simulate launch`"""

from pathlib import Path

import click

from kbeval.cli.output import show
from kbeval.cli.simulating import find_world, simulator
from kbeval.simulate.launch_worlds import WORLDS
from kbeval.simulate.simulation import Simulation


@simulator("launch", WORLDS)
@click.option(
    "--units", default=40, show_default=True, type=click.IntRange(4, 10_000), help="Regions."
)
def command(name: str, units: int, seed: int, out: Path, force: bool, form: str) -> None:
    """Write the daily log of a launch that was not an A/B test.

    \b
    Examples:
      kbeval simulate launch --world stages -o rollout.csv
      kbeval simulate launch --world everyone -o launch.csv
    """
    from kbeval.simulate.launch import simulate
    from kbeval.simulate.writing import check_target, write_log

    world = find_world(name, WORLDS)
    check_target(out, force=force)
    table, effect = simulate(world, units, seed)
    write_log(table, out, force=force)
    simulation = Simulation(
        world=name,
        description=world.description,
        seed=seed,
        files={str(out): table.num_rows},
        truth=world.truth,
        facts={"relative_effect": effect},
        command=("kbeval", "judge", "experiment", str(out), "--given", world.given),
    )
    show(simulation, form)
