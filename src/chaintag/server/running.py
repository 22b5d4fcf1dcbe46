"""The life of the service: its socket, its start and its end."""

import gc
import ipaddress
import signal
import socket
from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import uvicorn

from chaintag.errors import ChaintagError, UsageError
from chaintag.rules.sources import read_rules
from chaintag.server.app import build_app
from chaintag.server.http.guard import Guard
from chaintag.server.http.json_route import JsonShortcut
from chaintag.server.label_studio.connection import Connection
from chaintag.server.log import log
from chaintag.server.updater import ModelUpdater

_STOP_SIGNALS = signal.SIGINT, signal.SIGTERM
_FINISHING_SECONDS = 60  # after which a client that has stalled no longer delays the end


def bound_socket(host: str, port: int, *, may_be_public: bool) -> socket.socket:
    """Return a bound socket, which refuses connections until the service is ready."""
    try:
        family, kind, protocol, _, address = min(  # IPv4, where a name has both
            socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        )
        if not (may_be_public or ipaddress.ip_address(address[0]).is_loopback):
            raise UsageError(
                f"other machines can reach {host}. Put a secret in the environment as "
                "CHAINTAG_TOKEN, or give --no-token to let them all in"
            )
        bound = socket.socket(family, kind, protocol)
        bound.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        bound.bind(address)
    except (OSError, UnicodeError) as error:
        cause = f"cannot listen on {host!r}, port {port} ({error})"
        raise ChaintagError(f"{cause}. Choose another --port, or check the address") from error
    return bound


def run(
    bound: socket.socket,
    *,
    host: str,
    token: str,
    model: Path | None,
    encoder: str | None,
    learn: Path | None,
    rule: Sequence[str],
) -> None:
    """Serve a model, and learn from a folder if there is one."""
    updater = ModelUpdater(model, encoder, learn, read_rules(rule))
    connection = Connection(expects_events=bool(learn))
    app = JsonShortcut(build_app(updater, connection, has_token=bool(token)))
    serve_until_stopped(bound, host, Guard(app, token, host, connection), updater.running())


def serve_until_stopped(
    bound: socket.socket, host: str, app: Guard, background: AbstractContextManager[object]
) -> None:
    """Serve until SIGTERM or SIGINT, and then finish the requests in flight.

    `background` is entered once the port is open, and left after the last request.
    """
    config = uvicorn.Config(
        app,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws="none",
        timeout_graceful_shutdown=_FINISHING_SECONDS,
    )
    server = uvicorn.Server(config)
    # Uvicorn raises the signal again when it has finished, though that is a service's normal end.
    for number in _STOP_SIGNALS:
        signal.signal(number, server.handle_exit)
    gc.freeze()  # or each full collection would stop every request to walk Numba's objects
    bound.listen(config.backlog)
    name = f"[{host}]" if ":" in host else host
    log.info(f"Serving on http://{name}:{bound.getsockname()[1]}")
    with background:
        server.run([bound])
        for number in _STOP_SIGNALS:  # another ends the wait for a training
            signal.signal(number, signal.SIG_DFL)
