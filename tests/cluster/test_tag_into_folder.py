import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import chaintag

TEXTS = {
    "in/a/news.txt": "Ada Lovelace lived in London.\n",
    "in/b/news.txt": "Alan Turing worked in Manchester.\n",
    "in/b/news.jsonl": '{"text": "Grace Hopper left New York.", "id": 7}\n',
    "in/empty.txt": "",
}


@pytest.fixture
def inputs(tmp_path):
    for name, text in TEXTS.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)


@pytest.fixture(params=["local", "cluster"])
def where(request):
    is_local = request.param == "local"
    return [] if is_local else ["--scheduler", request.getfixturevalue("cluster").address]


def contents(folder):
    return {path.name: path.read_text() for path in Path(folder).iterdir() if path.is_file()}


@pytest.mark.parametrize("flags", [[], ["--to", "conll"], ["--lines", "--nbest", "2"]])
def test_each_output_is_what_tag_gives_for_that_file(run, model, inputs, where, flags):
    assert run("tag", model, "in", "-o", "out/", *flags, *where) == (0, "", "Files: 4 tagged\n")
    outputs = contents("out")
    assert len(outputs) == len(TEXTS)
    for name, content in outputs.items():
        source = json.loads(Path("out/.chaintag", name).read_text())["input"]
        assert content == run("tag", model, source, *flags)[1]


def test_a_rerun_with_more_files_keeps_names_and_skips_the_finished(run, model, inputs, where):
    run("tag", model, "in/b", "-o", "out/")
    before = {path: path.stat().st_ino for path in Path("out").glob("news*")}
    twice = Path("in/a/../b/news.txt").absolute()
    messages = run("tag", model, "in", twice, "-o", "out", "--threads", 2, *where)[2]
    assert messages == "Files: 2 tagged, 2 already finished\n"
    assert len(contents("out")) == 4
    assert [path.stat().st_ino for path in before] == list(before.values())


@pytest.mark.parametrize("change", ["model", "flag", "reader", "input", "output", "receipt"])
def test_after_a_change_a_file_is_not_finished(run, model, sample, inputs, change):
    source, flags = Path("in/a/news.txt"), []
    run("tag", model, source, "-o", "out/")
    [output] = Path("out").glob("news*")
    match change:
        case "model":
            chaintag.train(sample, epochs=1).save(model := "other.chaintag")
        case "flag":
            flags = ["--min-confidence", 1]
        case "reader":
            flags = ["--encoding", "latin-1"]
        case "input":
            old = source.stat()
            source.write_text(source.read_text().replace("London", "Berlin"))
            os.utime(source, ns=(old.st_atime_ns, old.st_mtime_ns))
        case "output":
            output.write_text("{")
        case "receipt":
            Path("out/.chaintag", output.name).write_text("{")
    assert run("tag", model, source, "-o", "out", *flags)[2] == "Files: 1 tagged\n"
    assert contents("out") == {output.name: run("tag", model, source, *flags)[1]}


def test_fixed_brat_spans_are_part_of_the_input(run, model, inputs):
    for label in ("ONE", "TWO"):
        Path("in/a/news.ann").write_text(f"T1\t{label} 0 3\tAda\n")
        run("tag", model, "in/a", "-o", "out/", "--fixed")
        assert [label in content for content in contents("out").values()] == [True]


def test_outputs_inside_an_input_folder_are_not_inputs(run, model, inputs):
    for folder in ("in/", "in/out/", "in/other/"):
        assert run("tag", model, "in", "-o", folder)[2] == "Files: 4 tagged\n"
        assert run("tag", model, "in", "-o", folder)[2] == "Files: 0 tagged, 4 already finished\n"
    assert run("tag", model, "in/out", "-o", "second/")[2] == "Files: 4 tagged\n"
    assert run("tag", model, "in/out", "-o", "in/out")[0] == 1


def test_no_output_replaces_an_input(run, model, inputs):
    run("tag", model, "in/a", "-o", "out/")
    [name] = contents("out")
    Path("in/a", name).write_text("mine")
    status, _, messages = run("tag", model, "in/a", "-o", "in/a")
    assert (status, Path("in/a", name).read_text()) == (1, "mine")
    assert "would replace this input" in messages


def test_bad_files_are_named_and_warnings_are_shown(run, model, inputs, where):
    Path("in/binary.pdf").write_bytes(b"%PDF-1.7")
    Path("in/cut.jsonl").write_text('{"text": "Ada"}\n' * 3 + '{"text": "Lo')
    Path("in/old.txt").write_bytes("The café is in Paris.".encode("cp1252"))
    os.mkfifo("in/pipe")
    status, _, messages = run("tag", model, "in", "gone.txt", "-o", "out/", *where)
    assert status == 1
    for expected in ("binary.pdf: ", "cut.jsonl, line 4", "pipe: ", "gone.txt: ", "4 failed"):
        assert expected in messages
    assert f"warning: {Path('in/old.txt').resolve()}: not UTF-8" in messages
    assert len(contents("out")) == 5


@pytest.mark.parametrize(
    "arguments",
    [
        ["in", "--scheduler", "127.0.0.1:1"],
        ["in", "-o", "out", "--scheduler", ""],
        ["-", "-o", "out/"],
        ["--text", "Ada", "-o", "out/"],
        ["in", "-o", "out/", "--to", "text"],
        ["in", "-o", "out/", "--format", "pptx"],
    ],
)
def test_bad_usage_writes_nothing(run, model, inputs, arguments):
    assert run("tag", model, *arguments)[0] == 2
    assert not Path("out").exists()


def test_a_file_in_the_place_of_the_folder(run, model, inputs):
    status, _, messages = run("tag", model, "in/a", "-o", "in/empty.txt/")
    assert status == 1
    assert "cannot be made a folder" in messages


def test_a_worker_is_killed_while_it_writes(run, model, sample, bare_cluster):
    text = "\n\n".join(document.text for document in chaintag.read(sample))
    Path("in").mkdir()
    for number in range(4):
        Path(f"in/{number}.txt").write_text(f"Part {number}.\n\n" + text * 10)
    assert run("tag", model, "in", "-o", "local/")[0] == 0

    victim = bare_cluster.add_worker()
    command = [sys.executable, "-m", "chaintag", "tag", model, "in", "-o", "out"]
    command += ["--scheduler", bare_cluster.address]

    def is_stopped_midway():
        victim.send_signal(signal.SIGSTOP)
        os.waitpid(victim.pid, os.WUNTRACED)
        if any(Path("out").glob("*.jsonl")) and any(Path("out").glob(".*.tmp")):
            return True
        victim.send_signal(signal.SIGCONT)
        return False

    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            bare_cluster.wait_until(is_stopped_midway)
            victim.kill()
            bare_cluster.add_worker()
            messages = process.communicate(timeout=120)[1]
        finally:
            process.kill()
    assert process.returncode == 0, messages
    assert contents("out") == contents("local")
