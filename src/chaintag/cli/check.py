"""chaintag check."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from click import IntRange, argument, command, option

from chaintag.cli.console import note, progress_bar, show, write
from chaintag.cli.options import reads_data, threads_option
from chaintag.cli.outputs import protect_inputs, table_writer

if TYPE_CHECKING:
    from chaintag.formats import ReadOptions
    from chaintag.jobs.checking.conflicts import Conflict
    from chaintag.jobs.checking.suspects import Suspect

_REACH = 40  # characters of a sentence that are shown on each side of its suspect token


@command()
@argument("data", nargs=-1, required=True, metavar="LABELLED...", help="Labelled files or folders.")
@option("-o", "--output", metavar="TABLE", help="Write every suspect, as in suspects.csv.")
@option("--top", type=IntRange(min=0), default=5, metavar="N", help="How many of each to show.")
@threads_option
@reads_data
def check(
    data: tuple[str, ...], output: str | None, top: int, threads: int | None, reading: "ReadOptions"
) -> None:
    """Find the labels that are probably wrong.

    Each sentence is judged by models that were trained on the others.
    """
    protect_inputs(output, data, reading)
    writer = table_writer(output) if output else None

    from chaintag.jobs.checking.conflicts import disagreeing_duplicates, inconsistent_strings
    from chaintag.jobs.checking.suspects import COLUMNS, STRONG, find_suspects, with_tokens
    from chaintag.jobs.sentences import sentences_in
    from chaintag.training.data.sources import read_labelled

    documents = with_tokens(read_labelled(data, reading), nested=reading.nested)
    with progress_bar("Checking") as progress:
        suspects = find_suspects(documents, threads, progress)
    if writer:
        write(writer((suspect.row() for suspect in suspects), dict.fromkeys(COLUMNS)), output)
    if output == "-":
        return
    sentences = list(sentences_in(documents))
    strong = sum(suspect.score > STRONG for suspect in suspects)
    weak = len(suspects) - strong
    show(f"Suspect sentences: {strong:,} of {len(sentences):,}, and {weak:,} with weaker signs")
    for suspect in suspects[:top]:
        _show_suspect(suspect)
    _show_conflicts("Strings labelled in more than one way", inconsistent_strings(sentences), top)
    _show_conflicts("Duplicate sentences that disagree", disagreeing_duplicates(sentences), top)
    if output:
        note(f"Saved {output}")
    elif suspects:
        note(
            "\nTo list every suspect, add -o suspects.csv. To correct them: chaintag label --review"
        )


def _show_suspect(suspect: "Suspect") -> None:
    row, words = suspect.row(), suspect.sentence.words
    before, rest = " ".join(words[: suspect.token]), " ".join(words[suspect.token :])
    before = "…" + before[-_REACH:] if len(before) > _REACH else before
    change = f"{_short(row['entity'])}: {row['label']} → {_short(row['suggested'])}"
    show(f"  {_place(row['file'], row['line'])}  {change}  ({suspect.score:.3f})")
    show(f"      {f'{before} {_short(rest)}'.strip()}")


def _show_conflicts(title: str, conflicts: "Sequence[Conflict]", top: int) -> None:
    show(f"\n{title}: {len(conflicts):,}")
    for conflict in conflicts[:top]:
        show(f"  {_short(conflict.text)}")
        for way, sentences in conflict.ways:
            first = _place(sentences[0].document.source, sentences[0].line)
            show(f"    {len(sentences):>6,} × {_short(way)}  {first}")


def _place(file: str, line: int | None) -> str:
    return f"{file}:{line}" if line else file


def _short(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= 2 * _REACH else text[: 2 * _REACH] + "…"
