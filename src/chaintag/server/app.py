"""The application: its routes, its page and its schema."""

import base64
import hashlib
import re

from fastapi import FastAPI
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from chaintag import __version__
from chaintag.reports.pages import render
from chaintag.server.http.errors import EarlyError
from chaintag.server.http.queues import TaggingQueues
from chaintag.server.label_studio.connection import Connection
from chaintag.server.label_studio.routes import LabelStudioRoutes
from chaintag.server.routes.replies import ErrorReply, JsonReply, ModelFacts
from chaintag.server.routes.tagging import TaggingRoutes
from chaintag.server.updater import ModelUpdater


def app_with_page(template: str) -> FastAPI:
    """Return an application whose only route so far is its page, at the root."""
    app = FastAPI(
        title="chaintag",
        version=__version__,
        responses={"4XX": {"model": ErrorReply, "description": "The request was refused."}},
        exception_handlers={HTTPException: _no_such_route},
        docs_url=None,  # those two pages load scripts from other sites
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False},  # it could record texts
    )
    html = "".join(render(template))
    headers = {"content-security-policy": _content_security_policy(html)}

    @app.get("/", include_in_schema=False)
    async def page() -> Response:
        return HTMLResponse(html, headers=headers)

    return app


def build_app(updater: ModelUpdater, connection: Connection, *, has_token: bool) -> FastAPI:
    app, queues = app_with_page("serve.html"), TaggingQueues()
    TaggingRoutes(updater, queues).add_to(app.router)
    LabelStudioRoutes(updater, queues, connection).add_to(app.router)

    @app.head("/health", include_in_schema=False)  # as many monitors ask
    @app.get("/health", openapi_extra={"security": []})
    @app.get("/label-studio/health", openapi_extra={"security": []})
    async def health() -> dict[str, str]:
        """Report that the service is up, which means its kernels are warm. It needs no token."""
        return {"status": "ok"}

    @app.get("/model", response_model=ModelFacts)
    async def model() -> Response:
        """Describe the model that serves now."""
        # The status comes first, so that the model is no older than it says.
        learning = updater.retrainer.status().model_dump() if updater.retrainer else None
        served = updater.served
        facts = {"version": served.version, "types": served.tagger.types}
        state = {"learning": learning, "label_studio": connection.status().model_dump()}
        return JsonReply(facts | {"training": served.tagger.training} | state)

    if has_token:
        schema = app.openapi()
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"token": []}]
    return app


async def _no_such_route(request: Request, error: HTTPException) -> Response:
    detail = f"there is no route {request.method} {request.scope['path'][:80]}"
    return EarlyError(error.status_code, f"{detail}. See /openapi.json", error.headers).reply()


def _content_security_policy(html: str) -> str:
    """Return a policy that lets the page run only its script and call only this service.

    No other site may frame the page.
    """
    [script] = re.findall("<script>(.*)</script>", html, re.DOTALL)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return (
        f"default-src 'none'; script-src 'sha256-{digest}'; style-src 'unsafe-inline'; "
        "connect-src 'self'; frame-ancestors 'none'"
    )
