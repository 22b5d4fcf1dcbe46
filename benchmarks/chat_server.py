"""A stand-in for a chat model's server, which answers from a corpus's labels as strings."""

import json
import random
import threading
from collections.abc import Callable, Iterable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

from accuracy import sentence_by_sentence

from chaintag import Document


class Reply(NamedTuple):
    """An HTTP response."""

    body: Any
    status: int = 200
    headers: tuple[tuple[str, str], ...] = ()


def completion(content: Any, finish_reason: str = "stop") -> Reply:
    """Return a chat completion. Content that is a list stands for a reply with these entities."""
    if isinstance(content, list):
        content = json.dumps({"entities": [{"text": t, "label": label} for t, label in content]})
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    return Reply({"choices": [choice], "usage": {"prompt_tokens": 7, "completion_tokens": 3}})


def from_labels(documents: Iterable[Document], wrong: float = 0) -> Callable[[str], Reply]:
    """Return a function that answers a passage from the labels of the sentences that it is part of.

    A share of the entities is `wrong`: left out, given another type, or a word too long.
    """
    sentences = {sentence.text: sentence for sentence in sentence_by_sentence(documents)}
    types = sorted({e.label for sentence in sentences.values() for e in sentence.entities})

    def answer(passage: str) -> Reply:
        chance, strings = random.Random(passage), []
        lines = passage.split("\n")
        for sentence in (sentences.get(line) or _holder(line, sentences) for line in lines):
            for entity in sentence.entities:
                text, label = entity.text, entity.label
                fault = chance.choice(["gone", "type", "edge"]) if chance.random() < wrong else ""
                if fault == "type":
                    label = chance.choice([other for other in types if other != label])
                if fault == "edge":
                    before = sentence.text[: entity.start].split()[-1:]
                    after = [] if before else sentence.text[entity.end :].split()[:1]
                    text = " ".join([*before, text, *after])
                strings += [(text, label)] * (fault != "gone")
        return completion(strings)

    return answer


def _holder(part: str, sentences: dict[str, Document]) -> Document:
    return next(sentence for text, sentence in sentences.items() if part in text)


class ChatServer(ThreadingHTTPServer):
    """Serves `answer(passage)` on loopback while it is entered, and keeps each request."""

    def __init__(self, answer: Callable[[str], Reply]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer, self.url = answer, f"http://127.0.0.1:{self.server_port}/v1"
        self.requests: list[dict[str, Any]] = []

    def __enter__(self) -> "ChatServer":
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, *_: Any) -> None:
        """Stay quiet when a client has given up."""

    @property
    def passages(self) -> list[str]:
        return [request["messages"][-1]["content"] for request in self.requests]


class _Handler(BaseHTTPRequestHandler):
    server: ChatServer

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request | {"headers": dict(self.headers), "path": self.path})
        reply = self.server.answer(request["messages"][-1]["content"])
        body = json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in (*reply.headers, ("Content-Type", "application/json")):
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        """Log nothing."""
