"""The study from end to end: read the data, make the runs, write the report."""

import json
import os
import shlex
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from chaintag.errors import UsageError
from chaintag.formats import ReadOptions
from chaintag.study import Journal, Material, Plan, Results, conduct, gather
from chaintag.training.data.sources import paths_in, read_labelled, read_options
from chaintag.util.files import StrPath, atomic_write, check_output, make_folder
from chaintag.util.options import whole_number
from chaintag.util.parallel import thread_count
from chaintag.util.progress import Progress

Share = Callable[[Material], Callable[[], Material]]


def compare(
    train: Any,
    dev: Any = None,
    *,
    output: StrPath | None = None,
    preset: str = "default",
    runs: int = 5,
    epochs: int | None = None,
    search: bool = False,
    seed: int = 0,
    threads: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **reading: Any,
) -> Results:
    """Compare the CRF with the structured SVM. The keywords are the flags of `chaintag study`.

    Without `dev`, part of `train` is held out. With `output`, the report is written to that folder,
    and the finished runs in it are reused. `progress` is called with the fraction that is done.
    """
    threads, options = thread_count(threads), read_options(reading)
    if options.nested:
        raise UsageError("the study compares flat models. Leave out --nested")
    plan = Plan(
        preset,
        None if epochs is None else whole_number("epochs", epochs, least=1),
        whole_number("seed", seed, least=0),
        whole_number("runs", runs, least=1),
        bool(search),
    )
    plan.recipe("crf")  # refuses an unknown preset before any data is read
    documents = read_labelled(train, options)
    dev_documents = None if dev is None else read_labelled(dev, options)
    folder = None if output is None else Path(output)
    journal = Journal(folder and folder / "runs", documents, dev_documents, plan)
    material = gather(documents, dev_documents, plan)
    with _workers(scheduler, threads) as (executor, share):
        if folder:
            _prepare_folder(folder, [*paths_in(train), *paths_in(dev)])
        shared = share(material)
        results = conduct(material, plan, journal, executor, shared, progress or (lambda _: None))
    commands = {name: _command(name, results, paths_in(train), options) for name in ("crf", "ssvm")}
    results = replace(results, commands=commands)
    if folder:
        _write(results, folder)
    return results


@contextmanager
def _workers(scheduler: str | None, threads: int) -> Iterator[tuple[Executor, Share]]:
    if scheduler is None:
        with ThreadPoolExecutor(threads) as pool:
            yield pool, lambda material: lambda: material
    else:
        from chaintag.jobs.cluster import connect

        with connect(scheduler) as cluster:
            yield cluster.executor, cluster.share


def _command(learner: str, results: Results, paths: list[str], options: ReadOptions) -> str:
    """The command that trains a learner as the study did, on all of the training data."""
    flags = {"learner": learner} | {name: results.settings[name] for name in ("preset", "epochs")}
    if results.search:
        flags |= {name: f"{results.search[learner]['best'][name]:g}" for name in ("step", "l2")}
    flags |= {"seed": results.settings["seed"]} | asdict(options)
    if not isinstance(options.tag_names, str | os.PathLike | None):
        names = options.names_by_number()
        flags["tag_names"] = [names[number] for number in sorted(names, key=int)]
    words = ["chaintag", "train", *(paths or ["TRAIN"]), "-o", "ner.chaintag"]
    pairs = [f"{old}={new}" for old, new in options.new_types().items()]
    for name, value in [*(flags | {"map_type": None}).items(), *(("map_type", p) for p in pairs)]:
        if value:
            words.append(f"--{name.replace('_', '-')}")
        if value and value is not True:
            words.append(",".join(value) if isinstance(value, list | tuple) else str(value))
    return shlex.join(words)


def _prepare_folder(folder: Path, inputs: list[str]) -> None:
    make_folder(folder)
    for name in ("results.json", "report.html"):
        check_output(folder / name, inputs)


def _write(results: Results, folder: Path) -> None:
    from chaintag.reports.study_figures import figures
    from chaintag.reports.study_page import study_page

    images = figures(results)
    files = {f"{name}.png": image for name, image in images.items()}
    files["results.json"] = f"{json.dumps(results.to_dict(), indent=1)}\n".encode()
    files["report.html"] = "".join(study_page(results, images)).encode()
    for name, content in files.items():
        with atomic_write(folder / name) as file:
            file.write(content)
