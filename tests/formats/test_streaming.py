import json
import tracemalloc
from collections import deque
from dataclasses import replace

import pytest

from chaintag.errors import DataError, UsageError
from chaintag.formats import ReadOptions, decoding, open_input, read, read_gold_and_predicted
from chaintag.formats.raw_text import MAX_DOCUMENT
from chaintag.formats.records import json_file
from chaintag.formats.token_rows import documents as table
from chaintag.formats.token_rows import plain_lines
from chaintag.schemes import Span

PROSE = [
    "",
    "Oslo",
    "Ann left Rome.\n" * 50,
    "Ann left Rome .\nBob came home .\n",
    "Ann Wu\nBob Li\nEva Ek\n",
    "NEW YORK\nLOS ANGELES\n",
    "I am here\nI like it\n",
    "O gato dorme\nO cão late\n",
    "Send me an E-mail",
    "They flew a B-52",
    "I got an A and he got an O",
    "Well, Ann left\nYes, she did\nNo, Bob stayed\n",
    "Text, label and more\nare words that a header could hold.\nSo is this, and that.\n",
    "# Title\n\nSome text under it.\n\n- one\n- two\n",
    "# Just a heading\n",
    "#Oslo is lovely today\n#Rome is hot\n",
    "\tAn indented paragraph.\n\tAnd another one of them.\n",
    "1\tAnn left the town\n2\tRome fell at last\n",
    "[1] A footnote.\n",
    '["Hello," she said]\n',
    "{braces} in a template\n",
    "Home | News | About\n",
    "我在北京工作。\n他去了上海。\n",
    "ฉันทำงานที่กรุงเทพ\nเขาไปเชียงใหม่\n",
    "Ann sent an e-mail\nBob made a U-turn\n",
    "Ann bought a T-shirt\nBob saw a B-movie\nEva got an X-ray\n",
    "Her blood is type O\nHis name is Bob Li\n",
    "Gary IN\nAustin TX\nDenver CO\n",
    "Ann 0\nBob 0\nEva 3\n",
    "Vitamin B\nVitamin E\n",
    "London\nParis\nBerlin\n",
    "1 London\n2 Paris\n",
    "Ann Wu\tBob Li\nEva Ek\tIda Ho\n",
    "Ann,Rome\nBob,Oslo\nEva,Lima\n",
    "Home|News|About\n",
    "and/or his/her\n",
    "<p>Ann <b>left</b></p></body></html>",
    "<feed><item><title>Ann left</title></item></feed>",
    "Write <NAME>here</NAME> please\n",
    "a\r\nb c d\re f\n",
]


@pytest.mark.parametrize("text", PROSE, ids=lambda text: ascii(text[:20]))
def test_prose_is_one_document_just_as_it_is(save, text):
    opened = open_input(save(text), ReadOptions())
    assert (opened.format, opened.echo) == ("text", None)
    assert [(document.text, document.meta) for document in opened.documents] == [(text, {})]


@pytest.mark.parametrize(
    ("content", "sentences"),
    [
        ("Ann\nleft\n\nRome\n", [["Ann", "left"], ["Rome"]]),
        ("#\nSan Remo\nis\n" + "a\n" * 9, [["#", "San Remo", "is", *"a" * 9]]),
        ("北\n京\n。\n", [["北", "京", "。"]]),
        ("1 Ann\n2 left\n", [["Ann", "left"]]),
        ("Ann B-PER\nleft typo\nRome O\nat O\n", [["Ann", "left", "Rome", "at"]]),
        ("sentence,word\n1,Ann\n2,Rome\n", [["Ann"], ["Rome"]]),
        ([{"tokens": ["Ann", "left"], "tags": [1, 0]}], [["Ann", "left"]]),
    ],
)
def test_given_tokens_are_kept_and_labels_passed_over(save, content, sentences):
    [document] = open_input(save(content), ReadOptions()).documents
    assert (document.sentences, document.entities) == (sentences, [])


