"""The ready-made model's scores. Writes the tables in docs/english.md.

python benchmarks/english.py [scores] [few_labels] [speed]

The column of spaCy needs its model en_core_web_sm.
"""

import sys
import tempfile
import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import median

from accuracy import CORPORA, f1, read, recased, trained
from measuring import CHAINTAG, machine, publish, seconds, side_by_side
from teachers import labelled_and_rest

import chaintag
from chaintag import Document
from chaintag.schemes import Span

TYPES = ("PER", "ORG", "LOC")
TESTS = {
    "WikiGold": "wikigold/wikigold.conll.txt",
    "CoNLL-2003 test": "conll2003/eng.testb",
    "UNER English-EWT test": "uner_ewt/en_ewt-ud-test.iob2",
}
_SPACYS_TYPES = {"PERSON": "PER", "ORG": "ORG", "GPE": "LOC", "LOC": "LOC", "FAC": "LOC"}


def tagged_by_spacy(documents: list[Document]) -> Iterator[Document]:
    """On the given tokens. A leading "the" and a closing "'s" are taken off, as the corpora do."""
    import spacy

    nlp = spacy.load("en_core_web_sm", enable=["ner"])
    for document in documents:
        tokens, entities = document.given_tokens(), []
        words, firsts = tokens.words, set(tokens.sentence_offsets)
        starts = [number in firsts for number in range(len(words))]
        for found in nlp(spacy.tokens.Doc(nlp.vocab, list(words), sent_starts=starts)).ents:
            first = found.start + (words[found.start].lower() == "the")
            stop = found.end - (words[found.end - 1] in ("'s", "’s"))
            if first < stop and found.label_ in _SPACYS_TYPES:
                span = Span(first, stop, _SPACYS_TYPES[found.label_])
                entities.append(tokens.entity(span, document.text))
        yield Document(document.text, entities)


def scores() -> None:
    en, news = chaintag.load("en"), chaintag.train(read("conll2003/eng.train"))
    rows = [["corpus", "`en`", "the same in lower case", "trained on CoNLL-2003", "en_core_web_sm"]]
    for name, path in TESTS.items():
        gold = read(path)
        runs = (en, gold), (en, recased(gold, str.lower)), (news, gold)
        found = [tagger.evaluate(documents, types=TYPES) for tagger, documents in runs]
        kept = [Document(d.text, [e for e in d.entities if e.label in TYPES]) for d in gold]
        found.append(chaintag.score(kept, list(tagged_by_spacy(gold))))
        rows.append([name, *(f"{100 * each.f1:.1f}" for each in found)])
    publish("english.md", "scores", rows)


def few_labels() -> None:
    test = read(CORPORA["CoNLL-2003"][2])
    rows = [["labelled sentences", "without", "with `--init en`"]]
    rows.append(["none", "-", f1([chaintag.load("en")], test)])
    for size in (100, 500):
        labelled, _ = labelled_and_rest(size)
        rows.append([str(size), *(f1(trained(labelled, init=i), test) for i in (None, "en"))])
    publish("english.md", "few_labels", rows)


def speed() -> None:
    texts = [document.text for document in read("conll2003/eng.testb")]
    with tempfile.TemporaryDirectory() as folder:
        models = "en", Path(folder, "news.chaintag")
        chaintag.train(read("conll2003/eng.train")).save(models[1])
        text = "--text", "Ada Lovelace lived in London."
        en, news = side_by_side(21, *([CHAINTAG, "tag", model, *text] for model in models))
        rounds = [
            [seconds(partial(list, chaintag.load(model).tag_many(texts))) for model in models]
            for _ in range(21)
        ]
    rows = [
        ["work", "time, against the default model of CoNLL-2003"],
        ["`tag --text`, the whole process", f"{en.seconds / news.seconds:.2f} ×"],
        ["`tag_many`, a first pass", f"{median(ours / other for ours, other in rounds):.2f} ×"],
    ]
    publish("english.md", "speed", rows, f"The median of 21 runs on: {machine()}.")


if __name__ == "__main__":
    warnings.simplefilter("ignore", chaintag.ChaintagWarning)
    parts = {part.__name__: part for part in (scores, few_labels, speed)}
    for part in sys.argv[1:] or parts:
        parts[part]()
