"""Rules always win, and are stored in the model."""

import json
import pickle
import re

import pytest
from commands import run, run_here
from hypothesis import given
from hypothesis import strategies as st

import chaintag
from chaintag import ChaintagError, Document, Entity

TEXT = "Ada Lovelace filed REF-12x in London. Mail ada@example.org"


def found(tagger, text, **options):
    return [(entity.text, entity.label) for entity in tagger.tag(text, **options).entities]


@pytest.fixture(scope="module")
def ruled(split):
    rules = {"TICKET": r"re:REF-\d+", "ORG": "re:London", "EMAIL": "builtin:email"}
    return pickle.loads(pickle.dumps(chaintag.train(split[0], rule=rules)))


def test_rules_win_and_the_model_tags_the_rest(ruled):
    expected = [("REF-12", "TICKET"), ("London", "ORG"), ("ada@example.org", "EMAIL")]
    assert found(ruled, TEXT)[0] == ("Ada Lovelace", "PER")
    certain = [e for e in ruled.tag(TEXT).entities if e.confidence == 1]
    assert [(entity.text, entity.label) for entity in certain] == expected
    assert ruled.types == ["LOC", "MISC", "ORG", "PER", "TICKET", "EMAIL"]


def test_every_way_to_ask_knows_the_rules(ruled):
    assert ruled.nbest(TEXT, 3)[0].entities == ruled.tag(TEXT).entities
    assert all("B-TICKET" in best.tags[0] for best in ruled.nbest(TEXT, 3))
    by_token = {token.text: token.probabilities for token in ruled.marginals(TEXT)}
    assert by_token["REF-12"]["B-TICKET"] == by_token["London"]["B-ORG"] == 1
    sentences = [["See", "xREF-12x", "there"], ["REF-"], ["12"]]
    assert ruled.predict(sentences)[0][1] == "B-TICKET"
    assert ruled.predict(sentences) == ruled.tag(Document.from_tokens(sentences)).tags


def test_fixed_spans_win_over_rules(ruled):
    fixed = [Entity(30, 36, "CITY")]
    assert ("London", "CITY") in found(ruled, TEXT, fixed=fixed)
    expected = [ruled.tag(TEXT, fixed=fixed), ruled.tag(TEXT)]
    assert list(ruled.tag_many([TEXT, TEXT], fixed=[fixed, []], threads=2)) == expected
    for wrong in ([fixed], [fixed, [], []], fixed * 2):
        with pytest.raises(ChaintagError, match="one list of spans for each text"):
            list(ruled.tag_many([TEXT, TEXT], fixed=wrong))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("in NEW  york city hall", [("york city hall", "B")]),
        ("new York Citys", [("new York", "A")]),
        ("The US gave us Aids, AIDS and unesco", [("US", "A"), ("AIDS", "A"), ("unesco", "A")]),
        ("Oslo and New York Times", [("Oslo", "A")]),
    ],
)
def test_terms_match_whole_tokens_the_longest_first(tmp_path, text, expected):
    lists = {"A": "New York\nNew York City\nUS\nAIDS\nUNESCO\nOslo", "B": "York City Hall\nOslo"}
    for label, terms in (lists | {"O": "New York Times"}).items():
        (tmp_path / label).write_text(terms)
    tagger = chaintag.train(rule={label: tmp_path / label for label in "ABO"})
    assert found(tagger, text.replace("  ", " ")) == expected


def test_terms_match_in_a_model_of_characters(tmp_path):
    (tmp_path / "terms").write_text("서울\nNew York", "utf-8")
    tagger = chaintag.train(rule={"LOC": tmp_path / "terms"}, tokens="characters")
    assert found(tagger, "서울에서 New York로") == [("서울", "LOC"), ("New York", "LOC")]


@pytest.mark.parametrize(
    ("name", "right", "wrong"),
    [
        ("email", ["jo@example.org", "zoë.o'neil+x@bücher.example.de"], ["jo@localhost", "@jo"]),
        ("url", ["https://example.org/x_(y)?z=1", "www.example.org/a"], ["example", "http://"]),
        ("ip", ["192.0.2.1", "2001:db8::ff00:42", "::1"], ["999.1.1.1", "1.2.3.4.5", "10:30:45"]),
        ("phone", ["+44 20 7946 0958", "(202) 555-0143x12"], ["123-456-7890", "1996-08-22"]),
        ("phone:GB", ["020 7946 0958", "+1 202-555-0143"], ["020 79", "+1 23", "1996-08-22"]),
        ("card", ["4111 1111 1111 1111", "378282246310005"], ["4111 1111 1111 1112"]),
        ("iban", ["BE68 5390 0754 7034", "DE89370400440532013000"], ["DE89370400440532013001"]),
    ],
)
def test_builtin_rules(name, right, wrong):
    tagger = chaintag.train(rule={"X": f"builtin:{name}"})
    frames = "{}", "Use {}.", "(é {}), then", "见{}。", "in 2019 {} from 12 on"
    texts = [frame.format(item) for item in right + wrong for frame in frames]
    expected = [[item] * (item in right) for item in right + wrong for _ in frames]
    assert [[e.text for e in d.entities] for d in tagger.tag_many(texts)] == expected


