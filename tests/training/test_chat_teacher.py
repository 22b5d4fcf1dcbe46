"""A chat model as the teacher, against a stand-in server on loopback."""

import json
import logging
import threading
import time
from collections import Counter
from uuid import uuid4

import pytest
from accuracy import sentence_by_sentence
from chat_server import ChatServer, Reply, completion, from_labels
from commands import run, run_here
from teachers import taught_by_chat

import chaintag
from chaintag import ChaintagError, ChaintagWarning, Document
from chaintag.formats import WRITERS
from chaintag.training.teachers import chat_client
from chaintag.training.teachers.chat_prompt import strings_in

pytest.importorskip("openai")
pytestmark = [
    pytest.mark.usefixtures("own_cache"),
    pytest.mark.filterwarnings("ignore:.*too few entities"),
]

TEXTS = [f"we want pizza for {number} people" for number in range(40)]
# A command uses the real cache, where an earlier run may have had the same port.
CHAT = "--teacher-model", "small", "--type", f"Dish=a food {uuid4()}"
KEY = "secret-key-123"


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr(chat_client, "_BACKOFF", (0.001, 0.001))
    monkeypatch.delenv("CHAINTAG_TEACHER_KEY", raising=False)


def pizza(passage):
    return completion([("pizza", "Dish")])


def train(server, texts=TEXTS, data=None, **options):
    options = {"teacher_model": "small", "type": {"Dish": "a food"}, "epochs": 2} | options
    return chaintag.train(data, unlabelled=map(Document, texts), teacher=server.url, **options)


def test_one_command_trains_and_reports(tmp_path):
    (tmp_path / "queries.txt").write_text("\n".join(TEXTS))
    env = {"CHAINTAG_TEACHER_KEY": KEY, "OPENAI_LOG": "debug"}
    with ChatServer(lambda _: completion([("Pizza", "dish"), ("soup", "Dish")])) as server:
        flags = "--unlabelled", "queries.txt", "--lines", "--teacher", server.url, *CHAT
        done = run("train", *flags, "-o", "out", cwd=tmp_path, env=env)
    assert sorted(server.passages) == sorted(TEXTS)
    request = server.requests[0]
    assert (request["path"], request["model"]) == ("/v1/chat/completions", "small")
    assert request["headers"]["Authorization"] == f"Bearer {KEY}"
    assert request["response_format"]["type"] == "json_schema"
    assert "Dish: a food" in request["messages"][0]["content"]
    assert f"50,000 tokens of text (--budget) to small at 127.0.0.1:{server.server_port}" in (
        done.stderr
    )
    assert "40 requests, 280 prompt and 120 reply tokens" in done.stderr
    assert "80 strings, 40 were not found" in done.stderr
    assert "agreement with the teacher: F1 100.00" in done.stderr
    assert KEY not in done.stderr
    assert KEY.encode() not in (tmp_path / "out").read_bytes()
    assert [e.text for e in chaintag.load(tmp_path / "out").tag("we want pizza").entities] == [
        "pizza"
    ]


def test_no_other_variable_and_no_redirect_has_a_say(monkeypatch):
    with ChatServer(pizza) as other, ChatServer(pizza) as server:
        for name in ("OPENAI_BASE_URL", "HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
            monkeypatch.setenv(f"OPENAI_{name}", "theirs")
        monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: theirs\nX-Team: theirs")
        train(server, TEXTS[:2])
        assert "theirs" not in json.dumps(server.requests)
        assert "Authorization" not in server.requests[0]["headers"]
        server.answer = lambda _: Reply({}, 307, (("Location", f"{other.url}/chat/completions"),))
        with pytest.raises(ChaintagError, match="Redirects are not followed"):
            train(server)
    assert other.requests == []


def test_no_answer_is_paid_for_twice_but_a_new_description_is_a_new_question(own_cache):
    def answer(passage):
        return Reply({}, 402) if len(server.requests) > limit else pizza(passage)

    limit = 15
    with ChatServer(answer) as server:
        with pytest.raises(ChaintagError, match="Add credit"):
            train(server)
        server.requests.clear()
        limit = 99
        train(server)
        assert 25 <= len(server.requests) <= 28  # a few were refused while others were under way
        answered = len(server.requests)
        train(server)
        assert len(server.requests) == answered
        train(server, TEXTS[:3], type=["Dish=a food or drink"])
        assert len(server.requests) == answered + 3
    assert not any(b"pizza" in file.read_bytes() for file in own_cache.glob("taught/*"))


def test_a_failure_that_heals_changes_no_other_choice(split):
    sentences, right = sentence_by_sentence(split[0]), from_labels(split[0])
    options = {"type": ["PER", "LOC", "ORG", "MISC"], "budget": 2500, "teacher_model": "small"}
    with ChatServer(lambda text: completion("?") if len(text) % 5 == 0 else right(text)) as server:
        with pytest.warns(ChaintagWarning, match="unlabelled"):
            first = chaintag.train(unlabelled=sentences, teacher=server.url, **options)
        failed = {text for text in server.passages if len(text) % 5 == 0}
        server.answer, server.requests = right, []
        second = chaintag.train(unlabelled=sentences, teacher=server.url, **options)
    assert set(server.passages) == failed
    assert first.training["silver_tokens"] < second.training["silver_tokens"] <= 2500


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (completion([], "length"), "cut off"),
        (completion("I found no pizza."), "not the JSON"),
        (completion(None), "no text"),
        (Reply("<html>"), "no chat completion"),
        (Reply({}, 500), "HTTP 500"),
        (Reply({"error": "filtered"}, 400), "HTTP 400"),
    ],
)
def test_a_failed_reply_leaves_its_passage_unlabelled(reply, cause):
    with ChatServer(lambda text: reply if text == TEXTS[3] else pizza(text)) as server:
        with pytest.warns(ChaintagWarning, match=f"1 of 5 passages unlabelled.*{cause}"):
            student = train(server, TEXTS[:5])
        assert student.training["silver_tokens"] == 4 * 6


