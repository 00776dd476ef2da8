"""HTML. Every character outside the text and the translated attributes stays as it was."""

import html.parser
import itertools
import re
from html import escape, unescape

from kerasmt.corpora.errors import CorpusError
from kerasmt.documents.codes import Codes, Later, written
from kerasmt.documents.job import File, Job, Writer
from kerasmt.documents.nodes import COMMENT, TEXT, Node, Tree, name_set
from kerasmt.prose.codes import BREAK, MARK, PICTURE, WORD
from kerasmt.prose.languages import Language

_CODE = name_set("code iframe kbd math pre rt samp script style svg textarea tt var xmp")
_KINDS = {"br": BREAK, "button": BREAK, "select": BREAK, "textarea": BREAK}
_KINDS |= dict.fromkeys(("img", "input", "svg"), PICTURE)
_KINDS |= dict.fromkeys((COMMENT, "rt", "script"), MARK)
_TEXT_ATTRIBUTES = name_set("alt title placeholder label aria-label aria-description")
_DESCRIPTIONS = re.compile(r"((og|twitter):)?(title|description)", re.IGNORECASE)
_CHARSET = re.compile(
    r"""(<(?:meta\b[^<>]*?charset|\?xml[^<>]*?encoding) *= *["']?)([\w-]+)""", re.I
)
_TEMPLATE_TAG = re.compile(r"(\{\{[^{}]*+\}\}|\{%[^%]*+%\})")


class Page:
    """Finds the passages of a tree, and puts them in the place of their nodes."""

    def __init__(self, job: Job, part: str = "", is_ascii: bool = False) -> None:
        self._job, self._part, self._is_ascii = job, part, is_ascii

    def place(self, line: int) -> str:
        return f"{self._part}line {line:,}"

    def translates(self, node: Node, inherited: bool) -> bool:
        """A quotation in a third language stays in it."""
        said = node.attributes.get("translate", "?").lower()
        language = node.attributes.get("lang") or node.attributes.get("xml:lang", "")
        if node.name == "html":
            self._job.states(self._job.name, source=language)
        is_other = self._job.source and not Language(self._job.source).may_be(language)
        if said == "no" or is_other or "notranslate" in node.attributes.get("class", "").split():
            return False
        return inherited or said in ("", "yes")

    def blocks(self, nodes: list[Node], translates: bool = True) -> list[Later]:
        parts: list[Later] = []
        for is_block, group in itertools.groupby(nodes, lambda node: node.is_block):
            run = list(group)
            if is_block or not translates or _is_a_menu(run):
                parts += [self._element(node, translates) for node in run]
            else:
                parts.append(self._passage(run))
        return parts

    def _element(self, node: Node, inherited: bool) -> Node:
        if translates := self.translates(node, inherited):
            self._attributes(node)
        node.children = self.blocks(node.children, translates and node.name not in _CODE)
        return node

    def _passage(self, run: list[Node]) -> Later:
        codes = Codes()
        line = next((one.line for one in run if one.words().strip()), run[0].line)
        passage = self._job.add(self.place(line), self.coded(run, codes), codes, flowing=True)
        return lambda: passage.spelt(self._escaped) if passage.is_changed else written([*run])

    def coded(self, nodes: list[Node], codes: Codes) -> str:
        parts = []
        for node in nodes:
            if node.name == TEXT:
                parts.append(_coded_text(node, codes))
            elif node.is_block or node.name in _KINDS or not node.children:
                kind = BREAK if node.is_block else WORD if node.name in _CODE else MARK
                parts.append(codes.add(_KINDS.get(node.name, kind), self._element(node, True)))
            elif node.name in _CODE or not self.translates(node, True):
                parts.append(codes.add(WORD, self._element(node, True)))
            else:
                self._attributes(node)
                parts.append(codes.pair(node.opener, self.coded(node.children, codes), node.closer))
        return "".join(parts)

    def _escaped(self, text: str, quote: bool = False) -> str:
        text = escape(text, quote=False).replace("\xa0", "&#160;")
        text = text.replace('"', "&quot;") if quote else text
        return text.encode("ascii", "xmlcharrefreplace").decode() if self._is_ascii else text

    def _attributes(self, node: Node) -> None:
        source, attributes = node.opener, node.attributes
        names = {*_TEXT_ATTRIBUTES, "lang", "xml:lang"}
        if node.name == "input" and attributes.get("type") in ("button", "reset", "submit"):
            names.add("value")
        if _DESCRIPTIONS.fullmatch(attributes.get("name") or attributes.get("property", "")):
            names.add("content")
        if not (isinstance(source, str) and names & attributes.keys()):
            return
        parts: list[Later] = []
        done, at = 0, len(node.name) + 1
        while found := html.parser.attrfind_tolerant.search(source, at):  # type: ignore[attr-defined]
            at, name = found.end(), found[1].lower()
            if name in names and attributes.get(name) and found[3]:
                parts += [source[done : found.start(3)], self._value(node, name, found[3])]
                done = found.end(3)
        node.opener = [*parts, source[done:]]

    def _value(self, node: Node, name: str, source: str) -> Later:
        if name.endswith("lang"):
            return f'"{self._job.target}"' if self._job.target else source
        codes = Codes()
        text = codes.plain(node.attributes[name])
        passage = self._job.add(self.place(node.line), text, codes, flowing=True)
        return lambda: (
            f'"{passage.spelt(lambda text: self._escaped(text, quote=True))}"'
            if passage.is_changed
            else source
        )


def _coded_text(node: Node, codes: Codes) -> str:
    """A template's tags stay to the letter, since `>` in one must not become `&gt;`."""
    parts = _TEMPLATE_TAG.split(written(node.opener))
    if len(parts) < 2:
        return codes.plain(node.text)
    parts[::2] = (codes.plain(unescape(text)) for text in parts[::2])
    parts[1::2] = (codes.add(BREAK if tag[1] == "%" else WORD, tag) for tag in parts[1::2])
    return "".join(parts)


def _is_a_menu(run: list[Node]) -> bool:
    """Links or labels side by side, each with its capital, are not one sentence."""
    texts = [(node, words) for node in run if re.search(r"\w", words := node.words())]
    are_labels = len(texts) < 2 or all(node.name in ("a", "label", "span") for node, _ in texts)
    return are_labels and all(
        node.name != TEXT and own.lstrip()[0].isupper() for node, own in texts
    )


def html_text(text: str, job: Job, part: str = "", is_ascii: bool = False) -> Later:
    tree, page = Tree(job.name), Page(job, part, is_ascii)
    if re.match(r"(?:[^<]|<[?!](?!ENTITY))*+<!ENTITY", text):
        raise CorpusError(f"{job.name}, {part}line 1: an entity is declared. Spell it out.")
    if line := tree.feed(text):
        raise CorpusError(
            f"{job.name}, {page.place(line)}: a tag, a comment or a script is never closed. "
            "The page may be cut short."
        )
    return page.blocks(tree.nodes)


def declared_as_utf_8(text: str) -> str:
    return _CHARSET.sub(
        lambda said: said[0] if said[2].lower() == "utf-8" else f"{said[1]}utf-8", text, count=2
    )


def open_html(file: File, job: Job) -> Writer:
    text = file.text()
    # A browser does not take a page for UTF-8 unless it says so.
    is_ascii = text.isascii() and "<html" in text.lower() and not _CHARSET.search(text)
    return file.writer(html_text(declared_as_utf_8(text), job, is_ascii=is_ascii))
