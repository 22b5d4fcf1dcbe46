"""PDF, Word, HTML, mail and Excel files as input, and Excel files as output."""

import csv
import gzip
import io
import json
import zipfile
from email.message import EmailMessage

import pytest
from commands import run, run_here

import chaintag
from chaintag import ChaintagError, ChaintagWarning
from chaintag.formats import raw_text
from chaintag.formats.documents import extraction, mail
from chaintag.formats.writers import workbooks

calamine = pytest.importorskip("python_calamine")
xlsxwriter = pytest.importorskip("xlsxwriter")

TEXT = "Ada Lovelace lived in London."
WORD_XML = "http://schemas.openxmlformats.org"


def save_pdf(path, *pages):
    """A page that is None is an image."""
    from matplotlib import rc_context
    from matplotlib.backends.backend_pdf import PdfPages
    from matplotlib.figure import Figure

    with rc_context({"pdf.fonttype": 42}), PdfPages(path) as pdf:
        for text in pages:
            figure = Figure()
            figure.figimage([[0, 1]]) if text is None else figure.text(0.1, 0.5, text)
            pdf.savefig(figure)
    return path


def save_docx(path, *paragraphs):
    body = "".join(f"<w:p><w:r><w:t>{text}</w:t></w:r></w:p>" for text in paragraphs)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(
            "[Content_Types].xml",
            f'<Types xmlns="{WORD_XML}/package/2006/content-types"><Default Extension="xml" '
            'ContentType="application/xml"/></Types>',
        )
        archive.writestr(
            "_rels/.rels",
            f'<Relationships xmlns="{WORD_XML}/package/2006/relationships"><Relationship Id="r" '
            f'Type="{WORD_XML}/officeDocument/2006/relationships/officeDocument" '
            'Target="word/document.xml"/></Relationships>',
        )
        archive.writestr(
            "word/document.xml",
            f'<w:document xmlns:w="{WORD_XML}/wordprocessingml/2006/main"><w:body>{body}</w:body>'
            "</w:document>",
        )
    return path


def save_workbook(path, **sheets):
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as workbook:
        for name, rows in sheets.items():
            sheet = workbook.add_worksheet(name)
            for number, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def mail_of(body, **options):
    message = EmailMessage()
    message["From"], message["Subject"] = "Zoë Quist <zoe@example.org>", "Notes"
    message.set_content(body, **options)
    return message


def texts(path, **options):
    return [document.text for document in chaintag.read(path, **options)]


def records(model, *arguments):
    return list(map(json.loads, run_here("tag", model, *arguments).stdout.splitlines()))


def test_real_files(corpora):
    folder = corpora / "documents"
    for name, expected in json.loads((folder / "expected.json").read_text("utf-8")).items():
        if expected.get("error"):
            with pytest.raises(ChaintagError, match=f"{name}: .*(a scan|encrypted)"):
                texts(folder / name)
            continue
        text = " ".join(" ".join(texts(folder / name)).split())
        assert [part for part in expected["text_has"] if part not in text] == [], name
        assert [part for part in expected["text_lacks"] if part in text] == [], name


def test_a_pdfs_entities_have_their_pages(model, tmp_path, monkeypatch):
    pdf = save_pdf(tmp_path / "a.pdf", TEXT, " ", "it rained", TEXT)
    for flags in ([], ["--lines"]):
        pages = [span["page"] for r in records(model, pdf, *flags) for span in r["entities"]]
        assert pages == [1, 1, 4, 4]
    (tmp_path / "b.txt").write_text(f"\f{TEXT}")
    monkeypatch.setattr(raw_text, "MAX_DOCUMENT", 43)  # as in a long file
    rows = csv.DictReader(io.StringIO(run_here("tag", model, tmp_path, "--to", "csv").stdout))
    assert [row["page"] for row in rows if row["entity"] == "London"] == ["1", "4", ""]