@pytest.mark.parametrize(
    ("record", "field"),
    [
        ({"chat": [{"text": "Ann left."}, {"text": None}, {"text": "Rome fell."}]}, "chat.text"),
        ({"notes": ["Ann left.", "Rome fell."]}, "notes"),
        ({"text": ["Ann left.", "Rome fell."]}, None),
    ],
)
def test_a_list_of_texts_is_no_list_of_tokens(save, record, field):
    [document] = open_input(save([record]), ReadOptions(text_field=field)).documents
    assert (document.text, document.tokens) == ("Ann left.\n\nRome fell.", None)


def test_the_format_can_be_forced(save):
    [document] = open_input(save("Ann\nleft\n"), ReadOptions(format="text")).documents
    assert document.text == "Ann\nleft\n"


def test_every_record_is_there_to_be_tagged(save):
    records = [{"text": "Rain", "answer": "reject"}, {"id": 4, "data": {"text": "Snow"}}]
    documents = open_input(save(records), ReadOptions()).documents
    assert [(d.text, d.meta) for d in documents] == [
        ("Rain", {"answer": "reject"}),
        ("Snow", {"id": 4}),
    ]


@pytest.mark.parametrize("piece", [4, 5, 6, 7, 1 << 20])
def test_lines_keep_their_places(save, monkeypatch, piece):
    monkeypatch.setattr(decoding, "PIECE", piece)
    documents = open_input(save("Ann\r\n\r\nRomé\rfell\n\n"), ReadOptions(), lines=True).documents
    assert [(d.line, d.text) for d in documents] == list(
        enumerate(["Ann", "", "Romé", "fell", ""], 1)
    )


