"""What a file says to a parser of its format. None of this shares code with kerasmt."""

import csv
import io
import json
import re
import subprocess
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import html5lib
import yaml
from markdown_it import MarkdownIt

JAVA = """class Read { public static void main(String[] paths) throws Exception {
    var all = new java.util.Properties();
    all.load(java.nio.file.Files.newBufferedReader(java.nio.file.Path.of(paths[0])));
    var out = new java.io.PrintStream(System.out, true, "UTF-8");
    for (var key : new java.util.TreeSet<>(all.stringPropertyNames())) {
        var text = all.getProperty(key);
        if (text.matches("(?s).*(?<![{$])\\\\{\\\\d+[,}].*"))
            text = new java.text.MessageFormat(text).toPattern();
        out.print(key + "=" + text + "\\0");
    }
}}"""


def _tree(element: Any) -> list[Any]:
    inside = [one for child in element for one in (_tree(child), child.tail or "")]
    return [str(element.tag), sorted(element.items()), element.text or "", *inside]


def page(text: str | bytes) -> list[Any]:
    return _tree(html5lib.parse(text, namespaceHTMLElements=False))


def markdown(path: Path) -> list[Any]:
    parser = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
    return page(parser.render(path.read_text("utf-8-sig")))


def _parts(path: Path, read: Callable[[bytes], Any], texts: str) -> list[Any]:
    with zipfile.ZipFile(path) as archive:
        return [
            (
                name,
                read(archive.read(name))
                if re.fullmatch(texts, name)
                else archive.getinfo(name).CRC,
            )
            for name in archive.namelist()
        ]


def book(path: Path) -> list[Any]:
    def read(content: bytes) -> list[Any]:
        try:
            return _tree(ElementTree.fromstring(content))
        except ElementTree.ParseError:  # such as for `&nbsp;`
            return page(content.decode())

    return _parts(path, read, r".*\.(x?html?|opf|ncx)")


def _looks(runs: list[Any]) -> str:
    """How each letter looks."""
    return "".join(
        str(bool(run.font.bold) + 2 * bool(run.font.italic)) * sum(map(str.isalpha, run.text))
        for run in runs
    )


def _other_elements(root: Any) -> list[str]:
    """All but the runs themselves, and what a spelling check leaves."""
    outside = "//*[not(ancestor-or-self::*[local-name()='rPr'])]"
    names = (element.tag.rpartition("}")[2] for element in root.xpath(outside))
    traces = ("r", "t", "proofErr", "lastRenderedPageBreak", "softHyphen", "noBreakHyphen")
    return [name for name in names if name not in traces]


def word(path: Path) -> list[Any]:
    import docx
    from docx.oxml.ns import qn
    from docx.oxml.parser import parse_xml
    from docx.text.paragraph import Paragraph

    def read(content: bytes) -> list[Any]:
        root = parse_xml(content)
        found = (Paragraph(one, None) for one in root.iter(qn("w:p")))  # type: ignore[arg-type]
        return [*((one.text, _looks(one.runs)) for one in found), _other_elements(root)]

    docx.Document(str(path))
    return _parts(path, read, r"word/.*\.xml")


def slides(path: Path) -> list[Any]:
    import pptx
    from pptx.text.text import _Paragraph

    def read(content: bytes) -> list[Any]:
        root = pptx.oxml.parse_xml(content)
        found = (_Paragraph(one, None) for one in root.iter(pptx.oxml.ns.qn("a:p")))  # type: ignore[arg-type]
        return [*((one.text, _looks(list(one.runs))) for one in found), _other_elements(root)]

    pptx.Presentation(str(path))
    return _parts(path, read, r"ppt/.*\.xml")


def opendocument(path: Path) -> list[Any]:
    from odf import opendocument, teletype

    def read(node: Any) -> Iterator[Any]:
        if node.tagName not in ("text:span", "text:s", "Text"):
            yield node.tagName, sorted(node.attributes.items())
        if node.tagName in ("text:p", "text:h"):
            yield teletype.extractText(node)
        for child in node.childNodes:
            yield from read(child)

    document = opendocument.load(str(path))
    return [*read(document.body), *read(document.masterstyles), _parts(path, bool, r".*\.xml")]


