"""The labelling loop with a real Label Studio, and the replay of what it sent."""

import json
import os
import re
from pathlib import Path

import pytest
from real_label_studio import label_studio, recording_proxy
from service import eventually, serving
from studio_messages import PREDICT, names_in, regions

import chaintag
from chaintag.server.routes.bodies import MAX_BODY_BYTES

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*offsets read as code points", "ignore:.*older annotations"
)

RECORDING = Path(__file__).with_name("label_studio_recording.jsonl")
TOKEN = "only-for-this-test"
INTERFACE = """<View>
  <Labels name="label" toName="text"><Label value="DRUG"/><Label value="DAY"/></Labels>
  <Text name="text" value="$text"/>
</View>"""

LABELLED = {
    "She took aspirin on Monday.": {"aspirin": "DRUG", "Monday": "DAY"},
    "He took insulin on Friday.": {"insulin": "DRUG", "Friday": "DAY"},
    "They took codeine on Sunday.": {"codeine": "DRUG", "Sunday": "DAY"},
    "We took heparin on Tuesday.": {"heparin": "DRUG", "Tuesday": "DAY"},
    "😀 The ward was quiet.": {},
}
LATER = {"😀 She took quinine on Thursday.": {"quinine": "DRUG", "Thursday": "DAY"}}
MISLABELLED = "Nobody came."
UNFAMILIAR = "Lithium, Saturday; morphine, Wednesday; Lithium again."


def names_by_text(source):
    documents = chaintag.read(source)
    return {d.text: {e.text: e.label for e in d.entities} for d in documents}


class Project:
    """What a user does in Label Studio, through the API that its own pages call."""

    def __init__(self, studio, texts):
        self._studio = studio
        settings = {"title": "Doses", "label_config": INTERFACE}
        self.id = studio.post("/api/projects/", json=settings).json()["id"]
        upload = {"file": ("notes.txt", "\n".join(texts).encode())}
        studio.post(f"/api/projects/{self.id}/import", files=upload)
        self.task_ids = {task["data"]["text"]: task["id"] for task in self.tasks()}

    def tasks(self, **query):
        options = {"project": self.id, "query": json.dumps(query)}
        return self._studio.get("/api/tasks/", params=options).json()["tasks"]

    def annotate(self, text, names):
        path = f"/api/tasks/{self.task_ids[text]}/annotations/"
        return self._studio.post(path, json={"result": regions(text, names)}).json()["id"]

    def act(self, action, texts):
        """Choose an action for some tasks in the data manager."""
        selected = {"all": False, "included": [self.task_ids[text] for text in texts]}
        options = {"id": action, "project": self.id}
        self._studio.post("/api/dm/actions/", params=options, json={"selectedItems": selected})

    def act_on_all(self, action):
        selected = {"selectedItems": {"all": True, "excluded": []}}
        options = {"id": action, "project": self.id}
        self._studio.post("/api/dm/actions/", params=options, json=selected)

    def connect(self, url):
        backend = {"project": self.id, "title": "ner", "url": f"{url}/label-studio"}
        self.backend = self._studio.post("/api/ml/", json=backend).json()["id"]

    def start_training(self):
        self._studio.post(f"/api/ml/{self.backend}/train", json={})

    def export(self, kind="JSON"):
        path = f"/api/projects/{self.id}/export"
        return self._studio.get(path, params={"exportType": kind}).content

    def next_task(self):
        return self._studio.get(f"/api/projects/{self.id}/next/").json()


@pytest.fixture(scope="module")
def studio(tmp_path_factory):
    if "LABEL_STUDIO" not in os.environ:
        pytest.skip("make test-label-studio runs it")
    with label_studio(os.environ["LABEL_STUDIO"], tmp_path_factory.mktemp("studio")) as client:
        yield client


