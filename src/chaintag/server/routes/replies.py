"""What the service answers: JSON, and its shapes in the OpenAPI schema."""

import json
from typing import Any

from pydantic import BaseModel, Field
from pydantic_core import PydanticSerializationError, to_json
from starlette.responses import Response

from chaintag.server.retraining.folder_retrainer import LearningStatus
from chaintag.tagger.alternatives import Labelling, TokenMarginals


class JsonReply(Response):
    media_type = "application/json"

    def render(self, content: Any) -> bytes:
        try:
            return to_json(content)
        except PydanticSerializationError:  # a lone surrogate, which only an escape can spell
            return json.dumps(content).encode()


# The rest only describe replies. Checking each one against them would take longer than tagging.


class ErrorReply(BaseModel):
    detail: str = Field(description="The cause, and what to do.")


class FoundEntity(BaseModel):
    start: int = Field(description="In code points.")
    end: int = Field(description="Exclusive.")
    label: str
    text: str
    confidence: float
    id: str = Field("", description="Only for the match of a term that has one.")


class TaggedText(BaseModel):
    text: str
    entities: list[FoundEntity]
    marginals: list[TokenMarginals] = []
    nbest: list[Labelling] = []


class TaggedTexts(BaseModel):
    documents: list[TaggedText]


class RedactedText(BaseModel):
    text: str


class DoccanoEntity(BaseModel):
    id: int
    start_offset: int = Field(description="In UTF-16 units.")
    end_offset: int
    label: str


class DoccanoEntities(BaseModel):
    entities: list[DoccanoEntity]


class Contribution(BaseModel):
    token: str
    feature: str
    contribution: float


class ExplainedEntity(FoundEntity):
    score: float | None = Field(description="Against no entity. Null if a rule found it.")
    rule: str = ""
    needs_bias: bool = Field(False, description="Whether it is found only with the recall bias.")
    contributions: list[Contribution]


class ExplainedText(BaseModel):
    text: str
    entities: list[ExplainedEntity]


class Refusal(BaseModel):
    route: str
    status: int
    detail: str
    count: int = Field(description="How many requests were refused for this cause.")
    time: str = Field(description="When the latest was, in ISO format.")


class ConnectionStatus(BaseModel):
    refusals: list[Refusal] = Field(description="The latest causes, the most recent first.")
    refused: int = Field(description="How many requests were refused since the service started.")
    is_silent: bool = Field(description="Whether tasks are pre-labelled but no event arrives.")


class ModelFacts(BaseModel):
    version: str = Field(description="It changes whenever the model does.")
    types: list[str]
    training: dict[str, Any]
    learning: LearningStatus | None = Field(description="Null without --learn.")
    label_studio: ConnectionStatus
