"""`kbeval solve`."""

import sys

import click

from kbeval.cli.observed import observed_option
from kbeval.cli.output import format_option, show


@click.command("solve")
@click.argument("source", metavar="RULES")
@click.option("--scenario", metavar="S", help="Only this scenario.")
@click.option("--max-size", metavar="K", type=click.IntRange(0), help="At most K statements a set.")
@click.option(
    "--limit", metavar="N", type=click.IntRange(1), help="Sets a scenario [default: 100]."
)
@click.option("--all", "every", is_flag=True, help="Stream every set, one a line.")
@click.option("--count", is_flag=True, help="Count the sets without listing them.")
@click.option("--cheapest", is_flag=True, help="Order by the conditions' cost, not by size.")
@click.option("--explain", is_flag=True, help="Say what rules out each rival, and by which rule.")
@observed_option
@format_option
def command(
    source: str,
    scenario: str | None,
    max_size: int | None,
    limit: int | None,
    every: bool,
    count: bool,
    cheapest: bool,
    explain: bool,
    observed: tuple[str, ...],
    form: str,
) -> None:
    """List what to measure to tell each scenario from the others.

    \b
    Examples:
      kbeval solve ranking
      kbeval solve shop.kb --scenario good --cheapest --explain
      kbeval solve shop.kb --all --max-size 3 > sets.txt
    """
    from kbeval import api
    from kbeval.logic import contests, solving
    from kbeval.model.garbage import uncollected

    if limit and (every or count):
        raise click.UsageError(f"--limit cannot be used with {'--all' if every else '--count'}.")
    rules = api.load(source, observed=observed)
    # Sets that are to be counted, sorted or explained cannot be streamed.
    if not every or count or cheapest or explain:
        click.get_current_context().with_resource(uncollected())  # the work is bounded
        solution = contests.solve(
            rules,
            scenario=scenario,
            max_size=max_size,
            limit=None if every else limit or solving.LIMIT,
            count=count,
            cheapest=cheapest,
            explain=explain,
        )
        show(solution, form)
        return
    from kbeval.logic.views.stream import as_json, as_text

    streams, words = contests.streams(rules, scenario, max_size)
    sys.stdout.writelines(
        as_json(streams, words, max_size) if form == "json" else as_text(streams, words)
    )
