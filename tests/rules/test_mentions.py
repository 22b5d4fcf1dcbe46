"""The search for other mentions, against one that tries every run of words."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from chaintag.core.arrays import code_points, string_offsets
from chaintag.core.spans import Spans
from chaintag.rules import mentions
from chaintag.rules.words import _WORD, batch_words, words_of

PIECES = [
    "Ann",
    "ANN",
    "nan",
    "Berg",
    "annberg",
    "Zoë",
    "Zoe\u0308",
    "STRASSE",
    "Straße",
    "王",
    "明",
]
PIECES += [
    "7",
    "٧",
    "of",
    "\u00ad",
    "\ufe0f",
    "\u05b8",
    "ש",
    "'s",
    "-",
    "@",
    ".",
    *"     ",
    " " * 13,
]
TEXTS = st.lists(
    st.lists(st.sampled_from(PIECES), max_size=12).map("".join), min_size=1, max_size=4
)


@given(st.lists(st.text() | st.text("".join(PIECES)), max_size=3))
@settings(deadline=None)
def test_the_words_of_a_batch_are_those_of_the_expression(texts):
    offsets = string_offsets(texts)
    words = batch_words(code_points("".join(texts)), offsets)
    assert list(zip(words.starts, words.ends, strict=True)) == [
        (origin + word.start(), origin + word.end())
        for origin, text in zip(offsets, texts, strict=False)
        for word in _WORD.finditer(text)
    ]


def every_mention(texts, offsets, records, names):
    whole = "".join(texts)
    for number, (origin, text) in enumerate(zip(offsets.tolist(), texts, strict=False)):
        record = records.searchsorted(number, "right")
        low, high = offsets[records[record - 1]], offsets[records[record]]
        own = [(whole[a:b], label) for a, b, label, _ in names if low <= a < high]
        forms, words = mentions._forms_of_all(own), [w.span() for w in _WORD.finditer(text)]
        for first, (start, _) in enumerate(words):
            for last, (left, end) in list(enumerate(words))[first:]:
                if last > first and left - words[last - 1][1] > 12:
                    break
                name = forms.get(words_of(text[start:end]))
                is_new = not any(a <= origin + start and origin + end <= b for a, b, _, _ in names)
                if name and is_new and mentions._stands_as_name(text, start, end, name):
                    yield origin + start, origin + end, name.label


@given(TEXTS, st.data())
@settings(max_examples=1000, deadline=None)
def test_no_mention_is_missed_and_none_is_made_up(texts, data):
    offsets, names = string_offsets(texts), []
    cuts = data.draw(st.sets(st.integers(0, len(texts))))
    records = np.array(sorted(cuts | {0, len(texts)}))
    for origin, text in zip(offsets.tolist(), texts, strict=False):
        if (words := list(_WORD.finditer(text))) and data.draw(st.booleans()):
            ends = data.draw(st.lists(st.sampled_from(words), min_size=1, max_size=2))
            start, end = min(w.start() for w in ends), max(w.end() for w in ends)
            names.append(
                (origin + start, origin + end, data.draw(st.sampled_from(["PER", "ORG"])), None)
            )
    characters = code_points("".join(texts))
    words, spans = batch_words(characters, offsets), Spans.of(names, offsets)
    found = mentions.other_mentions(characters, offsets, words, records, spans)
    labels = [found.names[kind] for kind in found.types]
    assert list(zip(found.starts, found.ends, labels, strict=True)) == list(
        every_mention(texts, offsets, records, names)
    )
