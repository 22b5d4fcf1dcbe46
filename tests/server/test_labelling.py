"""chaintag label, through the routes that its page calls."""

import json
import stat

import pytest
from commands import run_here
from labelling_page import Person, labelling, started

import chaintag
from chaintag import ChaintagError
from chaintag.errors import DataError, UsageError
from chaintag.jobs.sentences import sentences_in
from chaintag.tagger.inspection import certainties

MENU = """We had 🍜 ramen for $12. The service was slow.

Try the pad thai! It costs $9.

אכלנו שקשוקה אתמול. The ramenya was shut.
"""


@pytest.fixture
def menu(tmp_path):
    (tmp_path / "menu.txt").write_text(MENU, "utf-8")
    return tmp_path / "menu.txt"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "labels"


@pytest.fixture
def seldom_trained(monkeypatch):
    """Train after every 50th answer, at once. That is cheap, and leaves nothing to timing."""
    from chaintag.server.labelling.answer_retrainer import AnswerRetrainer

    def retrain(learner):
        if len(learner._answers.by_id) % 50 == 0:
            learner._model_of(learner._documents())

    monkeypatch.setattr(AnswerRetrainer, "retrain", retrain)


def stored(folder):
    return {d.text: [(e.text, e.label) for e in d.entities] for d in chaintag.read(folder)}


def test_only_accepted_sentences_are_labels_and_they_outlast_a_kill(menu, out):
    menu.chmod(0o600)
    with started(menu, "--type", "Dish", "--type", "Price=an amount", "-o", out) as service:
        person = Person(service)
        assert person.ask("/sentence")["types"] == [["Dish", ""], ["Price", "an amount"]]
        ramen = person.find("RAMEN")
        assert (ramen["words"][3], ramen["after"][0]) == ("ramen", "The service was slow.")
        person.answer(ramen, (2, 4, "Dish"))
        person.settled()
        assert chaintag.load(out / "model.chaintag").types == ["Dish"]
        person.answer(person.find("slow"), (1, 2, "Dish"), verdict="skip")
        person.answer(person.find("שקשוקה"), (1, 2, "Dish"))
        foreign = service.post("/sentence", json={}, headers={"origin": "http://example.org"})
        assert foreign.status_code == 403
        assert "default-src 'none'" in service.get("/").headers["content-security-policy"]
        with pytest.raises(ChaintagError, match="another chaintag label"):
            run_here("label", menu, "--type", "Dish", "-o", out, "--port", 0)
        assert "ramen" not in service.log
    assert stored(out) == {
        "We had 🍜 ramen for $12.": [("🍜 ramen", "Dish")],
        "אכלנו שקשוקה אתמול.": [("שקשוקה", "Dish")],
    }
    for name in ("accepted.jsonl", ".skipped.jsonl", "model.chaintag"):
        assert stat.S_IMODE((out / name).stat().st_mode) == 0o600
    assert chaintag.train(out).types == ["Dish"]

    with labelling(menu, out, ["Price"]) as person:
        progress = person.settled()
        assert [one["verdict"] for one in progress["answers"]] == ["accept", "skip", "accept"]
        assert progress["entities"] == [0, 2]
        left = []
        while sentence := person.next():
            left.append(sentence["words"][1])
            person.answer(sentence)
        assert sorted(left) == ["costs", "ramenya", "the"]


def test_an_answer_counts_once_and_replaces_only_what_its_tab_saw(menu, out):
    with labelling(menu, out, ["Dish"]) as person:
        sentence = person.find("thai")
        for _ in range(2):
            revision = person.answer(sentence, (2, 4, "Dish"))["revision"]
        person.answer(sentence, (3, 4, "Dish"), status=409)
        person.answer(sentence, verdict="withdraw", status=409)
        assert stored(out) == {"Try the pad thai!": [("pad thai", "Dish")]}
        revision = person.answer(sentence | {"revision": revision}, (3, 4, "Dish"))["revision"]
        assert stored(out) == {"Try the pad thai!": [("thai", "Dish")]}
        assert person.settled()["accepted"] == 1
        person.answer(sentence | {"revision": revision}, verdict="withdraw")
        assert person.settled()["accepted"] == 0
    assert not list(out.iterdir())


def test_bad_spans_and_failed_saves_change_nothing(menu, out):
    with labelling(menu, out, ["Dish"]) as person:
        sentence = person.find("thai")
        for spans in ([(2, 9, "Dish")], [(2, 4, "Wine")], [(2, 4, "Dish"), (3, 4, "Dish")]):
            person.answer(sentence, *spans, status=422)
        person.answer(sentence | {"id": "unknown"}, status=404)
        (out / "accepted.jsonl").mkdir()
        assert "cannot be written" in person.answer(sentence, status=507)["detail"]
        assert person.settled()["accepted"] == 0
        (out / "accepted.jsonl").rmdir()
        person.answer(sentence)
    with labelling(menu, out, ["Dish"]) as person:
        assert person.settled()["accepted"] == 1


