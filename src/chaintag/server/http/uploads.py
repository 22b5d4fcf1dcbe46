"""Receiving JSON bodies, within limits on their size, their time and the memory of them all."""

import asyncio
import json
from collections.abc import Callable
from typing import Any, Protocol

from starlette.types import Receive

from chaintag.server.http.errors import EarlyError, HttpError
from chaintag.server.routes.bodies import MAX_BODY_BYTES

MAX_UPLOADING_BYTES = 100_000_000  # in all the bodies that are still arriving
MAX_PAUSE_SECONDS = 15
MIN_BYTES_PER_SECOND = 20_000  # or a trickle could hold its memory for ever

TOO_LARGE = f"the body is over the limit of {MAX_BODY_BYTES:,} bytes. Send it in parts"
_CLOSE = {"connection": "close"}


class Pruner(Protocol):
    """Parses a body that is over the limit, and keeps only a part of it."""

    @property
    def size(self) -> int: ...
    def take(self, content: bytearray) -> bool: ...
    def finish(self, rest: bytearray) -> Any: ...


class Uploads:
    """The bodies that are arriving. Only the event loop may use it."""

    def __init__(self) -> None:
        self._held = 0

    async def json(self, receive: Receive, make_pruner: Callable[[], Pruner] | None = None) -> Any:
        """Receive a body and parse it. One that arrives all at once is never refused for room."""
        clock, content, pruner, held = asyncio.get_running_loop().time, bytearray(), None, 0
        deadline = clock() + MAX_PAUSE_SECONDS
        try:
            while True:
                chunk, has_more = await _next_chunk(receive, deadline)
                content += chunk
                if not pruner and len(content) > MAX_BODY_BYTES:
                    if not make_pruner:
                        raise EarlyError(413, TOO_LARGE)
                    pruner = make_pruner()
                arrived = clock()
                while pruner and pruner.take(content):
                    await asyncio.sleep(0)  # lets other requests in
                if not has_more:
                    return pruner.finish(content) if pruner else _parsed(content)
                earned = deadline - arrived + len(chunk) / MIN_BYTES_PER_SECOND
                deadline = clock() + min(earned, MAX_PAUSE_SECONDS)
                size = len(content) + (pruner.size if pruner else 0)
                self._held, held = self._held + size - held, size
                if self._held > MAX_UPLOADING_BYTES:
                    cause = f"the uploads under way are at their limit of {MAX_UPLOADING_BYTES:,}"
                    detail = f"{cause} bytes. Try again shortly"
                    raise EarlyError(429, detail, _CLOSE | {"retry-after": "1"})
        finally:
            self._held -= held
            content.clear()  # an error's traceback may keep this frame


async def _next_chunk(receive: Receive, deadline: float) -> tuple[bytes, bool]:
    """Wait for more of a body. Return it, and whether yet more will follow."""
    try:
        async with asyncio.timeout_at(deadline):
            message = await receive()
    except TimeoutError:
        cause = f"the body paused for {MAX_PAUSE_SECONDS} seconds, or came at under"
        detail = f"{cause} {MIN_BYTES_PER_SECOND:,} bytes a second. Send it again"
        raise HttpError(408, detail, _CLOSE) from None
    if message["type"] == "http.disconnect":
        raise HttpError(400, "the body was cut short")
    return message.get("body", b""), message.get("more_body", False)


def _parsed(content: bytearray) -> Any:
    try:
        return json.loads(content.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise HttpError(400, f"the body is not valid JSON in UTF-8 ({error})") from error
