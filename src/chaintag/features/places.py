"""Where each token stands: in its sentence, in a run of names, and among its word's mentions."""

from typing import NamedTuple

import numpy as np

from chaintag.core.arrays import Ids, Matrix, Offsets
from chaintag.features.keys import EDGE, NumberedTokens, Words
from chaintag.features.spelling import CAPITALISED, CAPITALS, SMALL, UNCASED
from chaintag.features.tables import ABSENT
from chaintag.features.templates import (
    ANCHORS,
    DOCUMENT_START,
    ELSEWHERE,
    EVERYWHERE,
    MENTIONS_EACH_SIDE,
    NAMES,
    RUN_END,
    RUN_START,
    SCOPES,
    SENTENCE_END,
    SENTENCE_START,
    TOKEN,
    Layout,
)
from chaintag.jit import kernel, routine
from chaintag.jit.memory import prefetch

# The rows of `Places.mentions`.
EARLIER, LATER = 0, 1  # the same word's nearest mentions in the document, or else the token itself
FIRST = 2
RANK = 3  # among the members of the scope ELSEWHERE, or ABSENT


class Places(NamedTuple):
    """The tokens of a batch, laid out for the templates that belong to no window."""

    # [strips, cells]: an attribute of every token, with a margin of EDGE around each sentence,
    # so that a template may look to either side without a check.
    strips: Matrix[Ids]
    margin: int
    anchors: Matrix[Ids]  # [anchors, tokens]: cells
    mentions: Matrix[Ids]  # [4, tokens]
    members: Matrix[Ids]  # [scopes, tokens]: the tokens at which each scope's templates are read
    sizes: Offsets  # [scopes]: how many they are
    last_seen: Ids  # [identities]: how far before its document's end each last stood; otherwise 0


def make_places(layout: Layout, tokens: int, words: int) -> Places:
    """Allocate Places for up to this many tokens and distinct words."""
    return Places(
        np.empty((len(layout.strips), (tokens + 1) * (layout.margin + 1)), np.int32),
        layout.margin,
        np.empty((len(ANCHORS), tokens), np.int32),
        np.empty((RANK + 1, tokens), np.int32),
        np.empty((len(SCOPES), tokens), np.int32),
        np.empty(len(SCOPES), np.int64),
        np.zeros(words, np.int32),
    )


def part_of(places: Places, start: int, stop: int) -> Places:
    """Return the places of the tokens from `start` to `stop`, numbered from 0.

    The other mentions of their names follow them, and are members only of the scope ELSEWHERE.
    """
    names = places.members[NAMES, : places.sizes[NAMES]]
    names = names[slice(*names.searchsorted(np.array([start, stop], np.int32)))]
    reached = []
    for links in places.mentions[EARLIER], places.mentions[LATER]:
        mentions = names
        for _ in range(MENTIONS_EACH_SIDE):
            reached.append(mentions := links[mentions])
    others = np.unique(np.concatenate(reached))
    outside = others[(others < start) | (others >= stop)]
    tokens, count = np.append(np.arange(start, stop), outside), stop - start

    def renumbered(old: Ids) -> Offsets:
        """Return the tokens' numbers within the part.

        A token outside it gets a wrong number, but no template reads that far.
        """
        is_inside = (start <= old) & (old < stop)
        return np.where(is_inside, old - start, count + outside.searchsorted(old))

    mentions = np.empty((RANK + 1, len(tokens)), np.int32)
    mentions[:FIRST] = renumbered(places.mentions[:FIRST, tokens])
    mentions[RANK, renumbered(others)] = np.arange(len(others))
    members = np.empty((len(SCOPES), len(tokens)), np.int32)
    scopes = [np.arange(count), renumbered(names), renumbered(others)]
    for row, scope in zip(members, scopes, strict=True):
        row[: len(scope)] = scope
    anchors, sizes = places.anchors.take(tokens, axis=1), np.array(list(map(len, scopes)))
    return places._replace(anchors=anchors, mentions=mentions, members=members, sizes=sizes)


