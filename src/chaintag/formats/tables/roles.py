"""Which column of a table holds what, from its header and its values."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from chaintag.errors import UsageError
from chaintag.formats.source import Source
from chaintag.formats.tables.header import named, role_of
from chaintag.formats.tags import are_integers, are_prefixed, is_tag
from chaintag.schemes import OUTSIDE, spans_from_tags, split_tag

Column = Sequence[str]

_SAMPLE = 2000  # rows that suffice for all but the tags
_NUMBER = re.compile(r"[0-9]+([-.][0-9]+)?")
_PLACEHOLDERS = {"", "_", "-", "*"}
_CHUNK_TYPES = {"NP", "VP", "PP"}


@dataclass(frozen=True)
class ColumnRoles:
    """The position of each column that matters."""

    word: int
    tag: int | None
    others: dict[str, int]
    sentence: int | None = None  # an id that the rows of a sentence share
    document: int | None = None
    index: int | None = None  # the token's number in its sentence

    def describe(self) -> str:
        """The columns in use, for a person to check."""
        roles = {"word": self.word, "pos": self.others.get("pos"), "tag": self.tag}
        roles |= {"sentence": self.sentence, "document": self.document}
        return ", ".join(
            f"{role} in column {at + 1}" for role, at in roles.items() if at is not None
        )


def find_layout(
    columns: Sequence[Column], header: Sequence[str], sentences: int, source: Source
) -> ColumnRoles:
    """The layout that the user gave, or else the one that the table shows.

    `sentences` is the number of stretches that blank rows cut the table into.
    """
    if given := source.options.column_names():
        return _given_layout(given, len(columns), source)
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
    tag = _prefixed_column(prefixed, titled, columns, counts, source)
    if tag is None:
        tag = _unprefixed_column([*titled, *reversed(unnamed)], titled, counts, source)
    # A header may call the parts of speech "tag", but a column that it calls "note" is not them.
    spare = sorted(titled if role_of(names[word]) else [*titled, *unnamed])
    pos = named("pos", names) or [
        at for at in spare if at > word and at not in (tag, *prefixed) and _may_be_pos(counts[at])
    ]
    others = {"pos": pos[0]} if pos else {}
    for at in counts:
        if at > word and at not in (tag, others.get("pos")):
            others.setdefault(names[at].casefold() or f"column{at + 1}", at)
    return ColumnRoles(word, tag, others, **ids)


def _may_be_pos(counts: Counter[str]) -> bool:
    is_sparse = sum(counts[value] for value in _PLACEHOLDERS) * 2 > counts.total()
    return not is_sparse and not all(is_tag(value) or _NUMBER.fullmatch(value) for value in counts)


def _given_layout(names: list[str], width: int, source: Source) -> ColumnRoles:
    if not named("word", names):
        raise UsageError("--columns must name a word column, as in word,pos,_,tag")
    if len(names) > width:
        cause = f"--columns names {len(names)} columns, but there are {width}"
        raise source.error(cause, "Name the columns in order, with _ for one to skip")
    word = named("word", names)[0]
    found = {role: next(iter(named(role, names)), None) for role in ("tag", "sentence", "document")}
    others = {
        "pos" if role_of(name) == "pos" else name: at
        for at, name in enumerate(names)
        if name not in ("_", "") and at not in (word, *found.values())
    }
    return ColumnRoles(word, found["tag"], others, found["sentence"], found["document"])


def _runs(column: Column) -> int:
    """How many times an id changes; a blank cell repeats the one above."""
    return sum(a != b for a, b in pairwise(["", *filter(None, column)]))


def _holds_ids(head: Column) -> bool:
    """Numbers, or names that each stand on one run of rows."""
    distinct = set(head) - {""}
    return all(map(_NUMBER.fullmatch, distinct)) or len(distinct) == _runs(head) <= len(head) / 3


def _word_column(heads: Sequence[Column], names: Sequence[str], source: Source) -> int:
    """The one that the header names, or else the first that holds neither ids nor tags."""
    if titled := named("word", names):
        return titled[0]
    free = [at for at, name in enumerate(names) if not role_of(name)]
    if not free:
        cause = f"no column holds the words (there are {', '.join(names)})"
        raise source.error(cause, "Name the columns in order, as in --columns word,pos,_,tag")
    untagged = [
        at for at in free if any(heads[at]) and sum(map(is_tag, heads[at])) * 2 <= len(heads[at])
    ]
    words = [at for at in untagged if not _holds_ids(heads[at])]
    return (words or untagged[-1:] or free)[0]


def _id_columns(leading: Sequence[Column], names: Sequence[str], sentences: int) -> dict[str, int]:
    """Sentence and document ids by name; those and a token index before the word by content."""
    ids = {role: named(role, names)[0] for role in ("sentence", "document") if named(role, names)}
    for at, column in reversed(list(enumerate(leading))):
        values, runs = set(column), _runs(column)
        is_taken = at in ids.values() or role_of(names[at]) in ("tag", "pos")
        if is_taken or runs < 2 or any(map(is_tag, values)):
            continue
        # Blank rows that come after nearly every row are a spreadsheet's, and end no sentence.
        spans_sentences = runs < sentences <= len(column) / 3
        if runs <= 0.7 * len(column):
            ids.setdefault("document" if "sentence" in ids or spans_sentences else "sentence", at)
        elif all(value.isdecimal() for value in values):
            ids.setdefault("index", at)
    return ids


def _is_lemma(head: Column, words: Column) -> bool:
    pairs = [(a, b) for a, b in zip(head, words, strict=True) if b.isalpha()]
    return sum(a.casefold() == b.casefold() for a, b in pairs) > 0.4 * len(pairs)


def _prefixed_column(
    prefixed: list[int],
    titled: list[int],
    columns: Sequence[Column],
    counts: dict[int, Counter[str]],
    source: Source,
) -> int | None:
    """The last column of prefixed tags that is no inner layer, unless the header says which."""
    empty = [at for at in counts if counts[at].keys() == {OUTSIDE}]
    last = max(prefixed + empty, default=None)
    if source.holds_predictions and prefixed and last != source.passed_over:
        return last
    if chosen := [at for at in titled if at in prefixed + empty]:
        source.passed_over = last if last != chosen[0] else None
        return chosen[0]
    if not prefixed or last is None:
        return None
    types = {at: {split_tag(tag)[1] for tag in counts[at]} - {""} for at in prefixed}
    tag = prefixed[-1]
    for earlier in reversed(prefixed[:-1]):
        if _is_inner_layer(columns[tag], columns[earlier], types[tag], types[earlier]):
            tag = earlier
    if last in empty and types[tag] & _CHUNK_TYPES:
        return last
    if tag != last and source.reads_labels:
        source.passed_over = last
        source.warn(
            f"tags taken from column {tag + 1}, as column {last + 1} "
            + ("holds only O" if last in empty else "is an inner layer of it")
            + ". To choose, use --columns"
        )
    return tag


def _is_inner_layer(inner: Column, outer: Column, types: set[str], outer_types: set[str]) -> bool:
    """Nested names lie inside the outer ones. So may predictions, but those repeat them."""
    # In a small file the layers may share no type by chance; chunks are told by their names.
    if outer_types & _CHUNK_TYPES and not types & outer_types:
        return False
    spans, outer_spans = spans_from_tags(inner), set(spans_from_tags(outer))
    nested = sum(
        OUTSIDE not in outer[span.start : span.end] and span not in outer_spans for span in spans
    )
    return nested >= 0.8 * len(spans) and (bool(types & outer_types) or len(spans) < 5)


def _unprefixed_column(
    candidates: list[int], titled: list[int], counts: dict[int, Counter[str]], source: Source
) -> int | None:
    """A column of bare type names with O among them, or else of integer tags."""
    unknown = source.options.unknown_tag
    for at in candidates:
        if OUTSIDE in counts[at] or counts[at].keys() == {unknown}:
            return at
    for at in candidates:
        is_likely = (
            at in titled or source.options.tag_names or counts[at]["0"] * 2 > counts[at].total()
        )
        if is_likely and are_integers(counts[at] - Counter({unknown or "": counts[at].total()})):
            return at
    return None
