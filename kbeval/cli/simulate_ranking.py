"""`kbeval simulate ranking`"""

from pathlib import Path

import click

from kbeval.cli.output import format_option, show
from kbeval.model.errors import error, suggest
from kbeval.model.simulation import Simulation
from kbeval.simulate.ranking_worlds import WORLDS

_MOST_LISTS = 2_000_000


class _WithWorlds(click.Command):
    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Worlds"):
            formatter.write_dl([(name, world.description) for name, world in WORLDS.items()])


@click.command("ranking", cls=_WithWorlds)
@click.option("--world", "name", default="good", show_default=True, help="One of those below.")
@click.option("--lists", default=20_000, show_default=True, type=click.IntRange(10, _MOST_LISTS))
@click.option("--seed", default=0, type=click.IntRange(0), help="Another seed gives another shop.")
@click.option(
    "-o",
    "--out",
    default="ranking.csv",
    show_default=True,
    type=click.Path(path_type=Path),
    help="A .csv, .tsv or .parquet file.",
)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
@format_option
def command(name: str, lists: int, seed: int, out: Path, force: bool, form: str) -> None:
    """Write the log of a shop that shows ranked lists.

    Unless its world says otherwise, slot k is seen with probability 1/k.

    \b
    Example:
      kbeval simulate ranking --world random --lists 5000 -o shop.csv
    """
    from kbeval.simulate.ranking import simulate
    from kbeval.simulate.writing import check_target, write_log

    if name not in WORLDS:
        hint = suggest(name, WORLDS, "The worlds are")
        raise error("unknown-world", f"there is no world `{name}`", hint=hint)
    world = WORLDS[name]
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
