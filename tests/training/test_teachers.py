"""Learning from teachers and from silver labels."""

import logging
import sqlite3
from contextlib import closing
from dataclasses import replace
from hashlib import sha256
from types import SimpleNamespace

import numpy as np
import pytest
from commands import run

import chaintag
from chaintag import ChaintagError, ChaintagWarning, Document
from chaintag.core.arrays import gather_ranges
from chaintag.formats import WRITERS, ReadOptions
from chaintag.text import TokenizerSettings
from chaintag.training.data.examples import prepare
from chaintag.training.presets import recipe_for
from chaintag.training.teachers import labeller
from chaintag.training.teachers.model import ModelTeacher
from chaintag.training.teachers.unlabelled import read_unlabelled
from chaintag.util import progress

pytestmark = pytest.mark.usefixtures("own_cache")


@pytest.fixture(scope="module")
def few(split):
    return split[0][:8]


@pytest.fixture(scope="module")
def rest(split):
    return split[0][8:]


def keeping(documents, is_kept):
    return [replace(d, entities=list(filter(is_kept, d.entities))) for d in documents]


def oracle(documents):
    spans = {d.text: [(e.start, e.end, e.label) for e in d.entities] for d in documents}
    return lambda texts: [spans[text] for text in texts]


def weights(tagger):
    return tagger._model.weights.tobytes()


@pytest.mark.parametrize("learner", ["crf", "ssvm"])
def test_good_labels_help_and_poor_ones_do_no_harm(few, rest, split, learner):
    def f1(silver):
        return chaintag.train(few, silver=silver, learner=learner).evaluate(split[1]).f1

    assert f1(rest) > f1(None) + 0.1
    assert f1(keeping(rest, lambda entity: len(entity.text) % 5 == 0)) > f1(None) - 0.02


@pytest.mark.parametrize("learner", ["crf", "ssvm"])
def test_a_teachers_o_says_nothing_of_a_type_that_it_lacks(few, rest, split, learner):
    teacher = oracle(keeping(rest, lambda entity: entity.label != "PER"))
    alone, taught = (
        chaintag.train(few, learner=learner, **options).evaluate(split[1])
        for options in ({}, {"unlabelled": rest, "teacher": teacher})
    )
    assert taught.types["PER"].f1 > alone.types["PER"].f1 - 0.03
    assert taught.f1 > alone.f1 + 0.05


def test_harmful_labels_are_left_out(few, rest, split):
    others = {"PER": "ORG", "ORG": "LOC", "LOC": "MISC", "MISC": "PER"}
    wrong = [
        Document(d.text, [(e.start, e.end, others[e.label]) for e in d.entities]) for d in rest
    ]
    with pytest.warns(ChaintagWarning, match="make the model worse"):
        student = chaintag.train(few, silver=wrong)
    assert student.evaluate(split[1]).f1 > chaintag.train(few).evaluate(split[1]).f1 - 0.02


def test_a_weak_teacher_does_not_spoil_an_init_model(few, rest, split):
    init, teacher = chaintag.train(rest), chaintag.train(few[:2])
    with pytest.warns(ChaintagWarning, match="left out.*init"):
        student = chaintag.train(few, init=init, unlabelled=rest, teacher=teacher)
    alone = chaintag.train(few, init=init)
    assert student.evaluate(split[1]).f1 > alone.evaluate(split[1]).f1 - 0.02


@pytest.mark.parametrize("rule", [None, {"PER": "re:[A-Z][a-z]+son"}])
def test_the_score_without_a_teacher_is_that_of_the_same_call_without_one(few, rest, split, rule):
    taught, alone = (chaintag.train(few, dev=split[1], rule=rule, silver=s) for s in (rest, None))
    assert taught.training["dev_f1_without_teacher"] == alone.training["dev_f1"]


def test_dev_text_is_left_out_however_its_sentences_were_cut(tagger):
    sentences = [["Bob", "wins"], ["Ada", "won", "in", "London", "."]]
    dev = [Document.from_tokens(sentences, [["B-PER", "O"], ["B-PER", "O", "O", "B-LOC", "O"]])]
    text = Document("Bob wins\nAda won in London. Eva lives in Paris.")
    assert chaintag.train(dev=dev, unlabelled=text, teacher=tagger).training["silver_tokens"] == 5


