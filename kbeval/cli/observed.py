"""The option of every command that takes facts which someone looked up."""

import click

# Its value goes to `api.load(observed=...)`, which checks it.
observed_option = click.option(
    "--observed", multiple=True, metavar="NAME[=VALUE]", help="A fact that someone looked up."
)
