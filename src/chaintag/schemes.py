"""Tags to spans and back, and which tag may follow which."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

Scheme = Literal["bio", "bioes"]

OUTSIDE = "O"
UNTYPED = "ENTITY"  # the type of a lone B, I, E or S

# BILOU and BMES are BIOES under other letters.
_PREFIXES = {"B": "B", "I": "I", "M": "I", "E": "E", "L": "E", "S": "S", "U": "S"}


class Span(NamedTuple):
    """An entity in token positions, end exclusive."""

    start: int
    end: int
    label: str


def has_prefix(tag: str) -> bool:
    """Return whether a tag marks a position in an entity, unlike O and bare type names."""
    return tag in ("B", "I", "E", "S") or (len(tag) > 2 and tag[0] in _PREFIXES and tag[1] in "-_")


@lru_cache(maxsize=8192)
def split_tag(tag: str | None) -> tuple[str, str]:
    """Return a tag's prefix (B, I, E, S or O) and type. An unknown tag, None, is in no entity."""
    if tag is None or tag == OUTSIDE:
        return OUTSIDE, ""
    if has_prefix(tag):
        return _PREFIXES[tag[0]], tag[2:] or UNTYPED
    return "I", tag


def spans_from_tags(tags: Sequence[str | None]) -> list[Span]:
    """Read one sentence in any scheme as conlleval does: a stray I- starts an entity."""
    spans: list[Span] = []
    open_until = -1
    for position, tag in enumerate(tags):
        if tag is None or tag == OUTSIDE:
            continue
        prefix, label = split_tag(tag)
        if prefix in "IE" and open_until == position and spans[-1].label == label:
            spans[-1] = Span(spans[-1].start, position + 1, label)
        else:
            spans.append(Span(position, position + 1, label))
        open_until = position + 1 if prefix in "BI" else -1
    return spans


def tags_from_spans(spans: Iterable[Span], length: int, scheme: Scheme = "bio") -> list[str]:
    """Write spans that do not overlap as one sentence's tags."""
    tags = [OUTSIDE] * length
    for start, end, label in spans:
        tags[start:end] = [f"B-{label}"] + [f"I-{label}"] * (end - start - 1)
        if scheme == "bioes":
            tags[end - 1] = f"S-{label}" if end - start == 1 else f"E-{label}"
    return tags


def scheme_of(tags: Iterable[str | None]) -> Scheme:
    """Return BIOES if any tag marks the end of an entity, else BIO."""
    return "bioes" if any(split_tag(tag)[0] in "ES" for tag in set(tags)) else "bio"


def may_follow(previous: str | None, tag: str | None, scheme: Scheme) -> bool:
    """Return whether one tag may come straight after another; None is the sentence's edge."""
    previous_prefix, previous_label = split_tag(previous)
    prefix, label = split_tag(tag)
    is_open = previous_prefix in "BI"
    if prefix in "IE":
        return is_open and previous_label == label
    return scheme == "bio" or not is_open


def all_tags(types: Sequence[str], scheme: Scheme) -> list[str]:
    """Return a scheme's tags. Those that may follow O come first, so kernels can skip the rest."""
    prefixes = "BSIE" if scheme == "bioes" else "BI"
    return [OUTSIDE] + [f"{prefix}-{name}" for prefix in prefixes for name in types]