@pytest.mark.parametrize("lines", [False, True])
@pytest.mark.parametrize(
    ("unit", "ending"), [("Ann Wu left. Mr. Li came ", "left. "), ("ab cd", " "), ("e\u0301x", "")]
)
def test_long_text_is_cut_at_the_best_place(save, unit, ending, lines):
    text = unit * (1_300_000 // len(unit))
    documents = list(open_input(save(text), ReadOptions(), lines=lines).documents)
    assert "".join(document.text for document in documents) == text
    for document in documents:
        assert len(document.text) <= MAX_DOCUMENT
        assert text.startswith(document.text, document.meta["offset"])
        assert not document.text.startswith("\u0301")
    assert all(document.text.endswith(ending) for document in documents[:-1])


def tag_first_words(documents):
    for document in documents:
        yield replace(document, entities=[document.tokens.entity(Span(0, 1, "X"), document.text)])


@pytest.mark.parametrize(
    ("content", "echoed"),
    [
        ("Ann\nleft\n", "Ann\tB-X\nleft\tO\n"),
        (
            "-DOCSTART-\r\n\r\nAnn NNP B-PER \r\n# # O\r\n\r\n\r\n",
            "-DOCSTART- O O O\n\nAnn NNP B-PER B-X\n# # O O\n\n\n",
        ),
        (
            "# id = 1\nword\ttag\nSan Remo\tB-LOC\n\t\nis\tO",
            "# id = 1\nword\ttag\tpredicted\nSan Remo\tB-LOC\tB-X\n\t\nis\tO\tO\n",
        ),
    ],
)
def test_a_column_file_is_echoed_line_for_line(save, content, echoed):
    opened = open_input(save(content), ReadOptions())
    assert "".join(opened.echo(tag_first_words(opened.documents))) == echoed


@pytest.mark.parametrize(
    "content",
    [
        "-DOCSTART- -X- O\n\nAnn NNP O\nRome NNP B-LOC\n",
        "# text = Ann Rome\n1\tAnn\tO\t-\n2\tRome\tB-LOC\tme\n",
        "1-2\tx\t_\t_\t_\t_\t_\t_\t_\t_\n"
        "1\tAnn\t_\tN\t_\t_\t0\troot\t_\tNE=O\n2\tRome\t_\tN\t_\t_\t1\tobj\t_\tNE=B-LOC\n",
    ],
)
def test_the_echo_can_be_scored(save, content):
    opened = open_input(save(content), ReadOptions())
    echoed = save("".join(opened.echo(tag_first_words(opened.documents))), "echoed")
    [gold], [predicted] = read_gold_and_predicted(echoed, ReadOptions())
    assert (gold.tags, predicted.tags) == ([["O", "B-LOC"]], [["B-X", "O"]])
    with pytest.raises(DataError, match="several sets of labels"):
        read(echoed)


def test_an_echo_asked_for_too_late_is_refused(save):
    opened = open_input(save("Ann\nleft\n"), ReadOptions())
    documents = list(opened.documents)
    with pytest.raises(UsageError, match="before reading"):
        opened.echo(documents)


@pytest.mark.parametrize("row", ["{0},w{1},O\n", "w{1} O\n{2}", "{3}w{1} O\n{2}"])
def test_batches_do_not_change_the_documents(save, monkeypatch, row):
    monkeypatch.setattr(table, "_BATCH", 50)
    monkeypatch.setattr(plain_lines, "_LONGEST_RUN", 7)
    rows = (
        row.format(n // 3, n, "\n" * (n % 3 == 2), "-DOCSTART-\n" * (n % 21 == 0))
        for n in range(999)
    )
    path = save("".join(rows))
    streamed = open_input(path, ReadOptions()).documents
    assert [(d.text, d.artificial) for d in streamed] == [
        (d.text, d.artificial) for d in read(path)
    ]


@pytest.mark.parametrize(
    "unit",
    [
        "x" * 40,
        json.dumps({"text": "Ann left Rome. " * 9}) + "\n",
        json.dumps([{"text": "Ann left Rome. " * 90}]),
        "Constantinople" * 3 + " O\n",
    ],
    ids=["text", "jsonl", "json", "columns"],
)
def test_memory_does_not_grow_with_the_file(save, monkeypatch, unit):
    monkeypatch.setattr(decoding, "PIECE", 1 << 16)
    monkeypatch.setattr(table, "_BATCH", 2000)

    def peak(size):
        path = save(unit * (size // len(unit)))
        tracemalloc.start()
        opened = open_input(path, ReadOptions())
        deque(opened.echo(opened.documents) if opened.echo else opened.documents, maxlen=0)
        _, most = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return most

    assert peak(4_000_000) < peak(1_000_000) + 1_000_000


@pytest.mark.parametrize("word", ["O", "B-52", "-DOCSTART-"])
def test_one_endless_line_is_text_whatever_words_it_holds(save, word):
    path = save(f"{word} " + f"The plane was a {word} " * 20_000)
    assert open_input(path, ReadOptions()).format == "text"


def test_a_long_list_is_streamed_with_the_same_records_and_limits(save, monkeypatch):
    def records(content):
        return [
            (d.text, d.meta, d.line)
            for d in open_input(save(content), ReadOptions(format="json")).documents
        ]

    content = json.dumps([{"text": "\ud83d é", "n": 10**30, "p": 0.5}, {"text": ""}] * 9, indent=1)
    held = records(content)
    monkeypatch.setattr(decoding, "PIECE", 8)
    monkeypatch.setattr(json_file, "_LOOK_AHEAD", 40)
    monkeypatch.setattr(json_file, "is_list", lambda source: True)  # no piece shows that much
    monkeypatch.setattr(json_file, "MAX_RECORD", 20_000)
    assert records(content) == held
    assert [meta for _, meta, _ in records(content.replace("\n", ""))] == [m for _, m, _ in held]
    for bad, cause in [
        (content[:-1], "not valid JSON"),
        (content.replace("0.5", "x"), "line 5: this is not valid JSON"),
        (content.replace("0.5", "[" * 200 + "]" * 200), "nested deeper"),
        (content.replace("0.5", f'"{"a" * 50_000}"'), "longer than the limit"),
    ]:
        with pytest.raises(DataError, match=cause):
            records(bad)


def test_the_user_is_told_of_a_table(save, caplog):
    caplog.set_level("INFO", "chaintag")
    list(open_input(save("Ann left Rome.\n"), ReadOptions()).documents)
    assert not caplog.text
    list(open_input(save("Ann NNP\nleft VBD\n"), ReadOptions()).documents)
    assert "as a table with a token a row (word in column 1, pos in column 2)" in caplog.text
