"""chaintag beside CRFsuite in one run. Writes the table in docs/speed.md; takes some minutes."""

import compileall
import json
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

from measuring import CHAINTAG, HERE, Usage, corpus, machine, publish, run, side_by_side

SENTENCE = "Ada Lovelace lived in London."


class Trained(NamedTuple):
    ours: Usage
    theirs: Usage
    model: Path
    peer_model: Path
    cells: list[str]


def measured(*arguments: object) -> Any:
    return json.loads(run(sys.executable, HERE / "rates.py", *arguments).output)


def training(folder: Path, train: str, test: str, preset: str, repeats: int = 5) -> Trained:
    kind = "classic" if preset == "classic" else "usual"
    model, peer_model = (folder / f"{Path(train).parent}-{preset}.{end}" for end in "ab")
    command = [CHAINTAG, "train", corpus(train), "--preset", preset, "-o", model]
    run(*command)  # compiles the kernels
    peer_command = [sys.executable, HERE / "peer.py", kind, corpus(train), peer_model]
    ours, theirs = side_by_side(repeats, command, peer_command)
    f1 = json.loads(run(CHAINTAG, "evaluate", model, corpus(test), "--json").output)["f1"]
    peer_f1 = measured("peer_f1", kind, peer_model, corpus(test))
    cells = [
        f"{ours.seconds:.2f} s, F1 {100 * f1:.1f}",
        f"{theirs.seconds:.1f} s, F1 {100 * peer_f1:.1f}",
        f"{theirs.seconds / ours.seconds:.1f} × as fast",
    ]
    print(train, preset, *cells, sep="; ", file=sys.stderr)
    return Trained(ours, theirs, model, peer_model, cells)


def tagging_rows(default: Trained) -> list[list[str]]:
    rates = measured("tagging", default.model, default.peer_model)

    def cell(rate: str, f1: str) -> str:
        return f"{rates[rate]:,.0f} tokens/s, F1 {100 * rates[f1]:.1f}"

    def row(title: str, rate: str, f1: str) -> list[str]:
        ratio = rates[rate] / rates["peer"]
        return [title, cell(rate, f1), cell("peer", "peer_f1"), f"{ratio:.1f} × as fast"]

    gain = f"{rates['raw_two_threads'] / rates['raw']:.2f} × one thread"
    rows = [
        row("`predict`, one thread", "predict", "predict_f1"),
        row("`tag_many` on raw text, one thread", "raw", "raw_f1"),
        ["the same on two threads", cell("raw_two_threads", "raw_f1"), "", gain],
        ["`tag` on one short sentence", f"{1e6 * rates['latency']:.0f} µs", "", ""],
    ]
    if bert := measured("transformer", default.model):
        title = f"against dslim/bert-base-NER, on {bert['tokens']:,} test tokens"
        theirs = f"{bert['rate']:,.0f} tokens/s, F1 {100 * bert['f1']:.1f}"
        ratio = f"{rates['predict'] / bert['rate']:,.0f} × as fast"
        rows.append([title, f"F1 {100 * bert['our_f1']:.1f}", theirs, ratio])
    return rows


def start_up_rows(model: Path) -> list[list[str]]:
    numba, *ours = side_by_side(
        11,
        [sys.executable, "-c", "import numba"],
        [CHAINTAG, "--help"],
        [CHAINTAG, "tag", model, "--text", SENTENCE],
    )
    baseline = f"`import numba`: {numba.seconds:.2f} s"
    return [
        [
            title,
            f"{usage.seconds:.2f} s",
            baseline,
            f"{usage.seconds / numba.seconds:.2f} × the time",
        ]
        for title, usage in zip(["`chaintag --help`", "`chaintag tag --text`"], ours, strict=True)
    ]


def main() -> None:
    compileall.compile_dir(HERE.parent / "src", quiet=1)  # as pip does for an installed package
    with tempfile.TemporaryDirectory() as name:
        folder, conll = Path(name), ("conll2003/eng.train", "conll2003/eng.testb")
        default, classic = (training(folder, *conll, preset) for preset in ("default", "classic"))
        atis = training(folder, "atis/train.conll", "atis/test.conll", "default", repeats=1)
        ours, theirs = default.ours.megabytes, default.theirs.megabytes
        rows = [
            ["work", "chaintag", "peer", "chaintag is"],
            ["train on CoNLL-2003, default preset", *default.cells],
            [
                "its peak memory",
                f"{ours:.0f} MB",
                f"{theirs:.0f} MB",
                f"{ours / theirs:.2f} × the size",
            ],
            ["train on CoNLL-2003, classic preset", *classic.cells],
            ["train on ATIS (120 tags), default preset", *atis.cells],
            *tagging_rows(default),
            *start_up_rows(default.model),
        ]
    publish("speed.md", "speed", rows, f"Measured on: {machine()}.")


if __name__ == "__main__":
    main()
