"""Word lists, word vectors and encoders, under both learners."""

import gzip
import json
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
from commands import run
from safetensors.numpy import load_file, save_file

import chaintag
from chaintag import ChaintagError, ChaintagWarning, Document
from chaintag.core.arrays import code_points
from chaintag.features.dense import vector_sources
from chaintag.features.dense.encoder import Encoder
from chaintag.features.dense.transformer import overlapping_windows
from chaintag.features.dense.vector_sources import load_vectors
from chaintag.tagger.inspection import explain

SMALL_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
LEARNERS = pytest.mark.parametrize("learner", ["crf", "ssvm"])


@pytest.fixture(scope="module")
def names():
    """Made-up words that only outside knowledge can sort: even ones are places, odd ones not."""
    letters = np.random.default_rng(0).choice(list("abcdefghijklmnop"), size=(400, 7))
    return ["".join(word).title() for word in letters]


def documents(names):
    tags = ["B-LOC", "O"] * (len(names) // 2)
    pairs = zip(names, tags, strict=True)
    return [Document.from_tokens([["We", "saw", name]], [["O", "O", tag]]) for name, tag in pairs]


def vector_lines(names):
    table = np.random.default_rng(0).normal(size=(len(names), 12))
    table[::2, :4] += 4
    return [f"{n.lower()} {' '.join(map(str, row))}" for n, row in zip(names, table, strict=True)]


def check_learning_and_saving(names, tmp_path, source, **options):
    train, test = documents(names[:300]), documents(names[300:])
    assert chaintag.train(train, learner=options["learner"]).evaluate(test).f1 < 0.8
    tagger = chaintag.train(train, dev=test, **options)
    tagger.save(tmp_path / "model")
    source.unlink()
    loaded = chaintag.load(tmp_path / "model")
    assert loaded.evaluate(test).f1 == tagger.training["dev_f1"] > 0.95
    assert list(loaded.tag_many(test)) == [tagger.tag(document) for document in test]
    check_explanation(loaded, test[0])


def check_explanation(tagger, document):
    entity = explain(tagger, document)[0]
    total = sum(part["contribution"] for part in entity["contributions"])
    assert total == pytest.approx(entity["score"], abs=1e-3)


@LEARNERS
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_lexicon_finds_names_unseen_in_training(names, tmp_path, learner, encoding):
    path = tmp_path / "places.txt"
    path.write_bytes("\r\n".join(names[::2]).upper().encode(encoding))
    check_learning_and_saving(names, tmp_path, path, learner=learner, lexicon={"places": path})


@LEARNERS
def test_vectors_find_names_unseen_in_training(names, tmp_path, learner):
    path = tmp_path / "vectors.txt"
    path.write_text("\n".join(vector_lines(names)))
    check_learning_and_saving(names, tmp_path, path, learner=learner, vectors=path)


def test_lexicons_on_the_command_line(sample, tmp_path):
    (tmp_path / "a").write_text("London\n")
    (tmp_path / "b").write_text("London\nParis\tFrance\n")
    train = ["train", sample, "-o", tmp_path / "model", "--lexicon", f"one={tmp_path / 'a'}"]
    run(*train, "--lexicon", f"two={tmp_path / 'a'}")
    assert "lexicons: one, two" in run("inspect", tmp_path / "model").stdout
    assert "b, line 2" in run(*train, "--lexicon", f"two={tmp_path / 'b'}", status=1).stderr


@pytest.mark.parametrize(
    "save",
    [
        lambda lines: "\n".join([f"{len(lines)} 12", *lines, ""]).encode(),
        lambda lines: " \r\n".join([*lines, "", ""]).encode("utf-8-sig"),
        lambda lines: "\n".join(lines).replace(" ", "\t").encode(),
        lambda lines: "\n".join([*lines, lines[0]]).encode(),
        lambda lines: gzip.compress("\n".join(lines).encode()),
    ],
)
def test_vector_files_as_tools_write_them(names, tmp_path, save):
    lines = vector_lines(names)
    content = save(lines)
    path = tmp_path / ("other.gz" if content.startswith(b"\x1f") else "other.vec")
    path.write_bytes(content)
    (tmp_path / "plain.txt").write_text("\n".join(lines))
    found, expected = load_vectors(str(path)), load_vectors(str(tmp_path / "plain.txt"))
    assert found.vocabulary.text == expected.vocabulary.text
    assert np.array_equal(found.table, expected.table)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no word vectors"),
        (b"a 1 2\nb 1\n", "line 2"),
        (b"a 1 2\nb 1 2 3\n", "line 2"),
        (b"a 1 2\n\nb 1 x\n", "line 3"),
        (b"a 1 2\nb 1 nan\n", "line 2"),
        (b"a 1 2\nb 1 1e99\n", "line 2"),
        (b"3 2\na 1 2\n", "promises 3"),
        (b"1 2\na \x00\x00\x80?\x00\x00\x00@", "line 2"),
    ],
)
def test_malformed_vector_files(tmp_path, content, message):
    (tmp_path / "bad.txt").write_bytes(content)
    with pytest.raises(ChaintagError, match=rf"bad\.txt.*{message}"):
        load_vectors(str(tmp_path / "bad.txt"))


