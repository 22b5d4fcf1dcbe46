import json
import subprocess
import sys
import time
from pathlib import Path

import pytest

import chaintag
from chaintag.cli import main

SAMPLE = Path(chaintag.__file__).parent / "data" / "sample.conll"


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.01)
    return found


class Processes:
    """A scheduler and its workers on loopback, in a folder that is not the command's."""

    wait_until = staticmethod(wait_until)

    def __init__(self, folder):
        self.folder, self.started = folder, []

    def __enter__(self):
        distributed = pytest.importorskip("distributed")
        card = self.folder / "scheduler.json"
        self.scheduler = self.start("scheduler", "--port", "0", "--scheduler-file", card)
        wait_until(lambda: card.exists() and card.read_text().endswith("}"))
        self.address = json.loads(card.read_text())["address"]
        self.client = distributed.Client(self.address, set_as_default=False)
        return self

    def __exit__(self, *error):
        self.client.close()
        for process in self.started:
            process.kill()
            process.wait()

    def start(self, kind, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.dask_{kind}", *map(str, arguments)]
        command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        with (self.folder / "log").open("ab") as log:
            self.started.append(subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log))
        return self.started[-1]

    def add_worker(self, threads=1):
        """Without a nanny, so that the process is the worker itself and stays dead if killed."""
        before = set(self.client.nthreads())
        options = ["--no-nanny", "--nthreads", threads, "--local-directory", self.folder]
        worker = self.start("worker", self.address, *options)
        wait_until(lambda: set(self.client.nthreads()) - before)
        return worker


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """A cluster with one worker of two threads, which no test may harm."""
    with Processes(tmp_path_factory.mktemp("cluster")) as processes:
        processes.add_worker(threads=2)
        yield processes


@pytest.fixture
def bare_cluster(tmp_path_factory):
    """A scheduler of the test's own, without workers."""
    with Processes(tmp_path_factory.mktemp("cluster")) as processes:
        yield processes


@pytest.fixture(scope="session")
def sample():
    return SAMPLE


@pytest.fixture(scope="session")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "ner.chaintag"
    chaintag.train(SAMPLE, epochs=2).save(path)
    return path


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Run the command in this process and in tmp_path. Give its status, output and messages."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *arguments: None)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["chaintag", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit:
            main()
        return exit.value.code, *capsys.readouterr()

    return run
