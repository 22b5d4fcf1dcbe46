"""Made-up text with nested entities, in the command's brackets: [University of [Oslo LOC] ORG]."""

import random
import re

from chaintag import Document, Entity

TEXT = "We met the dean of the University of Oslo in Lima."
FOUND = [
    ("the dean of the University of Oslo", "PER"),
    ("University of Oslo", "ORG"),
    ("Oslo", "LOC"),
    ("Lima", "LOC"),
]

_TOWNS = ["Oslo", "Lima", "Cork", "Graz", "Pune", "Kyoto", "Accra", "New Delhi"]
_NAMES = ["Mira Voss", "Tomas Brandt", "Ines Okafor", "Leo Marsh"]
_FRAMES = ["We met {who} in {town}.", "{org} hired {who}.", "It rained in {town} on day {n}."]
_FRAMES += ["A letter from {org} reached {who} after {n} days."]


def parsed(marked):
    text, opened, entities = "", [], []
    for piece in re.split(r"(\[| [A-Z]+\])", marked):
        if piece == "[":
            opened.append((len(text), len(entities)))
            entities.append(None)
        elif piece.endswith("]"):
            start, place = opened.pop()
            entities[place] = Entity(start, len(text), piece[1:-1])
        else:
            text += piece
    return Document(text, entities)


def corpus(size, seed=0):
    pick = random.Random(seed).choice

    def town():
        return f"[{pick(_TOWNS)} LOC]"

    def org():
        return pick([f"[University of {town()} ORG]", f"[{town()} Savings Bank ORG]"])

    def sentence():
        who = pick([f"[{pick(_NAMES)} PER]", f"[the {pick(['dean', 'head'])} of the {org()} PER]"])
        return pick(_FRAMES).format(who=who, town=town(), org=org(), n=pick(range(2, 99)))

    return [parsed(f"{sentence()} {sentence()}") for _ in range(size)]


def names(document):
    return [(entity.text, entity.label) for entity in document.entities]
