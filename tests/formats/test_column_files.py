import pytest

from chaintag.errors import DataError, UsageError
from chaintag.formats import ReadOptions, read, read_gold_and_predicted

SENTENCES = [["Ann", "Wu", "left"], ["Rome", "fell"]]
ENTITIES = [("Ann Wu", "PER"), ("Rome", "LOC")]
PLAIN = "Ann B-PER\nWu I-PER\nleft O\n\nRome B-LOC\nfell O\n"
TABBED = PLAIN.replace(" ", "\t")
WITH_IDS = "1,Ann,B-PER\n1,Wu,I-PER\n1,left,O\n2,Rome,B-LOC\n2,fell,O\n"
CSV = "sentence_id,word,tag\n" + WITH_IDS
NUMBERED = "1 Ann B-PER\n2 Wu I-PER\n3 left O\n\n1 Rome B-LOC\n2 fell O\n"

SAME_DATA = {
    "CR line ends": PLAIN.replace("\n", "\r"),
    "CR CR LF": PLAIN.replace("\n", "\r\r\n"),
    "trailing spaces": PLAIN.replace("\n", "  \n"),
    "trailing TABs": TABBED.replace("\n", "\t\n"),
    "some trailing TABs": TABBED.replace("O\n", "O\t\t\n"),
    "indented": "  " + PLAIN.replace("\n", "\n  "),
    "aligned by spaces": PLAIN.replace("Wu ", "Wu    "),
    "aligned by TABs": TABBED.replace("Wu\t", "Wu\t\t"),
    "mixed separators": PLAIN.replace("Wu ", "Wu\t").replace("Rome ", "Rome \t "),
    "mostly TABs": TABBED.replace("Wu\t", "Wu "),
    "many blank lines": "\n\n" + PLAIN.replace("\n\n", "\n \n\n\n") + "\n\n",
    "joined files with BOMs": "\ufeff" + PLAIN.replace("Rome", "\ufeffRome"),
    "conlleval's boundary": PLAIN.replace("\n\n", "\n-X- O\n"),
    "comments": "# a corpus\n# comment\n#source=web\n" + PLAIN.replace("Rome", "# id = 2\nRome"),
    "header": "Word Tag\n" + PLAIN,
    "header twice": "TOKEN\tNE\n" + TABBED.replace("Rome", "TOKEN\tNE\nRome"),
    "unknown name for the tags": "token\tNE-COARSE\n" + TABBED,
    "index": NUMBERED,
    "index without blank lines": NUMBERED.replace("\n\n", "\n"),
    "tag first": "B-PER Ann\nI-PER Wu\nO left\n\nB-LOC Rome\nO fell\n",
    "tag in the middle": PLAIN.replace("R\n", "R x\n")
    .replace("O\n", "O y\n")
    .replace("C\n", "C z\n"),
    "only I-": PLAIN.replace("B-", "I-"),
    "BMES": PLAIN.replace("I-", "E-").replace("B-LOC", "S-LOC"),
    "lower case": PLAIN.replace("B-", "b-").replace("I-", "i-").replace(" O", " o"),
    "underscores": PLAIN.replace("-", "_"),
    "colons": PLAIN.replace("-", ":"),
    "prefix last": "Ann PER-B\nWu PER-I\nleft O\n\nRome LOC-B\nfell O\n",
    "zero for O": PLAIN.replace(" O", " 0"),
    "bare types": PLAIN.replace("B-", "").replace("I-", ""),
    "word|tag": "Ann|B-PER Wu|I-PER left|O\nRome|B-LOC fell|O\n",
    "CSV": CSV,
    "CSV without a header": WITH_IDS,
    "CSV with unknown names": "Satz;Wort;Etikett\n" + WITH_IDS.replace(",", ";"),
    "CSV without ids": "word,tag\n" + PLAIN.replace(" ", ","),
    "CSV with empty rows": "sep=,\n" + CSV.replace("1,Wu", ",,\n\n1,Wu"),
    "CSV with ids on first rows": CSV.replace("\n1,W", "\n,W").replace("\n2,f", "\n,f"),
    "CSV with pandas' index": "".join(
        f"{n - 1 if n else ''},{line}\n" for n, line in enumerate(CSV.splitlines())
    ),
    "CSV in another order": "tag,word,sent\n"
    "B-PER,Ann,a\nI-PER,Wu,a\nO,left,a\nB-LOC,Rome,b\nO,fell,b",
    "a lone I": PLAIN.replace("I-PER", "I"),
    "word/tag": "Ann/B-PER Wu/I-PER left/O\nRome/B-LOC fell/O\n",
    "word/POS/tag": "Ann/NNP/B-PER Wu/NNP/I-PER left/VBD/O\nRome/NNP/B-LOC fell/VBD/O\n",
    "POS first": "NE Ann B-PER\nNE Wu I-PER\nVV left O\n\nNE Rome B-LOC\nVV fell O\n",
    "an index of words, not tokens": NUMBERED.replace("2 Wu", "1 Wu").replace("2 f", "1 f"),
    "language prefixes": "".join(f"zh-yue:{row}\n" if row else "\n" for row in TABBED.split("\n")),
    "a title and no header": "Names\t\n\t\n" + TABBED,
    "a title without TABs": "My data\n\n" + TABBED,
    "a title straight above": "My data,\n" + PLAIN.replace(" ", ","),
    "many comments below the header": "TOKEN\tNE-X\n" + "# a = b\n" * 80 + TABBED,
    "comments with TABs": "## id\tAnn Wu left\n" + TABBED.replace("Rome", "## id\tRome fell\nRome"),
    "comments in CSV": "TOKEN,NE-X\n" + "# a = b,\n" * 20 + PLAIN.replace(" ", ","),
    "OntoNotes": "#begin document (a); part 0\n"
    "a 0 0 Ann NNP * - - - - (PER* (A0* -\na 0 1 Wu NNP * - - - - *) *) -\n"
    "a 0 2 left VBD * - - - - * (V*) -\n\n"
    "a 0 0 Rome NNP * - - - - (LOC) -\na 0 1 fell VBD * - - - - * -\n",
    "bars": CSV.replace(",", "|"),
    "TSV with a title": "My data\n\n" + CSV.replace(",", "\t"),
    "TSV all quoted": '"' + CSV.replace(",", '"\t"').replace("\n", '"\n"')[:-1],
}


