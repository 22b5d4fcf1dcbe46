"""Load on `chaintag serve`, from wrk on loopback. It writes the table in docs/serving.md.

python benchmarks/serving.py [SECONDS_A_RUN]
"""

import json
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

from fastapi import FastAPI
from measuring import HERE, corpus, machine, publish, run

import chaintag
from chaintag import Document

ROUNDS = 5
MEMORY_REQUESTS = 100_000
MANY_CONNECTIONS = 16
BATCH_DOCUMENTS = 50

# wrk sends the lines of a file in turn, and prints its figures as JSON.
SCRIPT = """
local requests, turn = {}, 0
function init(arguments)
  for body in io.lines(arguments[1]) do
    table.insert(requests, wrk.format("POST", nil, {["Content-Type"] = "application/json"}, body))
  end
  if #requests == 0 then requests = {wrk.format("GET")} end
end
function request()
  turn = turn % #requests + 1
  return requests[turn]
end
function done(run, latency)
  local e = run.errors
  print(string.format('\\n{"requests": %d, "seconds": %f, "p99": %f, "failures": %d}',
    run.requests, run.duration / 1e6, latency:percentile(99) / 1e3,
    e.connect + e.read + e.write + e.status + e.timeout))
end
"""

empty_app = FastAPI()


@empty_app.get("/")
async def empty() -> dict[str, str]:
    return {}


class Load(NamedTuple):
    requests: int
    seconds: float
    p99: float  # in milliseconds
    failures: int


class Server(NamedTuple):
    url: str
    pid: int

    def megabytes(self) -> float:
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(r"VmRSS:\s*(\d+)", status)[0]) * 1024 / 1e6


@contextmanager
def serving(*module: object) -> Iterator[Server]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    command = [sys.executable, "-m", *map(str, module), "--port", str(address[1])]
    with subprocess.Popen(command, cwd=HERE) as process:
        try:
            while not is_listening(address):
                if process.poll() is not None:
                    sys.exit(f"{command} failed")
                time.sleep(0.1)
            yield Server(f"http://127.0.0.1:{address[1]}", process.pid)
        finally:
            process.terminate()


def is_listening(address: tuple[str, int]) -> bool:
    with socket.socket() as client:
        return client.connect_ex(address) == 0


def load(url: str, bodies: list[object], connections: int, seconds: int) -> Load:
    """POST the bodies in turn, or GET if there are none."""
    with tempfile.TemporaryDirectory() as folder:
        script, lines = Path(folder, "load.lua"), Path(folder, "bodies.jsonl")
        script.write_text(SCRIPT)
        lines.write_text("".join(json.dumps(body) + "\n" for body in bodies))
        options = ["-t1", f"-c{connections}", f"-d{seconds}s", "-s", script]
        output = subprocess.check_output(["wrk", *options, url, "--", lines], text=True)
    result = Load(**json.loads(output.splitlines()[-1]))
    if result.failures:
        sys.exit(f"{result.failures} requests to {url} failed")
    return result


def library_rate(tagger: chaintag.Tagger, batches: list[list[str]], seconds: int) -> float:
    """Batches a second."""
    started, done = time.perf_counter(), 0
    while (taken := time.perf_counter() - started) < seconds:
        deque(tagger.tag_many(batches[done % len(batches)]), 0)
        done += 1
    return done / taken


def rate(loads: list[Load]) -> float:
    return median(each.requests / each.seconds for each in loads)


def p99(loads: list[Load]) -> str:
    return f"{median(each.p99 for each in loads):.1f} ms"


def memory_note(server: Server, sentences: list[object], seconds: int) -> str:
    url = f"{server.url}/tag"
    load(url, sentences, MANY_CONNECTIONS, seconds)  # fills the word cache
    before, sent = server.megabytes(), 0
    while sent < MEMORY_REQUESTS:
        sent += load(url, sentences, MANY_CONNECTIONS, seconds).requests
    return (
        f"Resident memory was {before:.1f} MB before {sent:,} requests of a sentence, "
        f"and {server.megabytes():.1f} MB after them."
    )


def sentence_row(
    ours: Server, empty: Server, sentences: list[object], connections: int, seconds: int
) -> list[str]:
    baseline, served = [], []
    for _ in range(ROUNDS):  # in turns, so that a slow minute hurts both alike
        baseline.append(load(empty.url, [], connections, seconds))
        served.append(load(f"{ours.url}/tag", sentences, connections, seconds))
    return [
        *("a sentence", str(connections), f"{rate(served):,.0f} requests/s", p99(served)),
        f"an empty FastAPI route: {rate(baseline):,.0f}",
        f"{rate(served) / rate(baseline):.0%}",
    ]


def batch_row(ours: Server, model: Path, documents: list[Document], seconds: int) -> list[str]:
    """On one connection, so that the service too works on one thread."""
    tagger, starts = chaintag.load(model), range(0, len(documents), BATCH_DOCUMENTS)
    batches = [[d.text for d in documents[at : at + BATCH_DOCUMENTS]] for at in starts]
    tokens = sum(len(document.given_tokens().words) for document in documents) / len(batches)
    baseline, served = [], []
    for _ in range(ROUNDS):
        baseline.append(library_rate(tagger, batches, seconds))
        served.append(load(f"{ours.url}/tag", [{"texts": b} for b in batches], 1, seconds))
    return [
        *(
            f"{BATCH_DOCUMENTS} documents",
            "1",
            f"{rate(served) * tokens:,.0f} tokens/s",
            p99(served),
        ),
        f"`tag_many`: {median(baseline) * tokens:,.0f}",
        f"{rate(served) / median(baseline):.0%}",
    ]


def main(seconds: int, model: Path) -> None:
    run(sys.executable, "-m", "chaintag", "train", corpus("conll2003/eng.train"), "-o", model)
    documents = chaintag.read([corpus("conll2003/eng.testa"), corpus("conll2003/eng.testb")])
    documents = documents[: len(documents) // BATCH_DOCUMENTS * BATCH_DOCUMENTS]
    sentences = [{"text": line} for document in documents for line in document.text.splitlines()]

    as_ours = "--no-access-log", "--log-level=warning", "--no-proxy-headers", "--no-server-header"
    with (
        serving("chaintag", "serve", model) as ours,
        serving("uvicorn", "serving:empty_app", *as_ours) as empty,
    ):
        memory = memory_note(ours, sentences, seconds)
        rows = [
            ["a request", "connections", "rate", "99th percentile", "baseline", "of the baseline"],
            sentence_row(ours, empty, sentences, MANY_CONNECTIONS, seconds),
            sentence_row(ours, empty, sentences, 1, seconds),
            batch_row(ours, model, documents, seconds),
        ]
    caption = f"Medians of {ROUNDS} runs of {seconds} s, on {machine()}. {memory}"
    publish("serving.md", "load", rows, caption)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(int(sys.argv[1]) if sys.argv[1:] else 3, Path(scratch, "conll.chaintag"))
