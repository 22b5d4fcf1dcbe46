"""Bodies that stall, trickle, pile up or carry much that is of no use."""

import asyncio
import json
import socket

import pytest
from service import PATIENCE
from studio_messages import PREDICT

from chaintag.server.http import uploads
from chaintag.server.http.errors import HttpError
from chaintag.server.routes.bodies import MAX_BODY_BYTES

TEXT = "😀 Ada Lovelace lived in London."
JSON = {"content-type": "application/json"}


def test_stalled_uploads_are_capped_and_then_ended(service):
    size = MAX_BODY_BYTES - 1
    head = "POST /tag HTTP/1.1\r\nhost: localhost\r\ncontent-type: application/json\r\n"
    start = f"{head}content-length: {MAX_BODY_BYTES}\r\n\r\n".encode() + b" " * size
    room, clients = uploads.MAX_UPLOADING_BYTES // size, []
    for _ in range(room + 3):
        clients.append(socket.create_connection(("127.0.0.1", service.port), timeout=PATIENCE))
        clients[-1].sendall(start)
    assert service.found(TEXT)
    statuses = []
    for client in clients:
        with client, client.makefile("rb") as reply:
            statuses.append(int(reply.read().split()[1]))  # which ends when the service hangs up
    assert set(statuses) == {408, 429}
    assert statuses.count(408) <= room
    content = json.dumps({"text": TEXT}).ljust(size)
    assert service.post("/tag", content=content, headers=JSON).status_code == 200


@pytest.mark.parametrize(("size", "is_enough"), [(1, False), (100_000, True)])
def test_a_body_may_take_long_only_if_it_keeps_coming(monkeypatch, size, is_enough):
    monkeypatch.setattr(uploads, "MAX_PAUSE_SECONDS", 1)
    chunks = [b"[]", *[b" " * size] * 40]

    async def receive():
        await asyncio.sleep(0.05)
        return {"type": "http.request", "body": chunks.pop(), "more_body": bool(chunks)}

    if is_enough:
        assert asyncio.run(uploads.Uploads().json(receive)) == []
    else:
        with pytest.raises(HttpError, match="408"):
            asyncio.run(uploads.Uploads().json(receive))


def test_old_predictions_do_not_count_towards_the_limit(service):
    tasks = [{"id": n, "data": {"text": f"{TEXT} {n}"}} for n in range(30)]
    old = [{"result": [{"value": {"text": "x" * 1000, "data": [{}]}}] * 1000}]
    laden = [{"predictions": old, **task, "annotations": []} for task in tasks]
    assert len(json.dumps(laden)) > 3 * MAX_BODY_BYTES
    assert service.ask(PREDICT, tasks=laden) == service.ask(PREDICT, tasks=tasks)


@pytest.mark.parametrize(
    ("task", "status", "cause"),
    [
        ('{"data": {"text": "%s"}}' % ("Zaphod " * 100_000), 413, "fewer tasks"),
        ('{"meta": "%s"}' % ("Zaphod " * 1_600_000), 413, "fewer tasks"),
        ("[" * 1_000_000, 400, "deeper"),
        ("Zaphod " * 100_000, 400, "not valid JSON"),
    ],
    ids=["texts", "string", "depth", "syntax"],
)
def test_what_is_kept_of_a_long_request_is_limited(service, task, status, cause):
    content = '{"tasks": [' + ",".join([task] * (2 * MAX_BODY_BYTES // len(task) + 1)) + "]}"
    reply = service.post(PREDICT, content=content, headers=JSON)
    assert (reply.status_code, cause in reply.json()["detail"]) == (status, True)
    assert cause in service.facts()["label_studio"]["refusals"][0]["detail"]
    assert "Zaphod" not in service.log
