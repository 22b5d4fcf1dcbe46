"""What the benchmarks share: the corpora, whole processes, and tables in the docs."""

import gc
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

HERE = Path(__file__).parent
CHAINTAG = Path(sys.executable).parent / "chaintag"


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def corpus(name: str) -> Path:
    if "CHAINTAG_CORPORA" not in os.environ:
        sys.exit("Set CHAINTAG_CORPORA to the folder of corpora: see docs/development.md.")
    return Path(os.environ["CHAINTAG_CORPORA"], name)


def seconds(work: Callable[[], object]) -> float:
    gc.collect()
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def run(*command: object, **variables: object) -> Usage:
    """Time a process. Its peak memory counts this one's at the fork, so keep this one small."""
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=output, stderr=errors, env=environment
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, status
        output.seek(0)
        errors.seek(0)
        if status:
            sys.exit(f"{command} failed:\n{errors.read()}")
        unit = 1 if sys.platform == "darwin" else 1024
        return Usage(seconds, usage.ru_maxrss * unit / 1e6, output.read())


def measured(*arguments: object) -> Any:
    """What rates.py measures inside a process of its own."""
    return json.loads(run(sys.executable, HERE / "rates.py", *arguments).output)


def side_by_side(repeats: int, *commands: list[object]) -> list[Usage]:
    """The medians of each command. They take turns, so that a slow minute hurts them alike."""
    rounds = [[run(*command) for command in commands] for _ in range(repeats)]
    return [
        Usage(median(u.seconds for u in runs), median(u.megabytes for u in runs), runs[-1].output)
        for runs in zip(*rounds, strict=True)
    ]


def machine() -> str:
    info = Path("/proc/cpuinfo")
    found = info.exists() and re.search(r"model name\s*: (.*)", info.read_text())
    name = found[1] if found else platform.machine()
    return f"{name}, {os.cpu_count()} cores, Python {platform.python_version()}"


def publish(page: str, name: str, rows: list[list[str]], caption: str = "") -> None:
    """Print a table, and put it in the docs between the comments that have its name."""
    lines = [f"| {' | '.join(row)} |" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]]]
    table = "\n".join(lines) + (f"\n\n{caption}" if caption else "")
    print(table, end="\n\n", flush=True)
    path = HERE.parent / "docs" / page
    before, rest = path.read_text("utf-8").split(f"<!-- {name} -->")
    _, after = rest.split(f"<!-- /{name} -->")
    path.write_text(f"{before}<!-- {name} -->\n{table}\n<!-- /{name} -->{after}", "utf-8")
