"""Inline marks, PubTator, WebAnno and spaCy's DocBin."""

import zlib

import pytest

from chaintag.errors import ChaintagError, DataError
from chaintag.formats import ReadOptions, open_input, read, source
from chaintag.formats.records import docbin

pytestmark = pytest.mark.filterwarnings("ignore::chaintag.errors.ChaintagWarning")

TEXT = "Ann Wu left A & B"
ENTITIES = [("Ann Wu", "PER"), ("A & B", "ORG")]
WEBANNO = "#FORMAT=WebAnno TSV 3.3\n#T_SP={}\n\n\n#Text=...\n"
NAMED_ENTITY = "de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|value"

SAME_DATA = {
    "ENAMEX": '<ENAMEX TYPE="PER">Ann Wu</ENAMEX> left <ENAMEX TYPE="ORG">A & B</ENAMEX>\n',
    "MUC": "<DOC><enamex type=PER>Ann Wu</enamex> left "
    "<ENAMEX S='1' TYPE='ORG'>A &amp; B</ENAMEX></DOC>",
    "capitals": "<PER>Ann Wu</PER> left <ORG><LOC>A</LOC> & B</ORG>",
    "XML": "<?xml version='1.0' encoding='latin-1'?>\n<!-- a -->\n<corpus>\n <doc>\n"
    "  <s><PER>Ann Wu</PER> left <name type='ORG'>A &amp; B</name></s>\n </doc>\n</corpus>",
    "PubTator": "7|t|Ann Wu\n7|a|left A & B\n"
    "7\t0\t6\tAnn Wu\tPER\n7\t12\t17\tA & B\tORG\tQ1\n7\tCID\ta\tb",
    "WebAnno": WEBANNO.format(NAMED_ENTITY)
    + "1-1\t0-3\tAnn\tPER[1]|X[3]\t\n1-2\t4-6\tWu\tPER[1]\t\n1-3\t7-11\tleft\t*\t\n"
    "1-4\t12-13\tA\tORG[2]\t\n1-5\t14-15\t&\tORG[2]\t\n1-6\t16-17\tB\tORG[2]\t\n",
}


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("content", SAME_DATA.values(), ids=list(SAME_DATA))
def test_the_same_text_however_it_is_marked(load, content, line_end):
    [document] = load(content.replace("\n", line_end))
    assert document.text == TEXT
    assert [(entity.text, entity.label) for entity in document.entities] == ENTITIES


@pytest.mark.parametrize("name", ["ENAMEX", "PubTator", "WebAnno"])
def test_marks_are_not_tagged(save, name):
    [document] = open_input(save(SAME_DATA[name]), ReadOptions()).documents
    assert (document.text, document.entities) == (TEXT, [])


@pytest.mark.parametrize(
    "content",
    ["<user> <url> Ann left\n", "Ann left.\n" * 9 + "See <URL>here</URL>\n", "<p><b>Ann</b></p>"],
)
def test_raw_text_with_some_markup_stays_as_it_is(save, content):
    assert [document.text for document in read(save(content))] == [content]


def test_xml_without_marks_has_no_labels(load):
    with pytest.raises(DataError, match=r"no labels.*a text in each <s>"):
        load("<corpus><s>Ann left</s><s>Rome fell</s></corpus>")


def test_a_mark_may_run_over_a_line_end(load):
    documents = load('Rain\n<ENAMEX TYPE="PER">Ann\nWu</ENAMEX> left\n\nSnow')
    assert [(d.line, d.text) for d in documents] == [(1, "Rain"), (2, "Ann\nWu left"), (5, "Snow")]


def test_fields_lose_the_files_layout(load):
    fields = "  <author>Wu, A.</author>\n  <title>On it.</title><date>1999</date>"
    [document] = load(f"<dataset>\n<sequence>\n{fields}\n</sequence>\n</dataset>")
    assert (document.text, document.line, len(document.entities)) == ("Wu, A. On it. 1999", 2, 3)


