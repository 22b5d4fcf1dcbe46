"""Who may call the service."""

import base64
import hmac
import re
from collections.abc import Mapping
from contextlib import suppress

from starlette.types import ASGIApp, Receive, Scope, Send

from chaintag.server.http.errors import EarlyError, HttpError
from chaintag.server.label_studio.connection import Connection

_OPEN_PATHS = {"/health", "/label-studio/health"}
_STUDIO_PATHS = {"/label-studio/setup", "/label-studio/predict", "/label-studio/webhook"}
# Hosts that no other site can make its own, as no DNS server is asked for them.
_LITERAL_HOSTS = rb"localhost|[0-9.]+|\[[0-9a-f:.]+\]"
# Label Studio sends its events without the password of its form, and does not show that they fail.
_STUDIO_WITHOUT_TOKEN = (
    "the token is missing or wrong. "
    "Give Label Studio the URL as http://chaintag:TOKEN@HOST:PORT/label-studio"
)


class Guard:
    """Keeps out other sites' pages, and callers without the token if there is one."""

    def __init__(
        self, app: ASGIApp, token: str, host: str, connection: Connection | None = None
    ) -> None:
        self._connection = connection
        self._app, self._token = app, token.encode(errors="surrogateescape")
        name = re.escape(host.encode())
        self._our_hosts = re.compile(rb"(?:%b|%b)(?::\d+)?" % (_LITERAL_HOSTS, name), re.IGNORECASE)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        if refusal and self._connection and scope["path"] in _STUDIO_PATHS:
            advice = HttpError(401, _STUDIO_WITHOUT_TOKEN) if refusal.status == 401 else refusal
            self._connection.note_refusal(scope["path"], advice)
        await (refusal.reply() if refusal else self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> EarlyError | None:
        headers = dict(scope["headers"])
        if _is_from_another_site(scope, headers):
            return EarlyError(403, "pages of other sites may not call this. Call it from a server")
        if not self._token:
            # A site can point its own name at this address, but it cannot know a token.
            if self._our_hosts.fullmatch(headers.get(b"host", b"localhost")):
                return None
            remedy = "Use localhost or an IP address, or start the service with CHAINTAG_TOKEN"
            return EarlyError(403, f"the Host header names another host. {remedy}")
        if scope["path"] in _OPEN_PATHS or hmac.compare_digest(_token_in(headers), self._token):
            return None
        return EarlyError(
            401,
            "the token is missing or wrong. Send it as 'Authorization: Bearer TOKEN', "
            "or as the password of Basic authentication",
            {"www-authenticate": 'Basic realm="chaintag", charset="UTF-8"'},
        )


def _is_from_another_site(scope: Scope, headers: Mapping[bytes, bytes]) -> bool:
    """Return whether a page of another site made the request, other than by a link.

    Browsers say so in Sec-Fetch-Site, or else in Origin.
    """
    site, origin = headers.get(b"sec-fetch-site"), headers.get(b"origin")
    if site is None:
        return origin is not None and origin.partition(b"://")[2] != headers.get(b"host")
    is_link = (scope["method"], headers.get(b"sec-fetch-dest")) == ("GET", b"document")
    return site not in (b"same-origin", b"none") and not is_link


def _token_in(headers: Mapping[bytes, bytes]) -> bytes:
    """Return the Bearer token, or the password of Basic authentication with any user name.

    Browsers and Label Studio can send only the latter.
    """
    scheme, _, credentials = headers.get(b"authorization", b"").partition(b" ")
    if scheme.lower() == b"basic":
        with suppress(ValueError):
            return base64.b64decode(credentials).partition(b":")[2]
    return credentials.strip() if scheme.lower() == b"bearer" else b""
