"""Learn from a corpus's tokens how it was split, so that raw text can be split alike."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from chaintag.core.characters import CASELESS, MARK, SPACE
from chaintag.document import Document
from chaintag.text.alphabet import APOSTROPHE, HYPHEN, JOINER, PERIOD, fold, role_table
from chaintag.text.settings import TokenizerSettings

_LONGEST_CLITIC = 7
_LONGEST_ABBREVIATION = 7
_LONGEST_PREFIX = 4  # corpora that split hyphens still keep e-mail and anti-war whole
_HYPHENS_PER_COMPOUND = 15  # corpora that keep compounds whole still have dashes
_NUMBERS_PER_ORDINAL = 10
_LONE_MARKS_PER_INNER = 20  # a mark that words keep also stands alone, as Hebrew's " does
_FEWEST_WORDS_WITH_MARK = 2
_MARKS_WITH_RULES = APOSTROPHE, HYPHEN, JOINER, PERIOD


def infer_settings(documents: Iterable[Document]) -> TokenizerSettings:
    """Return the settings that best reproduce the given tokens, or else the defaults."""
    counts: Counter[str] = Counter()
    at_edges: Counter[str] = Counter()  # as the first or last word of a sentence
    for tokens in filter(None, (document.tokens for document in documents)):
        words, offsets = tokens.words, set(tokens.sentence_offsets)
        counts.update(words)
        at_edges.update([words[offset] for offset in offsets - {len(words)}])
        at_edges.update([words[offset - 1] for offset in offsets - {0}])
    if not counts:
        return TokenizerSettings()
    if 100 * sum(count for word, count in counts.items() if len(word) > 1) < counts.total():
        return TokenizerSettings(by_character=True)
    return TokenizerSettings(
        split_hyphens=_splits_hyphens(counts),
        inner_marks=" ".join(sorted(_inner_marks(counts))),
        clitics=" ".join(sorted(_clitics(counts))),
        word_signs=" ".join(sign for sign in "#@" if _starts_words(sign, counts)),
        abbreviations=" ".join(sorted(_abbreviations(counts, at_edges))),
    )


def _is_letters(word: str) -> bool:
    roles = role_table().data
    return bool(word) and all(roles[ord(c)] <= CASELESS or roles[ord(c)] == MARK for c in word)


def _splits_hyphens(counts: Counter[str]) -> bool:
    compounds = sum(
        count
        for word, count in counts.items()
        if "-" in word[_LONGEST_PREFIX + 1 : -1] and _is_letters(word.replace("-", ""))
    )
    return counts["-"] >= _HYPHENS_PER_COMPOUND * compounds


def _inner_marks(counts: Counter[str]) -> set[str]:
    """Return the marks that words keep between letters, and that have no rule of their own."""
    roles, words = role_table().data, defaultdict[str, list[str]](list)
    for word in (word for word in counts if len(word) > 2 and not word.isalnum()):
        marks = {mark for mark in word if roles[ord(mark)] > SPACE}
        if len(marks) != 1 or roles[ord(mark := marks.pop())] in _MARKS_WITH_RULES:
            continue
        if all(map(_is_letters, word.split(mark))):
            words[mark].append(word)
    return {
        mark
        for mark, found in words.items()
        if len(found) >= _FEWEST_WORDS_WITH_MARK or counts[found[0]] > max(counts[mark], 1)
        if _LONE_MARKS_PER_INNER * sum(map(counts.__getitem__, found)) > counts[mark]
    }


def _starts_words(sign: str, counts: Counter[str]) -> bool:
    whole = sum(
        count for word, count in counts.items() if word[:1] == sign and _is_letters(word[1:2])
    )
    return whole > max(counts[sign], 1)


def _clitics(counts: Counter[str]) -> set[str]:
    """Return the clitics that stand alone at least as often as they are part of a word."""
    alone: Counter[str] = Counter()
    attached: Counter[str] = Counter()
    for word, count in counts.items():
        if "'" in word or "’" in word:
            word = fold(word)
            alone[word] += count
            first, last = word.find("'"), word.rfind("'")
            for part in {word[: first + 1], word[last:], word[last - 1 :]} - {word}:
                attached[part] += count
    found = {
        word
        for word in alone
        if counts[word] + counts[word.replace("'", "’")] > 1  # in lower case, so not a quotation
        if len(word) <= _LONGEST_CLITIC
        if _is_letters(word[1:] if word[0] == "'" else word.removesuffix("'"))
    }
    candidates = found.union(TokenizerSettings().clitics.split())
    return {clitic for clitic in candidates if alone[clitic] >= attached[clitic]}


def _abbreviations(counts: Counter[str], at_edges: Counter[str]) -> set[str]:
    """Return the short words that have a full stop inside sentences more often than not."""
    inside = Counter({word: n - at_edges[word] for word, n in counts.items() if word[-1:] == "."})
    found = {
        word
        for word, count in inside.items()
        if count > max(counts[word[:-1]], 1) and 2 < len(word) <= _LONGEST_ABBREVIATION
        if _is_letters(word[:-1])
    }
    days = [str(day) for day in range(1, 32)]
    ordinals = sum(inside[f"{day}."] for day in days)  # am 3. Oktober
    if _NUMBERS_PER_ORDINAL * ordinals > sum(counts[day] for day in days):
        found |= {"0.", "00."}
    return found
