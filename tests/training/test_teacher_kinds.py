"""What each kind of teacher is handed, and teachers in a model's place."""

import json
import re
import sqlite3

import numpy as np
import pytest
from commands import run_here

import chaintag
from chaintag import ChaintagError, ChaintagWarning, Document
from chaintag.core.storage import opened
from chaintag.features.dense import encoder as encoder_module
from chaintag.features.dense.spacing import Joined, sentence_as_written
from chaintag.features.dense.transformer import Subwords, Transformer
from chaintag.formats.entity_strings import EntityString, find_strings
from chaintag.schemes import split_tag
from chaintag.tagger.model import source_kind
from chaintag.text import TokenizerSettings, align
from chaintag.training.teachers.classifier import ClassifierTeacher, tags_of

pytestmark = [
    pytest.mark.usefixtures("own_cache"),
    pytest.mark.filterwarnings("ignore:.*too few entities"),
]

BERT = {"hidden_size": 8, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 8}
SCRIPT = """import re

def years(texts):
    return [
        None if "skip" in text else [(*m.span(), "YEAR") for m in re.finditer(r"\\d{4}", text)]
        for text in texts
    ]

def broken(texts):
    return 1 / 0
"""


def pizzas(texts):
    return [[(*match.span(), "Dish") for match in re.finditer("pizza", text)] for text in texts]


@pytest.fixture
def script(tmp_path):
    (tmp_path / "own.py").write_text(SCRIPT)
    return tmp_path / "own.py"


def test_a_function_gets_short_passages_of_whole_lines(tmp_path):
    def teacher(texts):
        seen.extend(texts)
        return pizzas(texts)

    seen, lines = [], [f"we want a large pizza for {number} hungry people" for number in range(300)]
    (tmp_path / "queries.txt").write_text("\n".join(lines))
    student = chaintag.train(unlabelled=tmp_path / "queries.txt", teacher=teacher)
    assert max(len(text.split()) for text in seen) <= 200
    assert "\n".join(seen).split("\n") == lines
    assert student.training["teacher_agreement"] == 1


def test_none_skips_a_passage_and_is_not_no_entity():
    def teacher(texts):
        return [None if "Bob" in text else pizzas([text])[0] for text in texts]

    text = " ".join(f"{name} ate pizza {n} times." for name in ("Ada", "Bob") for n in range(33))
    with pytest.warns(ChaintagWarning, match="1 of 2 passages unlabelled"):
        student = chaintag.train(unlabelled=Document(text), teacher=teacher)
    assert student.training["silver_tokens"] == 33 * 6
    with pytest.raises(ChaintagError, match="labelled no text"), pytest.warns(ChaintagWarning):
        chaintag.train(unlabelled=Document("Bob ate."), teacher=teacher)


def test_too_little_text_and_labels_that_cannot_be_learned_get_a_warning(split, tagger):
    with pytest.warns(ChaintagWarning, match="too few entities"):
        chaintag.train(unlabelled=split[0], teacher=tagger, max_tokens=669)
    random = np.random.default_rng(0)

    def teacher(texts):
        return [[(0, 2, random.choice(list("ABCDE")))] for _ in texts]

    texts = [Document(f"We saw {number} of them.") for number in range(200)]
    with pytest.warns(ChaintagWarning, match="agrees poorly"):
        student = chaintag.train(unlabelled=texts, teacher=teacher)
    assert student.training["silver_tokens"] == 200 * 6


def test_a_full_disk_costs_only_the_cache(split, tagger, monkeypatch):
    def nearly_full(*arguments, **options):
        store = connect(*arguments, **options)
        store.execute("PRAGMA max_page_count = 3")  # enough for an empty table
        return store

    connect = sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", nearly_full)
    with pytest.warns(ChaintagWarning, match="disk is full.*Free some space") as warned:
        student = chaintag.train(unlabelled=split[0], teacher=tagger)
    assert sum("cannot be kept" in str(each.message) for each in warned) == 1
    assert student.training["silver_tokens"] == sum(len(d.tokens.words) for d in split[0])


