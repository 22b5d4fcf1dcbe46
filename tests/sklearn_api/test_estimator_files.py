"""chaintag's files, and CRFsuite's."""

import struct
from pathlib import Path

import numpy as np
import pytest

import chaintag
from chaintag import ChaintagError
from chaintag.sklearn import CRF, StructuredSVM

X = [[{"word": "Ada", "vector": np.array([1, 0])}, {"word": "is", "size": -0.5}]] * 3
Y = [["B-PER", "O"]] * 3


def test_a_file_of_format_1_predicts_as_it_always_did():
    model = CRF.load(Path(__file__).parents[1] / "models" / "estimator-1.chaintag")
    sentence = [{"word": "is", "vector": np.array([0.5, 2])}, {"word": "Ada", "size": 3}]
    assert model.predict_single(sentence) == ["O", "B-PER"]
    marginals = [token["B-PER"] for token in model.predict_marginals_single(sentence)]
    assert marginals == pytest.approx([0.52778, 0.643937], abs=1e-5)


def test_any_damage_to_a_saved_file_is_an_error_that_names_it(tmp_path):
    path = tmp_path / "damaged.chaintag"
    CRF(max_iterations=2).fit(X, Y).save(path)
    whole = path.read_bytes()
    for place in range(0, len(whole), 3):
        for content in (
            whole[:place],
            whole[:place] + bytes([whole[place] ^ 1]) + whole[place + 1 :],
        ):
            path.write_bytes(content)
            with pytest.raises(ChaintagError, match=path.name):
                CRF.load(path)


@pytest.mark.parametrize(
    "settings",
    [{"labels": []}, {"labels": ["O", "O"]}, {"labels": list("abc")}, {"vectors": [["v", 2**40]]}],
)
def test_a_file_whose_parts_disagree_is_refused(settings, tmp_path):
    record = CRF().fit(X, Y)._record()
    record.settings |= settings
    record.save(tmp_path / "model")
    with pytest.raises(ChaintagError, match="damaged"):
        CRF.load(tmp_path / "model")


def test_the_wrong_loader_names_the_right_one(tmp_path):
    path = tmp_path / "model"
    StructuredSVM().fit(X, Y).save(path)
    loaders = {CRF.load: "StructuredSVM.load", CRF.from_crfsuite: "load", chaintag.load: "class's"}
    for load, advice in loaders.items():
        with pytest.raises(ChaintagError, match=advice):
            load(path)
    with pytest.raises(ChaintagError, match="missing: cannot read"):
        CRF.from_crfsuite(tmp_path / "missing")


def test_model_filename_is_written_by_fit_and_read_when_needed(tmp_path):
    path = str(tmp_path / "model")
    CRF(model_filename=path).fit(X, Y)
    assert CRF(model_filename=path).score(X, Y) == 1
    with pytest.raises(ChaintagError, match="cannot be written"):
        CRF(model_filename=tmp_path / "missing" / "model").fit(None, None)


@pytest.mark.parametrize("name", ["usaddress", "probablepeople"])
def test_shipped_crfsuite_models_give_their_tags_and_marginals(name):
    package, pycrfsuite = pytest.importorskip(name), pytest.importorskip("pycrfsuite")
    texts = [
        "123 Main St. Suite 100 Chicago, IL 60601",
        "PO Box 7, 1/2 N Elm Ave & W 3rd, Zürich",
        'Dr. Ada "Countess" K. Lovelace Jr.',
        "Analytical Engines & Co., LLC",
        "Oslo",
    ]
    paths = list(Path(package.__file__).parent.glob("*.crfsuite"))
    assert paths
    for path in paths:
        model, tagger = CRF.from_crfsuite(path), pycrfsuite.Tagger()
        tagger.open(str(path))
        assert model.classes_ == CRF(model_filename=path).classes_ == tagger.labels()
        for text in texts:
            sentence = package.tokens2features(package.tokenize(text))
            assert model.predict_single(sentence) == tagger.tag(sentence)
            for position, found in enumerate(model.predict_marginals_single(sentence)):
                expected = {label: tagger.marginal(label, position) for label in found}
                assert found == pytest.approx(expected, abs=1e-4)


def crfsuite_file(folder, **parameters):
    trainer = pytest.importorskip("pycrfsuite").Trainer(params=parameters, verbose=False)
    trainer.append([["a"], ["b"], ["é"]], ["A", "B", "地"])
    trainer.train(str(folder / "small.crfsuite"))
    return folder / "small.crfsuite"


def test_a_crfsuite_model_can_be_saved_and_trained_further(tmp_path):
    CRF.from_crfsuite(crfsuite_file(tmp_path)).save(tmp_path / "model")
    model = CRF.load(tmp_path / "model").set_params(warm_start=True).fit([[["d"]]], [["D"]])
    assert model.predict([[["é"]], [["d"]]]).tolist() == [["地"], ["D"]]


def test_a_crfsuite_model_without_weights_is_read(tmp_path):
    assert CRF.from_crfsuite(crfsuite_file(tmp_path, c1=100)).predict_single([["b"]]) == ["A"]


def test_a_damaged_crfsuite_file_never_crashes(tmp_path):
    """The format has no checksum, so a changed byte may also give another valid model."""
    path = crfsuite_file(tmp_path)
    whole, refused = path.read_bytes(), set()
    for place in range(0, len(whole), 7):
        path.write_bytes(whole[:place])
        with pytest.raises(ChaintagError, match=path.name):
            CRF.from_crfsuite(path)
    for place in (place for place in range(len(whole)) if place < 200 or whole[place]):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :])
        try:
            [token] = CRF.from_crfsuite(path).predict_marginals_single([["a"]])
            assert sum(token.values()) == pytest.approx(1)
        except ChaintagError:
            refused.add(place)
    [features] = struct.unpack_from("<28xI", whole)
    assert refused >= {*range(16), *range(20, 40), *range(features, features + 24)}
