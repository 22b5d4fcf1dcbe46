"""Running the command line as a user does."""

import os
import subprocess
import sys
from contextvars import copy_context
from functools import partial

from click.testing import CliRunner

from chaintag.cli import app

CHAINTAG = [sys.executable, "-m", "chaintag"]


def run(*arguments, status=0, stdin="", env=None, **options):
    done = subprocess.run(
        [*CHAINTAG, *map(str, arguments)],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        env=os.environ | (env or {}),
        **options,
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert done.returncode == status, done.stderr
    return done


def run_here(*arguments):
    """Run a command in this process, which spares its start-up. Errors are raised as they are."""
    invoke = partial(CliRunner().invoke, app, list(map(str, arguments)), catch_exceptions=False)
    done = copy_context().run(invoke)
    assert done.exit_code == 0, done.stderr
    return done
