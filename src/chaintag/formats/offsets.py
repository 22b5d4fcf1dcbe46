"""What the offsets of a file's spans count, and the check that they fit its texts."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from itertools import chain
from typing import Any, NamedTuple

from chaintag.formats.scripts import ASTRAL, may_have_particle, splits_letter, splits_word
from chaintag.formats.source import Source

Edges = tuple[int, int]

# doccano's clusters, from before Unicode 15.1 joined the consonants of an Indic conjunct.
_OLD_CLUSTER = r"\r\n|\p{RI}{2}|.(?:\u200d\p{ExtPict}|\p{GCB=Extend}|\p{GCB=SpacingMark}|\u200d)+"
_ADDRESS = re.compile(r"[a-z][\w+-]*://\S+|/data/.+|[^\s/\\]*[/\\]\S+\.[a-z]{2,5}")
_IMPOSSIBLE = 1000  # one impossible span outweighs many odd edges
_FEWEST_CUTS = 4  # from which a file is refused although no other unit fits it


class RawSpan(NamedTuple):
    """A span as a file states it."""

    start: int
    end: int
    label: str
    line: int | None
    quote: str | None = None  # the text that it is said to cover
    confidence: float | None = None
    mention: str | None = None  # what may be that text, or else a normal form of it


@dataclass(frozen=True)
class SpanRecord:
    """A text with its spans, and where they were read."""

    text: str
    spans: list[RawSpan]
    meta: Mapping[str, Any]
    name: str
    line: int | None
    sentences: Sequence[Sequence[Edges]] = ()  # its tokens, if it has any
    # Otherwise it keeps them only if its spans count them.
    keeps_tokens: bool = False
    unknown: set[Edges] = field(default_factory=set)  # tokens that may or may not be entities


def _in_characters(
    record: SpanRecord, pattern: str, size: int, library: str = "re"
) -> Iterable[Edges]:
    """Yield offsets to which each match of a pattern counts `size`, whatever its length."""
    engine = import_module(library)
    places, shifts = [], [0]
    for match in engine.finditer(pattern, record.text):
        places.append(match.start() - shifts[-1])
        shifts.append(shifts[-1] + len(match[0]) - size)
    halves = {place + 1 for place in places if size == 2}  # inside a surrogate pair
    for span in record.spans:
        start, end = (offset + shifts[bisect_left(places, offset)] for offset in span[:2])
        yield (-1, -1) if halves.intersection(span[:2]) else (start, end)


def _in_tokens(record: SpanRecord, past_end: int) -> Iterable[Edges]:
    """Yield offsets that count the record's tokens, or else what white space separates."""
    tokens = list(chain(*record.sentences)) or [m.span() for m in re.finditer(r"\S+", record.text)]
    for span in record.spans:
        last = span.end - past_end
        is_inside = 0 <= span.start <= last < len(tokens)
        yield (tokens[span.start][0], tokens[last][1]) if is_inside else (-1, -1)


class _Unit(NamedTuple):
    flag: str
    title: str
    in_code_points: Callable[[SpanRecord], Iterable[Edges]]


_CODE_POINTS = _Unit("codepoints", "code points", lambda r: (s[:2] for s in r.spans))
_UTF16 = _Unit("utf16", "UTF-16 units", partial(_in_characters, pattern=ASTRAL.pattern, size=2))
_CHARACTER_UNITS = [
    _CODE_POINTS,
    _UTF16,
    _Unit("crlf", "code points with CRLF as one", partial(_in_characters, pattern="\r\n", size=1)),
]
_TOKEN_UNITS = [
    _Unit("tokens", "tokens", partial(_in_tokens, past_end=1)),
    _Unit("tokens-inclusive", "tokens, the end inclusive", partial(_in_tokens, past_end=0)),
]
_UNITS = [
    *_CHARACTER_UNITS,
    _Unit(
        "inclusive",
        "code points, the end inclusive",
        lambda record: ((span.start, span.end + 1) for span in record.spans),
    ),
    *(
        _Unit("graphemes", "graphemes", partial(_in_characters, pattern=p, size=1, library="regex"))
        for p in (_OLD_CLUSTER, r"\X")
    ),
    *_TOKEN_UNITS,
]