def table(path: Path) -> list[Any]:
    text = io.StringIO(path.read_bytes().decode("utf-8-sig"), newline="")
    first = text.getvalue().partition("\n")[0]
    separator = "\t" if path.suffix == ".tsv" else max(",;\t|", key=first.count)
    return list(csv.reader(text, delimiter=separator))


def workbook(path: Path) -> list[Any]:
    import openpyxl

    return [
        (
            sheet.title,
            cell.coordinate,
            getattr(cell.value, "text", cell.value),
            cell.data_type,
            cell.style_id,
        )
        for sheet in openpyxl.load_workbook(path).worksheets
        for cell in sheet._cells.values()
    ]


def gettext(path: Path) -> list[Any]:
    """An entry with no translation says what its source says."""
    from babel.messages.pofile import read_po

    def said(entry: Any) -> str:
        text = entry.string[-1] or entry.id[-1] if entry.pluralizable else entry.string or entry.id
        return str(text)

    # Babel does not read a template's blank rule for plurals.
    with io.BytesIO(
        re.sub(rb'"Plural-Forms: nplurals=INTEGER.*\n', b"", path.read_bytes())
    ) as file:
        return [
            (
                one.context,
                one.id,
                said(one),
                sorted(one.flags - {"fuzzy"}),
                sorted(one.locations, key=str),
            )
            for one in read_po(file)
            if one.id
        ]


def xliff(path: Path) -> list[Any]:
    found = []
    for unit in ElementTree.parse(path).iterfind(".//{*}trans-unit"):
        source, target = unit.find("{*}source"), unit.find("{*}target")
        found.append(
            (unit.get("id"), _tree(source), _tree(source if target is None else target)[2:])
        )
    return found


def _output(*command: Any, **options: Any) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True, **options).stdout


def android(path: Path) -> list[str]:
    """By Android's own compiler."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "values").mkdir()
        Path(folder, "values/strings.xml").write_bytes(path.read_bytes())
        _output("aapt2", "compile", "values/strings.xml", "-o", ".", cwd=folder)
        dump = _output("aapt2", "dump", "apc", "values_strings.arsc.flat", cwd=folder)
    return re.sub(r" src=\S+", "", dump).splitlines()


def properties(path: Path) -> list[str]:
    """By Java's own reader, and its `MessageFormat`."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "Read.java").write_text(JAVA)
        return _output(
            "java", "-XX:TieredStopAtLevel=1", "Read.java", path.resolve(), cwd=folder
        ).split("\0")


def subrip(path: Path) -> list[Any]:
    import srt

    return [
        (one.start, one.end, one.content.rstrip()) for one in srt.parse(path.read_text("utf-8-sig"))
    ]


def webvtt(path: Path) -> list[Any]:
    import webvtt

    return [
        (one.identifier, one.start, one.end, one.voice, one.text)
        for one in webvtt.read(str(path)).captions
    ]


BY_EXTENSION: dict[str, Callable[[Path], Any]] = {
    ".html": lambda path: page(path.read_text("utf-8-sig")),
    ".md": markdown,
    ".epub": book,
    ".docx": word,
    ".pptx": slides,
    ".odt": opendocument,
    ".csv": table,
    ".tsv": table,
    ".xlsx": workbook,
    ".po": gettext,
    ".pot": gettext,
    ".xlf": xliff,
    ".json": lambda path: json.loads(path.read_text("utf-8-sig")),
    ".yml": lambda path: yaml.safe_load(path.read_bytes()),
    ".xml": android,
    ".properties": properties,
    ".srt": subrip,
    ".vtt": webvtt,
}


def parsed(path: Path) -> Any:
    return BY_EXTENSION[path.suffix](path)


def loosely(value: Any) -> Any:
    """Without letter case, the widths of spaces, and what a translation must move or add.

    Those are a mnemonic, a link to a heading, and the apostrophe that keeps a cell from being run.
    """
    if isinstance(value, dict):
        return loosely(list(value.items()))
    if isinstance(value, list | tuple):
        return list(map(loosely, value))
    if not isinstance(value, str):
        return value
    return " ".join(re.sub(r"[_&](?=\w)|\xad|^'(?=\s*[-=+@])", "", value).casefold().split())
