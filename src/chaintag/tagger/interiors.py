"""The insides of entities, as the sentences on which a nested model's inner chain runs."""

import numpy as np

from chaintag.core.arrays import Offsets, offsets_of
from chaintag.core.token_batch import TokenBatch
from chaintag.features.reading import Coded

# What the inner chain sees of the entity around each token.
INNER_COLUMNS = OUTER_TYPE, FROM_START, FROM_END = "outer_type", "from_start", "from_end"
_DISTANCES = ("0", "1", "2", "3", "more")


def interiors(
    batch: TokenBatch, firsts: Offsets, stops: Offsets, types: Coded
) -> tuple[TokenBatch, dict[str, Coded]]:
    """Return a batch with a sentence for each of these ordered spans, and its columns."""
    lengths = stops - firsts
    offsets = offsets_of(lengths)
    from_start = np.arange(offsets[-1]) - np.repeat(offsets[:-1], lengths)
    from_end = np.repeat(lengths - 1, lengths) - from_start
    tokens = np.repeat(firsts, lengths) + from_start
    inside = batch._replace(
        starts=batch.starts[tokens],
        ends=batch.ends[tokens],
        sentence_offsets=offsets,
        document_offsets=firsts.searchsorted(batch.sentence_offsets[batch.document_offsets]),
    )
    return inside, {
        OUTER_TYPE: types._replace(numbers=np.repeat(types.numbers, lengths)),
        FROM_START: Coded(_DISTANCES, np.minimum(from_start, len(_DISTANCES) - 1)),
        FROM_END: Coded(_DISTANCES, np.minimum(from_end, len(_DISTANCES) - 1)),
    }