def test_a_real_label_studio_is_helped_by_what_it_taught(studio, tmp_path):
    folder, [later] = tmp_path / "labels", LATER
    with (
        serving("--learn", folder, token=TOKEN) as service,
        recording_proxy(service.url) as (port, exchanges),
    ):
        project = Project(studio, [*LABELLED, MISLABELLED, later, UNFAMILIAR])
        url = f"http://chaintag:{TOKEN}@127.0.0.1:{port}/label-studio"
        backend = studio.post("/api/ml/", json={"project": project.id, "title": "ner", "url": url})
        assert backend.json()["state"] == "CO"  # connected
        assert project.next_task()["predictions"][0]["result"] == []

        first, *others = LABELLED
        wrong = project.annotate(first, {"She": "DRUG"})
        studio.patch(f"/api/annotations/{wrong}/", json={"result": regions(first, LABELLED[first])})
        for text in others:
            project.annotate(text, LABELLED[text])
        studio.delete(f"/api/annotations/{project.annotate(MISLABELLED, {'came': 'DAY'})}/")
        project.annotate(MISLABELLED, {"Nobody": "DRUG"})
        project.act("delete_tasks", [MISLABELLED])
        studio.post(f"/api/ml/{backend.json()['id']}/train", json={})
        assert service.learned()["documents"] == len(LABELLED)

        task = project.next_task()
        assert {task["data"]["text"]: names_in(task["predictions"][0])} == LATER

        project.act("retrieve_tasks_predictions", [later, UNFAMILIAR])
        version = {"model_version": service.facts()["version"]}
        studio.patch(f"/api/projects/{project.id}/", json=version)  # whose scores it then shows
        by_score = project.tasks(ordering=["tasks:predictions_score"])
        assert [task["data"]["text"] for task in by_score[:2]] == [UNFAMILIAR, later]

        project.act("predictions_to_annotations", [later])
        (tmp_path / "export.json").write_bytes(project.export())
        assert names_by_text(folder) == names_by_text(tmp_path / "export.json") == LABELLED | LATER

    assert {exchange["status"] for exchange in exchanges} == {200}
    lines = "".join(json.dumps(exchange) + "\n" for exchange in exchanges)
    RECORDING.write_text(re.sub(r'"token": "\w+"', '"token": ""', lines))  # the project's own


@pytest.mark.parametrize("kind", ["JSON", "JSON_MIN", "CSV", "TSV"])
def test_an_export_adds_only_what_the_service_has_missed(studio, tmp_path, kind):
    older, corrected, unlabelled, deleted, quiet = LABELLED
    project = Project(studio, LABELLED)
    ids = {older: project.annotate(older, {"She": "DRUG"})}
    project.annotate(quiet, {})
    with serving("--learn", tmp_path) as service:
        project.connect(service.url)
        ids[corrected] = project.annotate(corrected, {"He": "DRUG"})
        ids |= {text: project.annotate(text, LABELLED[text]) for text in (unlabelled, deleted)}
        export = project.export(kind)

        def correct(text):
            result = regions(text, LABELLED[text])
            studio.patch(f"/api/annotations/{ids[text]}/", json={"result": result})

        def learned_with_the_export():
            (tmp_path / f"export.{kind.lower().removesuffix('_min')}").write_bytes(export)
            project.start_training()
            status = service.learned()
            assert (status["failure"], status["documents"]) == (None, 3)
            assert len(chaintag.read(tmp_path)) == 3
            return names_by_text(tmp_path)

        correct(corrected)
        studio.delete(f"/api/annotations/{ids[unlabelled]}/")
        project.act("delete_tasks", [deleted])
        expected = {text: LABELLED[text] for text in (older, corrected, quiet)}
        assert learned_with_the_export() == expected | {older: {"She": "DRUG"}}
        correct(older)
        assert learned_with_the_export() == expected
    assert len(list(tmp_path.glob(f"label-studio/Doses-project-{project.id}-*/task-*"))) == 2


@pytest.mark.parametrize("action", ["remove_duplicates", "delete_tasks"])
def test_duplicates_end_as_label_studio_has_them(studio, tmp_path, action):
    text, folder = "She took aspirin on Monday.", tmp_path / "labels"
    project = Project(studio, [text, text])
    with serving("--learn", folder) as service:
        project.connect(service.url)
        numbers = sorted(task["id"] for task in project.tasks())
        for number, name in zip(numbers, ["She", "aspirin"], strict=True):
            project.task_ids[text] = number
            project.annotate(text, {name: "DRUG"})
        if action == "remove_duplicates":
            project.act_on_all(action)
        else:
            project.act(action, [text])
        assert service.learned()["documents"] == 1
    (tmp_path / "export.json").write_bytes(project.export())
    expected = {text: {"aspirin" if action == "remove_duplicates" else "She": "DRUG"}}
    assert names_by_text(folder) == names_by_text(tmp_path / "export.json") == expected