def test_a_folder_may_hold_a_model_and_bad_records(few, tagger, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"text": "Eva lives in Paris."}\n{"text": \n')
    tagger.save(tmp_path / "ner.chaintag")
    with pytest.warns(ChaintagWarning, match="bad records left out: 1"):
        student = chaintag.train(few, unlabelled=tmp_path, teacher=tagger, skip_bad=True)
    assert student.training["silver_tokens"] == 5


def test_a_damaged_store_of_labels_is_named_and_not_used(rest, tagger, own_cache):
    first = chaintag.train(unlabelled=rest, teacher=tagger)
    [store] = own_cache.glob("taught/*.sqlite")
    store.write_bytes(store.read_bytes()[:4096].ljust(store.stat().st_size, b"x"))
    with pytest.warns(ChaintagWarning, match=f"{store.name}.*Delete it"):
        assert weights(chaintag.train(unlabelled=rest, teacher=tagger)) == weights(first)


def test_labels_that_the_first_release_kept_are_still_used(own_cache):
    def teacher(texts):
        pytest.fail("the teacher was asked again")

    teacher.cache_key = "paid"
    path = own_cache / "taught" / f"{sha256(b'function paid').hexdigest()[:32]}.sqlite"
    path.parent.mkdir(parents=True)
    with closing(sqlite3.connect(path)) as store, store:
        store.execute("CREATE TABLE labels (document BLOB PRIMARY KEY, spans TEXT)")
        digest = sha256(b'["Ada lives.", null]').digest()[:16]
        store.execute("INSERT INTO labels VALUES (?, ?)", [digest, '[[0, 3, "PER"]]'])
    assert chaintag.train(unlabelled=Document("Ada lives."), teacher=teacher).types == ["PER"]


def test_a_spacy_pipeline_is_a_teacher():
    nlp = pytest.importorskip("spacy").blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "PER", "pattern": "Ada"}])
    assert chaintag.train(unlabelled=Document("Ada lives."), teacher=nlp).types == ["PER"]


def test_the_labelled_data_decides_the_types(few, rest):
    with pytest.warns(ChaintagWarning, match="left out: LOC, MISC, ORG"):
        student = chaintag.train(keeping(few, lambda e: e.label == "PER"), silver=rest)
    assert student.types == ["PER"]


def test_a_teachers_types_can_be_renamed(rest, tagger):
    student = chaintag.train(unlabelled=rest, teacher=tagger, map_type={"PER": "NAME", "MISC": "O"})
    assert student.types == ["LOC", "NAME", "ORG"]


def test_labels_in_unlabelled_text_are_ignored(few, rest, tagger):
    first, second = (
        chaintag.train(few, unlabelled=documents, teacher=tagger)
        for documents in (rest, keeping(rest, lambda entity: False))
    )
    assert weights(first) == weights(second)


def test_sentences_of_the_dev_data_are_left_out(few):
    dev = [Document.from_tokens([["We", "saw", "zyxwv", "."]], [["O", "O", "B-LOC", "O"]])]
    text = Document("It rained all day. We saw zyxwv.")
    for held_out in (dev, None):
        student = chaintag.train(
            few,
            dev=held_out,
            unlabelled=text,
            teacher=lambda ts: [[(len(t) - 6, len(t) - 1, "LOC")] for t in ts],
        )
        assert ("zyxwv" in student._model.space.symbols.text) == (held_out is None)


@pytest.mark.parametrize(
    "wrap",
    [
        lambda start, end, label: (start, end, label),
        lambda start, end, label: {"start": start, "end": end, "label": label, "score": 0.9},
        lambda start, end, label: SimpleNamespace(start_char=start, end_char=end, label_=label),
    ],
)
def test_a_function_teaches_without_labelled_data(wrap):
    def teacher(texts):
        return ([wrap(1, 3, "PER")] for _ in texts)

    student = chaintag.train(
        unlabelled=[Document("Ada lives."), Document("Bob ran.")], teacher=teacher
    )
    assert [(e.text, e.label) for e in student.tag("Ada lives.").entities] == [("Ada", "PER")]


@pytest.mark.parametrize("answer", [None, [], [(0, 3, "PER")], [[(0, 99, "PER")]], [[], []], "x"])
def test_a_wrong_answer_names_the_teacher_and_the_right_one(answer):
    with pytest.raises(ChaintagError, match=r"the teacher <lambda>.*start, end, label"):
        chaintag.train(unlabelled=Document("Ada lives."), teacher=lambda texts: answer)


