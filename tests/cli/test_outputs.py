"""No output destroys data, or passes for what it is not."""

import gzip
import shutil
import signal
import subprocess
import time

import pytest
from commands import CHAINTAG, run

import chaintag

TEXT = "Ada Lovelace lived in London."


def test_the_version():
    assert run("--version").stdout == f"chaintag {chaintag.__version__}\n"


@pytest.mark.parametrize("name", ["/dev/stdout", "/dev/fd/1"])
def test_a_log_on_standard_output_keeps_its_lines(model, tmp_path, name):
    log = tmp_path / "log"
    log.write_text("earlier\n")
    with log.open("a") as output:
        command = [*CHAINTAG, "tag", model, "--text", TEXT, "-o", name]
        subprocess.run(command, stdout=output, check=True)
    assert log.read_text().startswith(f'earlier\n{{"text": "{TEXT}"')


@pytest.mark.parametrize(
    ("arguments", "victim"),
    [
        (["tag", "MODEL", "brat"], "brat/a.ann"),
        (["tag", "MODEL", "brat/a.txt"], "brat/a.ann"),
        (["tag", "MODEL"], "piped.conll"),
        (["convert", "-"], "piped.conll"),
        (["train", "-"], "piped.conll"),
        (["convert", "piped.conll", "--tag-names", "names.json"], "names.json"),
        (["tag", "MODEL", "piped.conll", "--tag-names", "names.json"], "names.json"),
        (["train", "piped.conll", "--encoder", "brat"], "brat/a.txt"),
        (["train", "--unlabelled", "piped.conll", "--teacher", "brat"], "brat/a.txt"),
        (["convert", "piped.conll"], "locked"),
        (["train", "piped.conll"], "locked"),
    ],
)
def test_an_input_or_a_read_only_file_is_refused(model, sample, tmp_path, arguments, victim):
    (tmp_path / "brat").mkdir()
    files = {"brat/a.txt": TEXT, "brat/a.ann": "T1\tPER 0 3\tAda\n", "names.json": '["O"]'}
    for name, content in (files | {"locked": "mine"}).items():
        (tmp_path / name).write_text(content)
    (tmp_path / "locked").chmod(0o444)
    shutil.copy(sample, tmp_path / "piped.conll")
    before = (tmp_path / victim).read_bytes()
    command = [*CHAINTAG, *(model if a == "MODEL" else a for a in arguments), "-o", victim]
    with (tmp_path / "piped.conll").open() as piped:
        done = subprocess.run(command, stdin=piped, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 1
    assert ("read-only" if victim == "locked" else "also an input") in done.stderr
    assert (tmp_path / victim).read_bytes() == before


def test_an_output_is_what_its_name_says(model, tmp_path):
    run("tag", model, "--text", TEXT, "-o", tmp_path / "out.conll.gz")
    assert gzip.decompress((tmp_path / "out.conll.gz").read_bytes()).startswith(b"Ada\tB-PER\n")
    for name in ("out.docx", "out.xls.gz", "out.jsonl.zip"):
        done = run("tag", model, "--text", TEXT, "-o", tmp_path / name, status=2)
        assert "not written" in done.stderr
        assert not (tmp_path / name).exists()


def test_a_loop_of_links_is_an_error(model, tmp_path):
    (tmp_path / "a").symlink_to("b")
    (tmp_path / "b").symlink_to("a")
    done = run("tag", model, "--text", TEXT, "-o", tmp_path / "a", status=1)
    assert "cannot be written" in done.stderr


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGTERM])
def test_a_signal_leaves_no_temporary_file(model, tmp_path, number):
    def listen():
        signal.signal(number, signal.SIG_DFL)  # in case the tests run under nohup

    command = [*CHAINTAG, "tag", model, "--lines", "-o", tmp_path / "out.jsonl"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, preexec_fn=listen) as process:
        process.stdin.write(f"{TEXT}\n".encode() * 500)
        process.stdin.flush()
        while process.poll() is None and not _has_output(tmp_path):
            time.sleep(0.05)
        process.send_signal(number)
        assert process.wait() == 128 + number
    assert not list(tmp_path.iterdir())


def _has_output(folder):
    return any(path.exists() and path.stat().st_size for path in folder.iterdir())
