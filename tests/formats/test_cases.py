"""Each file in cases/ gives what the expected.json beside it says."""

import json
import re
from pathlib import Path

import pytest
from commands import run

CASES = {
    listing.parent / name: expected
    for listing in (Path(__file__).parent / "cases").rglob("expected.json")
    for name, expected in json.loads(listing.read_bytes()).items()
}
# Those that may be refused, and are: the flag that the message advises must then read them.
REFUSED = {"dataturks.jsonl", "doccano_graphemes.jsonl", "inclusive_ends.jsonl"}


def cases(key):
    chosen = {path: expected for path, expected in CASES.items() if key in expected}
    return pytest.mark.parametrize(
        ("path", "expected"), chosen.items(), ids=[p.name for p in chosen]
    )


def run_as_advised(*command, path, expected):
    if path.name not in REFUSED:
        return run(*command, path)
    assert expected["or_refuse"]
    return run(
        *command,
        path,
        *re.search(r"(--[a-z-]+) ([\w-]+)", run(*command, path, status=1).stderr).groups(),
    )


@cases("entities")
def test_labelled_files(path, expected):
    result = run_as_advised("convert", "--to", "jsonl", path=path, expected=expected)
    found = [e for line in result.stdout.splitlines() for e in json.loads(line)["entities"]]
    assert [[entity["text"], entity["label"]] for entity in found] == expected["entities"]
    if expected.get("warns") or path.parent.name == "cases":
        assert bool(result.stderr) == expected.get("warns", False)
    if "tokens" in expected:
        blocks = run("convert", path, "--to", "conll").stdout.removesuffix("\n\n").split("\n\n")
        sentences = [block.split("\n") for block in blocks if not block.startswith("-DOCSTART-")]
        assert sum(map(len, sentences)) == expected["tokens"]
        assert len(sentences) == expected.get("sentences", len(sentences))


@cases("error")
def test_bad_files(path, expected):
    result = run("convert", path.name, status=1, cwd=path.parent)
    assert not result.stdout
    assert all(word in result.stderr for word in expected["error"])


@cases("tagged_text")
def test_files_to_tag(path, expected, model):
    result = run_as_advised("tag", model, path=path, expected=expected)
    texts = "\n".join(json.loads(line)["text"] for line in result.stdout.splitlines())
    assert all(text in texts for text in expected["tagged_text"])
