"""Starting, reloading, being busy and ending."""

import asyncio
import http.client
import json
import shutil
import socket
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from commands import run
from service import eventually, serving

import chaintag
from chaintag.server.http.errors import HttpError
from chaintag.server.http.queues import MAX_QUEUED_LONG, TaggingQueues

TEXT = "Ada Lovelace lived in London."


def test_it_says_why_it_cannot_start(model, tmp_path):
    assert "--learn DIR" in run("serve", status=2).stderr
    assert "missing" in run("serve", tmp_path / "missing", "--port", 0, status=1).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in run("serve", model, "--port", taken.getsockname()[1], status=1).stderr


def test_other_commands_do_not_import_the_server():
    check = "import sys, chaintag.cli; print({'fastapi', 'chaintag.server'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"


def test_a_replaced_model_is_reloaded_with_no_failed_request(model, tagger, tmp_path):
    path = shutil.copy(model, tmp_path)
    newer = chaintag.train(rule={"CITY": "re:London"})
    answers, is_done = set(), threading.Event()

    def ask_until_done():
        while not is_done.is_set():
            answers.add(tuple(service.found(TEXT)))

    with serving(path) as service, ThreadPoolExecutor(1) as pool:
        asking, version = pool.submit(ask_until_done), service.facts()["version"]
        try:
            (tmp_path / model.name).write_bytes(model.read_bytes()[:-100])
            eventually(lambda: "the old one still serves" in service.log)
            assert service.facts()["version"] == version
            newer.save(path)
            eventually(lambda: len(answers) == 2 or asking.done())
        finally:
            is_done.set()
        asking.result()
        assert service.facts()["version"] != version
    old = tuple((entity.text, entity.label) for entity in tagger.tag(TEXT).entities)
    assert answers == {old, (("London", "CITY"),)}


def test_sigterm_finishes_a_request_in_flight(model, tagger):
    text = f"{TEXT} " * 10_000
    body = json.dumps({"text": text}).encode()

    def is_closed():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", service.port)) != 0

    with serving(model) as service:
        connection = http.client.HTTPConnection("127.0.0.1", service.port)
        headers = {"content-type": "application/json", "content-length": len(body)}
        connection.request("POST", "/tag", body[:10], headers)
        service.get("/health")  # by now it has seen the start of the other request
        service.process.terminate()
        eventually(is_closed)
        connection.send(body[10:])
        assert json.load(connection.getresponse()) == tagger.tag(text).to_dict()
        assert service.process.wait() == 0


def test_long_work_fills_its_own_queue_and_holds_up_no_other():
    queues, model = TaggingQueues(), SimpleNamespace(tagger="tagger", has_encoder=False)
    release = threading.Event()

    async def scenario():
        def long_work():
            return queues.run(model, 1_000_000, lambda tagger: release.wait())

        queued = [asyncio.create_task(long_work()) for _ in range(MAX_QUEUED_LONG)]
        await asyncio.sleep(0)
        try:
            with pytest.raises(HttpError) as refusal:
                await long_work()
            assert (refusal.value.status, refusal.value.headers) == (429, {"retry-after": "1"})
            for cost in (10, 10_000):
                assert await queues.run(model, cost, str.upper) == "TAGGER"
        finally:
            release.set()
        assert all(await asyncio.gather(*queued))
        assert await long_work()

    asyncio.run(scenario())
