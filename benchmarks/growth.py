"""Training on ten times the data, and tagging 200 MB. Writes its table in docs/speed.md."""

import os
import string
import tempfile
from pathlib import Path

from measuring import CHAINTAG, corpus, publish, run, side_by_side

COPIES, LARGE, SMALL = 10, 200_000_000, 20_000_000


def with_new_words(text: str, copy: int) -> str:
    """The same lines, but each capitalised word of over three letters is spelled anew."""
    letters = string.ascii_lowercase
    shifted = str.maketrans(letters, letters[copy % 26 :] + letters[: copy % 26])
    lines = (line.partition(" ") for line in text.splitlines(keepends=True))
    return "".join(
        (word.translate(shifted) if len(word) > 3 and word.istitle() else word) + gap + rest
        for word, gap, rest in lines
    )


def write_text(path: Path, columns: str, size: int, line_break: str) -> int:
    """Write about `size` bytes of running text, and return its number of tokens."""
    tokens = copy = 0
    with path.open("w") as file:
        while file.tell() < size:
            blocks = (
                with_new_words(columns, copy).replace("-DOCSTART- -X- O O\n\n", "").split("\n\n")
            )
            sentences = [[line.split()[0] for line in block.splitlines()] for block in blocks]
            file.write(line_break.join(map(" ".join, sentences)) + line_break)
            tokens, copy = tokens + sum(map(len, sentences)), copy + 1
    return tokens


def main() -> None:
    train, rows = corpus("conll2003/eng.train"), [["work", "seconds", "peak MB", ""]]
    columns = train.read_text()
    with tempfile.TemporaryDirectory() as name:
        model, larger, text = (Path(name, file) for file in ("model", "larger.conll", "text.txt"))
        with larger.open("w") as file:
            file.writelines(with_new_words(columns, copy) for copy in range(COPIES))
        large, small = side_by_side(
            1, *([CHAINTAG, "train", p, "-o", model] for p in (larger, train))
        )
        growth = (
            f"{large.seconds / small.seconds:.1f} × the time and "
            f"{large.megabytes / small.megabytes:.1f} × the memory of one copy"
        )
        title = f"train on {COPIES} copies of CoNLL-2003, each with new names"
        rows.append([title, f"{large.seconds:.1f}", f"{large.megabytes:.0f}", growth])
        for size, line_break in [(SMALL, "\n"), (LARGE, "\n"), (LARGE, " ")]:
            tokens = write_text(text, columns, size, line_break)
            usage = run(CHAINTAG, "tag", model, text, "--threads", 1, "-o", os.devnull)
            title = f"tag {size // 10**6} MB to JSONL" + " with no line break" * (line_break == " ")
            rate = f"{tokens / usage.seconds:,.0f} tokens/s on one thread"
            rows.append([title, f"{usage.seconds:.1f}", f"{usage.megabytes:.0f}", rate])
    publish("speed.md", "growth", rows)


if __name__ == "__main__":
    main()
