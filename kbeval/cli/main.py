"""The `kbeval` command: finds the subcommand, and turns bad input or a crash into exit code 2."""

import io
import os
import signal
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from importlib import import_module

import click

from kbeval.model.errors import KbevalError, error

# Each is the `command` of the module with its name, imported only when it is run or listed.
_COMMANDS = ("solve", "check", "plan", "judge", "init", "compare", "simulate", "show")
_SIGNALLED, _PIPE_CLOSED = 128, 141  # as a shell reports signals
_TRACE = "KBEVAL_TRACEBACK"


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
            _set_up_output(prints_rules=name in ("init", "show"))
        return name, command, rest

    def invoke(self, ctx: click.Context) -> None:
        received = [signal.SIGINT]
        try:
            with _interrupted_by_signals(received):
                try:
                    super().invoke(ctx)
                finally:
                    sys.stdout.flush()
        except KbevalError as problem:
            click.echo(str(problem), err=True)
            ctx.exit(2)
        except KeyboardInterrupt:
            ctx.exit(_SIGNALLED + received[-1])
        except BrokenPipeError:
            _drop_output()
            ctx.exit(_PIPE_CLOSED)
        except OSError as cause:  # a full disk, say; exit 1 would pass for a failed gate
            click.echo(str(error("system", str(cause))), err=True)
            _drop_output()
            ctx.exit(2)
        except (click.ClickException, click.exceptions.Exit):
            raise
        except Exception as cause:
            click.echo(_crash(cause), err=True)
            ctx.exit(2)


@contextmanager
def _interrupted_by_signals(received: list[signal.Signals]) -> Iterator[None]:
    """Like Ctrl-C, a request to stop lets the copies of the log be removed first."""

    def interrupt(number: int, frame: object) -> None:
        received.append(signal.Signals(number))
        if len(received) == 2:  # `timeout` sends it twice, which would cut the removal short
            raise KeyboardInterrupt

    stops = (getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name))
    with ExitStack() as handlers:
        for stop in stops:
            if signal.getsignal(stop) == signal.SIG_DFL:  # not under `nohup`
                with suppress(ValueError):  # not in the main thread
                    handlers.callback(signal.signal, stop, signal.signal(stop, interrupt))
        yield


def _crash(cause: Exception) -> str:
    if os.environ.get(_TRACE):
        import traceback

        return "".join(traceback.format_exception(cause))
    hint = f"This is a fault in kbeval or in a custom tester. {_TRACE}=1 shows where."
    return str(error("crash", f"{type(cause).__name__}: {cause}", hint=hint))


def _set_up_output(prints_rules: bool) -> None:
    """Windows pipes are not UTF-8. A `.kb` file must be, and other text must not stop the run."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        encoding = "utf-8" if prints_rules and not sys.stdout.isatty() else None
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")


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