def test_builtin_rules_match_between_the_commas_of_a_log():
    tagger = chaintag.train(rule={name: f"builtin:{name}" for name in ("ip", "card", "phone")})
    cells = ["10.0.0.1", "10.0.0.2", "4111111111111111", "415-555-2671"]
    assert [text for text, _ in found(tagger, f"7,{','.join(cells)},123")] == cells


@pytest.mark.parametrize(
    ("term", "text", "matches"),
    [
        ("Creutzfeldt–Jakob disease", "Creutzfeldt–Jakob disease", True),
        ("Help! The Musical", "Help! The Musical", True),
        ("Straße", "STRASSE", True),
        ("Οδυσσευς", "ΟΔΥΣΣΕΥΣ", True),
        ("Ada Lovelace", "Ada\r\nLovelace", True),
        ("Paris Hilton", "Paris\n\nHilton", False),
        ("Paris Hilton", "Paris\tHilton", False),
    ],
)
def test_a_term_matches_in_any_case_and_across_sentences(term, text, matches, tmp_path):
    (tmp_path / "terms").write_text(term, "utf-8")
    tagger = chaintag.train(rule={"X": tmp_path / "terms"})
    assert found(tagger, f"See {text}.") == [(text, "X")] * matches
    assert not any(d.entities for d in tagger.tag_many(["Paris", "", "Hilton"]))


@given(st.lists(st.text("ab1 .\n\u200e\ud800", max_size=20), max_size=6))
def test_matches_stay_in_their_own_texts(texts):
    tagger = chaintag.train(rule={"X": [r"re:^a|1[ .\n]*b?", r"re:\s+"]})
    together = list(tagger.tag_many(texts))
    assert together == list(map(tagger.tag, texts))
    for document in together:
        assert "".join(e.text for e in document.entities).count("1") == document.text.count("1")
        assert all(
            e.text == e.text.strip() == document.text[e.start : e.end] for e in document.entities
        )


def test_a_regular_expression_that_would_backtrack_for_ever():
    assert found(chaintag.train(rule={"X": "re:(a+)+b"}), "a" * 400 + " ab") == [("ab", "X")]


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ("X=re:(a", "not valid"),
        ("X=re:(?<=a)b", "no look-around"),
        ("X=re:a*", "empty text"),
        ("X=builtin:fax", "Choose from email"),
        ("X=builtin:id:nl.nothing", "python-stdnum has no number"),
        ({"X": re.compile("a b", re.VERBOSE)}, "verbose"),
        ("X=absent.txt", "cannot be read"),
        ("builtin:email", "TYPE=SOURCE"),
        ({"X": 3}, "a rule is"),
    ],
)
def test_a_bad_rule_is_refused_before_any_data_is_read(rule, message):
    with pytest.raises(ChaintagError, match=message):
        chaintag.train("no such data", rule=rule)


def test_training_further_keeps_the_rules(ruled, split):
    further = chaintag.train(split[1], init=ruled, rule={"MAIL": "re:Mail"}, dev=split[1])
    assert {("REF-12", "TICKET"), ("Mail", "MAIL")} <= set(found(further, TEXT))
    assert further.training["dev_f1"] == further.evaluate(split[1]).f1


def test_inspect_names_the_rule(tmp_path):
    (tmp_path / "cities.txt").write_text("london\n")
    run("train", "--rule", "CITY=cities.txt", "-o", "model", cwd=tmp_path)
    (tmp_path / "cities.txt").unlink()
    shown = run("inspect", tmp_path / "model", "--text", TEXT).stdout
    assert shown == "London: CITY, by the rule CITY=cities.txt\n"
    described = json.loads(run("inspect", tmp_path / "model", "--json").stdout)
    assert described["knowledge"]["rules"] == ["CITY=cities.txt"]


def test_training_can_start_from_rules_alone(split):
    rules = chaintag.train(rule={"EMAIL": "builtin:email"}, sentences="lines")
    tagger = chaintag.train(split[0], init=rules)
    expected = chaintag.train(split[0], rule={"EMAIL": "builtin:email"}, sentences="lines")
    text = "Ada Lovelace wrote to jo@example.org\nfrom London."
    assert tagger.tag(text).entities[1].label == "EMAIL"
    assert (tagger.types, tagger.training) == (expected.types, expected.training)


