"""Silver labels as a language model writes them: strings without offsets."""

import json

import pytest

import chaintag
from chaintag import ChaintagWarning


def test_strings_are_found_and_the_missing_ones_counted(tmp_path):
    records = [
        {"text": "Ada met Adam.", "entities": [{"text": "Ada", "label": "PER"}]},
        {"text": "It rained.", "entities": []},
        {"text": "😀 In Oslo", "entities": [{"text": "oslo", "type": "LOC"}, ["Rome", "LOC"]]},
    ]
    path = tmp_path / "answers.jsonl"
    path.write_text("\n".join(map(json.dumps, records)))
    with pytest.warns(ChaintagWarning, match="not in their text: 1"):
        documents, student = chaintag.read(path), chaintag.train(silver=path)
    found = [[(e.start, e.text, e.label) for e in document.entities] for document in documents]
    assert found == [[(0, "Ada", "PER")], [], [(5, "Oslo", "LOC")]]
    assert student.types == ["LOC", "PER"]
