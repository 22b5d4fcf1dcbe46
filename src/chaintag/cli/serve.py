"""chaintag serve."""

import logging
import os
import warnings
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from chaintag.cli.options import MovedEncoder
from chaintag.errors import ChaintagWarning, UsageError, missing_extra


def serve(
    model: Annotated[
        Path | None,
        Argument(metavar="[MODEL]", help="A file that train wrote. --learn can do without one."),
    ] = None,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="Any but loopback needs a token, or --no-token.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8000,
    learn: Annotated[
        Path | None,
        Option(metavar="DIR", help="Keep Label Studio's annotations here, and learn from them."),
    ] = None,
    no_token: Annotated[
        bool, Option("--no-token", help="Allow another address than loopback without a token.")
    ] = False,
    encoder: MovedEncoder = None,
) -> None:
    """Tag over HTTP, and learn while you label.

    If the environment has CHAINTAG_TOKEN, every request but those for health needs that token.
    """
    if model is None and learn is None:
        raise UsageError("give a MODEL to serve, or --learn DIR to start without one")
    if not all(map(find_spec, ["fastapi", "uvicorn"])):
        raise missing_extra("serve", "chaintag serve")

    from chaintag.server.running import bound_socket, run

    # What reading and training say quotes the data, and a service logs no text.
    warnings.simplefilter("ignore", ChaintagWarning)
    logging.getLogger("chaintag").setLevel(logging.ERROR)
    logging.getLogger("chaintag.server").setLevel(logging.INFO)
    token = os.environ.get("CHAINTAG_TOKEN", "").strip()
    with bound_socket(host, port, may_be_public=bool(token) or no_token) as socket:
        run(socket, host=host, token=token, model=model, encoder=encoder, learn=learn)
