"""Telling tags from other values, and reading them however they are spelled."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import accumulate

from chaintag.errors import DataError
from chaintag.formats.source import Source
from chaintag.schemes import OUTSIDE, Span, has_prefix, spans_from_tags, split_tag

_PREFIX_FIRST = re.compile(r"([BIESLUM])[-_:–]\s*(\S.*)", re.IGNORECASE | re.ASCII)
_PREFIX_LAST = re.compile(r"(\S.*)[-_]([BIESLUM])")
_LONE_PREFIXES = {"M": "I", "L": "E", "U": "S"}
_SURE = re.compile(
    r"O|[BI][-_:][^\W\d_].*|[SU][-_:][A-Z]{2}.*|[A-Z]{2,}[-_]B"
)  # unlike E-mail, B-52
_JOINED = re.compile(r"\w[|+][BIES]-\w")
_IGNORED = "-100"  # Hugging Face's tag for a token that is not to be learned from
_CHUNK_TYPES = {"NP", "VP", "PP"}
_INTEGER = re.compile(r"-?[0-9]+")
# Files use these in O's place. Beside O itself, only the first two are surely no slip.
OTHER_OUTSIDES = ("o", "_", "0", "-", "OUT", "OTHER")


@lru_cache(maxsize=8192)
def _respell(value: str) -> str | None:
    """Return a prefixed tag as `schemes` knows it, also from b-PER, B:PER or PER-B; else None."""
    if match := _PREFIX_FIRST.fullmatch(value):
        return (
            value
            if has_prefix(value) and value[2:] == match[2]
            else f"{match[1].upper()}-{match[2]}"
        )
    if match := _PREFIX_LAST.fullmatch(value):
        return f"{match[2]}-{match[1]}"
    return value if has_prefix(value) else None


def is_tag(value: str) -> bool:
    """Return whether a value is O or a prefix with a type, which words and POS tags seldom are."""
    return value == OUTSIDE or (2 < len(value) < 200 and _respell(value) is not None)


def is_sure_tag(value: str) -> bool:
    """Return whether a value is a tag that could hardly be a word."""
    return bool(_SURE.fullmatch(value))


def are_prefixed(counts: Counter[str]) -> bool:
    """Return whether a column's values are prefixed tags, allowing for mistyped ones."""
    values = counts.keys() - {"", *OTHER_OUTSIDES, OUTSIDE}
    if "B" in values and values <= set("BIESLUM"):
        return True
    prefixed = {value: tag for value in values if (tag := _respell(value))}
    share = sum(counts[value] for value in prefixed)
    others = sum(counts[value] for value in values) - share
    if any(tag.startswith(("B-", "I-", "B_", "I_")) for tag in prefixed.values()):
        return share * 2 >= others or (share > 0 and counts[OUTSIDE] > others)
    return share > others


def are_integers(counts: Counter[str]) -> bool:
    """Return whether a column's values are whole numbers."""
    return all(map(_INTEGER.fullmatch, counts))


def are_chunks(values: Iterable[str]) -> bool:
    """Return whether prefixed tags mark phrases of the grammar, such as B-NP."""
    return any(split_tag(value)[1] in _CHUNK_TYPES for value in values)


def is_mostly_outside(counts: Counter[str]) -> bool:
    """Return whether O is as common as it is among tags, and not among parts of speech."""
    return counts[OUTSIDE] * 4 > counts.total()


def rough_spans(values: Sequence[str], source: Source) -> list[Span]:
    """Return the spans in values that are not yet checked, to compare two sets of tags."""
    tags = {}
    for value in set(values):
        name = source.tag_names.get(value, value)
        tags[value] = OUTSIDE if name in ("", *OTHER_OUTSIDES) else _respell(name) or name
    return spans_from_tags([tags[value] for value in values])


