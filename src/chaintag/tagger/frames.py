"""A data frame of texts to one of entities, in the caller's own library."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from chaintag.core.spans import Tagged
from chaintag.core.strings import Strings
from chaintag.core.tables import TextTable, as_list
from chaintag.errors import UsageError
from chaintag.formats import ReadOptions
from chaintag.formats.delimited import SAMPLE_ROWS
from chaintag.formats.names import free_name
from chaintag.formats.records.frames import cells_of, with_named_index
from chaintag.formats.records.text_column import cell_text, text_column
from chaintag.formats.scripts import without_surrogates
from chaintag.formats.source import Source
from chaintag.formats.writers.entity_rows import entity_columns, entity_table
from chaintag.util.batches import in_batches

_BATCH = 1 << 20  # characters


def entity_frame(
    native: Any,
    text_field: str | None,
    tag: Callable[[Iterable[TextTable]], Iterable[Tagged]],
    has_ids: bool,
) -> Any:
    """Return a row for each entity, with its text's other columns and then its own."""
    import narwhals

    try:
        frame = narwhals.from_native(with_named_index(native), eager_only=True)
    except (TypeError, ValueError) as error:
        raise UsageError(
            "tag_frame takes a pandas or Polars DataFrame or an Arrow Table, whose columns have "
            f"distinct names, not this {type(native).__name__}. For other texts, call tag_many"
        ) from error

    source = Source("the frame", [], ReadOptions(text_field=text_field))
    names = {str(name): name for name in frame.columns}
    head = [cells_of(frame.head(SAMPLE_ROWS).get_column(name)) for name in names.values()]
    sample = [dict(zip(names, row, strict=True)) for row in zip(*head, strict=True)]
    column = text_column(list(names), sample, source)
    texts = (cell_text(c, column, None, source) for c in cells_of(frame.get_column(names[column])))
    added, done = entity_columns(has_ids), 0
    found: dict[str, list[Any]] = {name: [] for name in added}
    for tagged in tag(
        map(TextTable.of, map(Strings.of, in_batches(texts, size=len, limit=_BATCH)))
    ):
        columns = {"row": done + tagged.spans.documents, **entity_table(tagged, has_ids).columns}
        for name, cells in columns.items():
            found[name] += as_list(cells)
        done += len(tagged.documents)
    # Arrow's strings, which pandas uses too, cannot hold a lone surrogate.
    found["entity"] = [
        name if name.isascii() else without_surrogates(name) for name in found["entity"]
    ]

    types = {"int64": narwhals.Int64, "string": narwhals.String, "float64": narwhals.Float64}
    entities = narwhals.from_dict(
        found,
        {name: types[kind]() for name, kind in added.items()},
        backend=frame.implementation,
    )
    others = frame.drop([names.pop(column)])
    if not names:
        return entities.to_native()
    taken = {name: free_name(name, added, names) for name in names if name in added}
    others = narwhals.maybe_reset_index(_rows_at(others, found["row"]).rename(taken))
    return narwhals.concat([others, entities], how="horizontal").to_native()


def _rows_at(frame: Any, rows: list[int]) -> Any:
    """Return some rows of a Narwhals frame, also of types that Arrow can slice but not take."""
    with suppress(NotImplementedError):  # as for string_view
        return frame[rows, :]
    import narwhals
    import pyarrow

    def taken(column: Any) -> Any:
        with suppress(NotImplementedError):
            return narwhals.maybe_reset_index(column[rows])
        cells = column.to_arrow()
        cells = pyarrow.concat_arrays([cells[:0], *(cells[row : row + 1] for row in rows)])
        if frame.implementation.is_pandas():
            cells = type(column.to_native().array)(cells)
        return narwhals.new_series(column.name, cells, backend=frame.implementation)

    return narwhals.concat([taken(c).to_frame() for c in frame.iter_columns()], how="horizontal")