def test_scanned_pages_never_pass_in_silence(tmp_path):
    with pytest.raises(ChaintagError, match="probably a scan"):
        texts(save_pdf(tmp_path / "a.pdf", None))
    with pytest.warns(ChaintagWarning, match=r"only images.*first page 2"):
        assert TEXT in texts(save_pdf(tmp_path / "a.pdf", TEXT, None))[0]


@pytest.mark.parametrize("name", ["a.pdf", "a.docx", "a.xlsx"])
@pytest.mark.parametrize("content", [b"", b"%PDF-1.4 cut", b"PK\x03\x04cut", b"\xd0\xcf\x11\xe0"])
def test_a_damaged_or_encrypted_file_is_named(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(ChaintagError, match=f"{name}: .*(cannot be read as|encrypted)"):
        texts(tmp_path / name)


def test_paragraphs_and_cells_stay_apart(tmp_path):
    assert texts(save_docx(tmp_path / "a", "Ada", "Bo")) == ["Ada\n\nBo"]
    page = "<html><title>Notes</title><style>p {font: Arial}</style><table><td>Ada<td>Zo&euml;"
    (tmp_path / "b.gz").write_bytes(gzip.compress(page.encode()))
    assert texts(tmp_path / "b.gz") == ["Notes\n\nAda\n\nZoë"]
    assert texts(tmp_path / "b.gz", format="text") == [page]


def test_mail_is_decoded_whatever_it_declares(tmp_path):
    message = mail_of("Grüße", cte="base64")
    message.add_attachment(mail_of("<p>Ada</p>", subtype="html"))
    message.add_attachment(b"\0", maintype="image", subtype="png")
    (tmp_path / "1").write_bytes(bytes(message))
    headers = "From: Zoë Quist <zoe@example.org>\n\nSubject: Notes\n\n"
    with pytest.warns(ChaintagWarning, match="attachments that are not text"):
        assert texts(tmp_path / "1") == [f"{headers}Grüße\n\n{headers}Ada"]
    for declared in ("", "Content-Type: text/plain; charset=unknown\r\n"):
        (tmp_path / "a.eml").write_bytes(f"Subject: Zoë\r\n{declared}\r\nGrüße".encode())
        assert texts(tmp_path / "a.eml") == ["Subject: Zoë\n\nGrüße"]
    people = "José Müller <a@example.org>; b@example.org (Bo Li)"
    (tmp_path / "a.eml").write_bytes(f"To: {people}\n\nHi".encode("cp1252"))
    with pytest.warns(ChaintagWarning, match="Windows-1252"):
        assert texts(tmp_path / "a.eml") == [f"To: {people}\n\nHi"]
    (tmp_path / "letter").write_text("To: Ada\nNote: urgent\n\nHello")
    assert texts(tmp_path / "letter") == ["To: Ada\nNote: urgent\n\nHello"]


def test_an_mbox_has_a_document_for_each_message(model, tmp_path):
    envelope = b"From zoe@example.org Mon Jun  1 04:28:28 2009\n"
    bodies = [mail_of("Hello.\n\nFrom here on, all is well."), mail_of(TEXT, cte="base64")]
    (tmp_path / "a.mbox").write_bytes(b"\n".join(envelope + bytes(body) for body in bodies))
    first, second = records(model, tmp_path / "a.mbox")
    assert first["text"].endswith("all is well.") and second["message"] == 2
    redacted = run_here("tag", model, tmp_path / "a.mbox", "--to", "redacted").stdout
    assert redacted.count("<[EMAIL]>") == 2 and redacted.endswith("[PER] lived in [LOC].\n\n")


def test_a_workbook_is_a_table(model, tmp_path):
    rows = {1: ["Report"], 3: ["id", "note", "owner"], 4: [7, TEXT, "Marie Curie"]}
    path = save_workbook(tmp_path / "a.xlsx", Notes=rows, Empty=[], Other=[["x"], [1.5]])
    whole = [record["text"] for record in records(model, path)]
    assert whole == ["Report", f"7\t{TEXT}\tMarie Curie", "x", "1.5"]
    with pytest.warns(ChaintagWarning, match="sheets without note are left out: Other"):
        [record] = records(model, path, "--text-field", "note")
    assert (record["text"], record["id"], record["sheet"]) == (TEXT, "7", "Notes")
    with pytest.raises(ChaintagError, match='no sheet has "typo"'):
        records(model, path, "--text-field", "typo")


def test_redaction_never_gives_the_container(model, tmp_path):
    save_docx(tmp_path / "a.docx", TEXT)
    sheets = {"Data": [["id", "note"], ["=1+1", TEXT]], "Ada Lovelace": [["n"], [13]]}
    save_workbook(tmp_path / "b.xlsx", **sheets)
    run("tag", model, "a.docx", "b.xlsx", "--to", "redacted", "-o", "out/", cwd=tmp_path)
    assert {path.suffix: path.read_text() for path in tmp_path.glob("out/*-*")} == {
        ".txt": "[PER] lived in [LOC].\n\n",
        ".csv": "id,note\n'=1+1,[PER] lived in [LOC].\n\n[PER]\nn\n13\n",
    }
    for name in ("a.docx", "b.xlsx"):
        with pytest.raises(ChaintagError, match="Name a file that ends in"):
            run_here("tag", model, tmp_path / name, "--to", "redacted", "-o", tmp_path / f"x{name}")


def test_limits(tmp_path, monkeypatch):
    path = save_workbook(tmp_path / "a.xlsx", S={0: ["a"], 1_000_000: [None] * 16_000 + ["b"]})
    with pytest.raises(ChaintagError, match="spans more than the limit"):
        texts(path)
    with pytest.raises(ChaintagError, match="add up to more than the limit"):
        texts(save_workbook(path, S=[["a" * 30_000] * 1000] * 20))
    monkeypatch.setattr(extraction, "MAX_FILE", 50_000)
    with pytest.raises(ChaintagError, match="unpacks to more than the limit"):
        texts(save_docx(tmp_path / "a.docx", "a" * 60_000))
    monkeypatch.setattr(mail, "MAX_PAGE", 100)
    (tmp_path / "a.eml").write_bytes(bytes(mail_of(TEXT)))
    with pytest.raises(ChaintagError, match="larger than the limit"):
        texts(tmp_path / "a.eml")


def test_a_folders_bad_files_are_named_and_the_rest_is_written(model, tmp_path):
    (folder := tmp_path / "in").mkdir()
    save_pdf(folder / "a.pdf", None)
    save_docx(folder / "b.docx", TEXT)
    (folder / "~$b.docx").write_bytes(b"\x05lock")
    (folder / "c.jsonl").write_text(json.dumps({"text": TEXT}) + "\n{cut\n")
    done = run("tag", model, "in", "--counts", "-o", "names.xlsx", cwd=tmp_path, status=1)
    assert "a.pdf: this PDF holds no text" in done.stderr and "c.jsonl, line 2" in done.stderr
    assert done.stderr.endswith("Files: 1 tagged, 2 failed\n")
    sheet = calamine.CalamineWorkbook.from_path(tmp_path / "names.xlsx").get_sheet_by_index(0)
    assert sheet.to_python() == [
        ["entity", "label", "mentions", "documents"],
        ["Ada Lovelace", "PER", 2, 2],
        ["London", "LOC", 2, 2],
    ]


def test_in_a_workbook_text_stays_text(monkeypatch):
    monkeypatch.setattr(workbooks, "MAX_ROWS", 4)
    monkeypatch.setattr(workbooks, "_MEASURED_ROWS", 2)
    cells = ["=1+1", "{=A1}", "http://example.org", "007", "<r>&</r>", "_x0041_\x01", 10**16, 0.5]
    content = workbooks.workbook_of(["=cell"], ([cell] for cell in cells))
    opened = calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
    first, second = (opened.get_sheet_by_index(number).to_python() for number in (0, 1))
    assert first[0] == second[0] == ["=cell"]
    assert [cell for [cell] in first[1:] + second[1:]] == [*cells[:-2], str(10**16), 0.5]
    assert b"<f" not in zipfile.ZipFile(io.BytesIO(content)).read("xl/worksheets/sheet1.xml")
