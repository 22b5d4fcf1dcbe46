"""A Label Studio project's labelling interface: where its text is, and which labels it offers."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from defusedxml import ElementTree

from chaintag.document import Document
from chaintag.errors import DataError
from chaintag.formats.records.fields import at_path
from chaintag.formats.writers.json_records import label_studio_result
from chaintag.schemes import OUTSIDE

_TEMPLATE = 'Use <Labels name="label" toName="text"> with <Text name="text" value="$text"/>'


@dataclass(frozen=True)
class LabellingInterface:
    """Where a project keeps its text and its labels.

    The defaults are those of Label Studio's named-entity template, with any labels.
    """

    text_name: str = "text"
    data_key: str = "text"
    controls: Mapping[str, str] = field(default_factory=dict)  # the <Labels> that has each label
    open_control: str | None = "label"  # a <Labels> that lists none, or takes more from each task
    other_names: frozenset[str] = frozenset()  # of the tags beside that text

    @classmethod
    def parse(cls, config: str) -> "LabellingInterface":
        """Read an interface's XML. The first <Text> that has <Labels> is the one to label."""
        try:
            tags = list(ElementTree.fromstring(config).iter())
        except (SyntaxError, ValueError, LookupError) as error:
            raise DataError(f"the labelling interface is not XML ({error})", _TEMPLATE) from error
        for text in (tag for tag in tags if tag.tag.lower() == "text" and tag.get("name")):
            name = text.get("name")
            controls = [
                tag
                for tag in tags
                if tag.tag.lower() == "labels" and name in tag.get("toName", "").split(",")
            ]
            if controls:
                break
        else:
            raise DataError("the labelling interface has no <Text> with <Labels>", _TEMPLATE)
        key = re.fullmatch(r"\$([^\s$]+)", text.get("value", "").strip())
        if not key or text.get("valueType", "").lower() == "url":
            cause = "the <Text> must show one field of a task as it is, and no URL is fetched"
            raise DataError(cause, f"Import the texts themselves. {_TEMPLATE}")
        offered = {
            label.get("alias") or label.get("value"): control.get("name", "")
            for control in reversed(controls)
            for label in control.iter()
            if label.tag.lower() == "label"
        }
        unlisted = (c.get("name") for c in controls if c.get("value") or not len(c))
        others = frozenset(tag.get("name", name) for tag in tags) - {name}
        return cls(name, key[1], offered, next(unlisted, None), others)

    def text_in(self, data: Mapping[str, Any]) -> str:
        """Return a task's text. A null counts as empty, so that it does not stop a whole batch."""
        text = "" if data.get(self.data_key, "") is None else at_path(data, self.data_key)
        if not isinstance(text, str | int | float):
            remedy = "Give it one, or name the right field in the labelling interface"
            raise DataError(f"a task has no text in its field {self.data_key!r}", remedy)
        return str(text)

    def regions(self, document: Document) -> list[dict[str, Any]]:
        """Return the entities as regions, without types that the project lacks and would refuse."""
        return [
            label_studio_result(number, entity) | {"from_name": control, "to_name": self.text_name}
            for number, entity in enumerate(document.entities)
            if (control := self.controls.get(entity.label, self.open_control))
        ]

    def on_text(self, results: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Return an annotation's results on the text, without the spans labelled O."""
        return [
            result
            for result in results
            if str(result.get("to_name")) not in self.other_names
            and at_path(result, "value.labels") != [OUTSIDE]
        ]
