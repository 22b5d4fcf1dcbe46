"""What docs/serving.md shows works, on a service that is already running."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from jinja2 import Template

PAGE = (Path(__file__).parents[2] / "docs" / "serving.md").read_text("utf-8")


def block(language):
    return re.search(rf"^```{language}\n(.*?)^```", PAGE, re.M | re.S)[1]


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not on the PATH")
def test_the_curl_commands(service):
    commands = block("shell").replace("127.0.0.1:8000", f"--noproxy '*' {service.url}")
    one, many, redacted = (
        json.loads(subprocess.check_output(line, shell=True)) for line in commands.splitlines()
    )
    assert one["entities"][0]["text"] == "Ada Lovelace"
    assert len(many["documents"]) == 2
    assert redacted == {"text": "[PER] lived in London."}


def test_doccanos_template_gives_spans_in_utf16(service):
    text = "😀 Ada Lovelace lived in London."
    spans = json.loads(Template(block("jinja")).render(input=service.ask("/doccano", text=text)))
    units = text.encode("utf-16-le")
    found = [
        (
            units[2 * span["start_offset"] : 2 * span["end_offset"]].decode("utf-16-le"),
            span["label"],
        )
        for span in spans
    ]
    assert found == service.found(text)
    assert ("London", "LOC") in found


def test_the_limits_are_those_of_the_code():
    pytest.importorskip("fastapi")
    from chaintag.server.http import queues, uploads
    from chaintag.server.routes import bodies

    limits = [bodies.MAX_BODY_BYTES, bodies.MAX_TEXTS, bodies.MAX_DETAILED_CHARACTERS]
    limits += [queues.MAX_QUEUED_LONG, queues.MAX_QUEUED]
    limits += [uploads.MAX_UPLOADING_BYTES, uploads.MAX_PAUSE_SECONDS, uploads.MIN_BYTES_PER_SECOND]
    assert re.findall(r"^\| ([\d,]+) .* \| 4\d\d \|$", PAGE, re.M) == [f"{n:,}" for n in limits]
