"""The command line.

Command NAME is the function NAME in cli/NAME.py. Each imports the library only when it runs, so
that help is quick. Click parses the arguments: Typer would import pydantic, which takes a third
as long as the rest of `tag --text`.
"""

import atexit
import gc
import signal
import sys
from importlib import import_module

import click

from chaintag import __version__
from chaintag.cli.console import messages_on_stderr, note
from chaintag.errors import ChaintagError, UsageError

_COMMANDS = [
    *("demo", "label", "check", "train", "tag", "evaluate", "score"),
    *("convert", "inspect", "study", "serve"),
]


class _Commands(click.Group):
    """The group of commands, which imports only the one that runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return _COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for name in [cmd_name] if cmd_name in _COMMANDS else _COMMANDS:  # all, to suggest one
            self.add_command(getattr(import_module(f"chaintag.cli.{name}"), name))
        return super().get_command(ctx, cmd_name)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            ctx.exit(128 + signal.SIGINT)  # Click's own status would be 1, as for bad data


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option(__version__, message="chaintag %(version)s")
def app() -> None:
    """Train named-entity taggers on a CPU in seconds, and run them on raw text."""


def main() -> None:
    """Run a command. Exit with 0 on success, 1 on bad data or a failure, 2 on bad usage."""
    # As an exception, so that temporary files are removed.
    for number in filter(None, [signal.SIGTERM, getattr(signal, "SIGHUP", None)]):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda number, frame: sys.exit(128 + number))
    # Imports and readers make many objects and little garbage, so looking for it is wasted time.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    # A thread waits this long for the GIL after each kernel or system call. The default is 5 ms.
    sys.setswitchinterval(0.0005)
    try:
        with messages_on_stderr():
            app(prog_name="chaintag")
    except (ChaintagError, OSError) as error:
        note(f"error: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except MemoryError:
        note("error: out of memory. Use less data, or a machine with more")
        sys.exit(1)
