"""Hugging Face models as encoders, teachers and sources of vectors."""

import json
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import chaintag
from chaintag import ChaintagError, Document
from chaintag.core.arrays import code_points
from chaintag.features.dense import encoder as encoder_module
from chaintag.features.dense.encoder import Encoder
from chaintag.features.dense.vector_sources import load_vectors
from chaintag.training.teachers.classifier import ClassifierTeacher

pytestmark = pytest.mark.usefixtures("own_cache")

SMALL_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
BERT = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 8}
T5 = {"d_model": 8, "d_kv": 4, "d_ff": 8, "num_layers": 2, "num_heads": 2}
XLNET = {"d_model": 8, "n_layer": 2, "n_head": 2, "d_inner": 8, "d_head": 4}


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        ("RobertaModel", BERT | {"max_position_embeddings": 34}),
        ("BertForMaskedLM", BERT | {"max_position_embeddings": 32}),
        ("XLNetModel", XLNET),
        ("T5EncoderModel", T5),
        ("T5ForConditionalGeneration", T5),
    ],
)
def test_each_kind_reads_any_length_the_same_in_a_batch(tiny_transformer, kind, settings):
    encoder = Encoder(str(tiny_transformer(kind, **settings)))
    documents = [["long"] * 700, ["a", "short", "one"], [], ["another", "one"]]
    for together, words in zip(encoder.encode(documents), documents, strict=True):
        assert together.shape == (len(words), 16)
        assert together.any(axis=1).all()
        np.testing.assert_allclose(together, encoder.encode([words])[0], atol=0.05)


def test_weights_that_did_not_load_are_refused(tiny_transformer):
    folder = tiny_transformer("BertModel", **BERT)
    weights = load_file(folder / "model.safetensors")
    kept = {name: array for name, array in weights.items() if ".layer.1." not in name}
    save_file(kept, folder / "model.safetensors", {"format": "pt"})
    with pytest.raises(ChaintagError, match="would be random"):
        Encoder(str(folder))


@pytest.mark.parametrize("option", ["vectors", "encoder"])
def test_a_gated_model_says_so(split, monkeypatch, option):
    transformers, hub = map(pytest.importorskip, ["transformers", "huggingface_hub"])

    def refuse(*_, **__):
        gated = hub.errors.GatedRepoError
        raise OSError("no access") from gated.__new__(gated)

    monkeypatch.setattr(hub, "hf_hub_download", refuse)
    monkeypatch.setattr(transformers.AutoModel, "from_pretrained", refuse)
    with pytest.raises(ChaintagError, match=r"some/model: this model is gated.*hf auth login"):
        chaintag.train(split[0], **{option: "some/model"})


def test_the_recorded_revision_is_used_once_the_hub_has_moved_on(split, monkeypatch):
    pytest.importorskip("transformers")
    tagger = chaintag.train(split[0][:2], encoder=SMALL_MODEL)
    record, asked = tagger._model.to_record(), []

    def moved_on(name, revision=None):
        asked.append(revision)
        loaded = Encoder(name)
        loaded.fingerprint = loaded.fingerprint if revision else "newer"
        return loaded

    monkeypatch.setattr(encoder_module, "Encoder", moved_on)
    assert chaintag.load(record.to_bytes()).tag(split[1][0]) == tagger.tag(split[1][0])
    assert asked == [None, record.settings["encoder"]["revision"]]
    assert len(asked[1]) == 40


def test_an_encoder_teaches_an_ordinary_model(split):
    pytest.importorskip("transformers")
    few, rest, dev = split[0][:8], split[0][8:], split[1]
    student = chaintag.train(few, dev=dev, unlabelled=rest, teacher=SMALL_MODEL)
    assert student._model.space.encoding is None
    assert student.training["dev_f1"] > student.training["dev_f1_without_teacher"]
    with pytest.raises(ChaintagError, match="plain encoder"):
        chaintag.train(unlabelled=rest, teacher=SMALL_MODEL)


def test_folds_do_not_leak_through_the_teacher(tiny_transformer):
    """Only its own label tells a name's type, so a score above chance is a leak."""
    random = np.random.default_rng(0)
    names = ["".join(random.choice(list("bcdfghklmnprst"), 9)).title() for _ in range(120)]
    labelled = [Document(f"We saw {n} .", [(7, 16, random.choice(["A", "B"]))]) for n in names]
    texts = [Document(f"They saw {name} .") for name in names]
    teacher = tiny_transformer("BertModel", **BERT)
    student = chaintag.train(labelled, unlabelled=texts, teacher=teacher, folds=3)
    assert student.evaluate(labelled).f1 > 0.95
    assert student.training["cross_validation"]["f1"] < 0.7