@pytest.mark.filterwarnings("ignore::chaintag.errors.ChaintagWarning")
@pytest.mark.parametrize("content", SAME_DATA.values(), ids=list(SAME_DATA))
def test_the_same_data_however_it_is_written(load, content):
    [document] = load(content)
    assert document.sentences == SENTENCES
    assert [(entity.text, entity.label) for entity in document.entities] == ENTITIES


@pytest.mark.parametrize("separator", [" ", "\t"])
@pytest.mark.parametrize("word", ["#", "#tag", "O", "B-52", "7", "-", '"', "\xa0", "word", ","])
def test_any_token_is_a_token(load, word, separator):
    content = f"{word} O\nAnn B-PER\n{word} O\n\n{word} B-X\n".replace(" ", separator)
    assert load(content)[0].sentences == [[word, "Ann", word], [word]]


def test_tsv_from_a_spreadsheet_is_unquoted(load):
    assert load('""""\tO\nAnn\tB-PER\n')[0].sentences == [['"', "Ann"]]


def test_a_bar_can_be_a_token_between_bars(load):
    assert load("a|DT|O ||SYM|O Ann|NNP|B-PER")[0].sentences == [["a", "|", "Ann"]]


def test_lone_letters_are_prefixes(entities):
    assert entities("a B\nb M\nc E\nd S\n") == [("a b c", "ENTITY"), ("d", "ENTITY")]


def test_a_bare_type_may_look_prefixed(entities):
    content = "Ann PERSON\nWu PERSON\nat O\na@b.no E-MAIL\n"
    assert entities(content) == [("Ann Wu", "PERSON"), ("a@b.no", "E-MAIL")]


