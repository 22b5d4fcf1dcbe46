"""What training says of its data before it starts."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, pairwise

from chaintag.core.token_batch import words_by_document
from chaintag.document import Document
from chaintag.errors import warn
from chaintag.formats import Corpus
from chaintag.tagger.batches import tokens_of
from chaintag.training.data.examples import Examples

_SHORTEST_RUN = 5  # documents
_CHANCE = 1e-4

Sentence = tuple[str, ...]


def describe(corpus: Corpus) -> None:
    """Log what was read, so that a misread shows at once."""
    documents = corpus.documents
    types = Counter(entity.label for document in documents for entity in document.entities)
    sizes = [f"{len(documents):,} documents"]
    if tokens := [document.tokens for document in documents if document.tokens]:
        sizes = [] if documents[0].artificial else sizes
        sizes.append(f"{sum(len(given.sentence_offsets) - 1 for given in tokens):,} sentences")
        sizes.append(f"{sum(len(given.words) for given in tokens):,} tokens")
    layout = "; ".join(filter(None, [corpus.format, corpus.description]))
    counts = ", ".join(f"{name} {count:,}" for name, count in types.most_common())
    log = logging.getLogger("chaintag")
    log.info(f"Read {corpus.name} ({layout}): {', '.join(sizes)}")
    log.info(f"  {types.total():,} entities: {counts or 'none'}")


def warn_of_unlabelled_runs(documents: Sequence[Document]) -> None:
    """Warn of a run of documents without entities that is too long to be chance."""
    runs = [list(run) for empty, run in groupby(documents, lambda d: not d.entities) if empty]
    longest = max(runs, key=len, default=[])
    others = len(documents) - len(longest)
    share_empty = (sum(map(len, runs)) - len(longest) + 1) / (others + 2)
    if len(longest) >= _SHORTEST_RUN and len(documents) * share_empty ** len(longest) < _CHANCE:
        warn(
            f"{_place(longest[0])}{len(longest):,} documents in a row have no entity. If they are "
            "unlabelled, they teach the model to miss names: --skip-unlabelled drops such records"
        )


def warn_of_conflicts(examples: Examples) -> None:
    """Warn of sentences that occur more than once with different labels."""
    labels, offsets = examples.sequences.labels, examples.sequences.sentence_offsets.tolist()
    first_labels: dict[Sentence, bytes] = {}
    conflicts: dict[Sentence, Document] = {}
    spans = pairwise(offsets)
    for document in examples.documents:
        for sentence, (start, stop) in zip(sentences([document]), spans, strict=False):
            tags = labels[start:stop].tobytes()
            if first_labels.setdefault(sentence, tags) != tags:
                conflicts.setdefault(sentence, document)
    if conflicts:
        sentence, document = next(iter(conflicts.items()))
        warn(
            f"{_place(document)}duplicate sentences have conflicting labels ({len(conflicts):,} "
            f"in all), such as {' '.join(sentence)[:60]!r}"
        )


def warn_of_overlap(examples: Examples, dev: Sequence[Document]) -> None:
    """Warn of dev sentences that the training data has too."""
    seen, batch = set(sentences(examples.documents)), tokens_of(dev, examples.tokenizer)
    words = [word for document in words_by_document(batch) for word in document]
    bounds = list(pairwise(batch.sentence_offsets.tolist()))
    if repeats := sum(a < b and tuple(words[a:b]) in seen for a, b in bounds):
        warn(
            f"{repeats:,} of {len(bounds):,} dev sentences repeat training sentences, "
            "which flatters the dev score"
        )


def sentences(documents: Iterable[Document]) -> Iterator[Sentence]:
    for document in documents:
        tokens = document.given_tokens()
        for start, stop in pairwise(tokens.sentence_offsets):
            yield tuple(tokens.words[start:stop])


def _place(document: Document) -> str:
    line = f", from line {document.line}" if document.line else ""
    return f"{document.source}{line}: " if document.source else ""