def test_a_silent_server_times_out(monkeypatch):
    monkeypatch.setenv("CHAINTAG_TEACHER_TIMEOUT", "0.05")
    over = threading.Event()
    with ChatServer(lambda text: over.wait()) as server:
        with pytest.raises(ChaintagError, match=r"no reply within 0\.05 s"):
            train(server, TEXTS[:1])
        over.set()


@pytest.mark.parametrize(
    ("reply", "message", "most"),
    [
        (Reply({"error": f"bad key {KEY}"}, 401), r"bad key \[key\].*CHAINTAG_TEACHER_KEY", 1),
        (Reply({"error": "model 'small' not found"}, 404), "model's name, small", 1),
        (Reply({"error": "Invalid model: small"}, 400), "model's name, small", 1),
        (Reply({}, 429, (("Retry-After", "86400"),)), "wait of 86,400 s", 1),
        (Reply({}, 429, (("Retry-After", "Fri, 01 Jan 2100 00:00:00 GMT"),)), "wait of", 1),
        (completion("Hello!"), "no usable reply.*Hello!", 14),
    ],
)
def test_a_lasting_failure_stops_the_run_early(monkeypatch, reply, message, most):
    monkeypatch.setenv("CHAINTAG_TEACHER_KEY", KEY)
    with ChatServer(lambda _: reply) as server, pytest.raises(ChaintagError, match=message):
        train(server)
    assert len(server.requests) <= most


def test_a_wrong_key_is_not_tried_for_each_file(tmp_path):
    for number, text in enumerate(TEXTS[:3]):
        (tmp_path / f"{number}.txt").write_text(text)
    with ChatServer(lambda _: Reply({}, 401)) as server, pytest.raises(AssertionError, match="401"):
        run_here("tag", server.url, tmp_path, *CHAT, "-o", f"{tmp_path}/out/")
    assert len(server.requests) == 1


def test_no_server_is_a_clear_error():
    with ChatServer(pizza) as server:
        pass
    with pytest.raises(ChaintagError, match=r"no connection.*server runs"):
        train(server)


def test_retry_after_is_honoured():
    def answer(passage):
        arrivals.append(time.monotonic())
        return pizza(passage) if arrivals[1:] else Reply({}, 429, (("Retry-After", "1.2"),))

    arrivals = []
    with ChatServer(answer) as server:
        assert train(server, TEXTS[:2]).training["silver_tokens"] == 12
    assert arrivals[1] - arrivals[0] >= 1.2  # a lower bound, which a slow machine cannot break


def test_several_passages_are_under_way_at_once():
    def answer(passage):
        if len(server.requests) > 1:
            together.wait()
        return pizza(passage)

    together = threading.Barrier(3, timeout=60)
    with ChatServer(answer) as server:
        assert train(server, TEXTS[:4]).training["silver_tokens"] == 24