class Placement:
    """Where a file's spans lie if their offsets count one unit, and how well they fit there."""

    def __init__(self, records: Sequence[SpanRecord], unit: _Unit) -> None:
        self.unit, self.counts_tokens = unit, unit in _TOKEN_UNITS
        self._records = records
        self.edges = [list(unit.in_code_points(r)) if r.spans else [] for r in records]

    def placed(self) -> list[tuple[str, RawSpan, Edges]]:
        """Return each span with its text and its place there."""
        return [
            (record.text, span, place)
            for record, edges in zip(self._records, self.edges, strict=True)
            for span, place in zip(record.spans, edges, strict=True)
        ]

    def misfits(self) -> int:
        """Return how many spans are impossible or empty, or cut a word or their own mention."""
        return sum(_misfits(*span) for span in self.placed())

    def oddness(self) -> int:
        """Return a finer measure of misfit: names seldom end at a space or a comma."""
        total = 0
        for text, span, (start, end) in self.placed():
            total += _IMPOSSIBLE * bool(problem(text, span, (start, end)))
            total += _splits(text, start) + _splits(text, end)
            if not self.counts_tokens:
                ends = text[start:end][:1], text[start:end][-1:]
                total += sum(end.isspace() + (not end.isalnum()) for end in ends)
        return total


def problem(text: str, span: RawSpan, place: Edges) -> str | None:
    """Return why a span cannot lie at a place."""
    start, end = place
    if not 0 <= start <= end <= len(text):
        return f"does not lie in the {len(text)} characters of {text[:40]!r}"
    if span.quote is not None and _squeezed(span.quote) != _squeezed(text[start:end]):
        return f"covers {text[start:end][:60]!r}, not {span.quote[:60]!r}"
    return None


def _squeezed(text: str) -> str:
    """Return a text in the form in which quotes are compared.

    Tools trim what they quote, and write its line breaks as spaces or as escapes.
    """
    return "".join(text.replace("\\n", "").split())


def _is_cut(text: str, span: RawSpan, place: Edges) -> bool:
    """Return whether a span is empty or a part of a word, and no quote vouches for it."""
    start, end = place
    if span.quote is not None or span.mention == text[start:end]:
        return False
    if span.mention and text.startswith(span.mention, start):
        return True
    splits = _splits(text, start) or _splits(text, end)
    return not text[start:end].strip() or (splits and not may_have_particle(text, start, end))


def _splits(text: str, offset: int) -> bool:
    return splits_word(text, offset) or splits_letter(text, offset)


def _misfits(text: str, span: RawSpan, place: Edges) -> bool:
    return bool(problem(text, span, place)) or _is_cut(text, span, place)


def fits(text: str, spans: Iterable[RawSpan]) -> bool:
    """Return whether spans that count code points lie well on a text."""
    return not any(_misfits(text, span, span[:2]) for span in spans)


def place_spans(records: Sequence[SpanRecord], source: Source, usual: str) -> Placement:
    """Return the spans in the unit that the user gave, or else in the one that fits them.

    `usual` is the unit that such files are known for, which settles a tie.
    """
    if given := source.options.offsets:
        return _best(records, [unit for unit in _UNITS if unit.flag == given], given)[0]
    _refuse_addresses(records, source)
    tried = _TOKEN_UNITS if usual.startswith("tokens") else _CHARACTER_UNITS
    best, is_tie = _best(records, tried, usual)
    if all(record.sentences for record in records if record.spans) and not best.counts_tokens:
        misfits, (in_tokens, ties) = best.misfits(), _best(records, _TOKEN_UNITS, "tokens")
        if misfits * 4 > len(best.placed()) and in_tokens.misfits() * 4 <= misfits:
            best, is_tie = in_tokens, ties
    _refuse_misfits(records, best, source)
    if is_tie or best.unit is not _CODE_POINTS or Placement(records, _UTF16).edges != best.edges:
        reason = "a guess, as the spans fit either way" if is_tie else "which fits the spans best"
        source.warn(f"offsets read as {best.unit.title}, {reason}. To choose, use --offsets")
    return best


