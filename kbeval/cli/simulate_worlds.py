"""The `kbeval simulate` commands whose logs need only a world, a size and a seed."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import click

from kbeval.cli.output import show
from kbeval.cli.simulating import find_world, simulator
from kbeval.simulate import bandit_worlds, interleaving_worlds, movement_worlds
from kbeval.simulate.simulation import Simulation


def _simulator(kind: str) -> Callable[[Any, int, int], Any]:
    from kbeval.simulate import bandit, interleaving, movement

    simulators: dict[str, Callable[[Any, int, int], Any]] = {
        "bandit": bandit.simulate,
        "interleaving": interleaving.simulate,
        "movement": movement.simulate,
    }
    return simulators[kind]


def _command(
    kind: str, worlds: Mapping[str, Any], size: tuple[str, int, int], judged: str, summary: str
) -> click.Command:
    """`size` is an option, its default and its limit. `judged` are the rules and their options."""
    option, default, most = size
    rules, *options = judged.split()

    def run(name: str, number: int, seed: int, out: Path, force: bool, form: str) -> None:
        from kbeval.simulate.writing import check_target, write_log

        world = find_world(name, worlds)
        check_target(out, force=force)
        table = _simulator(kind)(world, number, seed)
        write_log(table, out, force=force)
        written = Simulation(
            world=name,
            description=world.description,
            seed=seed,
            files={str(out): table.num_rows},
            truth=world.truth,
            command=("kbeval", "judge", rules, str(out), *options),
        )
        show(written, form)

    run.__doc__ = f"{summary}\n\n\b\nExample:\n  kbeval simulate {kind} -o log.csv"
    limits = click.IntRange(100, most)
    sized = click.option(option, "number", default=default, show_default=True, type=limits)
    return simulator(kind, worlds)(sized(run))


COMMANDS = {
    "bandit": _command(
        "bandit",
        bandit_worlds.WORLDS,
        ("--rows", 30_000, 1_000_000),
        "candidate",
        "Write a bandit's log, with the propensities of the live policy and of a candidate.",
    ),
    "interleaving": _command(
        "interleaving",
        interleaving_worlds.WORLDS,
        ("--lists", 20_000, 2_000_000),
        "interleaving --set control=live",
        "Write the log of a team draft between two rankers.",
    ),
    "movement": _command(
        "movement",
        movement_worlds.WORLDS,
        ("--visits", 20_000, 100_000_000),
        "movement -c segments=platform,country,channel",
        "Write daily totals of a rate that moves. --visits are those of a day.",
    ),
}