def test_an_element_a_word_gives_whole_entities(entities):
    words = "<No>5</No> <Street>Ann</Street> <Street>Wu</Street>, <Street>Rome</Street>"
    content = f"<AddressCollection><AddressString>{words}</AddressString></AddressCollection>"
    assert entities(content) == [("5", "No"), ("Ann Wu", "Street"), ("Rome", "Street")]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('<!DOCTYPE c [<!ENTITY a "aa">]><c><s><P>&a;</P></s></c>', "never expanded"),
        ('<!DOCTYPE c [<!ENTITY a SYSTEM "a.txt">]><c><s><P>&a;</P></s></c>', "never expanded"),
        ("<c>\n<s><P>A & B</P></s></c>", "line 2: this is not valid XML"),
        ("<c>" * 5000 + "</c>" * 5000, "nested deeper"),
        ('Rain\n<ENAMEX TYPE="PER">Ann', "line 2: <ENAMEX> is not closed"),
        ('<ENAMEX TYPE="PER">Ann</ENAMEX>\n</TIMEX>', "line 2: </TIMEX> closes no mark"),
        ("7|t|Ann left\n7\t0\t4\tAnna\tPER\n", "line 2: the span 0-4"),
        ("7|t|Ann left\n7\t0\n", "line 2: this is not a title"),
        (WEBANNO.format(NAMED_ENTITY) + "1-1\tAnn\n", "line 6: this is not a row"),
        (zlib.compress(b"Ann left"), "binary file|needs the extra"),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_bad_marks_are_named(load, content, cause):
    with pytest.raises(ChaintagError, match=cause):
        load(content)


@pytest.mark.parametrize("name", ["XML", "WebAnno"])
def test_a_file_that_is_held_whole_has_the_limit_of_a_record(load, monkeypatch, name):
    monkeypatch.setattr(source, "MAX_RECORD", 100)
    with pytest.raises(DataError, match="file is longer than the limit"):
        load(SAME_DATA[name])


def test_webanno_has_escapes_parts_of_tokens_and_layers_without_features(load):
    rows = "1-1\t0-2\t😀\t_\n1-2\t2-8\t😀a\\_bc\t_\n1-2.1\t4-7\ta\\_b\t*\n\n2-1\t9-12\tAnn\t*\n"
    [document] = load(WEBANNO.format("webanno.custom.Name|") + rows)
    assert document.text == "😀😀a_bc\nAnn"
    assert document.sentences == [["😀", "😀", "a_b", "c"], ["Ann"]]
    assert document.tags == [["O", "O", "B-Name", "O"], ["B-Name"]]


def test_docbin(load, entities, monkeypatch):
    spacy = pytest.importorskip("spacy")
    nlp = spacy.blank("en")
    whole, partial, grouped = (nlp(TEXT) for _ in range(3))
    whole.ents = [whole.char_span(0, 6, "PER"), whole.char_span(12, 17, "ORG")]
    partial.set_ents([partial.char_span(0, 6, "PER")], outside=[partial[2:3]], default="missing")
    grouped.spans["sc"] = [grouped.char_span(12, 17, "ORG")]
    content, of_groups = (
        spacy.tokens.DocBin(docs=d).to_bytes() for d in ([whole, partial], [grouped])
    )
    assert entities(content) == [*ENTITIES, ("Ann Wu", "PER")]
    assert load(content)[1].tokens.source_tags == ["B-PER", "E-PER", "O", None, None, None]
    assert entities(of_groups) == [("A & B", "ORG")]
    monkeypatch.setattr(docbin, "MAX_UNPACKED", 100)
    with pytest.raises(DataError, match="unpacks to more than the limit"):
        load(content)


def test_marks_may_have_digits_and_other_elements_are_counted(entities, notes):
    content = "<PER>Bob</PER> has <ICD10>gout</ICD10> and takes <Drug>aspirin</Drug>.\n"
    assert entities(content) == [("Bob", "PER"), ("gout", "ICD10")]
    assert "only names in capitals mark entities: 1" in notes()


def test_stand_off_xml_is_refused(load):
    document = '<doc><text>Ada left</text>\n<entity start="0" end="3" type="PER"/></doc>'
    with pytest.raises(DataError, match="line 2: <entity> gives offsets"):
        load(f"<corpus>{document}</corpus>", "data.xml")


def test_marks_inside_a_text_may_give_their_offsets_too(entities):
    sentences = '<s start="0">It rained.</s><s start="11"><PER start="0">Ada</PER> left.</s>'
    assert entities(f"<corpus>{sentences}</corpus>", "data.xml") == [("Ada", "PER")]


def test_a_heading_is_no_entity(entities):
    assert entities("<PER>Ada</PER> left.\n<H1>News</H1>\n") == [("Ada", "PER")]
