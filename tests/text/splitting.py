"""What the tests of the text layer share."""

from itertools import pairwise

from hypothesis import strategies as st

from chaintag.text import TokenizerSettings, segment

# Stretches that set off the tokeniser's rules, which random characters seldom do.
PIECES = [
    *"aIZé7 .,;:!?'’\"“”»()-_&#@/+*…。中ก\n\r\t\f\u0301\u200d\u200e\ufeff\ud800👩🇳",
    *["  ", " ", " ", ". ", "The", "the", "Oslo", "word", "Mr", "No", "U.S", "12", "n't", "'s"],
    *["l'", "://", "a.org", "Yahoo", "\r\n"],
]
VARIANTS = [
    TokenizerSettings(version=version, by_character=by_character, split_hyphens=hyphens, **lists)
    for version in (1, 2)
    for by_character, hyphens, lists in [
        (False, True, {"clitics": "'s n't l'", "word_signs": "", "abbreviations": ""}),
        (False, False, {"clitics": "", "word_signs": "# @", "abbreviations": "word. 00."}),
        (True, True, {"clitics": "", "word_signs": "", "abbreviations": ""}),
    ]
]

any_settings = st.sampled_from(VARIANTS)
any_text = st.lists(
    st.sampled_from(PIECES) | st.characters(exclude_categories=[]), max_size=40
).map("".join)


def split_many(texts, settings):
    """For each text, its sentences as lists of words."""
    batch, joined = segment(texts, settings), "".join(texts)
    words = [joined[start:end] for start, end in zip(batch.starts, batch.ends, strict=True)]
    sentences = [words[start:end] for start, end in pairwise(batch.sentence_offsets)]
    return [sentences[start:end] for start, end in pairwise(batch.document_offsets)]


def split(text, settings=None):
    """A text with a space between its tokens and a bar between its sentences."""
    (sentences,) = split_many([text], settings or TokenizerSettings())
    return " | ".join(map(" ".join, sentences))
