"""Measurements inside one process, printed as JSON for speed.py.

python benchmarks/rates.py PART ARGUMENT..., where a part is one of the functions named at the end
"""

import json
import re
import sys
import time
from collections import deque
from collections.abc import Callable
from functools import partial
from statistics import median

import peer
import sklearn_crfsuite
from measuring import corpus, seconds

import chaintag
from chaintag import Document, Entity
from chaintag.evaluation import score_documents

REPEATS = 11
TRANSFORMER, TRANSFORMER_DOCUMENTS = "dslim/bert-base-NER", 20
SPLITS = [corpus("conll2003/eng.testa"), corpus("conll2003/eng.testb")]
CLINGS_LEFT = re.compile(r"[.,;:!?%)]|'s|n't")


def as_raw_text(document: Document) -> Document:
    """Undo the tokenisation, roughly: no space before punctuation, and a line a sentence."""
    tokens, text, moved = document.given_tokens(), "", {}
    for word, start in zip(tokens.words, tokens.starts, strict=True):
        gap = document.text[start - 1] if start else ""
        text += "" if gap == " " and (CLINGS_LEFT.fullmatch(word) or text[-1] in "($") else gap
        moved[start], moved[start + len(word)] = len(text), len(text) + len(word)
        text += word
    entities = [Entity(moved[e.start], moved[e.end], e.label) for e in document.entities]
    return Document(text, entities)


def tagging(model: str, peer_model: str, strong_model: str) -> dict[str, float]:
    documents = chaintag.read(SPLITS)
    given, raw = [d.sentences for d in documents], list(map(as_raw_text, documents))
    texts, rows = [d.text for d in raw], [row for split in SPLITS for row in peer.read(split)]
    crfsuite, strong = (sklearn_crfsuite.CRF(model_filename=m) for m in (peer_model, strong_model))
    works: dict[str, Callable[[chaintag.Tagger], object]] = {
        "peer": lambda _: crfsuite.predict(list(map(peer.usual, rows))),
        "strong": lambda _: strong.predict(list(map(peer.strong, rows))),
        "predict": lambda tagger: list(map(tagger.predict, given)),
        "raw": lambda tagger: deque(tagger.tag_many(texts, threads=1), 0),
        "raw_two_threads": lambda tagger: deque(tagger.tag_many(texts, threads=2), 0),
    }
    tagger, sentence = chaintag.load(model), "Ada Lovelace lived in London."
    f1 = {"predict_f1": tagger.evaluate(documents).f1, "raw_f1": tagger.evaluate(raw).f1}
    rounds = [
        {name: seconds(partial(work, chaintag.load(model))) for name, work in works.items()}
        for _ in range(REPEATS)
    ]
    tokens = sum(map(len, rows))
    rates = {name: tokens / median(times[name] for times in rounds) for name in works}
    many = median(seconds(lambda: [tagger.tag(sentence) for _ in range(200)]) for _ in range(9))
    f1["peer_f1"] = peer_f1("usual", peer_model, *map(str, SPLITS))
    f1["strong_f1"] = peer_f1("strong", strong_model, *map(str, SPLITS))
    return rates | f1 | {"latency": many / 200}


def peer_f1(kind: str, model: str, *paths: str) -> float:
    rows = [row for path in paths for row in peer.read(path)]
    crfsuite = sklearn_crfsuite.CRF(model_filename=model)
    predicted = [crfsuite.predict_single(peer.FEATURES[kind](row)) for row in rows]
    return chaintag.score(list(map(peer.iob2, rows)), predicted).f1


def predicting(model: str, path: str) -> float:
    """The seconds that a freshly loaded model takes on a file's tokens."""
    given, tagger = [d.sentences for d in chaintag.read(path)], chaintag.load(model)
    tagger.predict(given[0])  # loads the kernels
    return seconds(lambda: list(map(tagger.predict, given)))


def fitting() -> list[float]:
    """The seconds of our `CRF.fit` and of the peer's, on the same dicts of CoNLL-2002."""
    import tutorial

    data = tutorial.prepared(tutorial.read("esp.train"))
    tutorial.CRF(**peer.SETTINGS).fit([[["a"]]], [["O"]])  # loads the kernels
    rounds = [
        [
            seconds(partial(kind(**peer.SETTINGS).fit, *data))
            for kind in (tutorial.CRF, sklearn_crfsuite.CRF)
        ]
        for _ in range(3)
    ]
    return list(map(median, zip(*rounds, strict=True)))


def spacy_rate() -> float | None:
    """Tokens a second of spaCy's small English model, with its recogniser alone, on one thread."""
    try:
        import en_core_web_sm
    except ImportError:
        return None
    nlp, documents = en_core_web_sm.load(enable=["ner"]), chaintag.read(SPLITS)
    texts = [as_raw_text(document).text for document in documents]
    tokens = sum(len(document.given_tokens().words) for document in documents)
    return tokens / median(
        seconds(lambda: deque(nlp.pipe(texts, batch_size=16), 0)) for _ in range(3)
    )


def transformer(model: str) -> dict[str, float] | None:
    """A fine-tuned BERT on all cores, a sentence at a time as it was trained, on a test sample."""
    try:
        import torch
        from transformers import AutoModelForTokenClassification, AutoTokenizer
    except ImportError:
        return None
    tokenizer = AutoTokenizer.from_pretrained(TRANSFORMER)
    bert = AutoModelForTokenClassification.from_pretrained(TRANSFORMER).eval()
    everything = chaintag.read(SPLITS[1])
    sample = everything[:: len(everything) // TRANSFORMER_DOCUMENTS]

    def tags(words: list[str]) -> list[str]:
        pieces = tokenizer(words, is_split_into_words=True, return_tensors="pt")
        with torch.inference_mode():
            labels = bert(**pieces).logits[0].argmax(dim=1).tolist()
        firsts = (pieces.word_to_tokens(word).start for word in range(len(words)))
        return [bert.config.id2label[labels[first]] for first in firsts]

    started = time.perf_counter()
    found = [Document.from_tokens(d.sentences, list(map(tags, d.sentences))) for d in sample]
    tokens = sum(len(document.given_tokens().words) for document in sample)
    return {
        "rate": tokens / (time.perf_counter() - started),
        "tokens": tokens,
        "f1": score_documents(sample, found).f1,
        "our_f1": chaintag.load(model).evaluate(sample).f1,
    }


if __name__ == "__main__":
    parts = {
        part.__name__: part
        for part in (tagging, peer_f1, predicting, fitting, spacy_rate, transformer)
    }
    print(json.dumps(parts[sys.argv[1]](*sys.argv[2:])))
