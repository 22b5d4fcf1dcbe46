"""Patterns, templates, the tokeniser's options, and what a model stores."""

import numpy as np
import pytest

import chaintag
from chaintag import ChaintagError, ChaintagWarning, Document
from chaintag.errors import UsageError
from chaintag.tagger.inspection import explain


def words(random, count, length=7):
    return ["".join(random.choice(list("bcdfghklmnprst"), length)) for _ in range(count)]


def reloaded(tagger):
    return chaintag.load(tagger._model.to_record().to_bytes())


def test_a_pattern_is_evidence_whose_worth_is_learned():
    """Only a doubled letter in its middle marks a code."""
    random = np.random.default_rng(0)
    halves = words(random, 1200, 6)
    codes = [
        f"{a}{'aeiou'[n % 5]}{'aeiou'[(n + n % 2) % 5]}{b}"
        for n, (a, b) in enumerate(zip(halves[::2], halves[1::2], strict=True))
    ]
    documents = [
        Document(f"see {c} now", [(4, 18, "CODE")] * (n % 2 == 0)) for n, c in enumerate(codes)
    ]
    train, test = documents[:100], documents[100:]
    tagger = reloaded(chaintag.train(train, pattern={"doubled": "aa|ee|ii|oo|uu"}))
    assert tagger.evaluate(test).f1 == 1 > chaintag.train(train).evaluate(test).f1 + 0.1
    [entity] = explain(tagger, Document(test[0].text))
    assert "a match of doubled" in entity["contributions"][0]["feature"]
    assert sum(part["contribution"] for part in entity["contributions"]) == pytest.approx(
        entity["score"], abs=1e-3
    )


def test_a_template_adds_a_feature():
    names = words(np.random.default_rng(0), 200)
    documents = [
        Document(f"{'ab'[n % 2]} x x x x x {name}", [(12, 19, "AB"[n % 2])])
        for n, name in enumerate(names)
    ]
    train, test = documents[:100], documents[100:]
    assert reloaded(chaintag.train(train, feature=["lower[-6]"])).evaluate(test).f1 == 1
    assert chaintag.train(train).evaluate(test).f1 < 0.7


@pytest.mark.parametrize(
    "template",
    [
        *("names: lower[1..4]", "names: lower.gram3[0]", "lower.gram3[0] word[1]"),
        *("lower[1..4] word[0]", "lower[run_end..3]", "sentence_case[-1..1]", "lower[4..1]"),
        *("lower[]", "lower[run_end1]", ": lower[0]", "word[0] word[1] word[2]", "", "sound[0]"),
        *("cluster0[0]", "lexicon:absent[0]", "pattern:absent[0]"),
    ],
)
def test_a_template_that_would_be_misread_is_refused(split, template):
    with pytest.raises(UsageError, match="feature"):
        chaintag.train(split[0], feature=[template])


def tokens(tagger, text):
    return [
        [len(tags) for tags in tagger.nbest(text, 1)[0].tags],
        [t.text for t in tagger.marginals(text)],
    ]


def test_the_tokenisers_options_are_stored(tmp_path):
    data = Document("Ada lives here.", [(0, 3, "PER")])
    (tmp_path / "short.txt").write_text("Jl\nKec.\n")

    def split(text, **options):
        return tokens(reloaded(chaintag.train(data, **options)), text)

    assert split("Jl. Raya\nKec. X")[0] == [2, 3, 1]
    assert split("Jl. Raya", abbreviations=tmp_path / "short.txt") == [[2], ["Jl.", "Raya"]]
    assert split("A, b. C\nd", tokens="whitespace", sentences="lines") == [
        [3, 1],
        ["A,", "b.", "C", "d"],
    ]
    assert split("Ab. C", tokens="characters", sentences="none") == [[4], ["A", "b", ".", "C"]]
    with pytest.raises(UsageError, match="tokens is one of"):
        split("", tokens="subwords")


def test_options_that_the_datas_tokens_contradict_get_a_warning(split):
    with pytest.warns(ChaintagWarning, match="own tokens are not characters"):
        chaintag.train(split[0][:2], tokens="characters")


def test_characters_are_chosen_where_spans_end_inside_words():
    cities = ["서울", "부산", "대구", "인천", "광주"]
    documents = [
        Document(f"나는 {c}{end} 간다", [(3, 5, "LOC")]) for c in cities for end in "에로의을은"
    ]
    tagger = reloaded(chaintag.train(documents))
    assert [e.text for e in tagger.tag("나는 부산에 간다").entities] == ["부산"]
    features = [part["feature"] for part in explain(tagger, documents[0])[0]["contributions"]]
    assert any("spacing" in feature for feature in features)
    assert not chaintag.train(documents, tokens="words")._model.tokenizer.by_character


def test_short_records_that_are_labelled_throughout_are_one_sentence_each():
    spans = [(0, 2, "NUMBER"), (3, 13, "STREET"), (14, 19, "CITY")]
    documents = [Document(f"{n} Elm Walkw. Leeds", spans) for n in (10, 20)]
    assert tokens(chaintag.train(documents), "30 Oak Prom. York")[0] == [5]
    assert tokens(chaintag.train(documents, sentences="auto"), "30 Oak Prom. York")[0] == [4, 1]


@pytest.mark.parametrize(
    ("text", "outside"),
    [
        ("Offices:\nLondon\nParis\nBerlin", "\n"),
        ("Kind regards\nPeter Miller\nSales Manager\nAcme Ltd.\nLondon", "\n"),
        ("Peter Miller\tJohn Carter", "\t"),
        ("The Berlin–Madrid flight", "–"),
        ("We met \u200ePeter Miller\u200e today.", "\u200e"),
    ],
)
def test_what_no_entity_holds(tagger, text, outside):
    entities = tagger.tag(text).entities
    assert entities
    assert not any(outside in entity.text for entity in entities)


@pytest.mark.parametrize("learner", ["crf", "ssvm", "hmm"])
def test_min_documents_keeps_rare_strings_out_of_the_file(learner):
    rare = [f"{name.title()}" for name in words(np.random.default_rng(0), 200, 9)]
    documents = [
        Document.from_tokens(
            [["Ask", name, "or", name, "Zzq.", "now"][: 6 if n == 0 else 4]] * 3,
            [["O", "B-PER", "O", "B-PER", "O", "O"][: 6 if n == 0 else 4]] * 3,
        )
        for n, name in enumerate(rare)
    ]

    def stored(**options):
        tagger = chaintag.train(documents + documents[:50], learner=learner, **options)
        content = tagger._model.to_record().to_bytes().lower()
        parts = [part.lower() for name in rare for part in (name, name[-5:])] + ["zzq."]
        return tagger, [part for part in parts if part.encode() in content]

    assert "zzq." in stored()[1]
    assert len(stored()[1]) > 10
    tagger, leaked = stored(min_documents=2)
    assert leaked == []
    assert tagger.predict([["Ask", "Newname"]]) == [["O", "B-PER"]]


def test_init_keeps_its_features_and_tokeniser(tagger, split):
    for options in ({"pattern": {"a": "b"}}, {"tokens": "words"}, {"min_documents": 2}):
        with pytest.raises(ChaintagError, match="init keeps"):
            chaintag.train(split[1], init=tagger, **options)
