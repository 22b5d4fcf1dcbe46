"""Flags that several commands share."""

import functools
import inspect
import os
import re
from collections.abc import Callable
from dataclasses import fields
from typing import Any

from click import Choice, FloatRange, IntRange, argument, option

from chaintag.errors import UsageError

model_file_argument = argument(
    "model", help="en, the ready-made English model, or a file that train wrote."
)
moved_encoder_option = option(
    "--encoder", metavar="NAME_OR_FOLDER", help="The model's encoder, if it has moved."
)
threads_option = option(
    "--threads",
    type=IntRange(min=1),
    metavar="N",
    help="Threads; never changes a result.  [default: all cores]",
)
preset_option = option(
    "--preset",
    type=Choice(["default", "classic"]),
    help="default: the most accurate; classic: the recipe of the original report.",
)
seed_option = option(
    "--seed", type=IntRange(min=0), default=0, metavar="N", help="Seeds every random choice."
)
min_confidence_option = option(
    "--min-confidence",
    type=FloatRange(min=0, max=1),
    default=0,
    metavar="P",
    help="Leave out entities with a lower confidence.",
)
recall_bias_option = option(
    "--recall-bias",
    type=float,
    default=0,
    metavar="X",
    help="Find more, at the cost of precision: try 1 to 4.",
)
types_option = option(
    "--types", multiple=True, metavar="NAMES", help="Only these types, as in PER,LOC."
)
rule_option = option(
    "--rule",
    multiple=True,
    metavar="TYPE=SOURCE",
    help="Always wins: a file of terms, re:REGEX, or builtin:NAME (email, url, ip, phone, card, "
    "iban, ssn, date, id:NAME). O=FILE is an allow list. Repeatable.",
)


def typed_text(context: object, parameter: object, typed: str | None) -> str | None:
    """Return an argument, with its bytes read as UTF-8 where the locale could not decode them."""
    if typed is None or not re.search("[\udc80-\udcff]", typed):
        return typed
    return os.fsencode(typed).decode("utf-8", "surrogateescape")


_READER_FLAGS = [
    option("--format", metavar="NAME", help="The input's format.  [default: by content]"),
    option("--encoding", metavar="NAME", help="The input's encoding, such as euc-jp."),
    option("--columns", metavar="NAMES", help="The columns in order, as in word,pos,_,tag."),
    option(
        "--tag-names", metavar="NAMES", help="Names for integer tags: O,B-PER,... or a JSON file."
    ),
    option("--unknown-tag", metavar="TAG", help="The tag of tokens whose label is not known."),
    option(
        "--offsets",
        type=Choice(
            ["codepoints", "utf16", "crlf", "graphemes", "inclusive", "tokens", "tokens-inclusive"]
        ),
        metavar="UNIT",
        help="What the offsets of spans count: codepoints, utf16, crlf, graphemes, "
        "inclusive (of the end), tokens or tokens-inclusive.",
    ),
    option("--skip-unlabelled", is_flag=True, help="Drop records that have no span."),
    option(
        "--text-field",
        multiple=True,
        metavar="NAME",
        help="A record's text or tokens, as in data.body. tag takes several.",
    ),
    option("--spans-field", metavar="NAME", help="A record's spans or tags, as in gold.entities."),
    option(
        "--map-type",
        multiple=True,
        metavar="OLD=NEW",
        help="Rename a type; OLD=O drops it. May be repeated.",
    ),
    option("--skip-bad", is_flag=True, help="Leave out bad records, and count them."),
    option("--nested", is_flag=True, help="Keep entities that lie inside others."),
]


def reads_data(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the reader flags. It receives them as its keyword `reading: ReadOptions`.

    If it has the keyword `text_fields`, it takes several, of which `reading` has the first.
    """

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        from chaintag.formats import ReadOptions

        names = tuple(dict.fromkeys(arguments["text_field"]))
        if "text_fields" in inspect.signature(command).parameters:
            arguments["text_fields"] = names
        elif len(names) > 1:
            raise UsageError("this command takes one --text-field, since labels belong to one text")
        arguments["text_field"] = names[0] if names else None
        given = {field.name: arguments.pop(field.name) for field in fields(ReadOptions)}
        command(**arguments, reading=ReadOptions(**given))

    for flag in reversed(_READER_FLAGS):
        flag(run)
    return run
