"""Running `chaintag serve` as a user does, and waiting for what it does in the background."""

import os
import re
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from commands import CHAINTAG

pytest.importorskip("fastapi")
pytest.importorskip("uvicorn")
httpx = pytest.importorskip("httpx")

PATIENCE = 300  # seconds; a first run compiles the kernels


def eventually(condition):
    """The first true value that `condition` gives."""
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


class Service(httpx.Client):
    """A client of a running service, which also has its process and its log."""

    def __init__(self, process, log_path):
        self.process, self._log_path = process, log_path
        eventually(lambda: "Serving on" in self.log or process.poll() is not None)
        assert process.poll() is None, self.log
        self.port = int(re.search(r"Serving on http://.*:(\d+)", self.log)[1])
        self.url = f"http://127.0.0.1:{self.port}"
        super().__init__(base_url=self.url, timeout=PATIENCE, trust_env=False)

    @property
    def log(self):
        return self._log_path.read_text("utf-8")

    def ask(self, path, status=200, **body):
        reply = self.post(path, json=body)
        assert reply.status_code == status, reply.text
        return reply.json()

    def found(self, text):
        return [(e["text"], e["label"]) for e in self.ask("/tag", text=text)["entities"]]

    def facts(self):
        return self.get("/model").json()

    def learned(self):
        """Its status, once it has learned all that it was sent."""
        eventually(lambda: not self.facts()["learning"]["is_training"])
        return self.facts()["learning"]


@contextmanager
def serving(*arguments, token=""):
    command = [*CHAINTAG, "serve", *map(str, arguments), "--port", "0"]
    environment = os.environ | {"CHAINTAG_TOKEN": token}
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(command, stdout=log, stderr=log, env=environment) as process,
    ):
        try:
            with Service(process, Path(log.name)) as service:
                if token:
                    service.headers["authorization"] = f"Bearer {token}"
                yield service
        finally:
            process.kill()
