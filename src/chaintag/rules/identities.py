"""Which names of one document stand for the same person or thing."""

from collections import defaultdict
from collections.abc import Iterable

from chaintag.document import Entity
from chaintag.rules.mentions import is_person
from chaintag.rules.word_lists import GENERATIONS, NOT_NAME_PARTS
from chaintag.rules.words import Words, words_of


def full_names(entities: Iterable[Entity]) -> dict[Words, Entity]:
    """Return the person's full name for each short form of it, by the short form's words.

    "Marsh", "P. Marsh" and "Marsh, Peter" are short forms of "Peter Marsh", unless another person
    of the document fits them too.
    """
    firsts: dict[Words, Entity] = {}
    for entity in sorted(entities, key=lambda entity: not is_person(entity.label)):
        firsts.setdefault(words_of(entity.text), entity)
    found: dict[Words, Entity] = {}
    people: dict[str, list[tuple[Words, Entity]]] = defaultdict(list)  # by each word of the name
    # The fullest come first, so each of the others meets all the names that it may be short for.
    for words in sorted(firsts, key=lambda words: -sum(map(len, proper_words(words)))):
        entity, proper = firsts[words], proper_words(words)
        candidates = min((people[word] for word in proper if len(word) > 1), key=len, default=[])
        fitting = [person for full, person in candidates if _is_short_for(proper, full)]
        # A model often takes a lone surname for a place or a firm.
        if len(fitting) == 1 and (is_person(entity.label) or len(proper) == 1):
            found[words] = fitting[0]
        elif is_person(entity.label) and not fitting:
            for word in set(proper):
                people[word].append((proper, entity))
    return found


def proper_words(words: Words) -> Words:
    """Return the words of a person's name without titles and particles."""
    return tuple(word for word in words if word not in NOT_NAME_PARTS or word in GENERATIONS)


def _is_short_for(short: Words, full: Words) -> bool:
    initials = {word[0] for word in full}
    return all(word in full or word in initials for word in short)
