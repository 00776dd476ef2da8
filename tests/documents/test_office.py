"""Word, PowerPoint and OpenDocument, written and read by other libraries."""

import io
import re
import zipfile

import docx
import pptx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from matplotlib.image import imsave
from odf import opendocument, teletype
from odf import style as odf_style
from odf import text as odf_text

import kerasmt
from benchmarks.documents import writers
from benchmarks.documents.programs import opens_in_libreoffice
from tests.documents.outside import needs


def through(translator, document, path):
    document.save(str(path))
    kerasmt.translate_file(translator, path, output := path.with_stem("out"))
    return str(output)


def with_paragraph(xml):
    document = docx.Document()
    document.element.body.insert(0, parse_xml(f"<w:p {nsdecls('w')} xmlns:v='urn:v'>{xml}</w:p>"))
    return document


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def field(instruction, result):
    begin, separate, end = (
        f'<w:r><w:fldChar w:fldCharType="{edge}"/></w:r>' for edge in ("begin", "separate", "end")
    )
    return f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{separate}{run(result)}{end}"


def outline(path):
    """The text, with the other things in its paragraph by name."""
    body = zipfile.ZipFile(path).read("word/document.xml").decode().partition("<w:body>")[2]
    body = re.sub(
        r"<w:(fldChar|bookmarkStart|footnoteReference|tab|hyperlink)\b[^>]*>", r"[\1]", body
    )
    return re.sub("<[^>]*>", "", body).strip()


def test_a_sentence_that_is_split_across_runs_is_whole(model, tmp_path):
    pieces = [run("The do"), "<w:proofErr/>", run("or is", '<w:lang w:val="en-GB"/>')]
    pieces += ['<w:bookmarkStart w:id="0" w:name="_GoBack"/>', run(" op"), run("en.")]
    output = through(model, with_paragraph("".join(pieces)), tmp_path / "a.docx")
    assert model.seen == ["The door is open."]
    assert outline(output) == "Thee door is[bookmarkStart] opeen."


def test_bold_follows_its_words(real, tmp_path):
    document = with_paragraph(
        run("The ") + run("bla", "<w:b/>") + run("ck", "<w:b/>") + run(" dog is here.")
    )
    runs = docx.Document(through(real, document, tmp_path / "a.docx")).paragraphs[0].runs
    assert [(one.text, one.bold) for one in runs[:2]] == [("Le chien ", None), ("noir", True)]


def test_fields_stay_and_links_and_text_boxes_are_translated(model, tmp_path):
    box = f"<w:txbxContent><w:p>{run('The box')}</w:p></w:txbxContent>"
    box = f"<w:r><w:pict><v:textbox>{box}</v:textbox></w:pict></w:r>"
    xml = (
        run("See ")
        + field("DATE", "December")
        + run(" and ")
        + field("HYPERLINK x", "me")
        + run(" or ")
    )
    xml += f'<w:hyperlink w:anchor="a">{run("them")}</w:hyperlink>{run(".")}'
    xml += f'<w:r><w:footnoteReference w:id="2"/><w:tab/><w:t>Then</w:t></w:r>{box}'
    assert outline(through(model, with_paragraph(xml), tmp_path / "a.docx")) == (
        "Seeee [fldChar]DATE[fldChar]December[fldChar] and "
        "[fldChar]HYPERLINK x[fldChar]mee[fldChar]"
        " or [hyperlink]theem.[footnoteReference][tab]TheenThee box"
    )


def test_tables_headers_footers_and_comments_change_and_nothing_else(model, tmp_path):
    document, picture = docx.Document(), io.BytesIO()
    imsave(picture, [[0.0]])
    document.add_comment(document.add_heading("The head").runs, "The note")
    document.add_paragraph("The picture").add_run().add_picture(picture)
    document.add_table(1, 1).cell(0, 0).text = "The cell"
    section = document.sections[0]
    section.header.paragraphs[0].text, section.footer.paragraphs[0].text = "Up here", "Down here"
    new = docx.Document(output := through(model, document, tmp_path / "a.docx"))
    places = (new.paragraphs[0], new.tables[0].cell(0, 0), *new.comments)
    assert [one.text for one in places] == ["Thee heead", "Thee ceell", "Thee notee"]
    assert new.sections[0].footer.paragraphs[0].text == "Down heeree"
    assert (new.paragraphs[0].style.name, len(new.inline_shapes)) == ("Heading 1", 1)
    old, new = zipfile.ZipFile(tmp_path / "a.docx"), zipfile.ZipFile(output)
    changed = {name for name in old.namelist() if old.read(name) != new.read(name)}
    assert changed == {
        f"word/{name}.xml" for name in ("document", "header1", "footer1", "comments")
    }