def test_the_unknown_tag_becomes_none(load):
    [document] = load("Ann B-PER\nWu ?\nleft ?\n. O\n", unknown_tag="?")
    assert document.tokens.source_tags == ["B-PER", None, None, "O"]


def test_integer_tags_need_their_names(entities):
    content = "Ann 1\nleft 0\ntown 0\n"
    assert entities(content, tag_names="O,B-PER") == [("Ann", "PER")]
    with pytest.raises(DataError, match="--tag-names"):
        entities(content)


def test_a_row_without_a_token_is_left_out_with_a_note(load, notes):
    assert load("Ann\tB-PER\n \tO\nleft\tO\n")[0].sentences == [["Ann", "left"]]
    assert "without a token left out: 1 (first on line 2)" in notes()


def test_types_that_look_alike_get_a_note(load, notes):
    load("Ann B-PER\nleft O\nBob B-Per\n")
    assert "PER, Per" in notes()


@pytest.mark.parametrize(
    ("content", "line", "cause"),
    [
        (PLAIN.replace("B-LOC", "BLOC"), 5, "'BLOC' is not a tag"),
        (PLAIN.replace("B-LOC", "LOC"), 5, "'LOC' is not a tag"),
        (PLAIN.replace("B-LOC", "X-LOC"), 5, "'X-LOC' is not a tag"),
        (PLAIN.replace("B-LOC", "B-"), 5, "'B-' is not a tag"),
        (PLAIN.replace("fell O", "fell 0"), 6, "'0' is not a tag"),
        (PLAIN.replace("Rome", "San Remo"), 5, "3 columns"),
        (PLAIN.replace("B-LOC", "B-LOC B-ORG"), 5, "extra tags. Keep one"),
        (TABBED.replace("B-LOC", "B-LOC\tO"), 5, "extra tags. Keep one"),
        (TABBED.replace("B-LOC", ""), 5, "tag is missing"),
        (PLAIN * 5000 + "Oslo B-LOC extra\n", 30_001, "3 columns"),
        ("a O\n\n" * 50_000 + "Ann B-PER\nOslo LOC\n", 100_002, "'LOC' is not a tag"),
        (CSV.replace("left,O", "left,"), 4, "tag is missing"),
        (CSV.replace("left", ","), 4, "4 cells"),
        (CSV.replace("Wu", '"').replace("Rome", '"'), 3, "a quote opens"),
        ("Ann|B-PER Wu|I-PER a|O b|O c|O\nRome fell|O\n", 2, "'Rome' has 1 of the 2 parts"),
        ("B-PER I-PER O\nO O B-LOC\n", None, "no column holds the words"),
        ("sentence_id,tag\n1,B-PER\n1,O\n", None, "no column holds the words"),
        ("sent,tag,copy\n1,B-PER,B-PER\n1,O,O\n2,O,O\n", None, "no column holds the words"),
        ("Index,Pos,Tag\n0,IN,O\n1,NNP,PERSON\n", None, "no column holds the words"),
        ("Ann NNP\nleft VBD\n", None, "no labels"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_bad_data_names_its_line(load, content, line, cause):
    with pytest.raises(DataError, match=cause) as caught:
        load(content)
    assert caught.value.line == line


@pytest.mark.parametrize(
    "content",
    [
        "Ann NNP B-PER\nleft VBD O\n",
        "Ann NNP\nleft VBD\n",
        "Ann NNP B-NP\nleft VBD B-VP\n",
        "1\tAnn\t_\tNNP\n2\tleft\t_\tVBD\n",
        "Ann 0 3 NNP B-PER\nleft 4 8 VBD O\n",
        "Ann ann NNP B-PER\nleft leave VBD O\n",
        "Ann B-PER NNP\nleft O VBD\n",
        "word,note,POS\nAnn,x,NNP\nleft,y,VBD\n",
        "1\tAnn\tAnn\tNNP\tx\t_\t2\tnsubj\t_\t_\n2\tleft\tgo\tVBD\tO\t_\t0\troot\t_\t_\n",
        [{"tokens": ["Ann", "left"], "pos_tags": ["NNP", "VBD"]}],
    ],
)
def test_the_pos_column_is_found_with_or_without_tags(save, content):
    [document] = read(save(content))
    assert (document.tokens.words, document.tokens.columns["pos"]) == (
        ["Ann", "left"],
        ["NNP", "VBD"],
    )


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("Ann B-NP O\nleft B-VP O\n", []),
        (
            "Uni B-ORG O\nBonn I-ORG B-LOC\nin O O\nRome B-LOC O\n",
            [("Uni Bonn", "ORG"), ("Rome", "LOC")],
        ),
        ("word ner chunk\nAnn B-PER B-NP\nleft O B-VP\n", [("Ann", "PER")]),
    ],
)
@pytest.mark.filterwarnings("ignore::chaintag.errors.ChaintagWarning")
def test_which_of_several_tag_columns_is_taken(entities, content, expected):
    assert entities(content) == expected


LEVELS = """the O O B-FAC
room O O I-FAC
of O O I-FAC
Ann B-PER B-PER I-FAC
's O I-PER I-FAC
aunt O I-PER I-FAC
Bob B-PER O O
"""


def test_levels_give_their_longest_spans(entities, notes):
    assert entities(LEVELS) == [("the room of Ann 's aunt", "FAC"), ("Bob", "PER")]
    assert "read 2+3+4, as levels" in notes()
    assert "inside one of another level (--nested keeps them): 2" in notes()
    assert entities(LEVELS, columns="word,tag") == [("Ann", "PER"), ("Bob", "PER")]
    assert entities(LEVELS, map_type="FAC=O") == [("Ann 's aunt", "PER"), ("Bob", "PER")]


def test_a_type_may_hold_a_space(entities, notes):
    content = "Ann B-Full Name\nWu I-Full Name\nLi I-Full Name\nleft O\nRome B-City\n"
    assert entities(content) == [("Ann Wu Li", "Full Name"), ("Rome", "City")]
    assert "a space in their type: 3" in notes()


@pytest.mark.parametrize("pos", ["", "NNP "])
@pytest.mark.parametrize("label", ["Full Name", "FULL NAME", "Name of Person"])
def test_a_type_keeps_its_space_in_a_file_without_o(entities, label, pos):
    assert entities(f"Mira {pos}B-{label}\nOlsen {pos}I-{label}\n") == [("Mira Olsen", label)]
    assert entities("Mira B-PER NNP\nOlsen I-PER NNP\n") == [("Mira Olsen", "PER")]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        (["Ann Wu", "Bob Li", "Eva"], ["Ann Wu", "Bob Li", "Eva"]),
        (["Jan", "Peter", "van Dam"], ["Jan Peter van Dam"]),
    ],
)
def test_whole_names_with_bare_types_stay_apart(entities, words, expected):
    tokens, tags = [*words, "left", "early"], ["PER"] * 3 + ["O"] * 2
    rows = "word,tag\n" + "".join(f"{w},{t}\n" for w, t in zip(tokens, tags, strict=True))
    for content in (rows, [{"tokens": tokens, "tags": tags}]):
        assert entities(content) == [(name, "PER") for name in expected]


