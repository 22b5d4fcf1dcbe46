"""Whole studies, through chaintag.compare."""

import json
import pickle
import shutil
import statistics
import threading
from concurrent.futures import CancelledError
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from types import SimpleNamespace

import pytest

import chaintag
from chaintag import ChaintagError, Document
from chaintag.errors import DataError, UsageError
from chaintag.formats import ReadOptions
from chaintag.jobs import comparison
from chaintag.study import Plan, Run, experiments, gather, runs
from chaintag.training.data.checks import sentences
from chaintag.training.data.examples import Examples

SAMPLE = chaintag.read(str(files("chaintag") / "data/sample.conll"))
TRAIN, DEV = SAMPLE[:20], SAMPLE[50:]
SMALL = {"preset": "classic", "runs": 2, "epochs": 3}
PLAN = Plan("classic", epochs=3, seed=0, runs=2, search=False)


def without_times(results):
    return [run | {"seconds": None} for run in results.runs], results.gap, results.variants


@pytest.fixture(scope="module")
def results():
    return chaintag.compare(TRAIN, DEV, threads=2, **SMALL)


@pytest.fixture
def performed(monkeypatch):
    """The runs that are made from now on."""
    made = []

    def perform(shared, run):
        made.append(run)
        return runs.perform(shared, run)

    monkeypatch.setattr(experiments, "perform", perform)
    return made


@pytest.mark.parametrize("learner", ["crf", "ssvm"])
def test_runs_score_what_train_and_evaluate_do(results, learner):
    def f1(seed, epochs):
        tagger = chaintag.train(TRAIN, learner=learner, preset="classic", epochs=epochs, seed=seed)
        return tagger.evaluate(DEV).f1

    final, row = [f1(0, 3), f1(1, 3)], results.summary[learner]
    assert row["f1_runs"] == final
    assert (row["f1_mean"], row["f1_std"]) == (statistics.fmean(final), statistics.stdev(final))
    curve = [point["f1_mean"] for point in results.by_epoch[learner]]
    assert curve == [statistics.fmean([f1(0, epochs), f1(1, epochs)]) for epochs in (1, 2, 3)]
    assert results.by_size[learner][-1]["f1_mean"] == row["f1_mean"]


def test_the_baseline_is_the_hmm(results):
    hmm = chaintag.train(TRAIN, learner="hmm", preset="classic")
    assert results.summary["hmm"]["f1_runs"] == [hmm.evaluate(DEV).f1]


def test_threads_change_no_result(results):
    assert without_times(chaintag.compare(TRAIN, DEV, threads=1, **SMALL)) == without_times(results)


@pytest.mark.parametrize(("preset", "own"), [("classic", (1, False)), ("default", (1, True))])
def test_remedies_are_set_against_the_plain_ssvm_in_both_presets(preset, own):
    found = chaintag.compare(TRAIN, DEV, **SMALL | {"preset": preset})
    rows = {(row["batch_size"], row["average"]): row for row in found.variants}
    assert list(rows) == [(1, False), (4, False), (16, False), (1, True)]
    assert rows[own]["is_preset"]
    assert rows[own]["f1_runs"] == found.summary["ssvm"]["f1_runs"]


def test_subsets_are_nested_and_never_hold_a_held_out_sentence():
    material = gather(SAMPLE + SAMPLE[:30], None, PLAN)
    small, large = (set(material.subset(size, seed=1).tolist()) for size in (40, 80))
    assert (len(small), len(large)) == (40, 80)
    assert small < large <= set(material.sentences.tolist())
    assert small != set(material.subset(40, seed=2).tolist())
    texts = list(sentences(material.examples["crf"].documents))
    held_out = set(sentences(material.dev))
    assert held_out.isdisjoint(texts[number] for number in material.sentences)
    assert 0.15 < material.description()["dev_sentences"] / len(texts) < 0.25


@pytest.mark.parametrize("is_raw", [False, True])
def test_one_long_document_is_split_by_sentences(is_raw):
    words = [sentence for document in TRAIN for sentence in document.sentences]
    whole = Document.from_tokens(words, [tags for document in TRAIN for tags in document.tags])
    found = chaintag.compare([replace(whole, tokens=None) if is_raw else whole], **SMALL)
    assert found.data["dev_unit"] == "sentences"
    assert found.gap["units"] == found.data["dev_sentences"] >= 10
    assert found.summary["crf"]["f1_mean"] > 0.2


def test_timed_runs_go_alone_in_the_callers_thread_after_all_others(monkeypatch):
    events = []

    def perform(shared, run):
        events.append((run.part, threading.current_thread()))
        result = runs.perform(shared, run)
        events.append((run.part, threading.current_thread()))
        return result

    monkeypatch.setattr(experiments, "perform", perform)
    found = chaintag.compare(TRAIN, DEV, threads=3, **SMALL)
    assert events[-12:] == [("timing", threading.current_thread())] * 12
    timed = [run for run in found.runs if (run["part"], run["learner"]) == ("timing", "crf")]
    assert found.summary["crf"]["train_seconds"] == statistics.median(r["seconds"] for r in timed)


