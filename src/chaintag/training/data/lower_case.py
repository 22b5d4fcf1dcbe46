"""Lower-cased copies of some training sentences, without which a model fails on such text."""

from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from chaintag.core.arrays import Offsets, offsets_of
from chaintag.document import Document, Tokens

_RUN = 12  # sentences that are copied together, so that they give each other context


def lower_case_copies(documents: Sequence[Document], every: int) -> tuple[list[Document], Offsets]:
    """Return copies of one run of sentences in `every`, and the numbers of their originals."""
    firsts = offsets_of([len(d.given_tokens().sentence_offsets) - 1 for d in documents]).tolist()
    copies, originals = [], list[int]()
    for start in range((every - 1) * _RUN, firsts[-1], every * _RUN) if every else ():
        end = min(start + _RUN, firsts[-1])
        while start < end:
            number = bisect_right(firsts, start) - 1
            stop = min(end, firsts[number + 1])
            if copy := _copy(documents[number], start - firsts[number], stop - firsts[number]):
                copies.append(copy)
                originals += range(start, stop)
            start = stop
    return copies, np.array(originals, np.int64)


def _copy(document: Document, first: int, stop: int) -> Document | None:
    """Return some sentences in lower case, or None if they are so already."""
    tokens = document.given_tokens()
    bounds = tokens.sentence_offsets[first : stop + 1]
    part = slice(bounds[0], bounds[-1])
    given, starts = tokens.words[part], tokens.starts[part]
    if not given:
        return None
    text = document.text[starts[0] : starts[-1] + len(given[-1])]
    lowered = text.replace("İ", "I").lower()  # the one letter whose lower case is longer
    if lowered == text:
        return None
    starts = [start - starts[0] for start in starts]
    words = [lowered[at : at + len(word)] for at, word in zip(starts, given, strict=True)]
    columns = {name: values[part] for name, values in tokens.columns.items()}
    offsets = [bound - bounds[0] for bound in bounds]
    return Document(lowered, tokens=Tokens(words, starts, offsets, columns))
