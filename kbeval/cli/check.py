"""`kbeval check`."""

import click

from kbeval import api
from kbeval.cli.output import format_option, show


@click.command("check")
@click.argument("source", metavar="RULES")
@format_option
def command(source: str, form: str) -> None:
    """Check that rules are consistent and tell every scenario apart.

    Exits with 1 on a fault, and with 0 if there are only notes.

    \b
    Examples:
      kbeval check shop.kb
      kbeval check ranking --format json
    """
    checkup = api.check(source)
    show(checkup, form)
    click.get_current_context().exit(0 if checkup.ok else 1)
