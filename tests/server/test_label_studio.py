"""The labelling loop with a real Label Studio, and the replay of what it sent."""

import json
import os
import re
from pathlib import Path

import pytest
from real_label_studio import label_studio, recording_proxy
from service import serving
from studio_messages import PREDICT, names_in, regions

import chaintag

pytestmark = pytest.mark.filterwarnings("ignore:.*offsets read as code points")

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

    def next_task(self):
        return self._studio.get(f"/api/projects/{self.id}/next/").json()


@pytest.mark.skipif("LABEL_STUDIO" not in os.environ, reason="make test-label-studio runs it")
def test_a_real_label_studio_is_helped_by_what_it_taught(tmp_path):
    folder, [later] = tmp_path / "labels", LATER
    with (
        label_studio(os.environ["LABEL_STUDIO"], tmp_path) as studio,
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
        export = studio.get(f"/api/projects/{project.id}/export", params={"exportType": "JSON"})
        (tmp_path / "export.json").write_bytes(export.content)
        assert names_by_text(folder) == names_by_text(tmp_path / "export.json") == LABELLED | LATER

    assert {exchange["status"] for exchange in exchanges} == {200}
    lines = "".join(json.dumps(exchange) + "\n" for exchange in exchanges)
    RECORDING.write_text(re.sub(r'"token": "\w+"', '"token": ""', lines))  # the project's own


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
