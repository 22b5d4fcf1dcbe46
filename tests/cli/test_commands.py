import json
import logging
import os
import pty
import select
import signal
import subprocess
import sys

import pytest
from commands import CHAINTAG, run

from chaintag.cli.console import messages_on_stderr

TEXT = "Ada Lovelace lived in London."


def records(output):
    return [json.loads(line) for line in output.splitlines()]


def on_terminal(*arguments):
    ours, theirs = pty.openpty()
    environment = {k: v for k, v in os.environ.items() if k != "NO_COLOR"} | {"TERM": "xterm"}
    with subprocess.Popen([*CHAINTAG, *arguments], stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        output = b""
        try:
            while piece := os.read(ours, 4096):
                output += piece
        except OSError:  # how Linux reports the end of a terminal's output
            pass
    os.close(ours)
    return output.decode()


def test_train_then_evaluate_equals_tag_then_score(sample, tmp_path):
    model = tmp_path / "modèle.chaintag"
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    trained = run("train", sample, "-o", model, "--epochs", 1, env=ascii_locale)
    assert trained.stdout == ""
    assert "520 sentences" in trained.stderr and "LOC 351" in trained.stderr
    assert "\x1b" not in trained.stderr
    scores = json.loads(run("evaluate", model, sample, "--json", "--html", tmp_path / "p").stdout)
    assert 0.5 < scores["f1"] < 1
    assert "Lovelace" in (tmp_path / "p").read_text("utf-8")
    echoed = run("tag", model, sample, "--to", "conll").stdout
    scored = json.loads(run("score", "-", "--json", stdin=echoed).stdout)
    (tmp_path / "echoed").write_text(echoed, "utf-8")
    assert json.loads(run("score", sample, tmp_path / "echoed", "--json").stdout) == scored
    # Redaction removes more than the predictions, which only a model can tell.
    redacted, predicted = scores.pop("coverage"), scored.pop("coverage")
    assert scored == scores
    assert all(redacted[share] >= predicted[share] > 0 for share in ("entities", "other_text"))


@pytest.mark.parametrize("inner", ["O", "B-LOC"])
def test_predictions_beside_gold_tags_are_never_taken_for_the_gold(tmp_path, inner):
    (tmp_path / "gold").write_text("Uni B-ORG\nBonn I-ORG\n")
    (tmp_path / "both").write_text(f"Uni B-ORG O\nBonn I-ORG {inner}\n")
    for gold, f1 in [("gold", 0), ("both", 1)]:
        scores = run("score", tmp_path / gold, tmp_path / "both", "--json").stdout
        assert json.loads(scores)["f1"] == f1


def test_a_terminal_gets_a_bar(sample, tmp_path):
    assert "Training" in on_terminal("train", sample, "-o", tmp_path / "model")


def test_folds_print_an_estimate(sample, tmp_path):
    assert "95% interval" in run("train", sample, "-o", tmp_path / "model", "--folds", 2).stdout


def test_outputs_are_checked_before_any_work(sample, model, tmp_path):
    assert "Read" not in run("train", sample, "-o", tmp_path / "no" / "model", status=1).stderr
    data = tmp_path / "data.conll"
    data.write_bytes(sample.read_bytes())
    for command in (["train", data], ["train", tmp_path], ["tag", model, data]):
        assert "also an input" in run(*command, "-o", data, status=1).stderr
    assert data.read_bytes() == sample.read_bytes()


def test_bad_data_and_bad_usage(tmp_path):
    (tmp_path / "bad.conll").write_text("Ann B-PER\nWu I-PER\nleft\nRome B-LOC\n")
    arguments = "train", tmp_path / "bad.conll", "-o", tmp_path / "model"
    assert "bad.conll, line 3" in run(*arguments, status=1).stderr
    assert "epochs" in run(*arguments, "--epochs", 0, status=2).stderr
    assert "--nonsense" in run(*arguments, "--nonsense", status=2).stderr
    assert [path.name for path in tmp_path.iterdir()] == ["bad.conll"]


def test_every_kind_of_input_gives_the_same_entities(model, tmp_path):
    [expected] = records(run("tag", model, "--text", TEXT).stdout)
    assert [entity["text"] for entity in expected["entities"]] == ["Ada Lovelace", "London"]
    assert records(run("tag", model, stdin=TEXT).stdout) == [expected]
    by_line = records(run("tag", model, "-", "--lines", stdin=f"{TEXT}\n\n{TEXT}\n").stdout)
    assert by_line == [expected, {"text": "", "entities": []}, expected]
    (tmp_path / "a.txt").write_text(TEXT)
    (tmp_path / "b.jsonl").write_text(json.dumps({"id": 7, "text": TEXT}))
    both = [expected | {"file": str(tmp_path / "a.txt")}, expected | {"id": 7}]
    assert records(run("tag", model, tmp_path).stdout) == both


def test_the_extension_chooses_the_format(model, tmp_path):
    for name, expected in [("a.conll", "Ada\tB-PER\n"), ("a.html", "<mark"), ("a.out", '"start"')]:
        run("tag", model, "--text", TEXT, "-o", tmp_path / name)
        assert expected in (tmp_path / name).read_text("utf-8")


def test_a_blind_file_is_echoed_and_its_pos_column_found(tmp_path):
    (tmp_path / "train").write_text("bill NNP B-NP B-PER\n\nbill NN B-NP O\n")
    model = tmp_path / "model"
    run("train", tmp_path / "train", "--preset", "classic", "-o", model)
    tagged = run("tag", model, "--to", "conll", stdin="bill NNP\n\nbill NN\n").stdout
    assert tagged == "bill NNP B-PER\n\nbill NN O\n"
    assert "POS column" in run("tag", model, "--text", "bill", status=1).stderr


def test_echoes_keep_files_apart_and_fixed_tags(model, tmp_path):
    (tmp_path / "a.conll").write_text("in O\nLondon B-ORG")
    (tmp_path / "b.txt").write_text("London")
    tag = "tag", model, "--to", "conll", tmp_path / "a.conll"
    assert run(*tag, "--fixed").stdout == "in O O\nLondon B-ORG B-ORG\n"
    assert "London B-ORG B-LOC\n\nLondon\t" in run(*tag, tmp_path / "b.txt").stdout


def test_text_is_read_in_any_locale(model):
    ascii_locale = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    [record] = records(run("tag", model, "--text", "Zürich", env=ascii_locale).stdout)
    assert record["text"] == "Zürich"


def test_questions_about_a_prediction(model):
    [record] = records(run("tag", model, "--text", TEXT, "--nbest", 3, "--marginals").stdout)
    assert (len(record["nbest"]), len(record["marginals"])) == (3, 6)
    assert record["nbest"][0]["entities"] == record["entities"]
    given = json.dumps({"text": TEXT, "label": [[22, 28, "ORG"]]})
    [record] = records(run("tag", model, "--fixed", stdin=given).stdout)
    assert [entity["label"] for entity in record["entities"]] == ["PER", "ORG"]
    [record] = records(run("tag", model, "--text", TEXT, "--min-confidence", 1).stdout)
    assert record["entities"] == []


def test_least_confident_includes_documents_without_entities(model):
    lines = ["It was in the end.", "Zorbik Quanta Flemt met Xuli.", "Grumbles are xq-7.", "It is."]
    found = run("tag", model, "--lines", "--least-confident", 2, stdin="\n".join(lines)).stdout
    assert {record["text"] for record in records(found)} == set(lines[1:3])


def test_least_confident_says_why_and_gives_nothing_twice(model, tmp_path):
    doubtful, done = "Zorbik Quanta Flemt met Xuli.", "Grumbles are xq-7."
    lines = [f"It is. {doubtful} It was.", done, f"It is.  {doubtful} It was.", "", "It is."]
    (tmp_path / "done.jsonl").write_text(json.dumps({"text": done, "label": []}))
    flags = "--lines", "--least-confident", 9, "--already-labelled", tmp_path / "done.jsonl"
    first, last = records(run("tag", model, *flags, stdin="\n".join(lines)).stdout)
    assert (first["text"], first["doubtful_sentence"], last["text"]) == (
        lines[0],
        doubtful,
        "It is.",
    )
    assert 0 < first["score"] < last["score"] <= 1
    for form in ("text", "html"):
        shown = run("tag", model, *flags, "--to", form, stdin=lines[0]).stdout
        assert f"{first['score']:.3f}" in shown


def test_a_terminal_gets_highlights_and_never_the_users_escape_codes(model):
    shown = on_terminal("tag", model, "--text", "[bold] \x1b[2J He lived in London.")
    assert "[bold] \\x1b[2J" in shown
    assert "m[London LOC]\x1b[0m" in shown


def test_inspect(model):
    assert "Strongest features of S-LOC" in run("inspect", model).stdout
    assert json.loads(run("inspect", model, "--json").stdout)["training"]["learner"] == "crf"
    explained = run("inspect", model, "--text", TEXT, "--top", 99).stdout
    assert 'London: the word before in lower case is "in"' in explained


def test_a_closed_pipe_ends_quietly(model, tmp_path):
    (tmp_path / "many").write_text(f"{TEXT}\n" * 20_000)
    command = [*CHAINTAG, "tag", model, tmp_path / "many", "--lines"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b"London" in process.stdout.readline()
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 0


@pytest.mark.parametrize("form", [str, lambda text: json.dumps({"text": text})])
def test_lines_are_answered_as_they_come(model, form):
    command = [*CHAINTAG, "tag", model, "--lines"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for text in (f"Day {number} in London." for number in range(4)):
            process.stdin.write(f"{form(text)}\n".encode())
            process.stdin.flush()
            assert select.select([process.stdout], [], [], 120)[0], "it waits for more input"
            assert json.loads(process.stdout.readline())["text"] == text


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_leaves_no_half_written_output(model, tmp_path, stop):
    signal.signal(signal.SIGINT, signal.default_int_handler)  # background jobs pass on SIG_IGN
    (tmp_path / "out.jsonl").write_text("earlier")
    command = [*CHAINTAG, "tag", model, "--lines", "-o", tmp_path / "out.jsonl"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(f"{TEXT}\n".encode() * 100_000)  # returns once most of it was read
        process.stdin.flush()
        process.send_signal(stop)
        assert process.wait(60) == 128 + stop
        assert b"Traceback" not in process.stderr.read()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_help_and_import_load_nothing_heavy():
    script = "import sys, chaintag.cli; print({'numba', 'numpy', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
    assert "train" in run("--help").stdout


def test_a_command_leaves_the_log_as_it_found_it(caplog):
    logger = logging.getLogger("chaintag")
    with messages_on_stderr():
        logger.warning("for the terminal")
    logger.info("too quiet")
    logger.warning("for the program")
    assert caplog.messages == ["for the program"]
