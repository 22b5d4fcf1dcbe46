"""With --learn, the service stores annotations and learns from them."""

import json
import re
import shutil

import pytest
from commands import run
from service import eventually, serving
from studio_messages import PREDICT, WEBHOOK, annotated, names_in, predicted

import chaintag
from chaintag.formats import WRITERS

DOSE = "The nurse gave her aspirin at noon."
ALLERGY = "He is allergic to penicillin and cats."


def stored(folder):
    return {d.text: {e.text: e.label for e in d.entities} for d in chaintag.read(folder)}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("learning") / "labels"
    with serving("--learn", folder) as service:
        yield service, folder


@pytest.fixture
def blank(shared):
    """A service that starts from no model and has no annotation, and its folder."""
    yield shared
    service, folder = shared
    service.learned()
    shutil.rmtree(folder / "label-studio", ignore_errors=True)
    service.ask(WEBHOOK, action="START_TRAINING")
    assert service.learned()["documents"] == 0


def test_it_learns_and_unlearns(blank):
    service, folder = blank
    at_first = predicted(service, DOSE)
    assert (at_first["result"], at_first["score"]) == ([], 0)

    service.ask(WEBHOOK, **annotated(1, DOSE, {"aspirin": "DRUG"}))
    assert stored(folder) == {DOSE: {"aspirin": "DRUG"}}
    assert service.learned()["entities"] == {"DRUG": 1}
    taught = predicted(service, DOSE)
    assert names_in(taught) == {"aspirin": "DRUG"}
    assert taught["score"] > predicted(service, ALLERGY)["score"]

    service.ask(WEBHOOK, **annotated(1, DOSE, {"noon": "TIME"}, "ANNOTATION_UPDATED"))
    service.learned()
    corrected = predicted(service, DOSE)
    assert names_in(corrected) == {"noon": "TIME"}
    assert len({each["model_version"] for each in (at_first, taught, corrected)}) == 3

    service.ask(WEBHOOK, action="ANNOTATIONS_DELETED", annotations=[{"id": 1}])
    service.learned()
    assert predicted(service, DOSE) == at_first


def test_the_folder_trains_the_same_model_by_hand(blank, tmp_path):
    service, folder = blank
    events = [
        annotated(1, f"😀 {DOSE}", {"aspirin": "DRUG"}),
        annotated(2, ALLERGY, {"penicillin": "DRUG"}),
        annotated(3, "Nothing here.", {}),
        annotated(4, "", {}),
        annotated(5, "Skipped.", {}, was_cancelled=True),
    ]
    lists = {key: [event[key] for event in events] for key in ("annotation", "task")}
    service.ask(WEBHOOK, action="ANNOTATIONS_CREATED", **lists)
    assert service.learned()["documents"] == 4
    run("train", folder, "-o", tmp_path / "by-hand")
    assert (tmp_path / "by-hand").read_bytes() == (folder / ".learned/model.chaintag").read_bytes()


@pytest.mark.filterwarnings("ignore:.*older annotations")
def test_of_a_tasks_annotations_the_latest_counts(blank):
    service, folder = blank
    service.ask(WEBHOOK, **annotated(1, DOSE, {"aspirin": "DRUG"}, updated_at="2026-01-01"))
    service.ask(WEBHOOK, **annotated(1, DOSE, {"noon": "TIME"}, id=2, updated_at="2026-01-03"))
    overtaken = annotated(1, DOSE, {"nurse": "JOB"}, id=2, updated_at="2026-01-02")
    service.ask(WEBHOOK, **overtaken)
    assert stored(folder) == {DOSE: {"noon": "TIME"}}
    service.ask(WEBHOOK, action="ANNOTATIONS_DELETED", annotations=[{"id": 2}])
    assert stored(folder) == {DOSE: {"aspirin": "DRUG"}}


def test_projects_with_the_same_task_numbers_are_kept_apart(blank):
    service, folder = blank
    first, second = {"created_at": "2026-01-01T10:00:00Z"}, {"created_at": "../2026-02-02"}
    service.ask(WEBHOOK, project=first, **annotated(1, DOSE, {"aspirin": "DRUG"}))
    service.ask(WEBHOOK, project=second, **annotated(1, ALLERGY, {"penicillin": "DRUG"}))
    service.ask(WEBHOOK, project=first, action="TASKS_DELETED", tasks=[{"id": 1}])
    assert list(stored(folder)) == [ALLERGY]


