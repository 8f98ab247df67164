"""The `kbeval` command: finds the subcommand, and turns bad input into exit code 2."""

import os
import sys
from collections import Counter
from contextlib import suppress
from importlib import import_module

import click

from kbeval.model.errors import KbevalError, error

# Each is the `command` of the module with its name, imported only when it is run or listed.
_COMMANDS = ("solve", "check", "judge", "init", "compare", "simulate", "show")
_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports these signals


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = import_module(f"kbeval.cli.{cmd_name}").command
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            _refuse_repeats(click.Context(command, ctx, name), rest)
        return name, command, rest

    def invoke(self, ctx: click.Context) -> None:
        try:
            try:
                super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except KbevalError as problem:
            click.echo(str(problem), err=True)
            ctx.exit(2)
        except KeyboardInterrupt:
            ctx.exit(_INTERRUPTED)
        except BrokenPipeError:
            _drop_output()
            ctx.exit(_PIPE_CLOSED)
        except OSError as cause:  # a full disk, say; exit 1 would pass for a failed gate
            click.echo(str(error("system", str(cause))), err=True)
            _drop_output()
            ctx.exit(2)


def _drop_output() -> None:
    """Python flushes stdout again as it exits, and would complain."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _refuse_repeats(ctx: click.Context, args: list[str]) -> None:
    """Click keeps the last value of a repeated option, which would drop a gate in silence."""
    *_, given = ctx.command.make_parser(ctx).parse_args(list(args))
    for option, times in Counter(given).items():
        if times > 1 and isinstance(option, click.Option) and not option.multiple:
            raise click.UsageError(f"{option.opts[-1]} can be given only once.", ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="kbeval", prog_name="kbeval")
def main() -> None:
    """Judge a recommender or ranker from its logs and from rules that say what you know.

    \b
    Examples:
      kbeval init log.csv -o log.kb    draft log.kb from the log's columns
      kbeval judge log.kb log.csv      good, bad or irrelevant?
      kbeval solve ranking             what tells the scenarios apart?
      kbeval show                      the shipped rule bases and testers
    """
