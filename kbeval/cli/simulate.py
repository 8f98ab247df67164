"""`kbeval simulate`"""

import click

from kbeval.cli import (
    simulate_candidate,
    simulate_clickstream,
    simulate_experiment,
    simulate_launch,
    simulate_ranking,
    simulate_worlds,
)

command = click.Group(
    "simulate",
    commands={
        "ranking": simulate_ranking.command,
        "candidate": simulate_candidate.command,
        "clickstream": simulate_clickstream.command,
        "experiment": simulate_experiment.command,
        "launch": simulate_launch.command,
        "bandit": simulate_worlds.bandit,
        "interleaving": simulate_worlds.interleaving,
        "movement": simulate_worlds.movement,
    },
    help="""Write a log whose truth is known, to try a rule base on.

    \b
    Examples:
      kbeval simulate ranking --world random -o shop.csv
      kbeval simulate ranking --help          lists the worlds
    """,
)
