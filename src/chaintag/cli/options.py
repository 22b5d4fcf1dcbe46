"""Flags that several commands share."""

import functools
import inspect
import os
import re
from collections.abc import Callable
from typing import Annotated, Any, Literal

from typer import Argument, Option

ModelFile = Annotated[str, Argument(metavar="MODEL", help="A file that train wrote.")]
MovedEncoder = Annotated[
    str | None, Option(metavar="NAME_OR_FOLDER", help="The model's encoder, if it has moved.")
]
Threads = Annotated[
    int | None,
    Option(min=1, metavar="N", help="Threads; never changes a result.  [default: all cores]"),
]
Preset = Annotated[
    Literal["default", "classic"] | None,
    Option(help="default: the most accurate; classic: the recipe of the original report."),
]
Seed = Annotated[int, Option(min=0, metavar="N", help="Seeds every random choice.")]
MinConfidence = Annotated[
    float, Option(min=0, max=1, metavar="P", help="Leave out entities with a lower confidence.")
]
RecallBias = Annotated[
    float, Option(metavar="X", help="Find more, at the cost of precision: try 1 to 4.")
]


def typed_text(argument: str | None) -> str | None:
    """Where the locale could not decode an argument, take its bytes as UTF-8."""
    if argument is None or not re.search("[\udc80-\udcff]", argument):
        return argument
    return os.fsencode(argument).decode("utf-8", "surrogateescape")


def _reader_flags(
    format: Annotated[
        str | None, Option(metavar="NAME", help="The input's format.  [default: by content]")
    ] = None,
    encoding: Annotated[
        str | None, Option(metavar="NAME", help="The input's encoding, such as euc-jp.")
    ] = None,
    columns: Annotated[
        str | None, Option(metavar="NAMES", help="The columns in order, as in word,pos,_,tag.")
    ] = None,
    tag_names: Annotated[
        str | None,
        Option(metavar="NAMES", help="Names for integer tags: O,B-PER,... or a JSON file."),
    ] = None,
    unknown_tag: Annotated[
        str | None, Option(metavar="TAG", help="The tag of tokens whose label is not known.")
    ] = None,
    offsets: Annotated[
        Literal["codepoints", "utf16", "graphemes", "inclusive", "tokens", "tokens-inclusive"]
        | None,
        Option(
            metavar="UNIT",
            help="What the offsets of spans count: codepoints, utf16, graphemes, "
            "inclusive (of the end), tokens or tokens-inclusive.",
        ),
    ] = None,
    skip_unlabelled: Annotated[
        bool, Option("--skip-unlabelled", help="Drop records that have no span.")
    ] = False,
    text_field: Annotated[
        str | None, Option(metavar="NAME", help="A record's text or tokens, as in data.body.")
    ] = None,
    spans_field: Annotated[
        str | None, Option(metavar="NAME", help="A record's spans or tags, as in gold.entities.")
    ] = None,
    map_type: Annotated[
        list[str] | None,
        Option(metavar="OLD=NEW", help="Rename a type; OLD=O drops it. May be repeated."),
    ] = None,
    skip_bad: Annotated[
        bool, Option("--skip-bad", help="Leave out bad records, and count them.")
    ] = False,
    nested: Annotated[
        bool, Option("--nested", help="Keep entities that lie inside others.")
    ] = False,
) -> None:
    """The fields of ReadOptions, as flags."""


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reader flags. It receives them as its keyword `reading: ReadOptions`."""
    flags = inspect.signature(_reader_flags).parameters
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "reading"]
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in [*own, *flags.values()]]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        from chaintag.formats import ReadOptions

        reading = ReadOptions(**{name: arguments.pop(name) for name in flags})
        command(**arguments, reading=reading)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
