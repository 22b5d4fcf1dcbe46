"""Requests made from the OpenAPI schema, valid and not, get replies that the schema describes."""

import subprocess
import sys
from pathlib import Path

import pytest
from service import serving


def test_schemathesis_finds_no_fault(model, tmp_path):
    pytest.importorskip("schemathesis")
    program = Path(sys.executable).with_name("schemathesis")
    with serving(model, "--learn", tmp_path / "labels", token="s3cret") as service:
        command = [program, "run", f"{service.url}/openapi.json", "--seed=1", "--max-examples=20"]
        command += ["--header=Authorization: Bearer s3cret", "--suppress-health-check=all"]
        # No schema can say that a span lies within its text, or that a string is XML.
        command += ["--checks=all", "--exclude-checks=positive_data_acceptance"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        assert "error:" not in service.log
