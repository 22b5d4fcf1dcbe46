"""A task is one task, and its latest state wins, whether events or exports tell of it."""

import json

import pytest
import service  # noqa: F401  (skips without the extra)
from studio_messages import annotated, regions

import chaintag
from chaintag.errors import DataError
from chaintag.server.label_studio.events import changes_in
from chaintag.server.label_studio.interface import LabellingInterface
from chaintag.server.label_studio.messages import StudioEvent
from chaintag.server.retraining.labelled_folder import MERGED_EXPORTS, LabelledFolder

pytestmark = pytest.mark.filterwarnings("ignore::chaintag.ChaintagWarning")

ONE, TWO = "Ada met Bo.", "Cy met Di."
PROJECT = {"id": 1, "title": "People", "created_at": "2020-01-01T00:00:00Z"}


def day(number):
    return f"2020-02-{number:02}T00:00:00.000000Z"


def task(number, text, name, time=1, **fields):
    """A task of an export in JSON, with one annotation or none."""
    annotation = {"id": number, "updated_at": day(time), "result": regions(text, {name or "": "P"})}
    known = {"id": number, "project": 1, "updated_at": day(time), "data": {"body": text}}
    return known | {"annotations": [annotation] if name else []} | fields


class Folder:
    def __init__(self, path):
        self.path, self._data = path, LabelledFolder(path)

    def send(self, event, **project):
        event = StudioEvent.model_validate(event | {"project": PROJECT | project})
        with self._data.annotations.project(event.project) as tasks:
            for change in changes_in(event, LabellingInterface()):
                change(tasks)

    def label(self, number, text, name, time, **project):
        self.send(annotated(number, text, {name: "P"}, updated_at=day(time)), **project)

    def delete(self, kind, number, **project):
        self.send({"action": f"{kind.upper()}_DELETED", kind: [{"id": number}]}, **project)

    def export(self, *tasks):
        (self.path / "export.json").write_text(json.dumps(tasks))
        return self.names()

    def names(self):
        """Return the entities that training finds, which `chaintag train` must find too."""
        documents = self._data.documents(nested=False)
        assert not documents or documents == chaintag.read(self.path)
        return sorted(entity.text for document in documents for entity in document.entities)


@pytest.fixture
def folder(tmp_path):
    return Folder(tmp_path)


def test_the_later_of_an_event_and_an_export_wins(folder):
    folder.label(1, ONE, "Ada", time=5)
    assert folder.export(task(1, ONE, "Bo", time=4), task(2, TWO, "Cy")) == ["Ada", "Cy"]
    assert folder.export(task(1, ONE, "Bo", time=6), task(2, TWO, "Cy")) == ["Bo", "Cy"]
    folder.label(2, TWO, "Di", time=7)
    assert folder.export(task(1, ONE, "Ada", time=5), task(2, TWO, "Cy")) == ["Bo", "Di"]
    assert len(list((folder.path / MERGED_EXPORTS).iterdir())) == 3


@pytest.mark.parametrize("kind", ["tasks", "annotations"])
@pytest.mark.parametrize("is_known", ["by an event", "by an export", "not yet"])
def test_no_export_brings_back_what_was_deleted(folder, kind, is_known):
    tasks = task(1, ONE, "Ada"), task(2, TWO, "Cy")
    if is_known == "by an event":
        folder.label(1, ONE, "Ada", time=1)
    elif is_known == "by an export":
        assert folder.export(*tasks) == ["Ada", "Cy"]
    folder.delete(kind, 1)
    assert "Ada" not in folder.names()
    assert Folder(folder.path).export(*tasks) == ["Cy"]  # as after a restart


def test_a_later_export_makes_up_for_a_deletion_that_was_missed(folder):
    folder.label(1, ONE, "Ada", time=1)
    assert folder.export(task(1, ONE, None, time=2), task(2, TWO, "Cy")) == ["Cy"]


def test_another_label_studios_tasks_are_others(folder):
    assert folder.export(task(1, ONE, "Ada"), task(2, ONE, "Bo")) == ["Ada", "Bo"]
    folder.label(1, TWO, "Cy", time=20, created_at=day(10))
    folder.delete("tasks", 2, created_at=day(10))
    folder.delete("annotations", 2, id=2, created_at="2020-01-02T00:00:00Z")
    assert folder.names() == ["Ada", "Bo", "Cy"]


def test_a_file_that_is_no_export_stays_where_it_is(folder):
    to_import = {key: value for key, value in task(1, ONE, "Ada").items() if key != "project"}
    assert folder.export(to_import) == ["Ada"]
    assert (folder.path / "export.json").exists()


def test_a_bad_export_is_named_and_stays(folder):
    with pytest.raises(DataError, match=r"export\.json"):
        folder.export(task(1, ONE, "Ada"), task(2, TWO, "Di", data={"body": "No"}))
    assert [path.name for path in folder.path.iterdir()] == ["export.json"]


@pytest.mark.parametrize(("left", "names"), [(2, ["Bo"]), (1, ["Ada"])])
def test_a_duplicates_annotation_moves_only_if_label_studio_kept_it(folder, left, names):
    folder.label(1, ONE, "Ada", time=1, total_annotations_number=1)
    folder.label(2, ONE, "Bo", time=2, total_annotations_number=2)
    folder.delete("tasks", 2, total_annotations_number=left)
    assert folder.names() == names
    folder.delete("tasks", 1, total_annotations_number=0)
    assert folder.names() == []


def test_a_duplicates_annotation_moves_to_a_task_that_was_skipped(folder):
    folder.send(annotated(1, ONE, {}, was_cancelled=True), total_annotations_number=0)
    folder.label(2, ONE, "Bo", time=2, total_annotations_number=1)
    folder.delete("tasks", 2, total_annotations_number=1)
    assert folder.names() == ["Bo"]
    folder.delete("tasks", 1, total_annotations_number=0)
    assert folder.names() == []
