import json

import pytest

from chaintag.formats import ReadOptions, read_corpus


@pytest.fixture
def save(tmp_path):
    """Save text, bytes or a list of JSON records, by default under a name that tells nothing."""

    def save(content, name="data"):
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def load(save):
    """The documents of such a file, which must have labels."""

    def load(content, name="data", **options):
        return read_corpus(save(content, name), ReadOptions(**options)).documents

    return load


@pytest.fixture
def entities(load):
    """The text and label of each entity in such a file."""

    def entities(content, name="data", **options):
        return [(e.text, e.label) for d in load(content, name, **options) for e in d.entities]

    return entities


@pytest.fixture
def notes(recwarn):
    """The warnings so far, as one string."""
    return lambda: "\n".join(str(warning.message) for warning in recwarn)
