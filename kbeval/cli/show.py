"""`kbeval show`"""

import click

from kbeval.cli.library import Library
from kbeval.cli.output import format_option, show
from kbeval.model.errors import error, suggest
from kbeval.rules.shipped import shipped
from kbeval.testers.base.catalogue import Catalogue


def _names(ctx: click.Context, argument: click.Parameter, start: str) -> list[str]:
    return [name for name in (*shipped(), *Catalogue()) if name.startswith(start)]


@click.command("show")
@click.argument("name", required=False, shell_complete=_names)
@format_option
def command(name: str | None, form: str) -> None:
    """List the shipped rule bases and the testers, or read one.

    \b
    Examples:
      kbeval show
      kbeval show ranking > my_ranking.kb
      kbeval show level
    """
    files, testers = shipped(), Catalogue()
    texts = {key: path.read_text("utf-8") for key, path in files.items() if name in (None, key)}
    if name is None:
        show(Library(texts, tuple(testers.values())), form)
    elif texts:
        show(Library(texts), form)
    elif name in testers:
        show(Library(testers=(testers[name],)), form)
    else:
        hint = suggest(name, [*files, *testers], "There are", most=30)
        raise error("unknown-name", f"no rule base or tester is called `{name}`", hint=hint)
