"""Kernels for the features that depend on context: pairs of words, anchors, other mentions."""

from chaintag.core.arrays import Floats, Ids, Keys, Matrix, Offsets
from chaintag.features.places import EARLIER, LATER, RANK, Places
from chaintag.features.tables import ABSENT, HashTable, find
from chaintag.features.templates import (
    ELSEWHERE,
    EVERYWHERE,
    MENTIONS_EACH_SIDE,
    NAMES,
    SYMBOL_BITS,
)
from chaintag.jit import int64, kernel, routine
from chaintag.jit.simd import LANES, load, store


@kernel
def token_keys(places: Places, templates: Matrix[Offsets], keys: Keys) -> int:
    """Write each template's key at each token in its scope, and return the number of keys."""
    size = 0
    for row in range(len(templates)):
        scope, number, parts = templates[row, :3]
        one, one_anchor, one_offset, two, two_anchor, two_offset = templates[row, 3:]
        pair_mask = -1 if parts == 2 else 0
        for member in range(places.sizes[scope]):
            t = places.members[scope, member]
            first = places.strips[one, places.anchors[one_anchor, t] + one_offset]
            second = places.strips[two, places.anchors[two_anchor, t] + two_offset] & pair_mask
            keys[size] = _key(number, first, second)
            size += 1
    return size


@routine
def add_match_weights(
    places: Places, templates: Offsets, table: HashTable, weights: Floats, emissions: Floats
) -> None:
    """Add the weights of the templates that start with a lexicon or a pattern.

    Few tokens match those, so this is faster than making a key for every token.
    """
    for row in range(len(templates)):
        _, number, parts = templates[row, :3]
        one, one_anchor, one_offset, two, two_anchor, two_offset = templates[row, 3:]
        for t in range(len(emissions)):
            first = places.strips[one, places.anchors[one_anchor, t] + one_offset]
            if first != ABSENT:
                second = places.strips[two, places.anchors[two_anchor, t] + two_offset]
                feature = find(table, _key(number, first, second if parts == 2 else 0))
                for lane in range(0, emissions.shape[1] if feature != ABSENT else 0, LANES):
                    store(
                        emissions, t, lane, load(emissions, t, lane) + load(weights, feature, lane)
                    )


@routine
def _key(template: int, first: int, second: int) -> int:
    """Pack a feature's key. An ABSENT symbol makes the bits negative, and so the key ABSENT."""
    return max(template << 2 * SYMBOL_BITS | second << SYMBOL_BITS | first, ABSENT)


@kernel
def token_features(places: Places, scopes: Offsets, found: Ids, ids: Ids, ends: Offsets) -> None:
    """List each token's features. `found` holds the feature of each key from `token_keys`."""
    count, names = places.sizes[EVERYWHERE], places.sizes[NAMES]
    at_names = scopes[NAMES] * count
    at_mentions = at_names + (scopes[ELSEWHERE] - scopes[NAMES]) * names
    size = name = 0
    for t in range(count):
        for row in range(scopes[NAMES]):
            ids[size] = feature = found[row * count + t]
            size += feature != ABSENT
        if name < names and places.members[NAMES, name] == t:
            for row in range(scopes[ELSEWHERE] - scopes[NAMES]):
                ids[size] = feature = found[at_names + row * names + name]
                size += feature != ABSENT
            rows = scopes[ELSEWHERE + 1] - scopes[ELSEWHERE]
            size += _mention_features(places, t, rows, found[at_mentions:], ids[size:])
            name += 1
        ends[t] = size


@routine
def _mention_features(places: Places, t: int, rows: int, found: Ids, ids: Ids) -> int:
    """Write each distinct feature of a token's other mentions, and return their number."""
    mentions, count, seen = places.mentions, places.sizes[ELSEWHERE], 0
    for direction in range(EARLIER, LATER + 1):
        mention = t
        for _ in range(MENTIONS_EACH_SIDE):
            if mentions[direction, mention] == mention:
                break
            mention = int64(mentions[direction, mention])
            for row in range(rows):
                feature = found[row * count + mentions[RANK, mention]]
                for before in range(seen):
                    feature |= -int64(ids[before * rows + row] == feature)
                ids[seen * rows + row] = feature
            seen += 1
    kept = 0
    for position in range(seen * rows):
        ids[kept] = feature = ids[position]
        kept += feature != ABSENT
    return kept