def test_a_vast_vector_file_is_cut_with_a_warning(names, tmp_path, monkeypatch):
    monkeypatch.setattr(vector_sources, "MOST_WORDS", 10)
    (tmp_path / "v.txt").write_text("\n".join(vector_lines(names)))
    with pytest.warns(ChaintagWarning, match="first 10 words"):
        assert len(load_vectors(str(tmp_path / "v.txt")).vocabulary) == 10


@pytest.mark.parametrize(
    "tokenizer",
    [
        {
            "model": {
                "vocab": {"Oslo": 0, "Os": 1, "##lo": 2, "##é": 3},
                "continuing_subword_prefix": "##",
            }
        },
        {"model": {"vocab": [["▁Oslo", 0], ["▁Os", 0], ["lo", 0], ["é", 0]]}},
        {
            "model": {"vocab": {"ĠOslo": 0, "ĠOs": 1, "lo": 2, "Ã©": 3}},
            "pre_tokenizer": "ByteLevel",
        },
    ],
    ids=["wordpiece", "sentencepiece", "bytes"],
)
def test_subwords_are_matched_longest_first(tmp_path, tokenizer):
    (tmp_path / "tokenizer.json").write_text(json.dumps(tokenizer))
    table = np.random.default_rng(0).normal(size=(4, 8)).astype(np.float16)
    save_file({"bert.embeddings.word_embeddings.weight": table}, tmp_path / "model.safetensors")
    vectors = load_vectors(str(tmp_path))

    def vector(word):
        return vectors.look_up(code_points(word), np.array([0]), np.array([len(word)]))[0][0]

    whole, start, ending = vector("Oslo"), vector("Os"), 2 * vector("Osé") - vector("Os")
    assert whole.any()
    np.testing.assert_allclose(vector("OSLO"), whole)
    np.testing.assert_allclose(vector("Osloé"), (whole + ending) / 2, atol=1e-6)
    assert not np.allclose(whole, start)
    assert not vector("Bergen").any()


@pytest.mark.parametrize(
    ("option", "module"), [("vectors", "huggingface_hub"), ("encoder", "transformers")]
)
def test_a_missing_extra_is_named(split, monkeypatch, option, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ChaintagError, match=rf"\[{option}\]"):
        chaintag.train(split[0], **{option: SMALL_MODEL})


@pytest.mark.parametrize(
    ("option", "module"), [("vectors", "huggingface_hub"), ("encoder", "transformers")]
)
def test_a_model_out_of_reach_is_an_error_before_training(sample, tmp_path, option, module):
    pytest.importorskip(module)
    arguments = "train", sample, "-o", tmp_path / "model", f"--{option}", "no/such-model"
    messages = run(*arguments, env={"HF_HUB_OFFLINE": "1"}, status=1).stderr
    assert "no/such-model" in messages and "network" in messages and "Epoch" not in messages