def test_without_sentences_a_bad_line_takes_only_its_entity_with_it(load, notes):
    content = "Rome B-LOC\nsaw O\nAnn B-PER\nvan\nWu I-PER\nleave O\nOslo B-LOC\n"
    [document] = load(content, skip_bad=True)
    assert (document.text, len(document.entities)) == ("Rome saw leave Oslo", 2)
    assert "tokens left out with the bad records: 3" in notes()


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_untagged_columns_that_nothing_proves_are_refused(save, separator):
    path = save("De Art\nkat N\nen Conj\nde Art\nhond N\n. Punc\n".replace(" ", separator))
    with pytest.raises(DataError, match=r"--columns word,pos .*--format text"):
        read(path)
    assert read(path, columns="word,pos")[0].text == "De kat en de hond ."
    assert read(path, format="text")[0].text == path.read_text()


def test_lemmas_are_neither_parts_of_speech_nor_tags(save):
    rows = (f"w{n}s\tw{n}\t{'nv'[n % 2]}\n" for n in range(20))
    [document] = read(save("O\tO\tn\n" + "".join(rows), "a.conll"))
    assert (document.entities, set(document.tokens.columns["pos"])) == ([], {"n", "v"})


def test_label_studios_types_may_start_alike(entities):
    content = "May -X- _ B-Date of birth\nor -X- _ O\nJune -X- _ B-Date\n"
    assert entities(content) == [("May", "Date of birth"), ("June", "Date")]


