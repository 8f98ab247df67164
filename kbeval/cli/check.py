"""`kbeval check`."""

import click

from kbeval.cli.output import format_option, show
from kbeval.model.errors import Problem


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
    from kbeval.language.loading import load_rules
    from kbeval.logic.checking import check
    from kbeval.testers.catalogue import Catalogue

    bad_arguments: list[Problem] = []
    rules = load_rules(source, Catalogue(()), faults=bad_arguments)
    checkup = check(rules, bad_arguments)
    show(checkup, form)
    click.get_current_context().exit(0 if checkup.ok else 1)
