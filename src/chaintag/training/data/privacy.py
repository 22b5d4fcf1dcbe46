"""Leaving out of a model what only a few documents hold."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from chaintag.chain.sequences import Features
from chaintag.core.arrays import Offsets, gather_ranges
from chaintag.core.token_batch import TokenBatch
from chaintag.document import Document
from chaintag.features.extraction import renumbered
from chaintag.features.space import FeatureSpace
from chaintag.features.tables import ABSENT
from chaintag.text import TokenizerSettings
from chaintag.text.alphabet import fold


def without_rare_features(
    space: FeatureSpace,
    features: Features,
    batch: TokenBatch,
    documents: Sequence[Document],
    originals: Offsets,
    least: int,
) -> tuple[FeatureSpace, Features]:
    """Keep the features that `least` distinct documents have. A copy counts as its original."""
    numbers: dict[str, int] = {}
    owners = [numbers.setdefault(document.text, len(numbers)) for document in documents]
    of_sentence = np.repeat(owners, np.diff(batch.document_offsets[: len(documents) + 1]))
    of_sentence = np.append(of_sentence, of_sentence[originals])
    order = np.argsort(of_sentence, kind="stable")
    counts, id_offsets = (
        np.zeros(len(space.table), np.int64),
        features.offsets[batch.sentence_offsets],
    )
    for sentences in np.split(order, np.flatnonzero(np.diff(of_sentence[order])) + 1):
        counts[features.ids[gather_ranges(id_offsets, sentences)[0]]] += 1  # once, however often
    kept = np.flatnonzero(counts >= least)
    new_ids = np.full(len(counts), ABSENT, np.int32)
    new_ids[kept] = np.arange(len(kept))
    fewer = renumbered(features, new_ids)._replace(sparse_rows=len(kept), dense=features.dense)
    return space.subset(kept), fewer


def without_rare_words(
    settings: TokenizerSettings, documents: Sequence[Document], least: int
) -> TokenizerSettings:
    """Take rare words out of the tokeniser's lists, which hold words of the data too."""
    distinct = {d.text: d.tokens.words for d in documents if d.tokens}
    counts = Counter(word for words in distinct.values() for word in set(map(fold, set(words))))
    defaults = TokenizerSettings().clitics.split()

    def common(words: str) -> str:
        return " ".join(w for w in words.split() if counts[fold(w)] >= least or w in defaults)

    return replace(
        settings, clitics=common(settings.clitics), abbreviations=common(settings.abbreviations)
    )
