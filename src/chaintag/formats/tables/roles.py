"""Which column of a table holds what, from its header and its values."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from chaintag.errors import UsageError
from chaintag.formats.names import named, role_of
from chaintag.formats.source import Source, TagColumns
from chaintag.formats.tables.levels import are_levels
from chaintag.formats.tables.signature import are_codes
from chaintag.formats.tags import are_integers, are_prefixed, is_tag
from chaintag.schemes import OUTSIDE, split_tag

Column = Sequence[str]

_SAMPLE = 2000  # rows that suffice for all but the tags
_NUMBER = re.compile(r"\d+([-.]\d+)?")
_PLACEHOLDERS = {"", "_", "-", "*"}
_CHUNK_TYPES = {"NP", "VP", "PP"}


@dataclass(frozen=True)
class ColumnRoles:
    """The position of each column that matters."""

    word: int
    tags: list[int]  # several are levels of nested entities
    others: dict[str, int]
    sentence: int | None = None  # an id that the rows of a sentence share
    document: int | None = None
    index: int | None = None  # the token's number in its sentence

    def describe(self) -> str:
        """The columns in use, for a person to check."""
        roles: dict[str, Sequence[int | None]] = {
            "word": [self.word],
            "pos": [self.others.get("pos")],
            "tag": self.tags,
            "sentence": [self.sentence],
            "document": [self.document],
        }
        numbers = {
            role: [str(at + 1) for at in ats if at is not None] for role, ats in roles.items()
        }
        return ", ".join(
            f"{role} in column {'+'.join(ats)}" for role, ats in numbers.items() if ats
        )


def find_roles(
    columns: Sequence[Column], header: Sequence[str], sentences: int, source: Source
) -> ColumnRoles:
    """The roles that the user gave, or else those that the table shows.

    `sentences` is the number of stretches that blank rows cut the table into.
    """
    given = source.options.column_names()
    if given:
        roles = _given_roles(given, len(columns), source)
    else:
        roles = _detected_roles(columns, header, sentences, source)
    if source.reads_labels and (given or source.options.nested):
        roles = replace(roles, tags=_own_tags(roles.tags, columns, source))
    return roles


def _own_tags(tags: list[int], columns: Sequence[Column], source: Source) -> list[int]:
    """Where predictions repeat the gold file, the columns that were added to it."""

    def digest(positions: list[int]) -> int:
        return hash(tuple(tuple(columns[at]) for at in positions))

    gold = source.tag_columns
    if not source.holds_predictions:
        source.tag_columns = TagColumns(len(columns), tags, digest(tags))
    elif gold and gold.width < len(columns) and digest(gold.positions) == gold.digest:
        added = range(gold.width, len(columns))
        return [at for at in added if all(map(is_tag, set(columns[at])))] or tags
    return tags


def _detected_roles(
    columns: Sequence[Column], header: Sequence[str], sentences: int, source: Source
) -> ColumnRoles:
    heads = [column[:_SAMPLE] for column in columns]
    names = [*header, *[""] * len(columns)][: len(columns)]
    word = _word_column(heads, names, source)
    ids = _id_columns(columns[:word], names, sentences)
    counts = {
        at: values
        for at, column in enumerate(columns)
        if at not in (word, *ids.values()) and (values := Counter(column)).keys() - _PLACEHOLDERS
    }
    titled = [at for at in named("tag", names) if at in counts]
    prefixed = [at for at in counts if are_prefixed(counts[at]) and role_of(names[at]) != "pos"]
    unnamed = [at for at in counts if not (role_of(names[at]) or _is_lemma(heads[at], heads[word]))]
    tags = _prefixed_columns(prefixed, titled, columns, counts, source)
    tags = tags or _unprefixed_column([*titled, *reversed(unnamed)], titled, counts, source)
    # A header may call the parts of speech "tag", but a column that it calls "note" is not them.
    spare = sorted(titled if role_of(names[word]) else [*titled, *unnamed])
    pos = named("pos", names) or [
        at
        for at in spare
        if (at > word or are_codes(heads[at]))
        and at not in tags + prefixed
        and _may_be_pos(counts[at])
    ]
    others = {"pos": pos[0]} if pos else {}
    for at in counts:
        if at > word and at not in (*tags[:1], others.get("pos")):
            others.setdefault(names[at].casefold() or f"column{at + 1}", at)
    return ColumnRoles(word, tags, others, **ids)


def _may_be_pos(counts: Counter[str]) -> bool:
    is_sparse = sum(counts[value] for value in _PLACEHOLDERS) * 2 > counts.total()
    return not is_sparse and not all(is_tag(value) or _NUMBER.fullmatch(value) for value in counts)


def _given_roles(names: list[str], width: int, source: Source) -> ColumnRoles:
    if not named("word", names):
        raise UsageError("--columns must name a word column, as in word,pos,_,tag")
    if len(names) > width:
        cause = f"--columns names {len(names)} columns, but there are {width}"
        raise source.error(cause, "Name the columns in order, with _ for one to skip")
    word, tags = named("word", names)[0], named("tag", names)[:1]
    levels = [at for at, name in enumerate(names) if role_of(name) == "tag"]
    if source.options.nested:
        tags = levels
    elif source.reads_labels and tags and names.count(names[tags[0]]) > 1:
        source.warn(f"only column {tags[0] + 1} is read as tags. --nested reads each as a level")
    ids = {role: at for role in ("sentence", "document") for at in named(role, names)[:1]}
    others = {
        "pos" if role_of(name) == "pos" else name: at
        for at, name in enumerate(names)
        if name not in ("_", "") and at not in (word, *tags, *ids.values())
    }
    return ColumnRoles(word, tags, others, **ids)


def _runs(column: Column) -> int:
    """How many times an id changes; a blank cell repeats the one above."""
    return sum(a != b for a, b in pairwise(["", *filter(None, column)]))


def _holds_ids(head: Column) -> bool:
    """Numbers, or names that each stand on one run of rows."""
    distinct = set(head) - {""}
    return all(map(_NUMBER.fullmatch, distinct)) or len(distinct) == _runs(head) <= len(head) / 3


def _word_column(heads: Sequence[Column], names: Sequence[str], source: Source) -> int:
    """The one that the header names, or else the first that holds no ids, tags or codes."""
    if titled := named("word", names):
        return titled[0]
    free = [at for at, name in enumerate(names) if not role_of(name)]
    untagged = [
        at for at in free if any(heads[at]) and sum(map(is_tag, heads[at])) * 2 <= len(heads[at])
    ]
    # A few tokens may look like tags by chance.
    if not free or (
        not untagged and (len(heads) != 2 or len(heads[0]) > 2) and all(map(is_tag, heads[0]))
    ):
        seen = ", ".join(names) if any(names) else "only tags"
        raise source.error(f"no column holds the words (there are {seen})", "Add one that does")
    first, *later = [at for at in untagged if not _holds_ids(heads[at])] or untagged[-1:] or free
    if later and are_codes(heads[first]) and not are_codes(heads[later[0]]):
        return max(first, later[0], key=lambda at: len(set(heads[at])))
    return first


def _id_columns(leading: Sequence[Column], names: Sequence[str], sentences: int) -> dict[str, int]:
    """Sentence and document ids by name; those and a token index before the word by content."""
    ids = {role: named(role, names)[0] for role in ("sentence", "document") if named(role, names)}
    for at, column in reversed(list(enumerate(leading))):
        values, runs = set(column), _runs(column)
        is_taken = at in ids.values() or role_of(names[at]) in ("tag", "pos")
        if is_taken or runs < 2 or any(map(is_tag, values)) or not _holds_ids(column):
            continue
        # Blank rows that come after nearly every row are a spreadsheet's, and end no sentence.
        has_breaks = 1 < sentences <= len(column) / 3
        restarts = sentences > 1 and runs > max(sentences, len(values), len(column) / 4)
        if runs <= 0.7 * len(column) and not restarts:
            is_document = "sentence" in ids or (has_breaks and runs < sentences)
            ids.setdefault("document" if is_document else "sentence", at)
        elif all(value.isdecimal() for value in values):
            ids.setdefault("index", at)
    return ids


def _is_lemma(head: Column, words: Column) -> bool:
    pairs = [(a, b) for a, b in zip(head, words, strict=True) if b.isalpha()]
    return sum(a.casefold() == b.casefold() for a, b in pairs) > 0.4 * len(pairs)


def _prefixed_columns(
    prefixed: list[int],
    titled: list[int],
    columns: Sequence[Column],
    counts: dict[int, Counter[str]],
    source: Source,
) -> list[int]:
    """The column of prefixed tags that the header names; else the last, with its other levels."""
    empty = [at for at in counts if counts[at].keys() == {OUTSIDE}]
    last = max(prefixed + empty, default=0)
    # Chunks count only if there is no other column of tags, not even one that holds only O.
    names = [at for at in prefixed if not _CHUNK_TYPES & {split_tag(t)[1] for t in counts[at]}]
    if source.options.nested and names:
        pairs = pairwise(columns[at] for at in names)
        is_gold = source.reads_labels and not source.holds_predictions
        if is_gold and not all(are_levels(*pair) for pair in pairs):
            source.warn(
                f"read columns {'+'.join(str(at + 1) for at in names)} as levels of nested "
                "entities, though they do not look it. To choose, use --columns"
            )
        return names
    if source.holds_predictions and prefixed and last != source.passed_over:
        return [last]
    tags = [at for at in titled if at in prefixed + empty][:1]
    if prefixed and not tags:
        tags = (names or [last])[-1:]
        for earlier in reversed(names[:-1]):
            if are_levels(columns[earlier], columns[tags[0]]):
                tags.insert(0, earlier)
        if source.reads_labels and (len(tags) > 1 or len(names) > 1 or tags != [last]):
            source.warn(
                f"of several columns of tags, read {'+'.join(str(at + 1) for at in tags)}"
                + ", as levels of nested entities" * (len(tags) > 1)
                + ". To choose, use --columns"
            )
    source.passed_over = last if tags and tags != [last] else None
    return tags


def _unprefixed_column(
    candidates: list[int], titled: list[int], counts: dict[int, Counter[str]], source: Source
) -> list[int]:
    """A column of bare type names with O among them, or else of integer tags."""
    unknown = source.options.unknown_tag
    bare = [at for at in candidates if OUTSIDE in counts[at] or counts[at].keys() == {unknown}]
    numbered = [
        at
        for at in candidates
        if (at in titled or source.options.tag_names or counts[at]["0"] * 2 > counts[at].total())
        and are_integers(Counter(counts[at].keys() - {unknown or ""}))
    ]
    levels = sorted(at for at in bare if counts[at][OUTSIDE] * 3 > counts[at].total())
    if len(levels) > 1 and not titled and source.reads_labels and not source.holds_predictions:
        if source.options.nested:
            return levels
        source.warn(f"of several columns of tags, read {bare[0] + 1}. To choose, use --columns")
    return (bare or numbered)[:1]
