"""Real corpora and exports, read with no options, against the counts that come with them."""

import pytest

from chaintag.formats import ReadOptions, open_input, read, read_gold_and_predicted

pytestmark = pytest.mark.filterwarnings("error::chaintag.errors.ChaintagWarning")


@pytest.mark.parametrize(
    ("name", "sentences", "tokens", "entities"),
    [
        ("conll2003/eng.train", 14_041, 203_621, 23_499),
        ("conll2003/eng.testa", 3_250, 51_362, 5_942),
        ("conll2003/eng.testb", 3_453, 46_435, 5_648),
        ("conll2002/esp.train", 8_323, 264_715, 18_798),
        ("conll2002/esp.testb", 1_517, 51_533, 3_559),
        ("conll2000/train.txt", 8_936, 211_727, 106_978),
        ("conll2000/test.txt", 2_012, 47_377, 23_852),
        ("wnut17/wnut17train.conll", 3_394, 62_730, 1_975),
        ("wnut17/emerging.test.annotated", 1_287, 23_394, 1_079),
        ("wikigold/wikigold.conll.txt", 1_696, 39_007, 3_558),
        ("uner_ewt/en_ewt-ud-dev.iob2", 2_001, 25_149, 966),
        ("uner_ewt/en_ewt-ud-test.iob2", 2_077, 25_097, 1_088),
        ("weibo/weiboNER_2nd_conll.train", 1_350, 73_778, 1_895),
        ("atis/train.conll", 4_478, 50_497, 14_851),
        ("atis/test.conll", 893, 9_164, 2_837),
        ("formats/csv/ner_dataset.head.csv", 595, 13_186, 1_397),
        ("formats/conllu/no_bokmaal-ud-dev.head.conllu", 121, 2_131, 98),
        ("formats/hf/zh_ner_tags_str.jsonl", 10, 93, 12),
        ("formats/spacy/ner-sent-per-line.iob", 2, 66, 7),
        ("formats/spacy/ner-token-per-line-conll2003.iob", 2, 66, 7),
        ("formats/spacy/ner-token-per-line-with-pos.iob", 1, 66, 7),
        ("formats/spacy/ner-token-per-line.iob", 1, 66, 7),
    ],
)
def test_tokenised_data_reads_to_its_counts(corpora, name, sentences, tokens, entities):
    documents = read(corpora / name)
    assert sum(len(document.sentences) for document in documents) == sentences
    assert sum(len(document.tokens.words) for document in documents) == tokens
    assert sum(len(document.entities) for document in documents) == entities
    streamed = open_input(corpora / name, ReadOptions()).documents
    assert [document.text for document in streamed] == [document.text for document in documents]


@pytest.mark.parametrize(
    ("name", "records", "spans"),
    [
        ("doccano/official_sequence_labeling.jsonl", 3, 4),
        ("doccano/official_relation_extraction.jsonl", 1, 4),
        ("prodigy/fashion_brands_eval.head.jsonl", 82, 40),
        ("brat", 3, 113 + 75),
        ("../presidio/train.json", 1_128, 2_172),
        ("../presidio/test.json", 372, 691),
        ("../korean/dev.jsonl", 366, 750),
    ],
)
def test_exports_read_to_their_counts(corpora, name, records, spans):
    documents = read(corpora / "formats" / name)
    assert (len(documents), sum(len(d.entities) for d in documents)) == (records, spans)


@pytest.mark.parametrize(
    ("name", "outer", "inner"),
    [("litbank/train.tsv.gz", 11_164 - 1_760, "1,760"), ("germeval2014/test.tsv.gz", 6_178, "515")],
)
def test_nested_corpora_give_their_outer_entities(corpora, name, outer, inner):
    with pytest.warns() as notes:
        documents = read(corpora / name)
    assert sum(len(document.entities) for document in documents) == outer
    assert f"another level (--nested keeps them): {inner} " in str(notes[-1].message)


@pytest.mark.parametrize(("name", "strings"), [("train.xml", 1_513), ("test.xml", 146)])
def test_addresses_have_each_word_in_an_entity(corpora, name, strings):
    with pytest.warns(match="words joined"):
        documents = read(corpora / "usaddress" / name)
    assert len(documents) == strings
    assert [" ".join(e.text for e in d.entities) for d in documents] == [d.text for d in documents]


def test_a_messy_export_gets_one_note_of_each_kind(corpora):
    with pytest.warns() as notes:
        documents = read(corpora / "formats/doccano/bsner_admin.jsonl")
    assert (len(documents), sum(len(d.entities) for d in documents)) == (454, 444)
    trimmed, inside = (str(note.message) for note in notes)
    assert "white space: 98" in trimmed
    assert "inside a word, kept: 6" in inside


def test_integer_tags_read_with_their_name_map(corpora):
    folder = corpora / "formats/hf"
    documents = read(folder / "jnlpba_tags_int.head.jsonl", tag_names=folder / "jnlpba_label.json")
    assert len(documents) == 298
    assert documents[0].entities[0].label == "DNA"


def test_conllevals_example_reads_to_its_counts(corpora):
    both = read_gold_and_predicted(corpora / "formats/conlleval/output.txt", ReadOptions())
    assert [sum(len(d.entities) for d in documents) for documents in both] == [459, 539]


@pytest.mark.parametrize(
    "name",
    [
        "conll2003/eng.testa",
        "conll2002/esp.testb",
        "conll2000/test.txt",
        "wnut17/emerging.dev.conll",
        "wikigold/wikigold.conll.txt",
        "weibo/weiboNER_2nd_conll.dev",
        "atis/test.conll",
    ],
)
def test_a_blind_copy_has_the_same_words_and_pos(corpora, save, name):
    lines = (corpora / name).read_text("utf-8").split("\n")
    cut = (line.rpartition("\t" if "\t" in line else " ")[0] for line in lines)
    # Only a name shows that the Spanish parts of speech are a column.
    blind = save("\n".join(cut), "blind.conll" if "esp" in name else "blind")
    labelled, unlabelled = (
        [(d.sentences, d.tokens.columns.get("pos")) for d in read(path)]
        for path in (corpora / name, blind)
    )
    assert unlabelled == labelled
