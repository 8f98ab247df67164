"""`kbeval plan`."""

from dataclasses import replace

import click

from kbeval import api
from kbeval.cli.observed import observed_option
from kbeval.cli.output import format_option, show


@click.command("plan")
@click.argument("source", metavar="RULES")
@click.option("--given", "givens", multiple=True, metavar="NAME[=VALUE]", help="Assume this.")
@observed_option
@click.option("--all", "every", is_flag=True, help="Print a large tree as far as the JSON has it.")
@format_option
def command(
    source: str, givens: tuple[str, ...], observed: tuple[str, ...], every: bool, form: str
) -> None:
    """Say what to look at first: the tree of questions with the least expected cost.

    Exits with 1 if what was observed leaves no scenario.

    \b
    Examples:
      kbeval plan outage.kb
      kbeval plan outage.kb --observed requests=normal --format json
    """
    plan = api.plan(source, given=givens, observed=observed)
    show(replace(plan, abridged=not every), form)
    click.get_current_context().exit(1 if plan.clash else 0)