def test_a_lone_i_that_continues_nothing_is_counted(entities, notes):
    assert entities("Ann B-PER\nWu I\nleft O\nat I\nten I\n") == [("Ann Wu", "PER")]
    assert "after no entity, read as O: 2 (first on line 4)" in notes()


def test_characters_with_rows_for_spaces_spell_their_text(load):
    [document] = load("A\tB-PER\nn\tI-PER\n \tI-PER\nW\tI-PER\n \tO\ni\tO\ns\tO\n")
    assert (document.text, document.entities[0].text) == ("An W is", "An W")


def test_columns_can_be_named(load):
    content = "x Ann B-PER N B-NP\ny left O V B-VP\n"
    [document] = load(content, columns="_,word,tag,pos,chunk")
    assert document.tags == [["B-PER", "O"]]
    assert document.tokens.columns == {"pos": ["N", "V"], "chunk": ["B-NP", "B-VP"]}
    with pytest.raises(UsageError, match="word column"):
        load(content, columns=["pos", "tag"])
    with pytest.raises(DataError, match="names 3 columns, but there are 2"):
        load(PLAIN, columns="word,pos,tag")


def test_without_marks_documents_are_artificial(load):
    documents = load("Ann B-PER\n\n" * 30)
    assert [(len(d.sentences), d.artificial, d.line) for d in documents] == [
        (12, True, 1),
        (12, True, 25),
        (6, True, 49),
    ]


@pytest.mark.parametrize(
    "content",
    [
        "Ann B-PER\n\n" * 20 + "-DOCSTART-\nRome B-LOC\n",
        "# newdoc\n" + "Ann B-PER\n\n" * 20 + "# newdoc id = 2\nRome B-LOC\n",
        "doc,sentence,word,tag\n" + "".join(f"{n // 20},{n},Ann,B-PER\n" for n in range(21)),
        "".join(f"#doc_id = {n // 20}\nAnn B-PER\n\n" for n in range(21)),
        "".join(f"#document_id={n // 20},\nAnn,B-PER\n,\n" for n in range(21)),
        "TOKEN\tNE\tMISC\n# hipe2022:document_id = a\n"
        + "Ann\tB-PER\tEndOfLine|endofsentence\n" * 20
        + "# hipe2022:document_id = b\nRome\tB-LOC\t_\n",
    ],
    ids=["DOCSTART", "newdoc", "id column", "id comments", "id comments in CSV", "HIPE"],
)
def test_marks_make_real_documents(load, content):
    assert [(len(d.sentences), d.artificial) for d in load(content)] == [(20, False), (1, False)]


def test_gold_and_predicted_come_from_one_file(save):
    path = save("Ann NNP B-PER O\n-X- -X- O O\nRome NNP I-LOC I-ORG\n")
    [gold], [predicted] = read_gold_and_predicted(path, ReadOptions())
    assert (gold.tags, predicted.tags) == ([["B-PER"], ["B-LOC"]], [["O"], ["B-ORG"]])
    assert predicted.tokens.source_tags == ["O", "I-ORG"]
    for content in (PLAIN, "Ann NNP B-PER\nleft VBD O\n"):
        with pytest.raises(DataError, match="two columns of tags"):
            read_gold_and_predicted(save(content), ReadOptions())
