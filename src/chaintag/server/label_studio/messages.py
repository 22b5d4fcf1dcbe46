"""What Label Studio sends. Only the fields in use are taken, so no password or token is kept."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field


class _Message(BaseModel):
    model_config = ConfigDict(strict=True, extra="ignore")


class StudioSetup(_Message):
    label_config: str | None = Field(None, alias="schema")


class StudioTask(_Message):
    data: dict[str, Any]


class StudioTasks(_Message):
    tasks: list[StudioTask] = Field(fail_fast=True)
    label_config: str | None = None


class StudioItem(_Message):
    id: Annotated[int, Field(ge=0, lt=2**63)]


class AnnotatedTask(StudioTask, StudioItem):
    pass


class StudioAnnotation(StudioItem):
    result: list[dict[str, Any]] | None = Field(fail_fast=True)
    was_cancelled: bool = False
    ground_truth: bool = False
    updated_at: str | None = None


class StudioProject(_Message):
    id: Annotated[int, Field(ge=0, lt=2**63)] | None = None
    title: str | None = None
    created_at: str = Field(default="", max_length=100)
    label_config: str | None = None
    total_annotations_number: int | None = None  # without skips


class StudioEvent(_Message):
    action: str
    project: StudioProject = StudioProject()
    # One that was created or updated with its task, or a list of each.
    annotation: StudioAnnotation | list[StudioAnnotation] = []
    task: AnnotatedTask | list[AnnotatedTask] = []
    # Those that were deleted.
    annotations: list[StudioItem] | None = Field(None, fail_fast=True)
    tasks: list[StudioItem] | None = Field(None, fail_fast=True)
