"""Running the command line as a user does."""

import os
import subprocess
import sys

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