def with_phrases_apart(
    words: Iterable[str], tags: Sequence[str | None], source: Source
) -> Sequence[str | None]:
    """Return the tags with B- before each bare type, if whole names stand in place of tokens.

    They do if more of them hold a space than there are one-word neighbours of one type.
    """
    bare = {tag for tag in set(tags) if tag and tag != OUTSIDE and not has_prefix(tag)}
    if not bare:
        return tags
    are_phrases = [tag in bare and " " in word for word, tag in zip(words, tags, strict=True)]
    neighbours = [at for at in range(1, len(tags)) if tags[at] in bare and tags[at] == tags[at - 1]]
    if sum(are_phrases) <= sum(not any(are_phrases[at - 1 : at + 1]) for at in neighbours):
        return tags
    kind = "neighbours of one type kept apart, since whole names stand in place of tokens"
    source.count(kind, times=len(neighbours))
    return [f"B-{tag}" if tag in bare else tag for tag in tags] if neighbours else tags


def read_tags(
    values: Sequence[str], source: Source, line_of: Callable[[int], int | None]
) -> tuple[Sequence[str | None], dict[int, DataError]]:
    """Return all the tags of a file as `schemes` reads them, with None for those that are unknown.

    With them comes the fault of each value that is no tag, by its position.
    """
    names, written = source.tag_names, Counter(values)
    unknown = {source.options.unknown_tag, _IGNORED}
    counts: Counter[str] = Counter()
    for value, times in written.items():
        if source.options.unknown_tag != value and names.get(value, value) not in unknown:
            counts[names.get(value, value)] += times
    prefixed = are_prefixed(counts)
    tags: dict[str, str | None] = dict.fromkeys(written)
    faults = {}
    for value, times in written.items():
        if (name := names.get(value, value)) not in counts:
            continue
        tag = tags[value] = _read_tag(name, counts, prefixed)
        if tag is None:
            faults[value] = _fault(name, prefixed, bool(names))
        elif tag != name and (tag == OUTSIDE or (prefixed and name not in _LONE_PREFIXES)):
            kind = f"tags {name!r} read as O" if tag == OUTSIDE else "tags respelled, as b-X to B-X"
            source.count(kind, line_of(values.index(value)), times)
    is_plain = all(tag == value for value, tag in tags.items())
    read = values if is_plain else [tags[value] for value in values]
    if "I" in counts and "B" not in counts and prefixed and counts.keys() - {"I", OUTSIDE}:
        read = list(accumulate(read, _continued))
        if "I" in read:
            source.count(
                "lone I tags after no entity, read as O", line_of(read.index("I")), read.count("I")
            )
            read = [OUTSIDE if tag == "I" else tag for tag in read]
    if not faults:
        return read, {}
    bad = (at for at, value in enumerate(values) if value in faults)
    return read, {at: source.error(*faults[values[at]], line_of(at)) for at in bad}


def _continued(previous: str | None, tag: str | None) -> str | None:
    """Give a lone I the previous tag's type, as some corpora state it only at the start."""
    label = split_tag(previous)[1] if tag == "I" != previous else ""
    return f"I-{label}" if label else tag


def _read_tag(name: str, counts: Counter[str], prefixed: bool) -> str | None:
    if name == OUTSIDE or name in OTHER_OUTSIDES[:2]:
        return OUTSIDE
    if _JOINED.search(name):
        return None
    if prefixed:
        if name in OTHER_OUTSIDES and OUTSIDE not in counts:
            return OUTSIDE
        return _respell(_LONE_PREFIXES.get(name, name) if "B" in counts else name)
    if not name or _INTEGER.fullmatch(name):
        return None
    return f"I-{name}" if has_prefix(name) else name  # a bare type such as E-MAIL


def _fault(name: str, prefixed: bool, has_names: bool) -> tuple[str, str]:
    if not name:
        return "the tag is missing", "Write O for a token outside any entity"
    if _JOINED.search(name):
        return f"{name[:50]!r} is several tags", "Give each level a column, and use --nested"
    if _INTEGER.fullmatch(name) and (has_names or not prefixed):
        return (
            f"the tag {name} is a number without a name",
            "Give every number's name with --tag-names O,B-PER,... or --tag-names FILE.json",
        )
    return (
        f"{name[:50]!r} is not a tag like the others, which are O or have a prefix such as B-",
        "Correct it; if it marks a label that is not known, name it with --unknown-tag",
    )
