"""The service answers as the library does, and refuses bad input by name."""

import asyncio
import json
import urllib.error
import urllib.request
from dataclasses import asdict
from functools import partial
from itertools import cycle

import pytest
from service import httpx

from chaintag import Document, Entity
from chaintag.errors import UsageError
from chaintag.features.extraction import discover
from chaintag.features.naming import name_feature
from chaintag.features.space import FeatureSpace
from chaintag.features.templates import Layout
from chaintag.server.http.batching import Batcher
from chaintag.server.routes.bodies import MAX_BODY_BYTES, MAX_DETAILED_CHARACTERS, MAX_TEXTS
from chaintag.tagger.given_tokens import batch_of_documents
from chaintag.tagger.inspection import explain

TEXT = "Ada Lovelace lived in London, far from Quux Corp and Zembla."
JSON = {"content-type": "application/json"}


@pytest.mark.parametrize("options", [{}, {"recall_bias": 4}, {"min_confidence": 0.9}])
def test_results_equal_the_librarys(service, tagger, split, options):
    texts = [TEXT, "", "😀 Paris\0\r\n", *(document.text for document in split[1])]
    expected = [tagger.tag(text, **options).to_dict() for text in texts]
    assert [service.ask("/tag", text=text, **options) for text in texts] == expected
    assert service.ask("/tag", texts=texts, **options) == {"documents": expected}
    assert service.ask("/redact", text=TEXT, **options) == {"text": tagger.redact(TEXT, **options)}


def test_texts_that_arrive_together_each_get_their_own_result(tagger, split):
    texts = [line for document in split[1] for line in document.text.splitlines()]
    calls = list(zip(texts, cycle([0, 0, 4]), strict=False))

    async def tag_together():
        tag = partial(Batcher().tag, tagger, min_confidence=0)
        tag("A request that is given up.", recall_bias=0).cancel()
        futures = [tag(text, recall_bias=bias) for text, bias in calls]
        with pytest.raises(UsageError):
            await tag(TEXT, recall_bias=1000)
        return await asyncio.gather(*futures)

    assert asyncio.run(tag_together()) == [tagger.tag(t, recall_bias=bias) for t, bias in calls]


def test_a_long_text_and_an_empty_batch(service, tagger):
    text = f"{TEXT} " * 3000
    assert service.ask("/tag", text=text) == tagger.tag(text).to_dict()
    assert service.ask("/tag", texts=[]) == {"documents": []}


def test_fixed_spans(service, tagger):
    span = {"start": 22, "end": 28, "label": "CITY"}
    expected = tagger.tag(TEXT, fixed=[Entity(**span)]).to_dict()
    assert service.ask("/tag", text=TEXT, fixed=[span]) == expected
    assert service.ask("/tag", texts=["", TEXT], fixed=[[], [span]])["documents"][1] == expected
    redacted = service.ask("/redact", text=TEXT, fixed=[span], types=["CITY"], numbered=True)
    assert redacted == {"text": TEXT.replace("London", "[CITY_1]")}


def test_marginals_nbest_and_explanations(service, tagger):
    record = service.ask("/tag", text=TEXT, marginals=True, nbest=3)
    assert record["marginals"] == list(map(asdict, tagger.marginals(TEXT)))
    assert record["nbest"] == list(map(asdict, tagger.nbest(TEXT, 3)))
    explained = service.ask("/explain", text=TEXT, recall_bias=4)["entities"]
    assert explained == explain(tagger, Document(TEXT), recall_bias=4)
    assert [e["text"] for e in explained] == [
        e.text for e in tagger.tag(TEXT, recall_bias=4).entities
    ]


def test_one_entity_is_explained_alone_and_those_of_the_bias_are_marked(service, tagger):
    text = "Ada Lovelace lived in London, far from the zembla hills."
    explained = service.ask("/explain", text=text, recall_bias=8)["entities"]
    plain = {(e.start, e.end, e.label) for e in tagger.tag(text).entities}
    marks = [entity.get("needs_bias", False) for entity in explained]
    assert marks == [(e["start"], e["end"], e["label"]) not in plain for e in explained]
    assert set(marks) == {True, False}
    for entity in explained:
        assert service.ask("/explain", text=text, recall_bias=8, span=entity)["entities"] == [
            entity
        ]