@kernel
def find_places(
    tokens: NumberedTokens, words: Words, strips: Offsets, case_column: int, places: Places
) -> None:
    """Fill in the places, and the tokens' names and sentence cases."""
    offsets, cell = tokens.sentence_offsets, places.margin
    # Rare words are far apart in memory. A loop of its own can wait for many of them at once.
    cases, identities = places.members[EVERYWHERE], places.members[NAMES]  # still unused
    for t in range(len(tokens.words)):
        cases[t], identities[t] = words.cases[tokens.words[t]], words.identities[tokens.words[t]]
        prefetch(places.last_seen, identities[t])
    for document in range(len(tokens.document_offsets) - 1):
        first, last = tokens.document_offsets[document], tokens.document_offsets[document + 1]
        _link_mentions(identities, offsets[first], offsets[last], places)
        for t in range(offsets[first], offsets[last]):
            places.anchors[DOCUMENT_START, t] = cell
        for sentence in range(first, last):
            start, stop = offsets[sentence], offsets[sentence + 1]
            case = _find_anchors(tokens, cases, start, stop, cell - start, places)
            for t in range(start, stop if case_column >= 0 else start):
                tokens.columns[case_column, t] = case
            cell += stop - start + places.margin * (start < stop)
    for strip in range(len(strips)):
        _fill_strip(
            tokens, words, strips[strip], places.anchors[TOKEN], places.strips[strip, :cell]
        )
    _list_members(cases[: len(tokens.words)], places)


@routine
def _link_mentions(identities: Ids, start: int, stop: int, places: Places) -> None:
    mentions, last_seen = places.mentions, places.last_seen
    for t in range(start, stop):
        identity = identities[t]
        earlier = min(stop - last_seen[identity], t)
        last_seen[identity] = stop - t
        mentions[EARLIER, t], mentions[FIRST, t], mentions[RANK, t] = earlier, t, ABSENT
        mentions[LATER, t] = mentions[LATER, earlier] = t
        mentions[FIRST, t] = mentions[FIRST, earlier]
    for t in range(start, stop):
        last_seen[identities[t]] = 0


@routine
def _find_anchors(
    tokens: NumberedTokens, word_cases: Ids, start: int, stop: int, shift: int, places: Places
) -> int:
    """Fill in the anchors and names of one sentence, and return the symbol of its case.

    Its token t is in the cell t + shift.
    """
    # Names come unforeseeably, so arithmetic stands in for branches: a token that is no name gets
    # ABSENT as its name, and moves the edge of the run past itself.
    anchors, cases, run = places.anchors, 0, start
    for t in range(start, stop):
        case = word_cases[t]
        cases |= 1 << case
        is_name = (case >= CAPITALISED) & (case < UNCASED)
        tokens.names[t] = places.mentions[FIRST, t] | (is_name - 1)
        anchors[TOKEN, t], anchors[RUN_START, t] = t + shift, run + shift
        anchors[SENTENCE_START, t], anchors[SENTENCE_END, t] = start + shift, stop - 1 + shift
        run = max(run, (t + 1) * (not is_name))
    run = stop - 1
    for t in range(stop - 1, start - 1, -1):
        anchors[RUN_END, t] = run + shift
        run -= (run - t + 1) * (tokens.names[t] == ABSENT)

    kind = 0  # of SENTENCE_CASES
    if not cases & (1 << CAPITALISED | 1 << CAPITALS):
        kind = 3 if cases & 1 << SMALL else 0
    elif not cases & 1 << SMALL:
        kind = 2 if cases & 1 << CAPITALISED else 1
    return EDGE + 1 + kind


@routine
def _fill_strip(
    tokens: NumberedTokens, words: Words, attribute: int, cells: Ids, strip: Ids
) -> None:
    for cell in range(len(strip)):
        strip[cell] = EDGE
    for t in range(len(tokens.words)):
        if attribute < 0:
            strip[cells[t]] = tokens.columns[-1 - attribute, t]
        else:
            strip[cells[t]] = words.attributes[tokens.words[t], attribute]


@routine
def _list_members(cases: Ids, places: Places) -> None:
    """List the tokens in each scope. ELSEWHERE holds the nearest other mentions of each name."""
    members, mentions, sizes, names, others = places.members, places.mentions, places.sizes, 0, 0
    for t in range(len(cases)):
        is_name = cases[t] >= CAPITALISED
        members[EVERYWHERE, t] = members[NAMES, names] = t
        names += is_name
    for name in range(names):
        for direction in range(EARLIER, LATER + 1):
            mention = members[NAMES, name]
            for _ in range(MENTIONS_EACH_SIDE):
                if mentions[direction, mention] == mention:
                    break
                mention = mentions[direction, mention]
                if mentions[RANK, mention] == ABSENT:
                    mentions[RANK, mention], members[ELSEWHERE, others] = others, mention
                    others += 1
    sizes[EVERYWHERE], sizes[NAMES], sizes[ELSEWHERE] = len(cases), names, others