def test_a_full_disk_keeps_encodings_in_memory(tiny_transformer, monkeypatch):
    encoder = encoder_module.Encoder(str(tiny_transformer("BertModel", **BERT)))
    expected = np.array(encoder.encode_corpus([["a", "b"]]))
    with open("/dev/full", "wb") as full, pytest.warns(ChaintagWarning, match="No space"):  # noqa: PTH123
        monkeypatch.setattr(encoder_module.tempfile, "TemporaryFile", lambda **_: full)
        assert np.array_equal(encoder.encode_corpus([["a", "b"]]), expected)


def test_a_spacy_pipelines_span_groups_and_key():
    nlp = pytest.importorskip("spacy").blank("en")
    ruler = nlp.add_pipe("span_ruler")
    ruler.add_patterns([{"label": "PER", "pattern": "Ada"}])
    nlp.cache_key = "1"
    assert chaintag.train(unlabelled=Document("Ada lives."), teacher=nlp).types == ["PER"]
    ruler.clear()
    assert chaintag.train(unlabelled=Document("Ada lives."), teacher=nlp).types == ["PER"]


@pytest.mark.parametrize(
    ("labels", "types"),
    [
        ("O PER E-MAIL", "PER E-MAIL"),
        ("O E-MAIL", "E-MAIL"),
        ("O PER I-BEAM S-BAHN LOC", "PER I-BEAM S-BAHN LOC"),
        ("O B-PER I-PER E-MAIL", "PER E-MAIL"),
        ("O B-E-MAIL I-E-MAIL", "E-MAIL"),
        ("o b-per i-per", "per"),
        ("O B-PER I-PER L-PER U-PER", "PER"),
        ("O PER VITAMIN-B", "PER VITAMIN-B"),
    ],
)
def test_a_classifiers_labels(labels, types):
    assert {split_tag(tag)[1] for tag in tags_of(labels.split())} == {"", *types.split()}


@pytest.mark.parametrize(
    ("document", "expected"),
    [
        (Document("我用iPhone 12在北京。"), "我用iPhone 12在北京。"),
        (Document("ไปกรุงเทพ วันนี้"), "ไปกรุงเทพ วันนี้"),
        (Document.from_tokens([["北", "京", "的", "New", "York"]]), "北京的New York"),
        (Document("Ada's (old) town."), "Ada 's ( old ) town ."),
    ],
)
def test_spaces_are_as_written_in_scripts_without_them(document, expected):
    [split] = align([document], TokenizerSettings())
    words = sentence_as_written(split.tokens.words, split.tokens.starts)
    assert "".join(w if isinstance(w, Joined) else f" {w}" for w in words)[1:] == expected


def test_only_new_models_give_the_text_as_written(tiny_transformer, monkeypatch):
    def spy(self, words):
        joins.append(sum(isinstance(word, Joined) for word in words))
        return split(self, words)

    joins, split = [], Transformer._split
    monkeypatch.setattr(Transformer, "_split", spy)
    data = [Document("我在北京", [(2, 4, "LOC")])]
    new = chaintag.train(data, encoder=tiny_transformer("BertModel", **BERT), epochs=1)
    content = new._model.to_record().to_bytes()
    with opened(content, "tagger") as record:
        del record.settings["encoder"]["as_written"]
        older = record.to_bytes()
    for model in (content, older):
        chaintag.load(model).tag("我在北京")
    assert (joins[0], *joins[-2:]) == (3, 3, 0)


def test_words_that_share_a_subword_share_its_entity(tiny_transformer):
    names = {0: "O", 1: "B-LOC", 2: "I-LOC"}
    folder = tiny_transformer("BertForTokenClassification", **BERT, id2label=names)
    teacher = ClassifierTeacher(str(folder))
    _, words, numbers = teacher._transformer._split(["in", "lon", Joined("don"), "or", "rome"])
    assert (words.tolist(), numbers.tolist()) == ([0, 1, 2, 3, 4], [0, 1, 1, 2, 3])
    subwords = Subwords(np.eye(3)[[0, 1, 0, 1]][numbers], words, numbers)
    assert teacher._spans(subwords) == [(1, 3, "LOC"), (4, 5, "LOC")]
    record = json.loads(run_here("tag", folder, "--text", "a b c d e f g").stdout)
    [expected] = teacher.label([Document(record["text"])])
    assert [e["text"] for e in record["entities"]] == [e.text for e in expected] != []


