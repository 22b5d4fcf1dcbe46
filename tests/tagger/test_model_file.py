import errno
import json
import os
import pickle
import re
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open

import chaintag
from chaintag import ChaintagError, Document
from chaintag.core import storage

MODELS = Path(__file__).parent.parent / "models"


@pytest.fixture(scope="module")
def tiny():
    tags = [["B-地名", "O", "B-two\nlines"]]
    return chaintag.train([Document.from_tokens([["東京", "a\nb", "\ud800"]], tags)])


def test_odd_names_survive(tiny, tmp_path):
    tiny.save(tmp_path / "modèle.chaintag")
    loaded = chaintag.load(tmp_path / "modèle.chaintag")
    assert loaded.predict([["東京", "a\nb", "\ud800"]]) == [["B-地名", "O", "B-two\nlines"]]


def test_it_is_safetensors_with_one_key_of_sorted_json(model):
    with safe_open(model, "np") as file:
        [header] = file.metadata().values()
    assert header == json.dumps(json.loads(header), sort_keys=True)


def test_saving_what_was_loaded_gives_the_same_bytes(model, tmp_path):
    chaintag.load(model).save(tmp_path / "again")
    assert (tmp_path / "again").read_bytes() == model.read_bytes()


def test_any_cut_or_changed_byte_is_an_error_that_names_the_file(tiny, tmp_path):
    path = tmp_path / "broken.chaintag"
    tiny.save(path)
    whole = path.read_bytes()
    for position, byte in enumerate(whole):
        changed = whole[:position] + bytes([byte ^ 1 << position % 8]) + whole[position + 1 :]
        for content in (whole[:position], changed):
            path.write_bytes(content)
            with pytest.raises(ChaintagError, match=r"broken\.chaintag"):
                chaintag.load(path)


def test_a_newer_format_says_to_upgrade(tiny, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(storage, "FORMAT_VERSION", storage.FORMAT_VERSION + 1)
        tiny.save(tmp_path / "new")
    with pytest.raises(ChaintagError, match="upgrade"):
        chaintag.load(tmp_path / "new")


@pytest.mark.parametrize("name", ["missing", ".", "sample"])
def test_what_is_no_model_is_named(name, sample, tmp_path):
    path = sample if name == "sample" else tmp_path / name
    with pytest.raises(ChaintagError, match=re.escape(str(path))):
        chaintag.load(path)


@pytest.mark.parametrize(
    "change",
    [
        {"features": lambda keys: keys + 2**26},
        {"features": lambda keys: -keys},
        {"features": lambda keys: keys[:-1]},
        {"features": lambda keys: keys.astype(np.int32)},
        {"symbols.lengths": lambda lengths: lengths * 1000},
        {"weights.values": lambda values: values[1:]},
        {"weights.values": lambda values: values * np.nan},
        {"types": lambda types: types * 2},
        {"templates": lambda templates: [*templates, "lexicon:absent[0]"]},
        {"temperature": lambda _: 0},
        {"tokenizer": lambda _: None},
    ],
)
def test_a_valid_checksum_does_not_let_bad_arrays_reach_a_kernel(tiny, change):
    record = tiny._model.to_record()
    for name, alter in change.items():
        place = record.arrays if name in record.arrays else record.settings
        place[name] = alter(place[name])
    with pytest.raises(ChaintagError, match="damaged"):
        chaintag.load(record.to_bytes())


@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left"), KeyboardInterrupt()])
def test_a_failed_save_leaves_the_earlier_file(tiny, tmp_path, monkeypatch, failure):
    def fail(_):
        raise failure

    (tmp_path / "model").write_text("earlier")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises((ChaintagError, KeyboardInterrupt)):
        tiny.save(tmp_path / "model")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize(
    "name",
    [
        "format-1-default",
        "format-1-classic",
        "format-1-knowledge",
        "format-2-rules",
        "format-2-nested",
        "format-2-builtin",
        "format-3-rules",
    ],
)
def test_released_models_predict_as_they_did(name):
    """These files are never regenerated: a failure here is a broken promise."""
    tagger = chaintag.load(MODELS / f"{name}.chaintag")
    expected = json.loads((MODELS / f"{name}.json").read_text("utf-8"))
    found = [asdict(entity) for entity in tagger.tag(expected["text"]).entities]
    assert found == [pytest.approx(entity, abs=1e-4) for entity in expected["entities"]] != []


def test_a_new_format_comes_with_a_new_release_and_a_fixture():
    """The study and a cluster's workers tell releases apart only by the package's version."""
    first_releases = {2: "0.1.0", 3: "0.2.0"}  # add a line for a new format, and change none
    assert max(first_releases) == storage.FORMAT_VERSION
    numbers = [
        tuple(map(int, v.split("."))) for v in [*first_releases.values(), chaintag.__version__]
    ]
    assert sorted(set(numbers[:-1])) == numbers[:-1] and numbers[-1] >= numbers[-2]
    assert list(MODELS.glob(f"format-{storage.FORMAT_VERSION}-*.chaintag"))


def test_released_pickles_load():
    pytest.importorskip("sklearn")
    saved = pickle.loads((MODELS / "format-1.pickle").read_bytes())
    tagger, document, tagged = saved["tagger"], saved["document"], saved["tagged"]
    assert [e.text for e in tagger.tag(tagged.text).entities] == ["Ada Lovelace", "London"]
    assert [e.confidence for e in tagger.tag(tagged.text).entities] == pytest.approx(
        [entity.confidence for entity in tagged.entities]
    )
    assert (document.meta, tagger.evaluate(document)) == ({"id": 7}, saved["scores"])
    assert [best.tags for best in tagger.nbest(tagged.text, 2)] == [
        best.tags for best in saved["labellings"]
    ]
    features = [{"w": word} for word in document.sentences[0]]
    for estimator in (saved["crf"], saved["ssvm"]):
        assert estimator.predict_single(features) == document.tags[0]
    assert saved["crf_labellings"][0].tags == document.tags[0]
