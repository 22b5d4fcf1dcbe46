"""Tables whose rows or cells are large."""

import io
import tracemalloc
from collections import deque
from unittest.mock import Mock

import pytest

from chaintag.document import Document
from chaintag.errors import DataError
from chaintag.formats import ReadOptions, decoding, open_input, source
from chaintag.formats.writers import TABLE_WRITERS
from chaintag.tagger.batches import document_batches

TEXT = "Ann left Rome today."


def peak_of(items):
    tracemalloc.start()
    try:
        deque(items, maxlen=0)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("is_repeated", [False, True])
def test_parquet_is_read_a_few_large_rows_at_a_time(tmp_path, is_repeated):
    arrow, parquet = map(pytest.importorskip, ["pyarrow", "pyarrow.parquet"])
    blobs = [("" if is_repeated else str(row)).ljust(200_000, "x") for row in range(500)]
    parquet.write_table(arrow.table({"text": [TEXT] * 500, "blob": blobs}), tmp_path / "a")
    assert peak_of(open_input(tmp_path / "a", ReadOptions()).documents) < 35_000_000


@pytest.mark.parametrize("to", ["csv", "parquet"])
def test_tables_are_written_a_few_large_rows_at_a_time(to):
    pytest.importorskip("pyarrow.parquet")
    rows = ({"blob": [str(row).ljust(100_000, "x")]} for row in range(400))
    assert peak_of(TABLE_WRITERS[to](rows, {"blob": None})) < 20_000_000


def test_small_batches_share_a_row_group():
    arrow, parquet = map(pytest.importorskip, ["pyarrow", "pyarrow.parquet"])
    from chaintag.formats.writers.tables import parquet_file

    table = arrow.table({"n": range(1000)})
    file = parquet.ParquetFile(
        io.BytesIO(b"".join(parquet_file(table.schema, table.to_batches(8))))
    )
    assert (file.num_row_groups, file.read()) == (1, table)


@pytest.mark.parametrize(
    "cell",
    ["Ann left.\n" * 1500, "Ann left.\n" * 30_000, "Ann left. " * 30_000],
    ids=["many lines", "long lines", "one line"],
)
@pytest.mark.parametrize("row", ['1,"{}",a', '"{}",Ann left Rome,a'], ids=["text", "other"])
def test_a_long_first_cell_does_not_hide_the_table(save, cell, row):
    path = save(f"id,text,kind\n{row.format(cell)}\n2,{TEXT},b\n", "a.csv")
    first, second = open_input(path, ReadOptions()).documents
    assert cell in (first.text, first.meta["id"])
    assert (second.text, second.meta) == (TEXT, {"id": "2", "kind": "b"})


@pytest.mark.parametrize("verbatim", [False, True])
def test_an_endless_line_is_refused_as_soon_as_it_passes_the_limit(monkeypatch, verbatim):
    monkeypatch.setattr(source, "MAX_RECORD", 1000)
    pieces = iter([b"id,text\n", *[b"x" * 100] * 1000])
    opened = source.Source("a", pieces, ReadOptions())
    with pytest.raises(DataError, match="line 2: this line is longer than the limit"):
        list(opened.lines(verbatim=verbatim))
    assert len(list(pieces)) == 989


@pytest.mark.parametrize("piece", range(1, 9))
def test_lines_keep_their_ends_wherever_a_piece_ends(save, monkeypatch, piece):
    monkeypatch.setattr(decoding, "PIECE", piece)
    lines = ["a\r\n", "bc\r\r\n", "\n", "d\r", "e\n", "\r\n", "f"]
    opened = source.Source.open(str(save("".join(lines))), ReadOptions())
    assert list(opened.lines(verbatim=True)) == lines


def test_a_lack_of_memory_is_not_blamed_on_the_file(save, monkeypatch):
    arrow, parquet = map(pytest.importorskip, ["pyarrow", "pyarrow.parquet"])
    monkeypatch.setattr(parquet, "ParquetFile", Mock(side_effect=arrow.ArrowMemoryError))
    with pytest.raises(MemoryError):
        list(open_input(save(b"PAR1\x15"), ReadOptions()).documents)


def test_a_batch_to_tag_counts_the_other_cells():
    rows = [Document(TEXT, meta={"blob": "x" * 1_000_000})] * 100
    assert max(map(len, document_batches(rows, 25_000))) < 10
