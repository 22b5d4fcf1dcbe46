"""chaintag inspect."""

import json
from typing import Any

from click import IntRange, command, option

from chaintag.cli.console import show, show_table, write
from chaintag.cli.options import model_file_argument, moved_encoder_option, typed_text


@command()
@model_file_argument
@option("--text", metavar="TEXT", callback=typed_text, help="Explain this text's entities.")
@option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@option("--top", type=IntRange(min=1), default=8, metavar="N", help="Features a label or entity.")
@moved_encoder_option
def inspect(model: str, text: str | None, as_json: bool, top: int, encoder: str | None) -> None:
    """Show what a model has learned, or why it finds the entities of a text."""
    from chaintag.document import Document
    from chaintag.tagger import load
    from chaintag.tagger.inspection import describe, explain

    tagger = load(model, encoder=encoder)
    if text is None:
        record = describe(tagger, top)
    else:
        record = {"text": text, "entities": explain(tagger, Document(text))}
    if as_json:
        write([json.dumps(record) + "\n"])
    elif text is None:
        _show_model(record, top)
    else:
        _show_entities(record["entities"], top)


def _show_model(record: dict[str, Any], top: int) -> None:
    facts = record["training"] | {
        name: value for name, value in record["knowledge"].items() if value
    }
    if description := facts.pop("description", ""):
        show(description.rstrip() + "\n")
    _show_chain(record, {"types": record["types"]} | facts, top)
    if "inner" in record:
        show("\nThe inner chain, which runs inside each entity")
        _show_chain(record["inner"], {}, top)


def _show_chain(record: dict[str, Any], facts: dict[str, Any], top: int) -> None:
    facts = facts | {name: record[name] for name in ("temperature", "features", "labels")}
    for name, value in facts.items():
        shown = ", ".join(map(str, value)) if isinstance(value, list) else value
        show(f"{name.replace('_', ' ')}: {shown}")
    show("\nTransitions, the strongest from each label")
    rows = []
    for source, targets in record["transitions"].items():
        best = sorted(targets, key=targets.get, reverse=True)[:top]
        rows.append([source, ", ".join(f"{target} {targets[target]:+.2f}" for target in best)])
    show_table(["from", "to"], rows, left=2)
    for label, features in record["strongest"].items():
        show(f"\nStrongest features of {label}")
        for feature in features:
            show(f"  {feature['weight']:+6.2f}  {feature['feature']}")


def _show_entities(entities: list[dict[str, Any]], top: int) -> None:
    for entity in entities:
        if "rule" in entity:
            show(f"{entity['text']}: {entity['label']}, by the rule {entity['rule']}")
            continue
        show(
            f"{entity['text']}: {entity['label']}, confidence {entity['confidence']:.2f}, "
            f"score {entity['score']:+.2f} against no entity"
        )
        for part in entity["contributions"][:top]:
            show(f"  {part['contribution']:+6.2f}  {part['token']}: {part['feature']}")
        if rest := [part["contribution"] for part in entity["contributions"][top:]]:
            show(f"  {sum(rest):+6.2f}  {len(rest)} smaller contributions")
    if not entities:
        show("No entities were found.")