def test_predictions_are_retrieved_however_many_old_ones_the_tasks_carry(studio, tmp_path):
    texts = [f"{number} " + "aspirin " * 1000 for number in range(30)]
    project, model = Project(studio, texts), tmp_path / "rules.chaintag"
    chaintag.train(rule={"DRUG": "re:aspirin"}).save(model)
    with serving(model) as service, recording_proxy(service.url) as (port, exchanges):
        project.connect(f"http://127.0.0.1:{port}")
        for turn in range(1, 5):
            project.act_on_all("retrieve_tasks_predictions")
            assert {task["total_predictions"] for task in project.tasks()} == {turn}
            version = service.facts()["version"]
            chaintag.train(rule={"DRUG": f"re:aspirin|round{turn}"}).save(model)
            eventually(lambda version=version: service.facts()["version"] != version)
    assert len(json.dumps(exchanges[-1]["request"])) > MAX_BODY_BYTES


def test_a_webhook_that_was_left_behind_or_is_refused_shows(studio, tmp_path):
    project = Project(studio, LABELLED)
    with serving("--learn", tmp_path, token=TOKEN) as service:
        url = f"http://chaintag:{TOKEN}@127.0.0.1:{service.port}/label-studio"
        with recording_proxy(service.url) as (port, _):
            project.connect(f"http://chaintag:{TOKEN}@127.0.0.1:{port}")
        studio.patch(f"/api/ml/{project.backend}", json={"project": project.id, "url": url})

        def label_next():
            text = project.next_task()["data"]["text"]
            project.annotate(text, LABELLED[text])
            return service.facts()["label_studio"]

        assert [label_next()["is_silent"] for _ in range(4)] == [False, False, False, True]
        [hook] = studio.get("/api/webhooks/", params={"project": project.id}).json()
        path = f"/api/webhooks/{hook['id']}/"
        studio.patch(path, json={"url": f"{service.url}/label-studio/webhook"})
        [refusal] = label_next()["refusals"]
        assert (refusal["route"], refusal["status"]) == ("/label-studio/webhook", 401)
        studio.patch(path, json={"url": f"{url}/webhook"})
        project.annotate(next(iter(LABELLED)), {})
        assert not service.facts()["label_studio"]["is_silent"]


def test_the_deletions_that_the_manual_lists_send_no_event(studio, tmp_path):
    project = Project(studio, LABELLED)
    with serving("--learn", tmp_path) as service:
        project.connect(service.url)
        first, *_ = [project.annotate(text, names) for text, names in LABELLED.items()]
        studio.post(f"/api/annotations/{first}/convert-to-draft")
        [upload] = studio.get(f"/api/projects/{project.id}/file-uploads?all=true").json()
        again = {"file_upload_ids": [upload["id"]], "files_as_tasks_list": True}
        studio.post(f"/api/projects/{project.id}/reimport", json=again)
        studio.delete(f"/api/projects/{project.id}/tasks/")
        studio.delete(f"/api/projects/{project.id}/")
        assert service.learned()["documents"] == len(LABELLED)


def test_the_recorded_requests_are_answered_as_they_were(tmp_path):
    def without_scores(predictions):
        return [[region | {"score": None} for region in each["result"]] for each in predictions]

    taught = []
    with serving("--learn", tmp_path, token=TOKEN) as service:
        for exchange in map(json.loads, RECORDING.read_text().splitlines()):
            request, expected = exchange["request"], exchange["reply"]
            service.learned()
            reply = service.request(**request)
            assert (reply.status_code, reply.json().keys()) == (200, expected.keys())
            if request["url"] == PREDICT and request["json"]["tasks"][0]["data"]["text"] in LATER:
                predictions = reply.json()["results"]
                assert without_scores(predictions) == without_scores(expected["results"])
                taught += map(names_in, predictions)
    assert taught == list(LATER.values())
    assert names_by_text(tmp_path) == LABELLED | LATER
