from importlib.resources import files

import pytest

import chaintag
from chaintag.schemes import tags_from_spans

pytest.importorskip("sklearn")


def token_features(words, position):
    word = words[position]
    return {
        "bias": 1.0,
        "word": word.lower(),
        "end": word[-2:],
        "title": word.istitle(),
        "length": len(word) / 7,
        "before": words[position - 1].lower() if position else "",
    }


@pytest.fixture(scope="session")
def sample():
    """The bundled sample as feature dicts and IOB2 tags."""
    X, y = [], []
    for document in chaintag.read(str(files("chaintag") / "data" / "sample.conll")):
        tokens = document.tokens
        tags = tags_from_spans(map(tokens.span, document.entities), len(tokens.words))
        y += tokens.by_sentence(tags)
        for words in tokens.by_sentence(tokens.words):
            X.append([token_features(words, position) for position in range(len(words))])
    return X, y


@pytest.fixture(scope="session")
def train(sample):
    return tuple([item for number, item in enumerate(side) if number % 4] for side in sample)


@pytest.fixture(scope="session")
def dev(sample):
    return tuple(side[::4] for side in sample)
