"""Which column of a table holds what, from its header and its values."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from chaintag.errors import UsageError
from chaintag.formats.names import named, role_of
from chaintag.formats.source import Source
from chaintag.formats.tags import are_integers, are_prefixed, is_tag
from chaintag.formats.token_rows.signature import are_codes, are_parts_of_speech
from chaintag.formats.token_rows.tag_columns import settled, tag_columns
from chaintag.schemes import OUTSIDE

Column = Sequence[str]

_SAMPLE = 2000  # rows that suffice for all but the tags
_NUMBER = re.compile(r"\d+([-.]\d+)?")
_PLACEHOLDERS = {"", "_", "-", "*"}


@dataclass(frozen=True)
class ColumnRoles:
    """The position of each column that matters."""

    word: int
    tags: list[int]  # several are levels of nested entities
    others: dict[str, int]
    sentence: int | None = None  # an id that the rows of a sentence share
    document: int | None = None
    index: int | None = None  # the token's number in its sentence
    passed_over: int | None = None  # this and the next as in TagColumns
    digest: int | None = None
    unread: int | None = None  # a column that is named as tags, but is not understood

    def flag_for(self, tag: int) -> str:
        """Return the flag that gives these roles, with the tags in one column."""
        roles = {"word": self.word, "pos": self.others.get("pos"), "tag": tag}
        roles |= {"sentence": self.sentence, "document": self.document, "index": self.index}
        names = {at: role for role, at in roles.items() if at is not None}
        return "--columns " + ",".join(names.get(at, "_") for at in range(max(names) + 1))

    def describe(self) -> str:
        """Return the columns in use, for a person to check."""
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
    """Return the roles that the user gave, or else those that the table shows.

    `sentences` is the number of stretches that blank rows cut the table into.
    """
    given = source.options.column_names()
    if given:
        roles = _given_roles(given, len(columns), source)
    else:
        roles = _detected_roles(columns, header, sentences, source)
    if not source.reads_labels or not (given or source.options.nested):
        return roles
    if roles.tags and not source.options.nested and given.count(given[roles.tags[0]]) > 1:
        source.warn(
            f"only column {roles.tags[0] + 1} is read as tags. --nested reads each as a level"
        )
    if source.holds_predictions:
        return replace(roles, tags=_added_tags(columns, source) or roles.tags)
    return replace(roles, digest=_digest(columns, roles.tags))


def _digest(columns: Sequence[Column], positions: list[int]) -> int:
    return hash(tuple(tuple(columns[at]) for at in positions))


def _added_tags(columns: Sequence[Column], source: Source) -> list[int]:
    """Return the columns of tags that were added, if predictions repeat the gold file."""
    gold = source.gold_columns
    if not gold or gold.width >= len(columns) or _digest(columns, gold.positions) != gold.digest:
        return []
    return [at for at in range(gold.width, len(columns)) if all(map(is_tag, set(columns[at])))]


def _detected_roles(
    columns: Sequence[Column], header: Sequence[str], sentences: int, source: Source
) -> ColumnRoles:
    heads = [column[:_SAMPLE] for column in columns]
    names = [*header, *[""] * len(columns)][: len(columns)]
    word = _word_column(heads, names, source)
    ids = _id_columns(columns[:word], names, sentences)
    filled = {
        at: values
        for at, column in enumerate(columns)
        if at not in (word, *ids.values()) and (values := Counter(column)).keys() - _PLACEHOLDERS
    }
    counts = {
        at: values
        for at, values in filled.items()
        if role_of(names[at]) or _is_closed_set(heads[at], heads[word]) or are_prefixed(values)
    }
    found, last = tag_columns(names, counts, source)
    titled = [at for at in named("tag", names) if at in counts]
    # A header may call the parts of speech "tag", but a column that it calls "note" is not them.
    spare = [
        at for at in counts if at in titled or not (role_of(names[word]) or role_of(names[at]))
    ]
    pos = named("pos", names) or [
        at
        for at in spare
        if (at > word or are_codes(heads[at])) and at not in found and _may_be_pos(counts[at])
    ]
    others = {"pos": pos[0]} if pos else {}
    roles = ColumnRoles(word, found, others, **ids)
    tags = settled(found, columns, roles.flag_for, source)
    unread = [at for at in titled if not (tags or are_parts_of_speech(heads[at]))]
    for at in filled:
        if at > word and at not in (*tags[:1], others.get("pos")):
            others.setdefault(names[at].casefold() or f"column{at + 1}", at)
    return replace(
        roles,
        tags=tags,
        passed_over=None if tags == [last] else last,
        unread=unread[0] if unread else None,
    )


def _is_closed_set(head: Column, words: Column) -> bool:
    """Return whether values come from a small set, as tags do and lemmas or glosses do not."""
    counts = Counter(head)
    is_small = len(counts) * 3 < len(set(words)) or counts[OUTSIDE] > words.count(OUTSIDE)
    return is_small or are_codes(head) or are_integers(counts)


def _may_be_pos(counts: Counter[str]) -> bool:
    if sum(counts[value] for value in _PLACEHOLDERS) * 2 > counts.total() or are_prefixed(counts):
        return False
    return not all(is_tag(value) or _NUMBER.fullmatch(value) for value in counts)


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
    ids = {role: at for role in ("sentence", "document") for at in named(role, names)[:1]}
    others = {
        "pos" if role_of(name) == "pos" else name: at
        for at, name in enumerate(names)
        if name not in ("_", "") and at not in (word, *tags, *ids.values())
    }
    index = names.index("index") if "index" in names else None
    return ColumnRoles(word, tags, others, index=index, **ids)


def _runs(column: Column) -> int:
    """Return how many times an id changes; a blank cell repeats the one above."""
    return sum(a != b for a, b in pairwise(["", *filter(None, column)]))


def _holds_ids(head: Column) -> bool:
    """Return whether a column holds numbers, or names that each stand on one run of rows."""
    distinct = set(head) - {""}
    return all(map(_NUMBER.fullmatch, distinct)) or len(distinct) == _runs(head) <= len(head) / 3


def _word_column(heads: Sequence[Column], names: Sequence[str], source: Source) -> int:
    """Return the one that the header names, or else the first that holds no ids, tags or codes."""
    if titled := named("word", names):
        return titled[0]
    free = [at for at, name in enumerate(names) if not role_of(name)]
    untagged = [
        at for at in free if any(heads[at]) and sum(map(is_tag, heads[at])) * 2 <= len(heads[at])
    ]
    # A few tokens may look like tags by chance.
    if not free or (
        not untagged and (len(heads) != 2 or len(heads[0]) > 2) and all(map(is_tag, heads[free[0]]))
    ):
        seen = ", ".join(names) if any(names) else "only tags"
        raise source.error(f"no column holds the words (there are {seen})", "Add one that does")
    first, *later = [at for at in untagged if not _holds_ids(heads[at])] or untagged[-1:] or free
    if later and are_codes(heads[first]) and not are_codes(heads[later[0]]):
        return max(first, later[0], key=lambda at: len(set(heads[at])))
    return first


def _id_columns(leading: Sequence[Column], names: Sequence[str], sentences: int) -> dict[str, int]:
    """Return the columns of ids and the token index: by name, or before the word by content."""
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
