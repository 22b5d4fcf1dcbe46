"""chaintag beside CRFsuite in one run. Writes a table in docs/speed.md; takes 15 minutes."""

import compileall
import json
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from measuring import CHAINTAG, HERE, Usage, corpus, machine, measured, publish, run, side_by_side


class Trained(NamedTuple):
    ours: Usage
    theirs: Usage
    model: Path
    peer_model: Path
    cells: list[str]


def training(folder: Path, train: str, test: str, kind: str, repeats: int) -> Trained:
    """`kind` names the peer's features."""
    preset = "classic" if kind == "classic" else "default"
    model, peer_model = (folder / f"{Path(train).parent}-{kind}.{end}" for end in "ab")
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
    print(train, kind, *cells, sep="; ", file=sys.stderr)
    return Trained(ours, theirs, model, peer_model, cells)


def tagging_rows(default: Trained, strong: Trained) -> list[list[str]]:
    rates = measured("tagging", default.model, default.peer_model, strong.peer_model)

    def cell(work: str, scored_as: str = "") -> str:
        return f"{rates[work]:,.0f} tokens/s, F1 {100 * rates[f'{scored_as or work}_f1']:.1f}"

    def row(title: str, ours: str, theirs: str) -> list[str]:
        return [title, cell(ours), cell(theirs), f"{rates[ours] / rates[theirs]:.1f} × as fast"]

    gain = f"{rates['raw_two_threads'] / rates['raw']:.2f} × one thread"
    rows = [
        row("`predict`, one thread", "predict", "peer"),
        row("the same, against the strong peer", "predict", "strong"),
        row("`tag_many` on raw text, one thread", "raw", "peer"),
        ["the same on two threads", cell("raw_two_threads", "raw"), "", gain],
        ["`tag` on one short sentence", f"{1e6 * rates['latency']:.0f} µs", "", ""],
    ]
    if spacy := measured("spacy_rate"):
        title = "`tag_many`, against spaCy's en_core_web_sm"
        cells = (f"{rate:,.0f} tokens/s" for rate in (rates["raw"], spacy))
        rows.append([title, *cells, f"{rates['raw'] / spacy:.0f} × as fast"])
    if bert := measured("transformer", default.model):
        title = f"against dslim/bert-base-NER, on {bert['tokens']:,} test tokens"
        theirs = f"{bert['rate']:,.0f} tokens/s, F1 {100 * bert['f1']:.1f}"
        ratio = f"{rates['predict'] / bert['rate']:,.0f} × as fast"
        rows.append([title, f"F1 {100 * bert['our_f1']:.1f}", theirs, ratio])
    return rows


def fitting_row() -> list[str]:
    ours, theirs = measured("fitting")
    title = "`chaintag.sklearn.CRF.fit` on CoNLL-2002"
    return [title, f"{ours:.1f} s", f"{theirs:.1f} s", f"{theirs / ours:.1f} × as fast"]


def peers() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder, conll = Path(name), ("conll2003/eng.train", "conll2003/eng.testb")
        default, classic = (training(folder, *conll, kind, 5) for kind in ("usual", "classic"))
        strong = training(folder, *conll, "strong", repeats=1)
        atis = training(folder, "atis/train.conll", "atis/test.conll", "usual", repeats=1)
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
            ["the same, against the strong peer", *strong.cells],
            ["train on CoNLL-2003, classic preset", *classic.cells],
            ["train on ATIS (120 tags), default preset", *atis.cells],
            fitting_row(),
            *tagging_rows(default, strong),
        ]
    publish("speed.md", "speed", rows, f"Measured on: {machine()}.")


if __name__ == "__main__":
    compileall.compile_dir(HERE.parent / "src", quiet=1)  # as pip does for an installed package
    peers()
