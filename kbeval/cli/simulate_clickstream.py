"""`kbeval simulate clickstream`"""

from pathlib import Path
from typing import Any

import click

from kbeval.cli.output import format_option, progress, show


@click.command("clickstream")
@click.option(
    "-o",
    "--out",
    default="clickstream",
    show_default=True,
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Where to write clicks, links, shown and before.",
)
@click.option(
    "--world",
    type=click.Choice(["paper", "smooth"]),
    default="paper",
    help="The shop of Chen et al., or one with smooth tastes and uneven popularity and slots.",
)
@click.option(
    "--online",
    default="CategoryTP",
    show_default=True,
    metavar="MODEL|FILE",
    help="The live recommender: a built-in such as MC or MC/train-sel, or a file with "
    "the columns item, recommended and rank.",
)
@click.option(
    "--sessions",
    type=click.IntRange(100, 10_000_000),
    default=1_000_000,
    show_default=True,
    help="Before the recommender goes live, and again after.",
)
@click.option("--items", type=click.IntRange(20, 5_000), default=1_000, show_default=True)
@click.option(
    "--source/--no-source", default=True, help="Whether the log says where each click came from."
)
@click.option("--file-type", type=click.Choice(["csv", "tsv", "parquet"]), default="csv")
@click.option("--seed", type=click.IntRange(0), default=0, help="Gives another shop.")
@click.option("--force", is_flag=True, help="Replace files that exist.")
@format_option
def command(out: Path, file_type: str, form: str, **options: Any) -> None:
    """A shop's clicks, with promoted links and a recommender on its pages.

    \b
    Examples:
      kbeval simulate clickstream -o shop
      kbeval simulate clickstream -o shop --world smooth --online MC --no-source
      kbeval simulate clickstream -o trial --online mine.csv    trained on shop/before.csv
    """
    from kbeval.simulate.clickstream import simulate

    with progress() as stage:
        result = simulate(out, suffix=f".{file_type}", progress=stage, **options)
    show(result, form)
