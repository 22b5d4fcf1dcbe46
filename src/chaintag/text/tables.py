"""Settings and word lists as tables, and how kernels read them. The lists are frozen."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from chaintag.core.arrays import Bytes, CodePoints, Keys, code_points
from chaintag.core.characters import SPACE, UPPER
from chaintag.jit import routine
from chaintag.text import signs
from chaintag.text.alphabet import FOLDED_CODES, fold, fold_table, role_table
from chaintag.text.settings import SENTENCES, TokenizerSettings

# One that is listed with a capital needs it: "Mass." is an abbreviation, "mass." is not.
_ABBREVIATIONS = """
    mr. mrs. Ms. messrs. dr. drs. prof. Rev. Fr. Hon. jr. sr. esq. Pres. Gov. Sen. Sens. Rep. Reps.
    Gen. Col. Maj. capt. lt. sgt. cpl. pvt. Adm. cmdr. Brig. supt. Det. Insp. Atty.
    st. sts. mt. Ft. ave. blvd. Rd. hwy. Apt. Ste.
    inc. corp. Co. Cos. ltd. bros. pty. dept. univ. assn. Assoc. Inst. intl. govt. mfg. Cie.
    Jan. feb. Mar. apr. Jun. Jul. aug. Sep. sept. oct. nov. Dec. Mon. Tue. tues. Thu. thurs. Fri.
    Ala. Ariz. Ark. calif. Colo. Conn. Fla. Ga. Ill. Ind. Kan. Ky. Md. Mass. Mich. Minn. Mo.
    Mont. Neb. Nev. Okla. Ore. Pa. Tenn. Tex. Va. Vt. Wash. Wis. Wyo.
    etc. vs. cf. viz. approx. ph.d. Sra. Srta. Dra. Avda. Mme. Mlle. Dott. Sig. Hr. bzw. usw. vgl.
    Yahoo! Jeopardy!
"""
_BEFORE_NUMBERS = "no. nos. nr. art. fig. figs. vol. pp. ch. sec. ext. tel. ca. est. eq."
# Words that often open a sentence and seldom continue a name.
_OPENERS = """
    the this that these those there here it its he his she her they their we our you your i my
    a an in on at for from with by as after before but and so yet if when while although because
    however meanwhile then now also what why how where some many most all please thanks
    el los las en pero les il elle ils mais der die das er sie es wir het een
"""

# What the lexicon can say of a word, as bits.
ABBREVIATION, CAPITAL_ABBREVIATION, BEFORE_NUMBER, OPENER, CLITIC, WORD_SIGN = 1, 2, 4, 8, 16, 32
AUTO, LINES, NONE = range(len(SENTENCES))
_LONGEST_ENTRY = 32
_FACT_BITS = 6
_FACTS = (1 << _FACT_BITS) - 1
_HASH_FACTOR = 1_000_003
_HASHES = (1 << 43) - 1  # few enough bits that a product with the factor cannot overflow


class Tables(NamedTuple):
    """The tables and settings that the tokeniser's kernel reads."""

    roles: Bytes  # [code point]
    folded: CodePoints  # [FOLDED_CODES]
    lexicon: Keys  # a hash table of word hash << _FACT_BITS | facts, with 0 in its free slots
    inner_marks: CodePoints
    version: int
    by_character: bool
    by_whitespace: bool
    split_hyphens: bool
    sentences: int  # AUTO, LINES or NONE
    dashes_separate: bool


@lru_cache(maxsize=32)
def tables_for(settings: TokenizerSettings) -> Tables:
    """Build the kernel's tables for these settings."""
    roles = role_table()
    entries = [
        (word, CAPITAL_ABBREVIATION if roles[ord(word[0])] == UPPER else ABBREVIATION)
        for word in _words(_ABBREVIATIONS + settings.abbreviations)
    ]
    for words, fact in [
        (_BEFORE_NUMBERS, BEFORE_NUMBER),
        (_OPENERS, OPENER),
        (settings.clitics, CLITIC),
        (settings.word_signs, WORD_SIGN),
    ]:
        entries += [(word, fact) for word in _words(words)]
    lexicon = np.zeros(2 << len(entries).bit_length(), np.int64)
    for word, fact in entries:
        key = 0
        for character in fold(word):
            key = _extend_hash(key, ord(character))
        lexicon[_slot(lexicon, key)] |= key << _FACT_BITS | fact
    return Tables(
        roles,
        fold_table(),
        lexicon,
        code_points(settings.inner_marks.replace(" ", "")),
        settings.version,
        settings.by_character,
        settings.by_whitespace,
        settings.split_hyphens,
        SENTENCES.index(settings.sentences),
        settings.dashes_separate,
    )


def _words(listing: str) -> list[str]:
    return [word for word in listing.replace("\n", " ").split(" ") if word]


@routine
def _extend_hash(key: int, code: int) -> int:
    return (key * _HASH_FACTOR + code) & _HASHES


@routine
def _slot(lexicon: Keys, key: int) -> int:
    """Return the slot that holds a word's entry, or the empty one where it would go."""
    last = len(lexicon) - 1
    slot = key & last
    while lexicon[slot] != 0 and lexicon[slot] >> _FACT_BITS != key:
        slot = (slot + 1) & last
    return slot


@routine
def facts(tables: Tables, text: CodePoints, start: int, end: int) -> int:
    """Return the bits that the lexicon has for text[start:end], such as ABBREVIATION."""
    if end - start > _LONGEST_ENTRY:
        return 0
    key = 0
    for position in range(start, end):
        code = text[position]
        key = _extend_hash(key, tables.folded[code] if code < FOLDED_CODES else code)
    return int(tables.lexicon[_slot(tables.lexicon, key)] & _FACTS)


@routine
def is_inner_mark(tables: Tables, code: int) -> bool:
    """Return whether a mark is part of a word where it stands between two letters."""
    found = False
    for mark in range(len(tables.inner_marks)):
        found |= tables.inner_marks[mark] == code
    return found


@routine
def code_at(text: CodePoints, position: int) -> int:
    """Return the code point at a position, or a space if that lies outside the text."""
    return int(text[position]) if 0 <= position < len(text) else signs.BLANK


@routine
def role_at(tables: Tables, text: CodePoints, position: int) -> int:
    """Return the role of a character, or SPACE if it lies outside the text."""
    return int(tables.roles[text[position]]) if 0 <= position < len(text) else SPACE
