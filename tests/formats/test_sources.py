import gzip

import pytest

import chaintag
from chaintag.document import Document
from chaintag.errors import DataError, UsageError
from chaintag.formats import ReadOptions, expand_inputs, read, read_corpus
from chaintag.formats.decoding import read_text

WESTERN = "“ O\nÉlodie B-PER\nva O\nà O\nMalmö B-LOC\n” O\n"
JAPANESE = "東京 B-LOC\nに O\n行く O\n"


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
)
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_common_encodings_need_no_flag(entities, notes, encoding, pack):
    assert entities(pack(WESTERN.encode(encoding))) == [("Élodie", "PER"), ("Malmö", "LOC")]
    assert ("Windows-1252" in notes()) == (encoding == "cp1252")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (JAPANESE, "euc-jp"),
        (JAPANESE, "shift-jis"),
        ("北 B-LOC\n京 I-LOC\n好 O\n", "gbk"),
        ("서울 B-LOC\n에 O\n", "euc-kr"),
        ("в O\nМоскве B-LOC\n", "cp1251"),
    ],
)
def test_other_encodings_are_refused_until_named(load, text, encoding):
    with pytest.raises(DataError, match="--encoding"):
        load(text.encode(encoding))
    assert load(text.encode(encoding), encoding=encoding) == load(text)


def test_a_wrong_guess_shows_in_the_note(load, notes):
    text = "w O\nŁodzi B-LOC\nbył O\n"
    load(text.encode("cp1250"))
    assert "which gives '£odzi'" in notes()
    assert load(text.encode("cp1250"), encoding="cp1250") == load(text)


def test_one_bad_byte_in_utf8_names_its_line(load):
    with pytest.raises(DataError, match="line 7: the text is not valid utf-8"):
        load(WESTERN.encode() + b"caf\xe9 O\n")


def test_a_large_file_reads_alike_wherever_its_pieces_end(load, notes):
    sentence = "Ann B-PER\r\nleft O\r\n\r\n"
    [*_, last] = documents = load((sentence * 110_000 + "Malmö B-LOC\r\n").encode("cp1252"))
    assert sum(len(document.sentences) for document in documents) == 110_001
    assert last.entities[-1].text == "Malmö"
    assert "Windows-1252" in notes()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(WESTERN.encode(), mtime=0)[:-12], "cut short"),
        (bytes(range(256)) * 4, "binary"),
        (b"PK\x03\x04 a workbook", "binary"),
        (b" \n\n", "no data"),
        (b"[]", "no data"),
        (b"Only some prose, with no labels.", "no labels"),
        (b"a\t" * 2000 + b"O\n" + b"b\t" * 2000 + b"O\n", "past the limit of 1,000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_unusable_files_are_named(load, content, cause):
    with pytest.raises(DataError, match=f"data: .*{cause}"):
        load(content)


@pytest.mark.parametrize("name", ["missing.conll", "x" * 5000 + ".txt", "nul\0.txt", ""])
def test_a_path_that_cannot_be_read(name):
    with pytest.raises(DataError, match="cannot be read"):
        read(name)


def test_paths_folders_and_documents_mix(save):
    first, _ = save("Ann B-PER", "data/1"), save("Rome B-LOC", "data/2")
    save(b"\0\0\0\0", "data/.hidden")
    mine = Document("Wu", [(0, 2, "PER")])
    corpus = read_corpus(iter([mine, first.parent, str(first)]), ReadOptions())
    assert [document.text for document in corpus.documents] == ["Wu", "Ann", "Rome", "Ann"]
    assert corpus.description == "word in column 1, tag in column 2"
    assert read(mine) == [mine]


@pytest.mark.parametrize("source", [7, None, {"text": "Ann"}, [["Ann", "left"]], b"data"])
def test_anything_else_shows_the_right_call(source):
    with pytest.raises(UsageError, match="from_tokens"):
        read(source)


def test_folders_give_the_files_to_tag(save, tmp_path):
    for name in ["b.txt", "b.ann", "annotation.conf", ".hidden", ".git/x", "a/z.txt"]:
        save("text", name)
    assert expand_inputs([tmp_path, "-"]) == [
        str(tmp_path / "a/z.txt"),
        str(tmp_path / "b.txt"),
        "-",
    ]


@pytest.mark.parametrize("encoding", ["euc-jp", "utf-8"])
def test_a_word_list_is_in_the_datas_encoding_or_in_utf8(save, encoding):
    data, names = save(JAPANESE.encode("euc-jp")), save("東京\n".encode(encoding), "names")
    assert "".join(read_text(str(names), "names", "euc-jp")) == "東京\n"
    tagger = chaintag.train(data, lexicon={"places": names}, encoding="euc-jp", epochs=1)
    assert tagger.predict([["東京"]]) == [["B-LOC"]]
