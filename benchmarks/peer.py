"""CRFsuite as people use it, from a column file to a saved model.

python benchmarks/peer.py usual|strong|classic TRAIN MODEL
"""

import re
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import pycrfsuite

Sentence = list[list[str]]
SETTINGS = {"c1": 0.1, "c2": 0.1, "max_iterations": 100, "all_possible_transitions": True}


def read(path: str | Path) -> Iterator[Sentence]:
    for block in Path(path).read_text("utf-8").split("\n\n"):
        rows = [line.split() for line in block.splitlines() if line]
        if rows and rows[0][0] != "-DOCSTART-":
            yield rows


def iob2(sentence: Sentence) -> list[str]:
    tags = [row[-1] for row in sentence]
    return [
        f"B{tag[1:]}" if tag[0] == "I" and tag[2:] != before[2:] else tag
        for before, tag in zip(["O", *tags], tags, strict=False)
    ]


def usual(sentence: Sentence) -> list[dict[str, object]]:
    """The lower-cased word, case flags and POS at -1, 0 and +1, and suffixes of 2 and 3."""
    tokens = []
    for position, row in enumerate(sentence):
        word = row[0]
        token: dict[str, object] = {
            "bias": 1.0,
            "lower": word.lower(),
            "suffix3": word[-3:],
            "suffix2": word[-2:],
            "upper": word.isupper(),
            "title": word.istitle(),
            "digit": word.isdigit(),
        }
        if len(row) > 2:
            token["pos"] = row[1]
        for at, lower, title, upper, pos, edge in (
            (position - 1, "-1:lower", "-1:title", "-1:upper", "-1:pos", "BOS"),
            (position + 1, "+1:lower", "+1:title", "+1:upper", "+1:pos", "EOS"),
        ):
            if 0 <= at < len(sentence):
                word = sentence[at][0]
                token[lower], token[title] = word.lower(), word.istitle()
                token[upper] = word.isupper()
                if len(row) > 2:
                    token[pos] = sentence[at][1]
            else:
                token[edge] = True
        tokens.append(token)
    return tokens


def short_shape(word: str) -> str:
    kinds = (
        "X" if c.isupper() else "x" if c.islower() else "d" if c.isdigit() else c for c in word
    )
    return re.sub(r"(.)\1+", r"\1", "".join(kinds))


def strong(sentence: Sentence) -> list[list[str]]:
    """The word, its affixes of 1 to 4, and lower case and short shape at ±2, alone and in pairs."""
    words, edge = [row[0] for row in sentence], ["<edge>"] * 2
    tokens = [
        [f"w={word}"] + [a for n in (1, 2, 3, 4) for a in (f"p{n}={word[:n]}", f"s{n}={word[-n:]}")]
        for word in words
    ]
    for name, form in [("lower", str.lower), ("shape", short_shape)]:
        forms = [*edge, *map(form, words), *edge]
        for position, token in enumerate(tokens):
            window = forms[position : position + 5]
            token += [f"{name}{at}={value}" for at, value in enumerate(window)]
            token += [f"{name}s{at}={a}|{b}" for at, (a, b) in enumerate(pairwise(window))]
    return tokens


def classic(sentence: Sentence) -> list[list[str]]:
    """The features of chaintag's classic preset."""
    rows, tokens = [["<edge>"] * 2, *sentence, ["<edge>"] * 2], []
    for before, (word, pos, *_), after in zip(rows, rows[1:], rows[2:], strict=False):
        shape = "".join(
            [
                "X" if c.isupper() else "x" if c.islower() else "d" if c.isdigit() else c
                for c in word
            ]
        )
        token = [f"w={word}", f"w-1={before[0]}", f"w+1={after[0]}", f"shape={shape}"]
        token += [f"t={pos}", f"t-1={before[1]}", f"t+1={after[1]}"]
        for length in range(1, min(len(word), 3) + 1):
            token += [f"p={word[:length]}", f"s={word[-length:]}"]
        tokens.append([*token, "capital"] if shape[0] == "X" else token)
    return tokens


FEATURES = {"usual": usual, "strong": strong, "classic": classic}


def train(kind: str, path: str, model: str) -> None:
    sentences = list(read(path))
    if kind != "classic":
        import sklearn_crfsuite

        estimator = sklearn_crfsuite.CRF("lbfgs", model_filename=model, **SETTINGS)
        estimator.fit(list(map(FEATURES[kind], sentences)), list(map(iob2, sentences)))
    else:
        # A delta of 0 keeps it from stopping before its 30 epochs.
        trainer = pycrfsuite.Trainer("l2sgd", {"max_iterations": 30, "delta": 0}, verbose=False)
        for sentence in sentences:
            trainer.append(classic(sentence), iob2(sentence))
        trainer.train(model)


if __name__ == "__main__":
    train(*sys.argv[1:])