@pytest.mark.parametrize(
    ("refused", "message"),
    [
        ("response_format", "bad request"),
        ("temperature", "temperature"),
        ("max_tokens", "max_tokens"),
    ],
)
def test_an_option_that_the_server_lacks_is_given_up_once(refused, message):
    def answer(passage):
        return Reply({"error": message}, 400) if refused in server.requests[-1] else pizza(passage)

    with ChatServer(answer) as server:
        assert train(server, TEXTS[:5]).training["silver_tokens"] == 30
    assert len(server.requests) <= 7
    assert ("response_format" in server.requests[-1]) == (refused != "response_format")


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ('Sure!\n```json\n{"entities": [{"text": "a", "label": "X"}]}\n```', [("a", "X")]),
        ('<think>{"entities": [["b", "Y"]]}</think>{"entities": []}', []),
        ('[{"entity": "a", "type": "X"}]', [("a", "X")]),
        ("[]", []),
        ('<think>{"entities": []}', None),
        ('{"entities": [{"text": "a", "label": "X"}, {"text": "b', None),
        ('{"entities": ["a"]}', None),
        ('{"entities": null}', None),
        ('{"Dish": []}', None),
        ("{}", None),
    ],
)
def test_replies_without_a_schema(reply, expected):
    assert strings_in(reply) == expected


def test_labelled_sentences_are_shown_and_give_the_types(split):
    with ChatServer(lambda _: completion([])) as server:
        train(server, TEXTS[:1], split[0][:2], type=None)
    system, *examples, _ = server.requests[0]["messages"]
    assert "- PER" in system["content"]
    assert 8 <= len(examples) <= 16
    assert examples[0]["content"] in split[0][0].text
    assert json.loads(examples[1]["content"])["entities"][0]["text"] == split[0][0].entities[0].text


def test_a_prompt_is_scored_without_the_passages_that_failed(split, tmp_path):
    gold, right = split[1][:3], from_labels(split[1])
    (tmp_path / "gold.conll").write_text("".join(WRITERS["conll"](gold)), "utf-8")
    lost = next(s.text for s in sentence_by_sentence(gold) if s.entities)
    types = [f"--type={name}" for name in ("PER", "LOC", "ORG", "MISC")]
    with (
        ChatServer(lambda text: completion("?") if text == lost else right(text)) as server,
        pytest.warns(ChaintagWarning, match="left 1 of"),
    ):
        flags = server.url, tmp_path / "gold.conll", "--teacher-model", "small", *types
        done = run_here("evaluate", *flags, "--json", "--html", tmp_path / "report.html")
    assert json.loads(done.stdout)["f1"] == 1
    assert max(Counter(server.passages).values()) == 1


def test_tag_marks_a_failed_passage_and_keeps_to_the_budget(tmp_path):
    (tmp_path / "a.txt").write_text("\n".join(TEXTS[:3]))
    with ChatServer(lambda text: completion("?") if text == TEXTS[1] else pizza(text)) as server:
        command = "tag", server.url, tmp_path / "a.txt", "--lines", *CHAT
        with pytest.raises(ChaintagError, match="budget of 7 tokens"):
            run_here(*command, "--budget", 7)
        assert server.passages == TEXTS[:1]
        with pytest.raises(ChaintagError, match="left a passage unlabelled"):
            run_here(*command, "--to", "redacted")
        done = run(*command, status=1)
    records = list(map(json.loads, done.stdout.splitlines()))
    assert [record.get("unlabelled") for record in records] == [None, [[0, 26]], None]
    assert records[0]["entities"] == [{"start": 8, "end": 13, "label": "Dish", "text": "pizza"}]


def test_the_budget_and_the_host_are_printed_first(caplog):
    def answer(passage):
        before.append(caplog.text)
        return pizza(passage)

    before = []
    with ChatServer(answer) as server, caplog.at_level(logging.INFO, "chaintag"):
        train(server, budget=20)
    assert "at most 20 tokens of text (--budget) to small at 127.0.0.1" in before[0]
    assert len(server.requests) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"teacher_model": None}, "--teacher-model"),
        ({"type": None}, "say what to find"),
        ({"type": ["O=nothing"]}, "other than O"),
        ({"teacher": "http://me:hush@127.0.0.1/v1"}, "no password"),
        ({"teacher": "http:///v1"}, "malformed"),
        ({"teacher": len}, "Give its URL"),
    ],
)
def test_bad_options(options, message):
    with ChatServer(pizza) as server, pytest.raises(ChaintagError, match=message):
        usual = {"teacher": server.url, "teacher_model": "small", "type": "Dish"}
        chaintag.train(unlabelled=Document("a"), **usual | options)


def test_restaurant_queries_from_ten_thousand_tokens(corpora):
    student = taught_by_chat(10_000, wrong=0, seed=0)
    assert student.evaluate(corpora / "restaurant" / "test.conll.gz").f1 >= 0.72
