"""chaintag score, and the output that it shares with chaintag evaluate."""

import json
import shlex
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from click import Option, argument, command, get_current_context, option
from click.core import ParameterSource

from chaintag.cli.console import note, show, write
from chaintag.cli.options import reads_data
from chaintag.cli.outputs import protect_inputs, table_writer
from chaintag.cli.score_tables import show_findings
from chaintag.errors import UsageError, warn

if TYPE_CHECKING:
    from chaintag.evaluation.findings import Findings
    from chaintag.formats import ReadOptions

_NEUTRAL_OPTIONS = {"as_json", "html", "errors", "threads", "against", "fail_if_worse"}

gold_argument = argument("gold", help="Labelled data; - is standard input.")
json_option = option("--json", "as_json", is_flag=True, help="Print the scores as one JSON object.")
strict_option = option(
    "--strict", is_flag=True, help="Give no credit to predicted entities with ill-formed tags."
)
html_option = option(
    "--html", metavar="FILE", help="Also write a page with intervals and the errors."
)
errors_option = option(
    "--errors", metavar="FILE", help="Also write every error, as .csv, .tsv, .jsonl or .parquet."
)


@command()
@gold_argument
@argument(
    "predicted",
    required=False,
    metavar="[PREDICTED]",
    help="Predictions on the same text.  [default: GOLD's last column, with the gold tags "
    "before it]",
)
@json_option
@strict_option
@html_option
@errors_option
@reads_data
def score(
    gold: str,
    predicted: str | None,
    as_json: bool,
    strict: bool,
    html: str | None,
    errors: str | None,
    reading: "ReadOptions",
) -> None:
    """Score any tagger's predictions against gold labels."""
    from chaintag.evaluation.findings import Findings
    from chaintag.evaluation.matching import pair_up
    from chaintag.formats import read_corpus, read_gold_and_predicted, read_predictions

    if gold == predicted == "-":
        raise UsageError("standard input can be read only once. Name a file for GOLD or PREDICTED")
    warned = keep_warnings()
    check_outputs(html, errors, [gold, predicted], reading)
    # The two sides line up only while both are whole, so records are dropped after pairing.
    whole = replace(reading, skip_unlabelled=False)
    if predicted is None:
        truth, guesses = read_gold_and_predicted(gold, whole)
    else:
        corpus = read_corpus(gold, whole)
        truth, guesses = corpus.documents, read_predictions(predicted, whole, corpus)
    pairs = pair_up(truth, guesses, strict=strict)
    if reading.skip_unlabelled and (unlabelled := sum(not pair.gold for pair in pairs)):
        warn(f"{gold}: records without a span left out: {unlabelled:,}")
        pairs = [pair for pair in pairs if pair.gold]
    subject = gold if predicted is None else f"{predicted} against {gold}"
    findings = Findings(pairs, subject, strict, options=given_options(), warnings=warned)
    report(findings, as_json=as_json, html=html, errors=errors)


def keep_warnings() -> list[str]:
    """Return a list that gets each warning that the terminal shows, until the command ends."""
    kept, show_warning = list[str](), warnings.showwarning

    def show_and_keep(message: Warning | str, *arguments: Any, **keywords: Any) -> None:
        kept.append(str(message))
        show_warning(message, *arguments, **keywords)

    get_current_context().with_resource(warnings.catch_warnings())
    warnings.showwarning = show_and_keep
    return kept


def given_options() -> list[str]:
    """Return the options of the running command that can change a score, as they were given."""
    context, given = get_current_context(), []
    for parameter in context.command.params:
        name, flag = parameter.name or "", parameter.opts[-1]
        is_default = context.get_parameter_source(name) is ParameterSource.DEFAULT
        if isinstance(parameter, Option) and not is_default and name not in _NEUTRAL_OPTIONS:
            value = context.params[name]
            for each in value if isinstance(value, tuple) else [value]:
                text = f"{each:g}" if isinstance(each, float) else str(each)
                given.append(flag if parameter.is_flag else f"{flag} {shlex.quote(text)}")
    return given


def check_outputs(
    html: str | None,
    errors: str | None,
    data: Sequence[str | None],
    reading: "ReadOptions",
    *others: str | None,
) -> None:
    """Refuse a page or a table that cannot be written, before any work is done."""
    for flag, output in (("--html", html), ("--errors", errors)):
        if output == "-":
            raise UsageError(f"standard output is for the scores. Give {flag} the name of a file")
        protect_inputs(output, data, reading, *others)
    if errors is not None:
        table_writer(errors)
        if html is not None and Path(html).resolve() == Path(errors).resolve():
            raise UsageError("--html and --errors name the same file. Give each its own")


def report(findings: "Findings", *, as_json: bool, html: str | None, errors: str | None) -> None:
    """Write the files that are wanted, and print the scores."""
    from chaintag.evaluation.mistakes import error_columns, error_rows

    scores = findings.scores
    if html is not None:
        from chaintag.reports.score_page import score_page

        write(score_page(findings), html)
    if errors is not None:
        rows, columns = error_rows(findings.pairs), error_columns(findings.pairs)
        write(table_writer(errors)(rows, columns), errors)
    if as_json:
        write([json.dumps(scores.to_dict()) + "\n"])
    else:
        show_findings(findings)
    if scores.repairs:
        repaired = "repaired (--strict gives them no credit)"
        treatment = "given no credit" if findings.strict else repaired
        (note if as_json else show)(
            f"predicted entities with ill-formed tags, {treatment}: {scores.repairs:,}"
        )
