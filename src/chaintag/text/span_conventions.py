"""Learn from the spans on raw text how that text should be split."""

import logging
import math
import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from chaintag.document import Document, without_overlaps
from chaintag.text.alignment import fit_to_spans, trimmed
from chaintag.text.markup import markup_in
from chaintag.text.segmentation import segment
from chaintag.text.settings import TokenizerSettings

_SAMPLE = 2000  # documents
_FEWEST_SPANS = 20  # from which anything is concluded
_MANY_INSIDE_WORDS, _MANY_WITH_DASH, _MANY_IN_MARKUP = 0.25, 0.005, 0.05  # of spans
_SHORT_RECORD = 500  # characters
_LABELLED_THROUGHOUT = 0.9  # of letters and digits
_INNER_DASH = re.compile(r"[^\W\d][–—][^\W\d]")

_log = logging.getLogger("chaintag")


def suit_spans(
    settings: TokenizerSettings, documents: Sequence[Document], *, tokens: bool, sentences: bool
) -> TokenizerSettings:
    """Return the settings, changed so that a model can find the documents' spans.

    `tokens` and `sentences` say whether each may be changed, since the user did not choose it.
    """
    names = [entity.text for document in documents for entity in document.entities]
    dashed = sum(bool(_INNER_DASH.search(name)) for name in names if not name.isascii())
    if dashed > _MANY_WITH_DASH * len(names):
        settings = replace(settings, dashes_separate=False)
    raw = [document for document in documents if document.tokens is None]
    if sum(map(_spans_in_markup, raw)) > _MANY_IN_MARKUP * len(names):
        settings = replace(settings, skips_markup=False)
    if 2 * len(raw) <= len(documents):
        return settings
    raw = raw[:: 1 + len(raw) // _SAMPLE]
    lengths = [len(document.text) for document in raw]
    are_short = np.quantile(lengths, 0.95) <= _SHORT_RECORD
    are_fields = are_short and _labelled_share(raw) >= _LABELLED_THROUGHOUT

    batch = segment([document.text for document in raw], settings)
    edges = [
        (origin + entity.start, origin + entity.end)
        for document, origin in zip(raw, batch.text_offsets.tolist(), strict=False)
        for entity in without_overlaps(trimmed(document, settings))
    ]
    has_split = fit_to_spans(batch, *np.array(edges, np.int64).reshape(-1, 2).T).has_split
    is_telling = len(edges) >= _FEWEST_SPANS
    if tokens and is_telling and has_split.mean() > _MANY_INSIDE_WORDS:
        settings = replace(settings, by_character=True)
        _log.info(
            f"{has_split.mean():.0%} of spans have an edge inside a word, so the model tags "
            "characters. To choose, use --tokens"
        )
    if sentences and are_fields and len(raw) > 1:
        settings = replace(settings, sentences="none")
        _log.info(
            "The records are short and labelled throughout, so each is one sentence. "
            "To choose, use --sentences"
        )
    return settings


def _spans_in_markup(document: Document) -> int:
    pieces = [found.span() for found in markup_in(document.text)] if document.entities else []
    before = ((bisect_right(pieces, (e.start, math.inf)), e) for e in document.entities if pieces)
    return sum(bool(count) and entity.end <= pieces[count - 1][1] for count, entity in before)


def _labelled_share(documents: Sequence[Document]) -> float:
    labelled = sum(sum(map(str.isalnum, e.text)) for d in documents for e in d.entities)
    return labelled / max(sum(sum(map(str.isalnum, d.text)) for d in documents), 1)