def test_an_interrupted_run_resumes_and_a_repeated_one_labels_nothing(rest, tagger, monkeypatch):
    monkeypatch.setattr(labeller, "CHUNK_TOKENS", 500)
    label, seen = ModelTeacher.label, []

    def counting(self, documents):
        seen.append(len(documents))
        if len(seen) == 3:
            raise KeyboardInterrupt
        return label(self, documents)

    monkeypatch.setattr(ModelTeacher, "label", counting)
    with pytest.raises(KeyboardInterrupt):
        chaintag.train(unlabelled=rest, teacher=tagger)
    resumed, repeated = (chaintag.train(unlabelled=rest, teacher=tagger) for _ in range(2))
    assert sum(seen) - seen[2] == len(rest)
    assert weights(resumed) == weights(repeated)


def test_a_functions_labels_are_kept_only_under_its_key():
    def train(label, key):
        def teacher(texts):
            return [[(0, 3, label)] for _ in texts]

        teacher.cache_key = key
        return chaintag.train(unlabelled=Document("Ada lives."), teacher=teacher).types

    runs = [("A", None), ("B", None), ("C", 1), ("D", 1), ("E", 2)]
    assert [train(*each) for each in runs] == [["A"], ["B"], ["C"], ["C"], ["E"]]


def test_progress_gives_the_time_left(monkeypatch, caplog):
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=iter([0, 10]).__next__))
    with caplog.at_level(logging.INFO, "chaintag"):
        progress.logged_progress("Labelled", 7100, done_before=1000)(1100 / 7100)
    assert caplog.messages == ["Labelled 1,100 of 7,100 tokens, 10 a second: about 10 min left"]


@pytest.mark.parametrize("is_raw", [True, False])
def test_the_cap_counts_whole_sentences(is_raw):
    document = Document.from_tokens([["Ada", "ran", "."]] * 5)
    documents = [Document(document.text) if is_raw else document] * 3
    texts = read_unlabelled(documents, ReadOptions(), TokenizerSettings(), 23)
    assert [len(text.split.tokens.words) for text in texts] == [15, 6]


@pytest.mark.parametrize(
    ("width", "gap", "documents"), [(150, "\n", 40), (70, "\n", 1), (150, "\n\n", 1)]
)
def test_a_file_of_long_lines_has_a_text_on_each(tmp_path, width, gap, documents):
    (tmp_path / "a.txt").write_text(gap.join([("Rain fell in the old town. " * 9)[:width]] * 40))
    assert len(read_unlabelled(tmp_path, ReadOptions(), TokenizerSettings(), None)) == documents


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "give labelled data"),
        ({"teacher": len}, "give both"),
        ({"unlabelled": "Ada lives here.", "teacher": len}, r"Document\(text\)"),
        ({"unlabelled": Document(" "), "teacher": len}, "no unlabelled text"),
        ({"unlabelled": Document("a"), "teacher": "absent.chaintag"}, "cannot read the model"),
        ({"unlabelled": Document("a"), "teacher": len, "folds": 2}, "folds"),
        ({"unlabelled": Document("a"), "teacher": len, "learner": "hmm"}, "HMM"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ChaintagError, match=message):
        chaintag.train(**options)


def test_the_command_prints_three_scores(few, rest, split, model, tmp_path):
    for name, documents in {"few": few, "dev": split[1], "silver": rest[:5]}.items():
        (tmp_path / f"{name}.conll").write_text("".join(WRITERS["conll"](documents)), "utf-8")
    (tmp_path / "texts").mkdir()
    for number, document in enumerate(rest):
        (tmp_path / "texts" / f"{number}.txt").write_text(document.text, "utf-8")
    flags = "--unlabelled", "texts", "--teacher", model, "--silver", "silver.conll"
    done = run("train", "few.conll", *flags, "--dev", "dev.conll", "-o", "out", cwd=tmp_path)
    scores = dict(line.rsplit(None, 1) for line in done.stdout.splitlines()[1:])
    taggers = (
        chaintag.train(few, dev=split[1]),
        chaintag.load(model),
        chaintag.load(tmp_path / "out"),
    )
    expected = [f"{100 * tagger.evaluate(split[1]).f1:.2f}" for tagger in taggers]
    assert scores == dict(zip(["without a teacher", "teacher", "student"], expected, strict=True))
    assert "also an input" in run("train", *flags, "-o", model, cwd=tmp_path, status=1).stderr


def test_copies_in_lower_case_carry_their_originals_labels(split):
    examples = prepare(split[0], recipe_for())
    offsets, labels = examples.sequences.sentence_offsets, examples.sequences.labels
    copied = labels[offsets[examples.sentences] :]
    assert copied.any()
    assert np.array_equal(copied, labels[gather_ranges(offsets, examples.originals)[0]])
    others = np.setdiff1d(np.arange(examples.sentences), examples.originals)
    assert np.array_equal(examples.with_copies(others), others)