def test_slides_their_tables_and_their_notes_are_translated(model, tmp_path):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text, slide.notes_slide.notes_text_frame.text = (
        "The head\vThe rest",
        "The note",
    )
    paragraph = slide.placeholders[1].text_frame.paragraphs[0]
    for text in ("We s", "ee the ", "end"):
        paragraph.add_run().text = text
    paragraph.runs[-1].font.bold = True
    slide.shapes.add_table(1, 1, 0, 0, 99, 99).table.cell(0, 0).text = "The cell"
    slide = pptx.Presentation(through(model, deck, tmp_path / "a.pptx")).slides[0]
    assert sorted(model.seen) == [
        "The cell.",
        "The head.",
        "The note.",
        "The rest.",
        "We see the end.",
    ]
    runs = slide.placeholders[1].text_frame.paragraphs[0].runs
    assert [(one.text, one.font.bold) for one in runs] == [
        ("Wee seeee thee ", None),
        ("eend", True),
    ]
    assert slide.shapes.title.text == "Thee heead\vThee reest"


def test_opendocument_joins_its_spans_and_translates_its_notes(model, tmp_path):
    document, paragraph = opendocument.OpenDocumentText(), odf_text.P(text="The do")
    for name, weight in (("T1", None), ("T2", "bold"), ("T3", "bold")):
        document.automaticstyles.addElement(style := odf_style.Style(name=name, family="text"))
        if weight:
            style.addElement(odf_style.TextProperties(fontweight=weight))
    for name, text in (("T1", "or is "), ("T2", "op"), ("T3", "en")):
        paragraph.addElement(odf_text.Span(stylename=name, text=text))
    paragraph.addText(".")
    paragraph.addElement(note := odf_text.Note(noteclass="footnote"))
    note.addElement(body := odf_text.NoteBody())
    body.addElement(odf_text.P(text="The note."))
    document.text.addElement(paragraph)
    new = opendocument.load(through(model, document, tmp_path / "a.odt"))
    assert model.seen == ["The door is open.", "The note."]
    assert teletype.extractText(new.text) == "Thee door is opeen.Thee notee."
    assert list(map(str, new.getElementsByType(odf_text.Span))) == ["opeen"]


def test_the_spelling_language_of_word_becomes_the_targets(french, tmp_path):
    document = docx.Document()
    quote = document.styles["Quote"].element.get_or_add_rPr()
    quote.append(parse_xml(f'<w:lang {nsdecls("w")} w:val="de-DE"/>'))
    assert document.styles.element.xpath(".//w:lang/@w:val") == ["en-US", "de-DE"]
    new = docx.Document(through(french, document, tmp_path / "a.docx"))
    assert new.styles.element.xpath(".//w:lang/@w:val") == ["fr", "de-DE"]


def test_the_spelling_language_of_opendocument_becomes_the_targets(french, tmp_path):
    document = opendocument.OpenDocumentText()
    for language, country in (("en", "GB"), ("de", "CH")):
        document.styles.addElement(style := odf_style.Style(name=language, family="paragraph"))
        style.addElement(odf_style.TextProperties(language=language, country=country))
    new = opendocument.load(through(french, document, tmp_path / "a.odt"))
    found = new.getElementsByType(odf_style.TextProperties)
    tags = [(one.getAttribute("language"), one.getAttribute("country")) for one in found]
    assert tags == [("fr", "FR"), ("de", "CH")]


@pytest.mark.parametrize("suffix", [".docx", ".pptx", ".odt", ".xlsx"])
def test_an_encoding_that_is_not_used_gets_a_warning(model, tmp_path, suffix):
    source = writers.write(tmp_path / f"a{suffix}", ["The café."])
    options = {"columns": ["text"] if suffix == ".xlsx" else None, "overwrite": True}
    for encoding, count in (("UTF8", 0), ("cp1252", 1)):
        found = kerasmt.translate_file(
            model, source, tmp_path / f"b{suffix}", encoding=encoding, **options
        )
        assert ["cp1252 is not used" in one for one in found] == [True] * count


@needs("soffice")
@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".docx", ".pptx", ".odt", ".xlsx"])
def test_libreoffice_opens_what_the_real_model_wrote(real, tmp_path, suffix):
    source = writers.write(tmp_path / f"a{suffix}", ["The cat & the dog are here."])
    columns = ["text"] if suffix == ".xlsx" else None
    kerasmt.translate_file(real, source, output := tmp_path / f"b{suffix}", columns=columns)
    assert opens_in_libreoffice(output)


def test_a_part_of_over_ten_megabytes_is_read(model, tmp_path):
    document = with_paragraph(run("Yes.") + f'<w:bookmarkStart w:name="{"a" * 999}"/>' * 11_000)
    assert outline(through(model, document, tmp_path / "a.docx")).startswith("Yees.")
