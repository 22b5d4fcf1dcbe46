"""The life of the labelling page's service."""

import socket
from contextlib import closing

from chaintag.server.app import app_with_page
from chaintag.server.http.guard import Guard
from chaintag.server.http.json_route import JsonShortcut
from chaintag.server.labelling.routes import LabellingRoutes
from chaintag.server.labelling.task import Task
from chaintag.server.running import serve_until_stopped

HOST = "127.0.0.1"


def guarded_app(task: Task, token: str = "") -> Guard:
    app = app_with_page("label.html")
    LabellingRoutes(task).add_to(app.router)
    return Guard(JsonShortcut(app), token, HOST)


def run(bound: socket.socket, task: Task, token: str) -> None:
    """Serve a task's page until SIGTERM or SIGINT."""
    serve_until_stopped(bound, HOST, guarded_app(task, token), closing(task))
