"""The exchange with a real server. `make test-chat-server` runs it, and prints the scores."""

import os

import pytest
from accuracy import sentence_by_sentence
from commands import run

import chaintag
from chaintag.formats import WRITERS

pytestmark = pytest.mark.skipif(not os.environ.get("LLAMA_SERVER"), reason="make test-chat-server")

KEY = "a-key-for-this-test"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    from real_chat_server import serving

    with serving(os.environ["LLAMA_SERVER"], tmp_path_factory.mktemp("llama"), KEY) as url:
        yield url


def test_a_real_model_teaches_and_is_asked_once(url, corpora, tmp_path):
    dev = sentence_by_sentence(chaintag.read(corpora / "restaurant" / "dev.conll.gz"))[::15]
    for name, documents in {"few": dev[1::2][:20], "dev": dev[::2][:20]}.items():
        (tmp_path / f"{name}.conll").write_text("".join(WRITERS["conll"](documents)), "utf-8")
    (tmp_path / "raw.txt").write_text("any cheap sushi nearby\nis the pizza place open late\n")
    flags = "--unlabelled", "raw.txt", "--lines", "--teacher", url, "--teacher-model", "smol"
    command = "train", "few.conll", *flags, "--dev", "dev.conll", "-o", "out"
    cache = {"CHAINTAG_TEACHER_TIMEOUT": "600"}

    refused = run(*command, cwd=tmp_path, env=cache, status=1)
    assert "HTTP 401" in refused.stderr
    assert ": 1 requests" in refused.stderr

    first, second = (
        run(*command, cwd=tmp_path, env=cache | {"CHAINTAG_TEACHER_KEY": KEY}) for _ in range(2)
    )
    print(first.stderr, first.stdout)
    assert ": 22 requests" in first.stderr
    assert "refuses the JSON schema" not in first.stderr
    assert "done already" in second.stderr
    assert ": 22 requests" not in second.stderr
