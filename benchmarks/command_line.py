"""The installed command, from its first use and from file to file. Writes a table in speed.md."""

import os
import sys
import tempfile
from pathlib import Path
from statistics import median

from measuring import HERE, corpus, measured, publish, run, side_by_side
from peer import read

SENTENCE = "Ada Lovelace lived in London."
COPIES = 5  # of CoNLL-2003's training file, which make a million tokens
ROUNDS = 5


def row(title: str, seconds: float, baseline: str, its_seconds: float) -> list[str]:
    against = f"{baseline}: {its_seconds:.2f} s"
    return [title, f"{seconds:.2f} s", against, f"{seconds / its_seconds:.2f}"]


def first_use_rows(tag: list[object], train: list[object]) -> list[list[str]]:
    """Each round starts with an empty cache, as a new container does."""
    rounds = []
    for _ in range(ROUNDS):
        with tempfile.TemporaryDirectory() as cache:
            runs = [run(*command, CHAINTAG_CACHE_DIR=cache) for command in (tag, tag, train, train)]
            rounds.append([usage.seconds for usage in runs])
    first_tag, later_tag, first_train, later_train = map(median, zip(*rounds, strict=True))
    return [
        row("the first `tag --text`", first_tag, "a later one", later_tag),
        row("the first `train`, on CoNLL-2003", first_train, "a later one", later_train),
    ]


def start_up_rows(chaintag: Path, tag: list[object]) -> list[list[str]]:
    commands = [sys.executable, "-c", "import numba"], [chaintag, "--help"], tag
    numba, helping, tagging = (usage.seconds for usage in side_by_side(21, *commands))
    return [
        row("`--help`", helping, "`import numba`", numba),
        row("`tag --text`", tagging, "`import numba`", numba),
    ]


def file_rows(folder: Path, tag: list[object], model: Path) -> list[list[str]]:
    columns, lines = folder / "million.conll", folder / "million.txt"
    columns.write_bytes(corpus("conll2003/eng.train").read_bytes() * COPIES)
    with lines.open("w", encoding="utf-8") as file:
        file.writelines(" ".join(cells[0] for cells in rows) + "\n" for rows in read(columns))
    commands = [
        [*tag, "--text", SENTENCE],
        [*tag, columns, "--threads", 1, "-o", folder / "tagged.conll"],
        [*tag, lines, "--lines", "--threads", 1, "-o", folder / "tagged.jsonl"],
    ]
    rounds = [
        [measured("predicting", model, columns), *(run(*command).seconds for command in commands)]
        for _ in range(ROUNDS)
    ]
    predict, start, to_conll, to_jsonl = map(median, zip(*rounds, strict=True))
    return [
        row("a million tokens in columns, to CoNLL", to_conll - start, "`predict`", predict),
        row("the same with `--lines`, to JSONL", to_jsonl - start, "`predict`", predict),
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        site, model = folder / "site", folder / "ner.chaintag"
        run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, HERE.parent)
        os.environ["PYTHONPATH"], chaintag = str(site), site / "bin" / "chaintag"
        train: list[object] = [chaintag, "train", corpus("conll2003/eng.train"), "-o", model]
        run(*train)
        tag: list[object] = [chaintag, "tag", model]
        rows = [
            ["work", "takes", "against", "ratio"],
            *first_use_rows([*tag, "--text", SENTENCE], train),
            *start_up_rows(chaintag, [*tag, "--text", SENTENCE]),
            *file_rows(folder, tag, model),
        ]
    publish("speed.md", "commands", rows)


if __name__ == "__main__":
    main()