def _best(records: Sequence[SpanRecord], units: list[_Unit], usual: str) -> tuple[Placement, bool]:
    """Return the placement that fits best, and whether a different one fits as well."""
    distinct: list[Placement] = []
    for placement in (Placement(records, unit) for unit in units):
        if all(placement.edges != other.edges for other in distinct):
            distinct.append(placement)
    if len(distinct) == 1:
        return distinct[0], False
    oddness = [placement.oddness() for placement in distinct]
    tied = [p for p, odd in zip(distinct, oddness, strict=True) if odd == min(oddness)]
    return next((p for p in tied if usual and p.unit.flag.startswith(usual)), tied[0]), len(
        tied
    ) > 1


def _refuse_misfits(records: Sequence[SpanRecord], found: Placement, source: Source) -> None:
    """Refuse a unit in which many spans misfit, or some of those whose place depends on it."""
    placed = found.placed()
    wrong = [span for span in placed if _misfits(*span)]
    if not wrong:
        return
    doubtful = [] if found.counts_tokens else _moved_by_units(records, found)
    wrong_if_moved = [span for span in doubtful if _misfits(*span)]
    is_doubted = len(wrong_if_moved) * 10 > len(doubtful)
    if len(wrong) * 4 <= len(placed) and not is_doubted:
        return
    fitting = [unit for unit in _UNITS if Placement(records, unit).misfits() * 4 <= len(wrong)]
    cuts = sum(not problem(*span) for span in wrong)
    text, span, (start, end) = (wrong_if_moved if is_doubted else wrong)[0]
    # One odd span is a slip, but nobody can select half a letter, and a quote shows what was meant.
    is_slip = len(wrong) == 1 and not (span.quote or span.mention)
    is_slip = is_slip and not (splits_letter(text, start) or splits_letter(text, end))
    if not is_doubted and (is_slip if fitting else cuts < max(_FEWEST_CUTS, len(placed) / 2)):
        return
    remedy = "Correct the offsets"
    if fitting:
        likeliest = _best(records, fitting, "")[0].unit
        remedy = f"They seem to count {likeliest.title}: use --offsets {likeliest.flag}"
    if cuts == len(wrong) or not fitting:
        remedy += f". If they count {found.unit.title}, say so with --offsets {found.unit.flag}"
    raise source.error(
        f"{len(wrong):,} of {len(placed):,} spans cut words or do not fit their text, such as "
        f"{span.start}-{span.end}, which gives {text[start:end][:60]!r}",
        remedy,
        span.line,
    )


def _moved_by_units(
    records: Sequence[SpanRecord], found: Placement
) -> list[tuple[str, RawSpan, Edges]]:
    """Return the spans whose place differs between the units that are guessed."""
    places = zip(
        *(chain(*Placement(records, unit).edges) for unit in _CHARACTER_UNITS), strict=True
    )
    return [span for span, each in zip(found.placed(), places, strict=True) if len(set(each)) > 1]


def _is_vouched_for(text: str, span: RawSpan) -> bool:
    """Return whether a span is all of its text, or lies on what it quotes."""
    return text[span.start : span.end] in (span.quote, span.mention) or span[:2] == (0, len(text))


def _refuse_addresses(records: Sequence[SpanRecord], source: Source) -> None:
    """Refuse records whose text is only the address of a file.

    Label Studio can show a file, and then exports only where that was.
    """
    labelled = [record for record in records if record.spans]
    addresses = [
        record
        for record in labelled
        if _ADDRESS.fullmatch(record.text)
        and not any(_is_vouched_for(record.text, span) for span in record.spans)
    ]
    if len(addresses) * 2 > len(labelled):
        cause = f"the text is only a path or a URL, {addresses[0].text[:80]!r}"
        remedy = "Put the text that was annotated in its place"
        raise source.error(cause, remedy, addresses[0].line)