@pytest.mark.parametrize(
    ("template", "word", "meaning"),
    [
        ("shape", "Ada-7", '"Xxx-d" (a capital, then 2 small letters, then "-", then a digit)'),
        ("short_shape", "Ada", '"Xx" (capitals, then small letters)'),
        ("casing", "Ada", '"Xx" (capitalised)'),
        ("capital", "Ada", '"X" (it has one)'),
        ("word", "Xx", 'the word is "Xx"'),
    ],
)
def test_reasons_put_shapes_into_words(template, word, meaning):
    batch = batch_of_documents([Document.from_tokens([[word]])])
    space, *_ = discover(FeatureSpace(Layout([f"{template}[0]"])), batch, {}, 1)
    assert name_feature(space, 0).endswith(meaning)


def test_a_lone_surrogate_comes_back(service, tagger):
    text = "\ud800 Ada Lovelace"
    reply = service.post("/tag", content=json.dumps({"text": text}), headers=JSON)
    assert reply.json() == tagger.tag(text).to_dict()


def test_health_and_model(service, tagger):
    assert service.get("/health").json() == {"status": "ok"}
    facts = service.facts()
    assert (facts["types"], facts["training"]) == (tagger.types, tagger.training)
    assert facts["learning"] is None


@pytest.mark.parametrize(
    ("content", "status", "cause"),
    [
        (b"", 400, "not valid JSON"),
        (b'{"text": "\xff"}', 400, "UTF-8"),
        (b"[" * 100_000, 400, "not valid JSON"),
        (b"[]", 422, "the body: Input should be an object"),
        (b"{}", 422, "text: Field required"),
        (b'{"text": 1}', 422, "text: Input should be a valid string"),
        (b'{"texts": ["a", null]}', 422, "texts.1: "),
        (b'{"text": "a", "texts": ["a"]}', 422, "text: Extra"),
        (b'{"text": "a", "recal_bias": 1}', 422, "recal_bias"),
        (b'{"text": "a", "\\ud800": 1}', 422, "string"),
        (b'{"text": "a", "recall_bias": NaN}', 422, "recall_bias"),
        (b'{"text": "a", "min_confidence": 2}', 422, "min_confidence"),
        (b'{"text": "a", "fixed": [{"start": 0, "end": 9, "label": "X"}]}', 422, "0-9"),
        (b'{"texts": ["a"], "fixed": []}', 422, "for each text"),
        (json.dumps({"texts": [""] * (MAX_TEXTS + 1)}), 413, f"{MAX_TEXTS:,} texts"),
        (json.dumps({"text": "a" * MAX_DETAILED_CHARACTERS, "nbest": 2}), 413, "nbest"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_is_refused_by_name(service, content, status, cause):
    reply = service.post("/tag", content=content, headers=JSON)
    assert reply.status_code == status
    assert cause in reply.json()["detail"]


def test_other_mistakes(service):
    assert "Content-Type" in service.post("/tag", data={"text": "a"}).json()["detail"]
    assert "no route GET /tag" in service.get("/tag").json()["detail"]
    assert service.get("/nowhere").status_code == 404
    assert "PERSON" in service.ask("/redact", 422, text=TEXT, types=["PERSON"])["detail"]


def test_a_body_over_the_limit_is_refused_to_any_client(service):
    content = json.dumps({"text": "a" * 2 * MAX_BODY_BYTES}).encode()
    # urllib sends all before it reads, and asks for the connection to be closed.
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError, match="413") as refusal:
        opener.open(urllib.request.Request(f"{service.url}/tag", content, JSON))
    assert f"{MAX_BODY_BYTES:,} bytes" in json.load(refusal.value)["detail"]
    chunked = httpx.post(
        f"{service.url}/tag", content=iter([content]), headers=JSON, trust_env=False
    )
    assert chunked.status_code == 413


def test_texts_are_never_logged(service):
    secret = "Zaphod Beeblebrox"
    service.ask("/tag", text=secret)
    service.ask("/tag", 422, text=secret, fixed=[{"start": 0, "end": 99, "label": "X"}])
    service.post("/tag", content=secret, headers=JSON)
    service.get("/tag", params={"text": secret})
    service.ask("/label-studio/predict", 422, tasks=[{"data": {"other": secret}}])
    assert "Zaphod" not in service.log


def test_an_option_in_the_url_is_not_passed_over(service):
    assert "JSON body" in service.ask("/redact?recall_bias=2", 422, text="Ada")["detail"]
    assert service.ask("/tag?trace=7", text="")["entities"] == []


def test_health_answers_a_monitors_head(service):
    assert service.head("/health").status_code == 200


def test_a_null_task_does_not_stop_its_batch(service):
    tasks = [{"data": {"text": text}} for text in (None, "He lived in London.")]
    results = service.ask("/label-studio/predict", tasks=tasks)["results"]
    assert [len(prediction["result"]) for prediction in results] == [0, 1]
