"""Refusals: each is JSON that names its cause and the remedy."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress

from pydantic import ValidationError
from starlette.types import Receive, Scope, Send

from chaintag.errors import ChaintagError
from chaintag.server.log import log_crash
from chaintag.server.routes.replies import JsonReply

_LINGER_SECONDS = 5


class HttpError(Exception):
    """A request that is not carried out."""

    def __init__(self, status: int, detail: str, headers: Mapping[str, str] | None = None) -> None:
        self.status, self.detail, self.headers = status, detail, headers

    def reply(self) -> JsonReply:
        return JsonReply({"detail": self.detail}, self.status, self.headers)


class EarlyError(HttpError):
    """An error that is found before the whole body has arrived."""

    def reply(self) -> JsonReply:
        return _LingeringReply({"detail": self.detail}, self.status, self.headers)


class _LingeringReply(JsonReply):
    """A reply that is sent at once, and then discards the rest of the request's body.

    If the connection closed first, a client that is still sending would see only a broken pipe.
    """

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        head = {"status": self.status_code, "headers": self.raw_headers}
        await send({"type": "http.response.start", **head})
        await send({"type": "http.response.body", "body": self.body, "more_body": True})
        with suppress(TimeoutError):
            async with asyncio.timeout(_LINGER_SECONDS):
                while (await receive()).get("more_body"):
                    pass
        await send({"type": "http.response.body"})


def as_http_error(error: Exception) -> HttpError:
    match error:
        case HttpError():
            return error
        case ValidationError():
            return _invalid_body(error)
        case ChaintagError():
            return HttpError(422, str(error))
    log_crash("a request failed", error)
    return HttpError(500, "the service failed. Its log says where")


def _invalid_body(error: ValidationError) -> HttpError:
    causes = []
    for problem in error.errors(include_url=False, include_input=False)[:3]:
        if problem["type"] == "too_long":
            limit = problem["ctx"]["max_length"]
            cause = f"the batch is over the limit of {limit:,} texts"
            return HttpError(413, f"{cause}. Send it in parts")
        # A name in brackets is a branch of a union, and no key of the body.
        path = ".".join(str(key)[:40] for key in problem["loc"] if not str(key).startswith("["))
        message = "Input should be an object" if problem["type"] == "model_type" else problem["msg"]
        causes.append(f"{path or 'the body'}: {message}")
    return HttpError(422, f"{'; '.join(causes)}. /openapi.json describes each body")
