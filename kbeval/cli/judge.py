"""`kbeval judge`"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from kbeval import api
from kbeval.cli.log_options import log_options
from kbeval.cli.observed import observed_option
from kbeval.cli.output import format_option, progress, show
from kbeval.data.options import PERIODS, Reading
from kbeval.report.paragraphs import wrapped


@click.command("judge")
@click.argument("source", metavar="RULES", type=click.Path())
@click.argument("logs", metavar="[LOG]...", nargs=-1, type=click.Path())
@click.option(
    "-c", "--column", "columns", multiple=True, metavar="ROLE=COLUMN,...", help="Bind roles."
)
@click.option("--set", "settings", multiple=True, metavar="NAME=VALUE", help="Change a setting.")
@click.option("--given", "givens", multiple=True, metavar="NAME[=VALUE]", help="Assume this.")
@observed_option
@click.option("--by", metavar="COLUMN", help="Also judge each segment.")
@click.option("--every", type=click.Choice(PERIODS), help="Also judge each UTC period.")
@click.option(
    "--alpha", default=0.05, show_default=True, help="The run's chance of ruling out the truth."
)
@click.option(
    "--sequential", is_flag=True, help="Stay valid when a growing log is judged again and again."
)
@click.option(
    "--seed",
    default=0,
    type=click.IntRange(0, 2**31 - 1),
    help="Changes the sample and the hold-out split.",
)
@click.option("--expect", metavar="SCENARIO", help="Exit 1 unless this is decided, in every group.")
@click.option(
    "--fail-on", multiple=True, metavar="SCENARIO", help="Exit 1 if this is decided, in any group."
)
@click.option(
    "--fail-on-drop",
    is_flag=True,
    help="With --every: exit 1 if the latest complete period is worse than those before.",
)
@click.option(
    "--attention", type=click.Path(), metavar="FILE.csv", help="Your own curve of attention."
)
@click.option(
    "--export-attention",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.csv",
    help="Also write the best curve of attention.",
)
@click.option(
    "--detail", is_flag=True, help="Also show unused designs, passed checks and the rules."
)
@click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.html",
    help="Also write a report.",
)
@log_options
@format_option
def command(
    source: str,
    logs: tuple[str, ...],
    columns: Sequence[str],
    settings: Sequence[str],
    givens: Sequence[str],
    observed: Sequence[str],
    seed: int,
    expect: str | None,
    fail_on: Sequence[str],
    fail_on_drop: bool,
    attention: str | None,
    export_attention: Path | None,
    report: Path | None,
    reading: Reading,
    form: str,
    **options: Any,
) -> None:
    """Test a rule base's conditions on logs, and rule scenarios out.

    RULES is a .kb file or a shipped rule base. Rules with nothing to measure need no LOG.
    Exits with 1 if the rules are contradicted or a gate fails, and with 2 on bad input.

    \b
    Examples:
      kbeval judge shop.kb log.csv --report report.html
      kbeval judge ranking log.parquet -c list=search_id,outcome=clicked -c 'product=hotel_*,price'
      kbeval judge experiment ab.csv -c arm=variant,outcome=spend --given randomised
      kbeval judge shop.kb logs/ --every week --sequential --fail-on bad
    """
    from kbeval.judging.run import judge
    from kbeval.logic.contests import answers
    from kbeval.rules.arguments import split_columns, split_pairs

    if fail_on_drop and not options["every"]:
        raise click.UsageError("--fail-on-drop compares periods, so it needs --every.")
    rules = api.load(
        source,
        columns=split_columns(columns),
        settings=split_pairs(settings, "--set"),
        given=split_pairs(givens, "--given", "true"),
        observed=observed,
        attention=attention,
    )
    for scenario in filter(None, (expect, *fail_on)):
        answers(rules, scenario)  # refuses an unknown one before the log is read
    if report:
        from kbeval.report.html import check_report_path, write_report

        check_report_path(report)
    export = _exporter(export_attention) if export_attention else None
    with progress() as stage:
        verdict = judge(
            rules, list(logs) or None, replace(reading, seed=seed, progress=stage), **options
        )
        if report:
            stage("Writing the report")
            write_report(verdict, report)
    show(verdict, form)
    if export:
        click.echo(export(verdict), err=form != "text")
    if fail_on_drop and verdict.drop and verdict.drop.gaps:  # a gate must not be idle in silence
        click.echo("\n".join(verdict.drop.gaps), err=True)
    if failures := verdict.failures(expect, fail_on, fail_on_drop):
        click.echo("\n".join(failures), err=True)
        raise SystemExit(1)


def _exporter(path: Path) -> Callable[[Any], str]:
    """Refuses the path before the log is read. What it returns writes a curve, and says so."""
    import pyarrow as pa

    from kbeval.simulate.writing import new_file_writer

    write = new_file_writer(path)

    def export(verdict: Any) -> str:
        rows, assumes = verdict.attention()
        write(pa.Table.from_pylist(rows))
        return "\n".join(["", *wrapped(f"Wrote the curve to {path}. {assumes}")])

    return export
