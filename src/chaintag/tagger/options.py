"""The options of tagging, as one value that is checked when it is made."""

from dataclasses import dataclass

from chaintag.util.options import check_bias, check_confidence


@dataclass(frozen=True, slots=True)
class TagOptions:
    """What to find in documents, and what to return of it."""

    min_confidence: float = 0  # entities that are less probable are left out
    recall_bias: float = 0  # above 0, O is less likely, so more is found
    types: tuple[str, ...] | None = None  # entities of other types are left out; None keeps all
    fixed: bool = False  # keep the documents' own entities, and tag around them
    needs_confidence: bool = True  # without it, the forward-backward pass may be skipped
    needs_tokens: bool = False  # give raw text its tokens, unless they were cut for a constraint

    def __post_init__(self) -> None:
        check_confidence(self.min_confidence)
        check_bias(self.recall_bias)


DEFAULT_OPTIONS = TagOptions()
