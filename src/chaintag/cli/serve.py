"""chaintag serve."""

from pathlib import Path

from click import IntRange, argument, command, option

from chaintag.cli.options import moved_encoder_option, rule_option
from chaintag.cli.services import log_only_the_service, require_server, secret_token
from chaintag.errors import UsageError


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
    require_server("chaintag serve")

    from chaintag.server.running import bound_socket, run

    log_only_the_service()
    token = secret_token()
    with bound_socket(host, port, may_be_public=bool(token) or no_token) as socket:
        run(socket, host=host, token=token, model=model, encoder=encoder, learn=learn, rule=rule)
