"""chaintag serve."""

import logging
import os
import warnings
from importlib.util import find_spec
from pathlib import Path

from click import IntRange, argument, command, option

from chaintag.cli.options import moved_encoder_option, rule_option
from chaintag.errors import ChaintagWarning, UsageError, missing_extra


@command()
@argument(
    "model",
    type=Path,
    required=False,
    metavar="[MODEL]",
    help="en, or a file that train wrote. --learn can do without one.",
)
@option(
    "--host",
    default="127.0.0.1",
    metavar="ADDRESS",
    help="Any but loopback needs a token, or --no-token.",
)
@option(
    "--port", type=IntRange(min=0, max=65535), default=8000, metavar="N", help="0 takes a free one."
)
@option(
    "--learn",
    type=Path,
    metavar="DIR",
    help="Keep Label Studio's annotations here, and learn from them.",
)
@option("--no-token", is_flag=True, help="Allow another address than loopback without a token.")
@rule_option
@moved_encoder_option
def serve(
    model: Path | None,
    host: str,
    port: int,
    learn: Path | None,
    no_token: bool,
    rule: tuple[str, ...],
    encoder: str | None,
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
        run(socket, host=host, token=token, model=model, encoder=encoder, learn=learn, rule=rule)
