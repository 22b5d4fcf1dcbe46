"""Files to files, beside the last release and on two threads. Writes a table in speed.md."""

import csv
import gzip
import hashlib
import json
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

from measuring import HERE, Usage, corpus, machine, publish, run

RELEASE = "6fff5a5"  # version 0.1.0
ROUNDS = 5
COPIES = 2  # of the corpus, which make 8.7 million tokens
SENTENCE_END = re.compile(r"(?<=[.!?]) (?=[A-Z])")

# Each has an input, the flags of `tag`, and an output. Without flags it is a call in Python.
WORK = {
    "a document a line, to JSONL": ("lines.txt", ["--lines"], "out.jsonl"),
    "a document a record, JSONL to JSONL": ("documents.jsonl", [], "out.jsonl"),
    "a sentence a record, JSONL to JSONL": ("sentences.jsonl", [], "out.jsonl"),
    "a sentence a row, CSV to CSV": ("sentences.csv", [], "out.csv"),
    "the same, redacted": ("sentences.csv", ["--to", "redacted"], "out.csv"),
    "the same, Parquet to Parquet": ("sentences.parquet", [], "out.parquet"),
    "`tag_many`": ("lines.txt", None, "tag_many"),
    "`tag_frame`, on pandas": ("sentences.parquet", None, "tag_frame"),
}
CALL = """
import collections, sys, time, chaintag
model, path, method, threads = sys.argv[1:]
tagger = chaintag.load(model)
tagger.tag("Ada Lovelace lived in London.")
if method == "tag_frame":
    import narwhals, pandas
    texts = pandas.read_parquet(path)
else:
    texts = open(path, encoding="utf-8", newline="\\n").read().split("\\n")
started = time.perf_counter()
collections.deque(getattr(tagger, method)(texts, threads=int(threads)), 0)
print(time.perf_counter() - started)
"""


def write_inputs(folder: Path) -> None:
    import pandas

    packed = sorted(corpus("open").glob("*.txt.gz"))
    text = "".join(gzip.decompress(path.read_bytes()).decode() for path in packed)
    documents = list(filter(None, text.split("\n"))) * COPIES
    sentences = [sentence for line in documents for sentence in SENTENCE_END.split(line)]
    (folder / "lines.txt").write_text("\n".join(documents) + "\n", "utf-8")
    for name, texts in ("documents", documents), ("sentences", sentences):
        records = [{"id": n, "year": 2000 + n % 25, "text": text} for n, text in enumerate(texts)]
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(r) + "\n" for r in records))
    with (folder / "sentences.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([records[0], *(record.values() for record in records)])
    pandas.DataFrame(records).to_parquet(folder / "sentences.parquet")


def installed(project: Path, site: Path) -> Path:
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, project)
    return site


def release(folder: Path) -> Path:
    archive = subprocess.check_output(["git", "archive", RELEASE], cwd=HERE.parent)
    (project := folder / "release").mkdir()
    subprocess.run(["tar", "-x", "-C", project], input=archive, check=True)
    return project


def chaintag(site: Path, *arguments: object) -> Usage:
    return run(sys.executable, "-m", "chaintag", *arguments, PYTHONPATH=site)


def timed(folder: Path, title: str, site: Path, model: object, threads: int) -> Usage:
    """The work without start-up. In place of its output comes a digest of the file written."""
    name, flags, output = WORK[title]
    if flags is None:
        call = CALL, model, folder / name, output, threads
        usage = run(sys.executable, "-c", *call, PYTHONPATH=site)
        return Usage(float(usage.output), usage.megabytes, "")
    start_up = chaintag(site, "tag", model, "--text", "Ada Lovelace lived in London.").seconds
    with tempfile.TemporaryDirectory() as written:
        flags = [*flags, "--threads", threads, "-o", Path(written, output)]
        usage = chaintag(site, "tag", model, folder / name, *flags)
        with Path(written, output).open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    return Usage(usage.seconds - start_up, usage.megabytes, digest)


def twice_at_once(work: Callable[[], Usage]) -> Usage:
    """Half the time that two processes take side by side: the most that two threads could do."""
    with ThreadPoolExecutor(2) as pool:
        first, second = (each.result() for each in [pool.submit(work), pool.submit(work)])
    return first._replace(seconds=(first.seconds + second.seconds) / 4)


def row(title: str, old: Path, new: Path, model: Path, folder: Path) -> list[str]:
    work = partial(timed, folder, title)
    ways = {
        "before": partial(work, old, model, 1),
        "one": partial(work, new, model, 1),
        "threads": partial(work, new, model, 2),
        "processes": partial(twice_at_once, partial(work, new, model, 1)),
        "en": partial(work, new, "en", 1),
    }
    rounds = [{name: way() for name, way in ways.items()} for _ in range(ROUNDS)]
    if any(runs["one"].output != runs["threads"].output for runs in rounds):
        sys.exit(f"{title}: the second thread changed the output")

    def seconds(name: str) -> str:
        return f"{median(runs[name].seconds for runs in rounds):.1f} s"

    def gain(slow: str, fast: str) -> str:
        return f"{median(runs[slow].seconds / runs[fast].seconds for runs in rounds):.2f} ×"

    peak = f"{max(runs['threads'].megabytes for runs in rounds):.0f} MB"
    gains = gain("before", "one"), gain("one", "threads"), gain("one", "processes")
    cells = [title, seconds("one"), *gains, peak * (WORK[title][1] is not None), seconds("en")]
    print(*cells, file=sys.stderr, flush=True)
    return cells


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, model = Path(name), Path(name, "ner.chaintag")
        run(sys.executable, __file__, folder)  # in a process of its own, to keep this one small
        old, new = (
            installed(release(folder), folder / "old"),
            installed(HERE.parent, folder / "new"),
        )
        chaintag(old, "train", corpus("conll2003/eng.train"), "-o", model)
        rows = [row(title, old, new, model, folder) for title in WORK]
    gains = "against 0.1.0", "two threads", "two processes"
    header = ["work", "one thread", *gains, "peak memory", "with `en`"]
    publish("speed.md", "files", [header, *rows], f"Measured on: {machine()}.")


if __name__ == "__main__":
    write_inputs(Path(sys.argv[1])) if sys.argv[1:] else main()