@pytest.mark.filterwarnings("ignore::chaintag.ChaintagWarning")
def test_odd_annotations_do_not_stop_training(blank):
    service, folder = blank
    misplaced = annotated(1, DOSE, {"aspirin": "DRUG"})
    misplaced["task"]["data"]["text"] = "Too short."
    assert "annotation 1" in service.ask(WEBHOOK, 422, **misplaced)["detail"]
    assert "annotation 1" in service.log
    service.ask(WEBHOOK, 422, action="ANNOTATION_CREATED")
    service.ask(WEBHOOK, action="PROJECT_UPDATED")
    service.ask(WEBHOOK, **annotated(2, DOSE, {"her aspirin": "DRUG", "aspirin at": "DRUG"}))
    service.ask(WEBHOOK, **annotated(3, ALLERGY, {" penicil": "DRUG", "cats": "O"}))
    assert service.learned()["failure"] is None
    assert stored(folder) == {DOSE: {"her aspirin": "DRUG"}, ALLERGY: {"penicil": "DRUG"}}
    assert "aspirin" not in service.log


def test_an_annotation_that_cannot_be_stored_is_not_acknowledged(blank):
    service, folder = blank
    obstacle = folder / "label-studio" / "2026"
    obstacle.parent.mkdir(exist_ok=True)
    obstacle.write_text("")
    event = annotated(1, DOSE, {"aspirin": "DRUG"}) | {"project": {"created_at": "2026"}}
    assert "not stored" in service.ask(WEBHOOK, 503, **event)["detail"]
    obstacle.unlink()


def test_held_out_f1_follows_the_data(blank):
    service, _ = blank

    def sizes():
        return [point["documents"] for point in service.facts()["learning"]["held_out"]]

    drugs = ["aspirin", "insulin", "codeine", "heparin", "morphine", "quinine", "lithium"]
    for number, drug in enumerate(drugs, 1):
        service.ask(WEBHOOK, **annotated(number, f"She takes {drug} daily.", {drug: "DRUG"}))
        if number >= 6:
            eventually(lambda number=number: number in sizes())
    last = service.learned()["held_out"][-1]
    assert 0.5 < last["interval"][0] <= last["f1"] <= last["interval"][1]
    service.ask(WEBHOOK, action="TASKS_DELETED", tasks=[{"id": 7}])
    eventually(lambda: sizes()[-1] == 6)


def test_held_out_f1_is_measured_again_after_corrections_and_after_a_restart(tmp_path):
    drugs = ["aspirin", "insulin", "codeine", "heparin", "morphine", "quinine", "lithium"]

    def label(service, labels):
        for number, (drug, name) in enumerate(zip(drugs, labels, strict=True)):
            service.ask(WEBHOOK, **annotated(number, f"She takes {drug} daily.", {drug: name}))

    def measured(service):
        def is_current():
            status = service.learned()
            sizes = [point["documents"] for point in status["held_out"]]
            return len(drugs) in sizes and not status["is_outdated"]

        eventually(is_current)
        return service.learned()["held_out"][-1]["f1"]

    with serving("--learn", tmp_path) as service:
        label(service, "AAAAAAA")
        assert measured(service) > 0.9
        label(service, "ABCDEFG")  # as many entities, of which none can be foreseen
        assert measured(service) == 0
    for path in tmp_path.glob("label-studio/task-*"):
        path.write_text(re.sub(r'\["[A-G]"\]', '["A"]', path.read_text()))
    with serving("--learn", tmp_path) as service:
        assert measured(service) > 0.9


def test_a_folder_of_the_first_release_opens_whole_and_gets_its_projects_name(blank):
    service, folder = blank
    old = folder / "label-studio" / "20260102T030405678901"
    old.mkdir(parents=True)
    for number, (text, name) in enumerate({DOSE: "aspirin", ALLERGY: "cats"}.items()):
        annotations = [annotated(number, text, {name: "A"})["annotation"]]
        task = {"data": {"text": text}, "annotations": annotations}
        (old / f"task-{number}.json").write_text(json.dumps([task]))
    service.ask(WEBHOOK, action="START_TRAINING")
    assert service.learned()["entities"] == {"A": 2}

    project = {"id": 4, "created_at": "2026-01-02T03:04:05.678901Z"}
    for title, name in {"Ward notes": "Ward-notes", "../Été/2": "Été-2"}.items():
        event = annotated(0, DOSE, {"noon": title}, "ANNOTATION_UPDATED")
        service.ask(WEBHOOK, project=project | {"title": title}, **event)
        assert service.learned()["entities"] == {"A": 1, title: 1}
        assert [path.name for path in old.parent.glob("*/")] == [f"{name}-project-4-{old.name}"]


