"""chaintag label --review writes the whole data set with a person's corrections."""

from dataclasses import replace

import pytest
from labelling_page import reviewing

import chaintag
from chaintag import ChaintagError, Document
from chaintag.errors import DataError
from chaintag.formats import WRITERS


def labels(documents):
    return [(d.text, [(e.start, e.end, e.label) for e in d.entities]) for d in documents]


def saved(path, documents):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(WRITERS[path.suffix[1:]](documents)), "utf-8")
    return path


def test_a_correction_reaches_the_copy_and_can_be_withdrawn(split, tmp_path):
    right, out = split[0][:12], tmp_path / "out"
    place = next(n for n, e in enumerate(right[0].entities) if e.label == "PER")
    entities = list(right[0].entities)
    entities[place] = replace(entities[place], label="LOC")
    wrong = [replace(right[0], entities=entities), *right[1:]]
    data = [
        saved(tmp_path / "a" / "x.conll", wrong),
        saved(tmp_path / "b" / "x.conll", split[1][:2]),
    ]
    before = data[0].read_bytes()
    with reviewing(data, out) as person:
        assert labels(chaintag.read(out / "x.conll")) == labels(wrong)
        while "a/x" not in (suspect := person.next())["file"] or suspect["line"] > 1:
            person.answer(suspect, verdict="skip")
        person.answer(suspect, *(tuple(span.values()) for span in suspect["suggestion"]))
        assert labels(chaintag.read(out / "x.conll")) == labels(right)
        assert labels(chaintag.read(out / "x-2.conll")) == labels(split[1][:2])
    (out / "x.conll").unlink()
    with reviewing(data, out) as person:
        assert len(chaintag.read(out)) == 14
        assert labels(chaintag.read(out / "x.conll")) == labels(right)
        progress = person.ask("/progress", answers=1)
        assert progress["review"]["corrected"] == 1
        person.answer(progress["answers"][0], verdict="withdraw")
        assert labels(chaintag.read(out / "x.conll")) == labels(wrong)
    assert data[0].read_bytes() == before


def test_records_keep_their_fields_and_inner_entities(tmp_path):
    text = "😀 Hello. The Bank of England is old. Ada is not."
    spans = [(13, 28, "LOC"), (21, 28, "LOC"), (37, 40, "PER")]
    others = [Document(f"Ada saw {n} ships.", [(0, 3, "PER")]) for n in range(5)]
    data = saved(tmp_path / "d.jsonl", [Document(text, spans, meta={"id": 7}), *others])
    with reviewing([data], tmp_path / "out", nested=True) as person:
        person.answer(person.find("bank"), (0, 4, "PER"))
    first, *rest = chaintag.read(tmp_path / "out", nested=True)
    assert labels([first]) == [(text, [(9, 28, "PER"), *spans[1:]])]
    assert (first.meta, labels(rest)) == ({"id": 7}, labels(others))


def test_what_a_copy_would_lose_is_refused(split, tmp_path):
    data = saved(tmp_path / "x.conll", split[0][:2])
    theirs = saved(tmp_path / "out" / "x.conll", split[1][:1])
    with pytest.raises(ChaintagError, match="would be replaced"):
        reviewing([data], theirs.parent)
    data.write_text(data.read_text("utf-8").replace("\tO\n", "\t?\n", 1), "utf-8")
    with pytest.raises(DataError, match="some tags are unknown"):
        reviewing([data], tmp_path / "new", unknown_tag="?")