def test_the_clock_counts_epochs_but_not_the_warm_up_or_scoring(monkeypatch):
    now, fit, predictions = [0], runs.fit, Examples.predictions

    def slow_fit(*arguments, **options):
        for epoch in fit(*arguments, **options):
            now[0] += 1
            yield epoch

    def slow_predictions(*arguments):
        now[0] += 100
        return predictions(*arguments)

    monkeypatch.setattr(runs, "perf_counter", lambda: now[0])
    monkeypatch.setattr(runs, "fit", slow_fit)
    monkeypatch.setattr(Examples, "predictions", slow_predictions)
    material = gather(TRAIN, DEV, PLAN)
    assert runs.perform(lambda: material, Run("main", PLAN.recipe("crf"), 50)).seconds == 3


def test_a_run_works_on_pickled_material_and_stops_when_abandoned():
    material, run = gather(TRAIN, DEV, PLAN), Run("size", PLAN.recipe("ssvm"), 50)
    copy, sent = pickle.loads(pickle.dumps((material, run)))
    assert runs.perform(lambda: copy, sent).counts == runs.perform(lambda: material, run).counts
    material.is_abandoned = True
    with pytest.raises(CancelledError):
        runs.perform(lambda: material, run)


@pytest.mark.parametrize("stop_at", [0.4, 0.95])
def test_an_interrupted_study_resumes(results, tmp_path, performed, stop_at):
    def interrupt(fraction):
        if fraction > stop_at:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        chaintag.compare(TRAIN, DEV, output=tmp_path, progress=interrupt, **SMALL)
    damaged, *kept = (tmp_path / "runs").iterdir()
    damaged.write_text('{"study": {')
    performed.clear()
    resumed = chaintag.compare(TRAIN, DEV, output=tmp_path, **SMALL)
    assert len(performed) == len(results.runs) - len(kept) < len(results.runs)
    assert sum(run.part == "timing" for run in performed) == 6
    assert without_times(resumed) == without_times(results)
    assert json.loads((tmp_path / "results.json").read_text()) == resumed.to_dict()


def test_more_runs_are_added_and_other_data_or_settings_refused(results, tmp_path, performed):
    chaintag.compare(TRAIN, DEV, output=tmp_path, **SMALL | {"runs": 1})
    performed.clear()
    more = chaintag.compare(TRAIN, DEV, output=tmp_path, **SMALL)
    assert without_times(more) == without_times(results)
    assert {run.recipe.seed for run in performed if run.part in ("main", "size")} == {1}

    relabelled = [replace(TRAIN[0], entities=TRAIN[0].entities[1:]), *TRAIN[1:]]
    changes = {
        "training data": {"train": relabelled},
        "dev data": {"dev": None},
        "preset": {"preset": "default"},
        "epochs": {"epochs": 4},
        "seed": {"seed": 1},
    }
    for name, change in changes.items():
        with pytest.raises(ChaintagError, match=rf"other data or settings \({name}\)"):
            chaintag.compare(**{"train": TRAIN, "dev": DEV} | SMALL | change, output=tmp_path)
    assert json.loads((tmp_path / "results.json").read_text()) == more.to_dict()


@pytest.mark.parametrize(
    ("train", "dev", "cause"),
    [
        ([], None, "no training sentences"),
        ([Document("Ada left", [(0, 3, "PER")])] * 9, None, "too little distinct"),
        (TRAIN, [Document("Nothing here")], "dev data has no entities"),
        ([Document.from_tokens([["Ada", "left"]], [["B-PER", None]])], DEV, "tags are unknown"),
    ],
)
def test_data_that_cannot_be_studied_leaves_no_folder(tmp_path, train, dev, cause):
    with pytest.raises(DataError, match=cause):
        chaintag.compare(train, dev, output=tmp_path / "out")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize("option", [{"runs": 0}, {"preset": "best"}, {"epochs": 1.5}, {"seed": -1}])
def test_wrong_options_are_refused_before_reading(option):
    with pytest.raises(UsageError, match=next(iter(option))):
        chaintag.compare("missing.conll", **option)


def test_a_study_of_an_earlier_release_is_read_but_not_added_to(tmp_path):
    shutil.copytree(Path(__file__).parent.parent / "models" / "format-1-study", tmp_path / "study")
    saved = json.loads((tmp_path / "study" / "results.json").read_text())
    documents = chaintag.read(Path(chaintag.__file__).parent / "data" / "sample.conll")
    found = chaintag.compare(documents[:12], documents[12:14], output=tmp_path / "study", runs=1)
    assert found.to_dict()["runs"] == saved["runs"]
    with pytest.raises(chaintag.ChaintagError, match=r"chaintag 0\.1\.0"):
        chaintag.compare(documents[:12], documents[12:14], output=tmp_path / "study", runs=2)


def test_the_printed_command_repeats_each_reader_flag():
    results = SimpleNamespace(settings={"preset": "default", "epochs": 2, "seed": 0}, search=None)
    options = ReadOptions(map_type={"A": "B", "C": "O"}, text_field="a.b", skip_bad=True)
    command = comparison._command("crf", results, ["a.jsonl"], options)
    assert command.endswith("--text-field a.b --skip-bad --map-type A=B --map-type C=O")