def test_a_kill_loses_nothing_and_a_failed_training_keeps_the_model(tmp_path):
    with serving("--learn", tmp_path) as service:
        service.ask(WEBHOOK, **annotated(1, DOSE, {"aspirin": "DRUG"}))
        service.process.kill()
    with serving(tmp_path / "not-yet.chaintag", "--learn", tmp_path) as service:
        assert service.found(DOSE) == [("aspirin", "DRUG")]
        (tmp_path / "bad.jsonl").write_text('{"text": "Zaphod", "entities": [[0, 99, "PER"]]}')
        service.ask(WEBHOOK, **annotated(2, ALLERGY, {"cats": "PET"}))
        assert "bad.jsonl" in service.learned()["failure"]
        assert service.found(DOSE) == [("aspirin", "DRUG")]
        assert "bad.jsonl" in service.log
        assert "Zaphod" not in service.log
    with serving("--learn", tmp_path) as service:
        assert service.found(DOSE) == [("aspirin", "DRUG")]
        (tmp_path / "bad.jsonl").unlink()
        service.ask(WEBHOOK, action="START_TRAINING")
        assert service.learned()["failure"] is None
        assert service.found(ALLERGY) == [("cats", "PET")]
        service.process.terminate()
        assert service.process.wait() == 0


def test_it_starts_from_rules_or_from_a_trained_model_and_its_files(split, tmp_path):
    start, folder = tmp_path / "start.chaintag", tmp_path / "labels"
    rule = {"EMAIL": "builtin:email"}
    chaintag.train(rule=rule, sentences="lines").save(start)
    with serving(start, "--learn", folder) as service:
        assert names_in(predicted(service, "Ask jo@example.org")) == {"jo@example.org": "EMAIL"}
        service.ask(WEBHOOK, **annotated(1, DOSE, {"aspirin": "DRUG"}))
        service.learned()
        assert service.found(f"{DOSE}\njo@example.org") == [
            ("aspirin", "DRUG"),
            ("jo@example.org", "EMAIL"),
        ]

        (folder / "old.conll").write_text("".join(WRITERS["conll"](split[0][:5])), "utf-8")
        settings = {"learner": "ssvm", "step": 0.05, "seed": 3}
        chaintag.train(split[0][:5], **settings).save(start)
        eventually(lambda: service.facts()["training"]["learner"] == "ssvm")
        assert settings.items() <= service.facts()["training"].items()
        assert service.learned()["documents"] == 6
        assert service.found(DOSE) == [("aspirin", "DRUG")]
    assert "DRUG" not in chaintag.load(start).types


def test_the_hmm_cannot_learn_more(split, tmp_path):
    chaintag.train(split[0], learner="hmm").save(tmp_path / "hmm")
    done = run("serve", tmp_path / "hmm", "--learn", tmp_path / "labels", "--port", 0, status=2)
    assert "HMM" in done.stderr


def interface(*labels, text='<Text name="story" value="$body"/>'):
    listed = "".join(f'<Label value="{label}"/>' for label in labels)
    return f'<View><Labels name="kind" toName="story">{listed}</Labels>{text}</View>'


def test_predictions_follow_the_labelling_interface(model, tagger):
    text = "😀 Ada Lovelace lived in London."
    person, _ = tagger.tag(text).entities
    with serving(model) as service:
        version = service.ask("/label-studio/setup", schema=interface("PER"))["model_version"]
        reply = service.ask(PREDICT, tasks=[{"data": {"body": text, "text": "Paris"}}])
        [prediction] = reply["results"]
        [region] = prediction["result"]
        assert (region["from_name"], region["to_name"]) == ("kind", "story")
        value = {"start": person.start, "end": person.end, "text": person.text, "labels": ["PER"]}
        assert region["value"] == value
        assert prediction["model_version"] == version == service.facts()["version"]
        tasks = [{"data": {"body": body}} for body in ("", text, " ")]
        scores = [each["score"] for each in service.ask(PREDICT, tasks=tasks)["results"]]
        best = [max(token.probabilities.values()) for token in tagger.marginals(text)]
        uncertainty = (len(best) - sum(best)) / (len(best) + 5)
        assert scores == [1, pytest.approx(1 - uncertainty, abs=0.01), 1]
        assert "--learn" in service.ask(WEBHOOK, 409, action="START_TRAINING")["detail"]


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("<View>", "not XML"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><View>&b;</View>', "not XML"),
        ('<View><Image name="i" value="$i"/></View>', "no <Text> with <Labels>"),
        (interface("PER", text='<Text name="story" value="$u" valueType="url"/>'), "no URL"),
    ],
)
def test_an_interface_that_cannot_be_served_is_refused(service, config, cause):
    assert cause in service.ask("/label-studio/setup", 422, schema=config)["detail"]


def test_it_cannot_start_from_the_model_that_it_writes(tagger, tmp_path):
    learned = tmp_path / ".learned" / "model.chaintag"
    learned.parent.mkdir()
    tagger.save(learned)
    done = run("serve", learned, "--learn", tmp_path, "--port", "0", status=2)
    assert "Leave it out" in done.stderr
    assert chaintag.load(learned).types == tagger.types