@pytest.mark.parametrize("tokens", ["words", "whitespace"])
@pytest.mark.parametrize(
    ("term", "text", "expected"),
    [
        ("Jan", "I spoke to Jan. Bring it", ["Jan"]),
        ("Lund", "(Lund-based), anti‑Lund, Lund’s, Lunds", ["Lund"] * 3),
        ("Buy-Back", "Buy‑Back and buy–back", ["Buy‑Back", "buy–back"]),
        ("Işık", "IŞIK'ın ve ışık", ["IŞIK", "ışık"]),
        ("Don", "I don't", []),
        ("Brien", "O'Brien", []),
        ("2024", "2024-05-03 and 1.2024", []),
    ],
)
def test_a_term_matches_words_inside_tokens(term, text, expected, tokens, tmp_path):
    (tmp_path / "terms").write_text(term, "utf-8")
    tagger = chaintag.train(rule={"X": tmp_path / "terms"}, tokens=tokens)
    assert [text for text, _ in found(tagger, text)] == expected
    assert tagger.predict([["A", "Lund-based", "firm"]]) == [["O"] * 3]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'term,id\n"Holt, Berg",H1\nStraße,S2\nOslo,\n'),
        (
            "a.csv",
            "\ufeffFirms;;\r\n;;\r\nID;Name;\r\nH1;Holt, Berg;\r\nS2;Straße;\r\n;Oslo;\r\n;;\r\n",
        ),
        ("a.tsv", "id\tfirm\nH1\tHolt, Berg\nS2\tStraße\n\u200e\t\u200e\n\tOslo"),
        ("a.txt", "term\tid\nHolt, Berg\tH1\nStraße\tS2\nOslo\n"),
    ],
)
def test_a_table_of_terms_gives_each_match_its_id(name, content, tmp_path):
    (tmp_path / name).write_bytes(content.encode())
    tagger = pickle.loads(pickle.dumps(chaintag.train(rule={"X": tmp_path / name})))
    tagged = tagger.tag("A term, name, id or firm: HOLT, BERG, STRASSE, Oslo")
    assert [entity.id for entity in tagged.entities] == ["H1", "S2", None]
    assert ["id" in span for span in tagged.to_dict()["entities"]] == [True, True, False]
    assert pickle.loads(pickle.dumps(tagged)) == tagged


def test_a_term_that_a_comma_would_cut_is_refused(tmp_path):
    (tmp_path / "a.csv").write_text("Oslo\nHolt, Berg & Co\n")
    with pytest.raises(ChaintagError, match=r"a.csv, line 2: .* in quotes"):
        chaintag.train(rule={"X": tmp_path / "a.csv"})


def test_tables_have_the_ids(model, tmp_path):
    (tmp_path / "terms.csv").write_text("term,id\nlondon,007\n")
    (tmp_path / "notes.csv").write_text("id,text\n5,Ada Lovelace lived in London.\n")
    flags = "--rule", f"CITY={tmp_path / 'terms.csv'}", "--to", "csv", "--types", "CITY"
    with pytest.warns(chaintag.ChaintagWarning, match="input_id"):
        written = run_here("tag", model, tmp_path / "notes.csv", *flags).stdout
    assert written.split() == [
        "input_id,row,start,end,label,entity,confidence,id",
        "5,0,22,28,CITY,London,1.0,007",
    ]


def test_rules_for_one_run_win_over_the_models_own(ruled, tmp_path):
    ruled.save(tmp_path / "model")
    tagger = chaintag.load(tmp_path / "model", rule={"O": re.compile("LONDON", re.IGNORECASE)})
    assert "London" not in dict(found(tagger, TEXT))
    assert found(tagger, TEXT, types=["TICKET"]) == [("REF-12", "TICKET")]


def test_a_compiled_pattern_is_its_expression(split, tmp_path):
    for name, pattern in {"a": re.compile("lon+", re.IGNORECASE), "b": "(?i)lon+"}.items():
        chaintag.train(split[1], pattern={"p": pattern}).save(tmp_path / name)
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


@pytest.mark.parametrize("content", ["Drugs\naspirin;1\nzinc;2\n", ",drug\n0,aspirin\n1,zinc\n"])
def test_a_table_of_terms_without_the_usual_header(content, tmp_path):
    (tmp_path / "a.csv").write_text(content)
    tagger = chaintag.train(rule={"X": tmp_path / "a.csv"})
    assert found(tagger, "1 drug: aspirin") == [("aspirin", "X")]
