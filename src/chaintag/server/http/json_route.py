"""A route from a JSON body to a JSON reply."""

from collections.abc import Callable, Coroutine
from typing import Any, get_type_hints

from fastapi import FastAPI
from fastapi.routing import APIRoute
from pydantic import TypeAdapter
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from chaintag.server.http.errors import EarlyError, HttpError, as_http_error
from chaintag.server.http.uploads import TOO_LARGE, Pruner, Uploads
from chaintag.server.routes.bodies import MAX_BODY_BYTES, OPTIONS
from chaintag.server.routes.replies import JsonReply

_uploads = Uploads()  # one for all routes, as they share the process's memory


class JsonRoute(APIRoute):
    """A fast route for an endpoint whose only parameter is `body`. Others are left to FastAPI.

    FastAPI still makes the schema, but its general handler takes longer than tagging a sentence.
    """

    make_pruner: Callable[[], Pruner] | None = None  # for a body that is over the limit

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        body_type = get_type_hints(self.endpoint, include_extras=True).get("body")
        if body_type is None:
            return super().get_route_handler()
        validate = TypeAdapter(body_type).validator.validate_python

        async def handle(request: Request) -> Response:
            try:
                _check_headers(request, is_limited=not self.make_pruner)
                body = validate(await _uploads.json(request.receive, self.make_pruner))
                return JsonReply(await self.endpoint(body))
            except Exception as error:
                return self.refuse(as_http_error(error))

        return handle

    def refuse(self, error: HttpError) -> Response:
        return error.reply()


class JsonShortcut:
    """Hands a request straight to its JsonRoute, past layers of FastAPI that it has no use for."""

    def __init__(self, app: FastAPI) -> None:
        routes = [route for route in app.routes if isinstance(route, JsonRoute)]
        self._app, self._handlers = app, {route.path: route.get_route_handler() for route in routes}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") == "POST" and (handle := self._handlers.get(scope["path"])):
            reply = await handle(Request(scope, receive))
            await reply(scope, receive, send)
        else:
            await self._app(scope, receive, send)


def _check_headers(request: Request, *, is_limited: bool) -> None:
    headers = dict(request.scope["headers"])
    if request.scope["query_string"] and (options := OPTIONS.intersection(request.query_params)):
        raise EarlyError(422, f"{min(options)} is not read from the URL. Put it in the JSON body")
    if is_limited and int(headers.get(b"content-length", 0)) > MAX_BODY_BYTES:
        raise EarlyError(413, TOO_LARGE)
    if headers.get(b"content-type", b"").partition(b";")[0].strip().lower() != b"application/json":
        raise EarlyError(415, "the body must be JSON. Send 'Content-Type: application/json'")