@pytest.mark.parametrize(
    "labels", ["0 B-PER I-PER", "[PAD] O B-PER I-PER X", "O PER-B PER-I", "O PER"]
)
def test_only_a_classifiers_tags_give_types(tiny_transformer, labels):
    names = dict(enumerate(labels.split()))
    folder = tiny_transformer("BertForTokenClassification", **BERT, id2label=names)
    assert ClassifierTeacher(str(folder)).types == {"PER"}


def test_a_token_classifier_needs_no_labels_and_reads_any_length(tiny_transformer):
    labels = {"id2label": {0: "O", 1: "B-PER", 2: "I-PER"}, "max_position_embeddings": 16}
    folder = tiny_transformer("BertForTokenClassification", **BERT, **labels)
    weights = load_file(folder / "model.safetensors")
    weights["classifier.bias"] = np.array([0, 99, 0], np.float32)
    save_file(weights, folder / "model.safetensors", {"format": "pt"})
    words = ["Unpronounceable", "name"] * 60
    [found] = ClassifierTeacher(str(folder)).label([Document(" ".join(words))])
    assert [entity.text for entity in found] == words
    student = chaintag.train(unlabelled=Document(" ".join(words)), teacher=folder)
    assert student.predict([["name"]]) == [["B-PER"]]

    unnamed = tiny_transformer("BertForTokenClassification", **BERT)
    with pytest.raises(ChaintagError, match="not entity tags"):
        chaintag.train(unlabelled=Document("Ada"), teacher=unnamed)


def vectors_in(folder, tokenizer, table_name="embeddings.word_embeddings.weight"):
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    table = np.random.default_rng(0).normal(size=(len(tokenizer["model"]["vocab"]), 8))
    save_file({table_name: table.astype(np.float32)}, folder / "model.safetensors")
    return load_vectors(str(folder))


def vector(vectors, word):
    return vectors.look_up(code_points(word), np.array([0]), np.array([len(word)]))[0][0].tolist()


WORDPIECE = {
    "model": {"vocab": {"zurich": 0, "jose": 1, "##s": 2}, "continuing_subword_prefix": "##"}
}


@pytest.mark.parametrize(
    ("normalizer", "strips"),
    [
        ({"type": "BertNormalizer", "lowercase": True, "strip_accents": None}, True),
        ({"type": "BertNormalizer", "lowercase": True, "strip_accents": False}, False),
        ({"type": "Sequence", "normalizers": [{"type": "NFD"}, {"type": "StripAccents"}]}, True),
        (None, False),
    ],
)
def test_accents_are_stripped_where_the_tokenizer_strips_them(tmp_path, split, normalizer, strips):
    vectors_in(tmp_path, WORDPIECE | {"normalizer": normalizer})
    chaintag.train(split[0][:2], vectors=tmp_path).save(tmp_path / "model")
    vectors = chaintag.load(tmp_path / "model")._model.space.vectors
    for accented, plain in [("Zürich", "zurich"), ("Jose\u0301", "jose")]:
        assert (vector(vectors, accented) == vector(vectors, plain)) == strips


def test_a_suffix_marks_the_subwords_that_end_words(tmp_path):
    pieces = {"new</w>": 0, "new": 1, "s</w>": 2, "t</w>": 3}
    vectors = vectors_in(tmp_path, {"model": {"vocab": pieces, "end_of_word_suffix": "</w>"}})
    whole, news, s, newt, t = (
        np.array(vector(vectors, w)) for w in ("new", "news", "s", "newt", "t")
    )
    np.testing.assert_allclose(2 * news - s, 2 * newt - t, atol=1e-6)
    assert whole.any()
    assert not np.allclose(2 * news - s, whole)


@pytest.mark.parametrize("name", ["model.embeddings.tok_embeddings.weight", "embeddings"])
def test_modernbert_model2vec_and_shards(tmp_path, name):
    expected = vectors_in(tmp_path, WORDPIECE).table
    assert np.array_equal(vectors_in(tmp_path, WORDPIECE, name).table, expected)
    shutil.move(tmp_path / "model.safetensors", tmp_path / "shard-2.safetensors")
    shards = {"another.weight": "absent.safetensors", name: "shard-2.safetensors"}
    (tmp_path / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    assert np.array_equal(load_vectors(str(tmp_path)).table, expected)


def test_a_wider_margin_is_matched_by_the_temperature(tiny_transformer, split):
    few, rest = split[0][:3], split[0][3:6]
    student = chaintag.train(few, unlabelled=rest, teacher=tiny_transformer("BertModel", **BERT))
    ratio = student._model.temperature / chaintag.train(few)._model.temperature
    assert ratio == pytest.approx(2**0.5, abs=0.01)
