"""chaintag label."""

import logging
import os
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from click import Choice, IntRange, argument, command, option

from chaintag.cli.console import note, output_modes
from chaintag.cli.options import reads_data, rule_option, typed_text
from chaintag.cli.services import log_only_the_service, require_server, secret_token
from chaintag.errors import UsageError
from chaintag.util.files import allowed_modes

if TYPE_CHECKING:
    from chaintag.formats import ReadOptions


@command()
@argument("inputs", nargs=-1, required=True, metavar="TEXT...", help="Files or folders.")
@option(
    "-o", "--output", type=Path, required=True, metavar="DIR", help="The folder for the labels."
)
@option(
    "--type",
    "types",
    multiple=True,
    metavar="NAME",
    help="A type to label, or 'NAME=what it means'. Repeatable.",
)
@option("--model", metavar="MODEL", help="A model to start from: en, or a file that train wrote.")
@rule_option
@option(
    "--review", is_flag=True, help="The input is labelled data: correct what check finds in it."
)
@option(
    "--port", type=IntRange(min=0, max=65535), default=8001, metavar="N", help="0 takes a free one."
)
@option(
    "--tokens",
    type=Choice(["words", "whitespace", "characters"]),
    help="How raw text is split.  [default: words]",
)
@option(
    "--sentences",
    type=Choice(["auto", "lines", "none"]),
    help="Where its sentences end.  [default: auto]",
)
@reads_data
def label(
    inputs: tuple[str, ...],
    output: Path,
    types: tuple[str, ...],
    model: str | None,
    rule: tuple[str, ...],
    review: bool,
    port: int,
    reading: "ReadOptions",
    **splitting: str | None,
) -> None:
    """Label text on a page, with a model that learns from each answer.

    Run the same command again to go on where you stopped.
    """
    chosen = {name: value for name, value in splitting.items() if value}
    if review and (types or model or rule or chosen):
        raise UsageError("--review takes its types and tokens from the data. Leave out the others")
    if model and chosen:
        raise UsageError(
            "--model splits text as it was trained to. Leave out --tokens, --sentences"
        )
    named = dict(map(_type_and_meaning, types))
    _keep_apart(output, [*inputs, *filter(None, [model])])
    require_server("chaintag label")

    from chaintag.server.labelling.answers import exclusive
    from chaintag.server.labelling.new_text import NewText
    from chaintag.server.labelling.review import Review
    from chaintag.server.labelling.running import HOST, run
    from chaintag.server.running import bound_socket
    from chaintag.training.data.sources import files_behind

    modes = output_modes.get() & allowed_modes(files_behind(inputs, model, rule=rule))
    with bound_socket(HOST, port, may_be_public=False) as socket, exclusive(output):
        if review:
            note("Looking for wrong labels")
            task: Review | NewText = Review(inputs, reading, output, modes)
        else:
            logging.getLogger("chaintag").setLevel(logging.WARNING)  # or each epoch gets a line
            task = NewText(
                inputs,
                reading,
                output,
                modes,
                types=named,
                model=model,
                rule=rule,
                splitting=chosen,
            )
        log_only_the_service()
        socket.listen()  # so that a browser which is early waits
        _open_browser(f"http://{HOST}:{socket.getsockname()[1]}")
        run(socket, task, secret_token())
    note(f"Accepted sentences: {len(task.answers.accepted):,}. The labels are in {output}")


def _type_and_meaning(given: str) -> tuple[str, str]:
    name, _, meaning = (part.strip() for part in str(typed_text(None, None, given)).partition("="))
    if name in ("", "O") or "," in name:
        raise UsageError(
            f"--type {given!r}: give one name other than O to each, as in --type Dish --type Price"
        )
    return name, meaning


def _keep_apart(output: Path, inputs: list[str]) -> None:
    """Refuse a folder that holds an input, or that the next run would read as one."""
    folder = output.resolve()
    for given in inputs:
        path = Path(given).resolve()
        if path.exists() and (path.is_relative_to(folder) or folder.is_relative_to(path)):
            raise UsageError(
                f"{output} and {given} lie in one another. Give -o a folder of its own"
            )


def _open_browser(url: str) -> None:
    """Open the page for a person at a desktop. A browser for terminals could not show it."""
    import webbrowser

    has_desktop = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys()
    if sys.stderr.isatty() and has_desktop:
        threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()
