"""A data frame of texts to one of entities, in the caller's own library."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from chaintag.document import Document
from chaintag.errors import UsageError, missing_extra
from chaintag.formats import ReadOptions
from chaintag.formats.delimited import SAMPLE_ROWS
from chaintag.formats.names import free_name
from chaintag.formats.records.frames import with_named_index
from chaintag.formats.records.text_column import cell_text, text_column
from chaintag.formats.scripts import without_surrogates
from chaintag.formats.source import Source
from chaintag.formats.writers.entity_rows import entity_cells, entity_columns


def entity_frame(
    native: Any,
    text_field: str | None,
    tag: Callable[[Iterable[str]], Iterable[Document]],
    has_ids: bool,
) -> Any:
    """Return a row for each entity, with its text's other columns and then its own."""
    try:
        import narwhals
    except ImportError:
        raise missing_extra("frames", "tag_frame") from None
    try:
        frame = narwhals.from_native(with_named_index(native), eager_only=True)
    except (TypeError, ValueError) as error:
        raise UsageError(
            "tag_frame takes a pandas or Polars DataFrame or an Arrow Table, whose columns have "
            f"distinct names, not this {type(native).__name__}. For other texts, call tag_many"
        ) from error

    def cells(column: Any) -> list[Any]:
        """pandas has several kinds of null."""
        pairs = zip(column.to_list(), column.is_null().to_list(), strict=True)
        return [None if is_null else cell for cell, is_null in pairs]

    source = Source("the frame", [], ReadOptions(text_field=text_field))
    names = {str(name): name for name in frame.columns}
    head = [cells(frame.head(SAMPLE_ROWS).get_column(name)) for name in names.values()]
    sample = [dict(zip(names, row, strict=True)) for row in zip(*head, strict=True)]
    column = text_column(list(names), sample, source)
    texts = (cell_text(c, column, None, source) for c in cells(frame.get_column(names[column])))
    added = entity_columns(has_ids)
    found = [dict(row) for pair in enumerate(tag(texts)) for row in entity_cells(*pair, added)]
    for row in found:  # Arrow's strings, which pandas uses too, cannot hold a lone surrogate
        row["entity"] = without_surrogates(row["entity"])

    types = {"int64": narwhals.Int64, "string": narwhals.String, "float64": narwhals.Float64}
    entities = narwhals.from_dict(
        {name: [row[name] for row in found] for name in added},
        {name: types[kind]() for name, kind in added.items()},
        backend=frame.implementation,
    )
    others = frame.drop([names.pop(column)])
    if not names:
        return entities.to_native()
    taken = {name: free_name(name, added, names) for name in names if name in added}
    others = narwhals.maybe_reset_index(_rows_at(others, entities["row"].to_list()).rename(taken))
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
