"""What callers send, and the limits on it."""

from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Discriminator, Field, Tag

from chaintag.document import Entity
from chaintag.util.options import MAX_BIAS

MAX_BODY_BYTES = 10_000_000
MAX_TEXTS = 10_000
MAX_NBEST = 100
MAX_DETAILED_CHARACTERS = 200_000  # where a reply says much about every token


class Strict(BaseModel):
    """A body that is checked strictly: a misspelled option is an error, and "1" is no number."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)


class Span(Strict):
    model_config = ConfigDict(extra="ignore")  # so that an entity of a reply can be sent back
    start: int = Field(ge=0)
    end: int = Field(ge=1)


class FixedSpan(Span):
    """A span to keep, and to tag around. One labelled O holds no entity."""

    label: str = Field(min_length=1)


FixedSpans = Annotated[list[FixedSpan], Field(fail_fast=True)]


def entities_of(spans: list[FixedSpan] | None) -> list[Entity]:
    return [Entity(span.start, span.end, span.label) for span in spans or ()]


class _Biased(Strict):
    recall_bias: float = Field(0, ge=-MAX_BIAS, le=MAX_BIAS, description="Above 0 finds more.")


class Thresholds(_Biased):
    min_confidence: float = Field(0, ge=0, le=1, description="Leaves out less certain entities.")


class TagOptions(Thresholds):
    marginals: bool = Field(False, description="Adds each token's tag probabilities.")
    nbest: int | None = Field(None, ge=1, le=MAX_NBEST, description="Adds the best labellings.")


class OneText(TagOptions):
    text: str
    fixed: FixedSpans | None = None


class ManyTexts(TagOptions):
    texts: list[str] = Field(max_length=MAX_TEXTS, fail_fast=True)
    fixed: list[FixedSpans] | None = Field(None, fail_fast=True, description="A list a text.")


def _branch(body: Any) -> str:
    """Return which kind of body was meant, so that an error speaks only of that kind."""
    return "[many]" if isinstance(body, dict) and "texts" in body else "[one]"


TagBody = Annotated[
    Annotated[OneText, Tag("[one]")] | Annotated[ManyTexts, Tag("[many]")], Discriminator(_branch)
]


class RedactBody(Thresholds):
    text: str
    fixed: FixedSpans | None = None
    types: list[str] | None = Field(None, fail_fast=True, description="By default, all.")
    numbered: bool = Field(False, description="Gives each name its own placeholder: [PER_2].")


class ExplainBody(_Biased):
    text: str
    span: Span | None = Field(None, description="Explains only the entities that lie just there.")


class DoccanoBody(Thresholds):
    text: str


OPTIONS = frozenset(ManyTexts.model_fields | RedactBody.model_fields)