@pytest.mark.parametrize(
    ("text", "strings", "expected", "missing"),
    [
        ("art in a part of art", ["art"], [(0, 3), (17, 20)], 0),
        ("a party for 3.5", ["art", "5", ""], [], 3),
        ("pizza at Pizza Hut", ["pizza", "pizza hut"], [(0, 5), (9, 18)], 0),
        ("us and the US", ["US"], [(11, 13)], 0),
        ("at Joe ’s bar", ["Joe's"], [(3, 9)], 0),
        ("我在北京", ["北京"], [(2, 4)], 0),
        ("서울에서 왔다", ["서울"], [(0, 2)], 0),
    ],
)
def test_strings_are_found_as_whole_tokens(text, strings, expected, missing):
    for tokens in (None, next(align([Document(text)], TokenizerSettings())).tokens):
        found, count = find_strings(text, [EntityString(s, "X") for s in strings], tokens)
        assert ([(e.start, e.end) for e in found], count) == (expected, missing)


def test_a_string_with_two_types_has_them_in_turn():
    found, _ = find_strings("Paris in Paris", [EntityString("Paris", t) for t in ("PER", "LOC")])
    assert [entity.label for entity in found] == ["PER", "LOC"]


def test_a_function_in_a_file_tags_with_rules_into_any_output(script, tmp_path):
    command = "tag", f"{script}:years", "--text", "From 1815 to 1852", "--rule", "END=re:1852"
    assert run_here(*command, "--to", "text").stdout == "From [1815 YEAR] to [1852 END]\n"
    assert run_here(*command, "--to", "redacted").stdout == "From [YEAR] to [END]\n"
    assert "1815 B-YEAR" in run_here(*command, "--to", "conll").stdout.replace("\t", " ")
    assert "1852 END" not in run_here(*command, "--types", "YEAR", "--to", "text").stdout
    (tmp_path / "a.txt").write_text("In 1815")
    run_here("tag", f"{script}:years", tmp_path / "a.txt", "-o", f"{tmp_path}/out/")
    [output] = (tmp_path / "out").glob("*.jsonl")
    assert json.loads(output.read_text())["entities"][0]["text"] == "1815"


def test_a_function_in_a_file_is_scored_and_teaches(script, tmp_path):
    records = [{"text": f"{w} 1815 and 99", "entities": [[5, 9, "YEAR"]]} for w in ("born", "skip")]
    records[0]["entities"].append([14, 16, "YEAR"])
    gold = tmp_path / "gold.jsonl"
    gold.write_text("\n".join(map(json.dumps, records)))
    with pytest.warns(ChaintagWarning, match="1 of 2 passages"):
        scores = json.loads(run_here("evaluate", f"{script}:years", gold, "--json").stdout)
    assert (scores["precision"], scores["recall"]) == (1, 0.5)
    student = chaintag.train(unlabelled=Document("In 1815"), teacher=f"{script}:years")
    assert student.types == ["YEAR"]


@pytest.mark.parametrize(
    ("suffix", "flags", "message"),
    [
        (":broken", [], r"own\.py, line 10: ZeroDivisionError"),
        (":absent", [], "no function 'absent'"),
        ("", [], "name the function"),
        (":years", ["--min-confidence", "0.5"], "needs a trained model"),
        (":years", ["--type", "X"], "Give its URL"),
        (":years", ["-o", "own.py"], "also an input"),
    ],
)
def test_bad_teachers_in_a_models_place(script, monkeypatch, suffix, flags, message):
    monkeypatch.chdir(script.parent)
    with pytest.raises(ChaintagError, match=message):
        run_here("tag", f"own.py{suffix}", "--text", "a", *flags)


def test_a_mistyped_file_name_is_no_name_on_the_hub(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "models").mkdir()
    for name in ("ner", "ner.chaintg", "modles/ner.chaintag", "models/ner", "./a", "/a", "a/b/c"):
        assert source_kind(name) == "file"
        with pytest.raises(ChaintagError, match="cannot read the model"):
            chaintag.train(unlabelled=Document("a"), teacher=name)
    for name in ("dslim/bert-base-NER", "some/ner-v2.1", "roberta-base", "bert-base-cased"):
        assert source_kind(name) == "transformer"