def test_answers_outlast_their_texts_and_edits_by_hand(menu, out):
    with labelling(menu, out, ["Dish"]) as person:
        person.answer(person.find("thai"), (2, 4, "Dish"))
    path = out / "accepted.jsonl"
    added = {"text": "Dumplings!", "entities": [{"start": 0, "end": 4, "label": "Dish"}], "by": "x"}
    path.write_text(path.read_text("utf-8") + json.dumps(added) + "\n", "utf-8")
    menu.write_text("Nothing else is left.", "utf-8")
    with labelling(menu, out, ["Dish"]) as person:
        latest, first = person.settled()["answers"]
        assert (latest["words"], first["spans"][0]["start"]) == (["Dump", "lings", "!"], 2)
        person.answer(latest, (0, 2, "Dish"))
        person.answer(person.next())
    assert [d.meta.get("by") for d in chaintag.read(out)] == [None, "x", None]
    assert stored(out)["Dumplings!"] == [("Dumplings", "Dish")]

    path.write_text(damaged := path.read_text("utf-8") + '{"text": \n', "utf-8")
    with pytest.raises(DataError, match=r"accepted.jsonl, line 4"):
        labelling(menu, out)
    assert path.read_text("utf-8") == damaged


def test_rules_prelabel_and_their_matches_come_first(menu, out):
    with labelling(menu, out, ["Dish"], rule=[r"Price=re:\$\d+", r"Dish=re:ramen\b"]) as person:
        sentence = person.next()
        marked = {"".join(sentence["words"][s["start"] : s["end"]]) for s in sentence["spans"]}
        assert marked in ({"$9"}, {"ramen", "$12"})
        assert person.settled()["accepted"] == 0 and not list(out.iterdir())


def test_a_model_prelabels_the_sentence_that_it_is_least_sure_of(split, model, tagger, tmp_path):
    texts = list(dict.fromkeys(sentence.text for sentence in sentences_in(split[1])))
    path = tmp_path / "texts.jsonl"
    records = (json.dumps({"tokens": text.split()}) + "\n" for text in texts)
    path.write_text("".join(records), "utf-8")
    documents = [chaintag.Document.from_tokens([text.split()]) for text in texts]
    ranked = [text for _, text in sorted(zip(certainties(tagger, documents), texts, strict=True))]
    with labelling(path, tmp_path / "labels", ["PER", "ORG"], model=str(model)) as person:
        sentence = person.next()
        assert " ".join(sentence["words"]) in ranked[:3]  # the others may be set aside
        for document in tagger.tag_many(documents[:20]):
            found = person.find(document.text)
            labels = [e.label for e in document.entities if e.label in ("PER", "ORG")]
            assert [span["label"] for span in found["spans"]] == labels


def test_one_sentence_in_five_is_held_out_and_scored(sample, out, seldom_trained):
    gold = {sentence.words: sentence.spans for sentence in sentences_in(chaintag.read(sample))}
    with labelling(sample, out) as person:
        sentence = person.next()
        for _ in range(150):
            sentence = person.answer(sentence, *gold[tuple(sentence["words"])])["sentence"]
    with labelling(sample, out) as person:
        curve = person.settled()["learning"]["curve"]
    documents = chaintag.read(out)
    assert [d.meta["held_out"] for d in documents] == [False, False, False, False, True] * 30
    model = chaintag.load(out / "model.chaintag")
    scores, last = model.evaluate(documents[4::5]), curve[-1]
    assert model.training["sentences"] == 120
    assert [point["documents"] for point in curve] == [15, 30, 60, 90, 120]
    assert last["interval"][0] < last["f1"] == scores.f1 < last["interval"][1]
    assert last["types"]["PER"]["f1"] == scores.types["PER"].f1
    assert last["gain"]["f1"] == pytest.approx(last["f1"] - curve[2]["f1"])


def test_the_outlook_follows_the_gain(split, tagger):
    from chaintag.server.labelling.held_out import held_out_curve

    def outlook(held_out, learn):
        *_, last = held_out_curve(split[0][:8], held_out, tagger.types, learn)
        return last.gain.outlook

    weak = chaintag.train(split[0][:1])
    assert outlook(split[1], lambda part: tagger if len(part) == 8 else weak) == "helps"
    assert outlook(split[1], lambda part: tagger) == "levelled off"
    few = [sentence.excerpt().document for sentence in sentences_in(split[1][:1])][:6]
    assert outlook(few, lambda part: tagger) == "too early"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name what to label"),
        (["--type", "A,B"], "one name"),
        (["--review", "--type", "A"], "from the data"),
        (["--type", "A", "-o", "."], "lie in one another"),
    ],
)
def test_bad_usage(menu, monkeypatch, arguments, message):
    monkeypatch.chdir(menu.parent)
    with pytest.raises(UsageError, match=message):
        run_here("label", menu, "-o", "labels", "--port", 0, *arguments)


def test_a_model_of_the_users_own_is_not_replaced(menu, out):
    out.mkdir()
    (out / "model.chaintag").write_text("mine")
    with pytest.raises(ChaintagError, match="would be replaced"):
        labelling(menu, out)


def test_chosen_sentences_teach_more(corpora, out, seldom_trained):
    from labelling import annotate

    train = corpora / "conll2003" / "eng.train"
    with labelling(train, out) as person:
        annotate(person.client, train, 10_000, waits=False)
    model = chaintag.load(out / "model.chaintag")
    assert model.training["tokens"] <= 10_000
    assert model.evaluate(corpora / "conll2003" / "eng.testa").f1 >= 0.82
