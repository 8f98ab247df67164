"""`kbeval compare`"""

from collections.abc import Sequence
from dataclasses import replace
from inspect import signature
from pathlib import Path
from typing import Any

import click

from kbeval import api
from kbeval.cli.log_options import log_options
from kbeval.cli.output import format_option, progress, show
from kbeval.data.options import Reading

_NEW_FILE = click.Path(dir_okay=False, path_type=Path)
_DEFAULTS = {name: given.default for name, given in signature(api.compare).parameters.items()}


@click.command("compare")
@click.argument("clicks", metavar="CLICKS...", nargs=-1, required=True, type=click.Path())
@click.option(
    "-c",
    "--column",
    "columns",
    multiple=True,
    metavar="ROLE=COLUMN,...",
    help="Bind session, item, time, and optionally category and source.",
)
@click.option(
    "--rules",
    metavar="FILE.kb",
    help="Read the log by this file's `column`, `rows where` and `unnest` lines.",
)
@click.option(
    "--links", type=click.Path(), metavar="FILE", help="Each page's fixed links: item,target."
)
@click.option(
    "--shown", type=click.Path(), metavar="FILE", help="The live lists: item,recommended,rank."
)
@click.option(
    "--recommendations",
    type=click.Path(),
    multiple=True,
    metavar="FILE",
    help="A model of your own, named by the file's stem: item,recommended,rank.",
)
@click.option(
    "--models",
    multiple=True,
    metavar="NAME,...",
    help="Built-ins: CategoryTP, TotalTP, MC and ICF-U2I by default; the slower "
    "ICF-I2I, NMF-U2I and NMF-I2I; all; or none.",
)
@click.option("--top", default=_DEFAULTS["top"], show_default=True, help="The length of a list.")
@click.option(
    "--test-share",
    default=_DEFAULTS["test_share"],
    show_default=True,
    help="The latest share of steps, held out to test on.",
)
@click.option("--split", metavar="TIME", help="Test from this time on instead, as in 2024-03-01.")
@click.option(
    "--link-source",
    "link_sources",
    multiple=True,
    metavar="LABEL",
    help="A value of `source` that means a fixed link.",
)
@click.option(
    "--list-source",
    "list_sources",
    multiple=True,
    metavar="LABEL",
    help="A value of `source` that means the live list.",
)
@click.option("--ignore-source", is_flag=True, help="Do not read `source`, and estimate instead.")
@click.option(
    "--alpha",
    default=_DEFAULTS["alpha"],
    show_default=True,
    help="Each interval's chance of missing.",
)
@click.option(
    "--export-train",
    type=_NEW_FILE,
    metavar="FILE",
    help="Write the clicks before the split, to train on.",
)
@click.option("--report", type=_NEW_FILE, metavar="FILE.html", help="Also write a report.")
@log_options
@format_option
def command(
    clicks: Sequence[str],
    columns: Sequence[str],
    rules: str | None,
    models: Sequence[str],
    export_train: Path | None,
    report: Path | None,
    reading: Reading,
    form: str,
    **options: Any,
) -> None:
    """Score recommenders on a click log, fairly to those that were not live.

    \b
    Examples:
      kbeval compare clicks.csv --links links.csv --shown live.csv
      kbeval compare clicks.tsv -c session=SessionId,item=ItemId --export-train train.csv
      kbeval compare clicks.csv --shown live.csv --recommendations als.csv --models MC
    """
    from kbeval.comparing.comparing import compare
    from kbeval.rules.arguments import parse_sources, split_columns
    from kbeval.simulate.writing import new_file_writer

    if report:
        from kbeval.report.html import check_report_path, write_report

        check_report_path(report)
    with progress() as stage:
        result = compare(
            list(clicks),
            columns={role: parse_sources(role, to) for role, to in split_columns(columns).items()},
            rules=api.load(rules) if rules else None,
            export_train=new_file_writer(export_train) if export_train else None,
            models=",".join(models) if models else None,
            reading=replace(reading, progress=stage),
            **options,
        )
        if report:
            stage("Writing the report")
            write_report(result, report)
    show(result, form)
