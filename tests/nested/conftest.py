import pytest
from nested_text import corpus

import chaintag
from chaintag.formats import WRITERS


@pytest.fixture(scope="session")
def nested():
    return chaintag.train(corpus(150), nested=True)


@pytest.fixture(scope="session")
def files(nested, tmp_path_factory):
    """A folder with the nested model, a flat one of the same data, and other data to score."""
    folder = tmp_path_factory.mktemp("nested")
    for name, documents in (("train", corpus(150)), ("gold", corpus(30, seed=1))):
        (folder / f"{name}.jsonl").write_text("".join(WRITERS["jsonl"](documents)), "utf-8")
    nested.save(folder / "nested")
    with pytest.warns(chaintag.ChaintagWarning, match="--nested"):
        chaintag.train(folder / "train.jsonl").save(folder / "flat")
    return folder
