"""`kbeval check`."""

from typing import Any

import click

from kbeval import api
from kbeval.cli.log_options import file_options
from kbeval.cli.output import format_option, show


@click.command("check")
@click.argument("source", metavar="RULES")
@click.option(
    "--cases",
    metavar="FILE",
    type=click.Path(),
    help="Past cases: a column `scenario`, and one for each condition, blank if unknown.",
)
@file_options
@format_option
def command(source: str, form: str, **cases: Any) -> None:
    """Check that rules are consistent, tell every scenario apart, and fit past cases.

    Exits with 1 on a fault, and with 0 if there are only notes.

    \b
    Examples:
      kbeval check shop.kb
      kbeval check outage.kb --cases incidents.csv
      kbeval check ranking --format json
    """
    checkup = api.check(source, **cases)
    show(checkup, form)
    click.get_current_context().exit(0 if checkup.ok else 1)
