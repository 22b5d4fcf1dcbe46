"""The command line.

Command NAME is the function NAME in cli/NAME.py. Each imports the library only when it runs, so
that help is quick.
"""

import atexit
import gc
import signal
import sys
from importlib import import_module
from typing import Annotated

import typer

from chaintag import __version__
from chaintag.cli.console import messages_on_stderr, note, show
from chaintag.errors import ChaintagError, UsageError

app = typer.Typer(
    help="Train named-entity taggers on a CPU in seconds, and run them on raw text.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(is_wanted: bool) -> None:
    if is_wanted:
        show(f"chaintag {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


for _name in ["demo", "train", "tag", "evaluate", "score", "convert", "inspect", "study", "serve"]:
    app.command(_name)(getattr(import_module(f"chaintag.cli.{_name}"), _name))


def main() -> None:
    """Run a command. Exit with 0 on success, 1 on bad data or a failure, 2 on bad usage."""
    # As an exception, so that temporary files are removed.
    for number in filter(None, [signal.SIGTERM, getattr(signal, "SIGHUP", None)]):
        if signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda number, frame: sys.exit(128 + number))
    # Imports and readers make many objects and little garbage, so looking for it is wasted time.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    try:
        with messages_on_stderr():
            app(prog_name="chaintag")
    except (ChaintagError, OSError) as error:
        note(f"error: {error}")
        sys.exit(2 if isinstance(error, UsageError) else 1)
    except MemoryError:
        note("error: out of memory. Use less data, or a machine with more")
        sys.exit(1)
