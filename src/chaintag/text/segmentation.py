"""Split texts into sentences and tokens."""

from collections.abc import Sequence

import numpy as np

from chaintag.core.arrays import code_points, string_offsets
from chaintag.core.strings import Strings
from chaintag.core.token_batch import TokenBatch
from chaintag.text.markup import without_markup
from chaintag.text.settings import TokenizerSettings


def segment(texts: Sequence[str] | Strings, settings: TokenizerSettings) -> TokenBatch:
    """Split each text by itself. Every visible character but markup lies in exactly one token."""
    # Imported late: reading a model's settings should not cost the import of Numba.
    from chaintag.jit.strings import packed
    from chaintag.text.kernel import split_texts
    from chaintag.text.tables import tables_for

    if isinstance(texts, Strings):
        characters, text_offsets = packed([texts])
    else:
        characters, text_offsets = code_points("".join(texts)), string_offsets(texts)
    room = len(characters) + 1
    starts = np.empty(room, np.int64)
    ends = np.empty(room, np.int64)
    sentence_offsets = np.empty(room, np.int64)
    document_offsets = np.empty(len(text_offsets), np.int64)
    tokens, sentences = split_texts(
        tables_for(settings),
        without_markup(characters, text_offsets) if settings.skips_markup else characters,
        text_offsets,
        starts,
        ends,
        np.empty(room, np.uint8),
        sentence_offsets,
        document_offsets,
    )
    return TokenBatch(
        characters,
        text_offsets,
        starts[:tokens],
        ends[:tokens],
        sentence_offsets[: sentences + 1],
        document_offsets,
    )
