"""The routes of `chaintag label`, in this process or as a user starts them."""

import subprocess
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from commands import CHAINTAG
from service import Service, eventually

from chaintag.formats import ReadOptions
from chaintag.util.files import ANY_MODE


class Person:
    """Calls the routes as the page does."""

    def __init__(self, client):
        self.client = client

    def ask(self, route, status=200, **body):
        reply = self.client.post(route, json=body)
        assert reply.status_code == status, reply.text
        return reply.json()

    def next(self):
        return self.ask("/sentence")["sentence"]

    def find(self, query):
        found = self.ask("/search", query=query)["sentences"]
        return self.ask("/sentence", id=found[0]["id"])["sentence"]

    def answer(self, sentence, *spans, verdict="accept", status=200):
        spans = [dict(zip(["start", "end", "label"], span, strict=True)) for span in spans]
        known = {name: sentence[name] for name in ("id", "revision")}
        return self.ask("/answer", status, verdict=verdict, spans=spans, **known)

    def settled(self):
        """Return the progress, once training and measuring have ended."""

        def is_idle():
            learning = self.ask("/progress")["learning"]
            return not (learning["is_training"] or learning["is_measuring"])

        eventually(is_idle)
        return self.ask("/progress", answers=1000)


@contextmanager
def at_work(task):
    from starlette.testclient import TestClient

    from chaintag.server.labelling.running import guarded_app

    with closing(task), TestClient(guarded_app(task), base_url="http://localhost") as client:
        yield Person(client)


def labelling(texts, folder, types=("PER", "LOC", "ORG", "MISC"), model=None, rule=()):
    from chaintag.server.labelling.new_text import NewText

    folder.mkdir(exist_ok=True)
    options = {"types": dict.fromkeys(types, ""), "model": model, "rule": rule, "splitting": {}}
    return at_work(NewText([str(texts)], ReadOptions(), folder, ANY_MODE, **options))


def reviewing(data, folder, **reading):
    from chaintag.server.labelling.review import Review

    folder.mkdir(exist_ok=True)
    return at_work(Review(list(map(str, data)), ReadOptions(**reading), folder, ANY_MODE))


@contextmanager
def started(*arguments):
    """Run the command, and kill it at the end."""
    command = [*CHAINTAG, "label", *map(str, arguments), "--port", "0"]
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(command, stdout=log, stderr=log) as process,
    ):
        try:
            with Service(process, Path(log.name)) as service:
                yield service
        finally:
            process.kill()
