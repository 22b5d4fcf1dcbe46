"""The full list of every token's features, which training needs."""

import numpy as np

from chaintag.chain.sequences import NO_DENSE, DenseBlock, Features
from chaintag.core.arrays import Floats, Ids, Offsets
from chaintag.core.token_batch import TokenBatch
from chaintag.features.dense.blocks import NeighbourVectors, SideBySide
from chaintag.features.dense.vectors import VECTOR_OFFSETS
from chaintag.features.keys import EDGE, drop_absent, unbundle
from chaintag.features.reading import Columns, Masked, Reading, read
from chaintag.features.space import FeatureSpace
from chaintag.features.tables import ABSENT


def extract(
    space: FeatureSpace, batch: TokenBatch, columns: Columns, *, cached: bool
) -> tuple[Features, Ids]:
    """Return the batch's features that the space knows, and each token's name id for voting.

    With `cached`, an encoder's work is kept on disk.
    """
    reading = read(space, batch, columns, grow=False)
    dense = _dense(space, batch, reading.tokens.words, reading.vectors, cached)
    return _in_full(reading, len(space.table))._replace(dense=dense), reading.tokens.names


def discover(
    space: FeatureSpace,
    batch: TokenBatch,
    columns: Columns,
    least_count: int,
    masked: Masked | None = None,
) -> tuple[FeatureSpace, Features, Ids]:
    """Add the batch's features to a space, and return the larger space. The old one is spent.

    The old features come first, in their order.
    A feature of several words or positions is added only if it occurs `least_count` times, and none
    spells what is `masked`. The rest of the result is that of `extract`.
    """
    known = len(space.table)
    reading = read(space, batch, columns, grow=True, masked=masked)
    counts = _counts(reading, len(space.table))
    needed = np.array([least_count if t.is_compound else 1 for t in space.layout.templates])
    new = known + np.flatnonzero((counts >= needed[space.template_numbers()])[known:])
    # The frequent ones side by side stay in the processor's cache.
    new = new[np.argsort(-np.minimum(counts[new], 255).astype(np.int16), kind="stable")]
    kept = np.append(np.arange(known), new)
    numbers = np.full(len(counts), ABSENT, np.int32)
    numbers[kept] = np.arange(len(kept))
    reading = reading._replace(
        bundles=renumbered(reading.bundles, numbers), context=renumbered(reading.context, numbers)
    )
    dense = _dense(space, batch, reading.tokens.words, reading.vectors, cached=True)
    features = _in_full(reading, len(kept))._replace(dense=dense)
    return space.subset(kept), features, reading.tokens.names


def _counts(reading: Reading, features: int) -> Offsets:
    bundles = reading.bundles
    uses = np.bincount(reading.windows.ids, minlength=len(bundles.offsets) - 1)
    bundled = np.bincount(bundles.ids, np.repeat(uses, np.diff(bundles.offsets)), features)
    return bundled.astype(np.int64) + np.bincount(reading.context.ids, minlength=features)


def renumbered(features: Features, numbers: Ids) -> Features:
    """Return the features under new numbers, without those whose number is ABSENT."""
    offsets, ids = features.offsets.copy(), numbers[features.ids]
    drop_absent(offsets, ids)
    return Features(offsets, ids[: offsets[-1]], features.sparse_rows)


def _in_full(reading: Reading, count: int) -> Features:
    bundles, windows, context = reading.bundles, reading.windows, reading.context
    sizes = np.diff(bundles.offsets)
    total = int((np.bincount(windows.ids, minlength=len(sizes)) * sizes).sum()) + len(context.ids)
    features = Features(np.zeros_like(context.offsets), np.empty(total, np.int32), count)
    unbundle(windows, bundles, context, features.ids, features.offsets[1:])
    return features


def _dense(
    space: FeatureSpace, batch: TokenBatch, words: Ids, vectors: Floats, cached: bool
) -> DenseBlock:
    blocks: list[DenseBlock] = []
    if space.vectors:
        bounds, lengths = batch.sentence_offsets, np.diff(batch.sentence_offsets)
        first, stop = (np.repeat(edge, lengths)[:, None] for edge in (bounds[:-1], bounds[1:]))
        positions = np.arange(len(words))[:, None] + VECTOR_OFFSETS
        inside = (first <= positions) & (positions < stop)
        neighbours = np.where(inside, words.take(positions, mode="clip"), EDGE)
        blocks.append(NeighbourVectors(vectors, neighbours))
    if space.encoding:
        blocks.append(space.encoding.block(batch, cached=cached))
    return SideBySide(blocks) if blocks else NO_DENSE