def test_a_models_embeddings_help_and_need_no_pytorch(sample, tmp_path):
    pytest.importorskip("huggingface_hub")
    script = f"""
import sys, chaintag
sys.modules["torch"] = sys.modules["transformers"] = None
documents = chaintag.read({str(sample)!r})
plain, rich = (chaintag.train(documents[:8], vectors=v) for v in (None, {SMALL_MODEL!r}))
print(rich.evaluate(documents[8:]).f1 - plain.evaluate(documents[8:]).f1)
"""
    assert float(subprocess.check_output([sys.executable, "-c", script])) > 0.05


@pytest.mark.parametrize("length", [0, 1, 16, 17, 100])
def test_windows_keep_each_subword_once_with_context(length):
    windows = list(overlapping_windows(length, 16))
    assert [i for _, kept in windows for i in range(kept.start, kept.stop)] == list(range(length))
    for context, kept in windows:
        assert context.stop - context.start <= 16
        assert context.start <= max(0, kept.start - 2) and context.stop >= min(
            length, kept.stop + 2
        )


class TestEncoder:
    @pytest.fixture(scope="class")
    @classmethod
    def folder(cls, tmp_path_factory):
        transformers = pytest.importorskip("transformers")
        folder = tmp_path_factory.mktemp("encoder")
        for kind in (transformers.AutoModel, transformers.AutoTokenizer):
            kind.from_pretrained(SMALL_MODEL).save_pretrained(folder)
        return folder

    @LEARNERS
    def test_it_helps_and_is_cached(self, folder, split, tmp_path, monkeypatch, learner):
        monkeypatch.setenv("CHAINTAG_CACHE_DIR", str(tmp_path))
        few, dev = split[0][:8], split[1]
        tagger = chaintag.train(few, dev=dev, learner=learner, encoder=folder)
        assert tagger.evaluate(dev).f1 == tagger.training["dev_f1"]
        assert (
            tagger.evaluate(dev).f1 > chaintag.train(few, learner=learner).evaluate(dev).f1 + 0.02
        )
        assert list(tagger.tag_many(dev, threads=2)) == [tagger.tag(d) for d in dev]
        assert tagger.tag("").entities == []
        check_explanation(tagger, dev[0])
        [store] = tmp_path.glob("encoded/*.sqlite")
        with closing(sqlite3.connect(store)) as kept:
            assert kept.execute("SELECT count(*) FROM vectors").fetchone() == (len(few + dev),)
        monkeypatch.setattr(Encoder, "encode", None)
        again = chaintag.train(few, dev=dev, learner=learner, encoder=folder)
        assert np.array_equal(again._model.weights, tagger._model.weights)

    def test_any_length_and_any_words(self, folder):
        words = ["\u200b", "\ud800", "[SEP]", "New York"] + ["a"] * 1200
        [vectors] = Encoder(str(folder)).encode([words])
        assert vectors.shape == (1204, 768)
        assert vectors.any(axis=1).tolist() == [False] + [True] * 1203

    def test_the_model_knows_its_encoder(self, folder, split, tmp_path):
        chaintag.train(split[0][:4], encoder=folder).save(tmp_path / "model")
        text = split[1][0].text
        expected = chaintag.load(tmp_path / "model").tag(text)
        assert chaintag.load(tmp_path / "model", encoder=SMALL_MODEL).tag(text) == expected
        other = shutil.copytree(folder, tmp_path / "other")
        weights = load_file(other / "model.safetensors")
        weights["embeddings.LayerNorm.bias"] += 0.01
        save_file(weights, other / "model.safetensors")
        with pytest.raises(ChaintagError, match="fingerprint"):
            chaintag.load(tmp_path / "model", encoder=other).tag(text)

    def test_code_in_a_models_folder_is_never_run(self, folder, tmp_path):
        custom = shutil.copytree(folder, tmp_path / "custom")
        classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model"}
        (custom / "config.json").write_text(json.dumps({"model_type": "own", "auto_map": classes}))
        (custom / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
        with pytest.raises(ChaintagError, match="own code"):
            Encoder(str(custom))
        assert not (tmp_path / "ran").exists()
