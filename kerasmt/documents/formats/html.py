"""HTML. Every character outside the text and the translated attributes stays as it was."""

import html.parser
import itertools
import re
from dataclasses import dataclass, field
from html import escape, unescape

from kerasmt._support.options import MAX_NESTING
from kerasmt.corpora.errors import CorpusError
from kerasmt.documents.codes import Codes, Later, written
from kerasmt.documents.job import File, Job, Writer
from kerasmt.prose.codes import BREAK, MARK, PICTURE, WORD
from kerasmt.prose.languages import Language


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


TEXT, COMMENT = "#text", "#comment"
_BLOCKS = _names(
    "address article aside base blockquote body caption center col colgroup datalist dd details "
    "dialog dir div dl dt fieldset figcaption figure footer form frame frameset h1 h2 h3 h4 h5 h6 "
    "head header hgroup hr html legend li link main menu meta nav noframes noscript ol optgroup "
    "option p pre search section style summary table tbody td template tfoot th thead title tr ul"
)
_VOID = _names("area base br col embed frame hr img input link meta param source track wbr")
_CODE = _names("code iframe kbd math pre rt samp script style svg textarea tt var xmp")
_KINDS = {"br": BREAK, "button": BREAK, "select": BREAK, "textarea": BREAK}
_KINDS |= dict.fromkeys(("img", "input", "svg"), PICTURE)
_KINDS |= dict.fromkeys((COMMENT, "rt", "script"), MARK)
# The open elements that a start tag ends, where their end tags may be left out.
_ENDS = {"li": "li", "dt": "dt dd", "dd": "dt dd", "td": "td th", "th": "td th", "a": "a"}
_ENDS |= {"tr": "tr td th", "option": "option", "body": "head"}
_SCOPES = _names("dl math menu ol select svg table template ul")

_TEXT_ATTRIBUTES = _names("alt title placeholder label aria-label aria-description")
_DESCRIPTIONS = re.compile(r"((og|twitter):)?(title|description)", re.IGNORECASE)
_CHARSET = re.compile(
    r"""(<(?:meta\b[^<>]*?charset|\?xml[^<>]*?encoding) *= *["']?)([\w-]+)""", re.I
)
_TEMPLATE_TAG = re.compile(r"(\{\{[^{}]*+\}\}|\{%[^%]*+%\})")


@dataclass(eq=False)
class Node:
    """An element, a text or a comment, as it was written. Calling it writes it again."""

    name: str
    opener: Later
    line: int
    attributes: dict[str, str] = field(default_factory=dict)
    text: str = ""
    children: list = field(default_factory=list)
    closer: Later = ""
    is_block: bool = False

    def __call__(self) -> str:
        return written([self.opener, self.children, self.closer])

    def words(self) -> str:
        return self.text + "".join(one.words() for one in self.children if isinstance(one, Node))


class _Tokens(html.parser.HTMLParser):
    """The kind, the name, the attributes and the place of each token."""

    def __init__(self) -> None:
        super().__init__()
        self.found: list[tuple[str, str, dict[str, str], tuple[int, int]]] = []

    def _add(self, kind: str, name: str, attributes: list | None = None) -> None:
        own = {key: value or "" for key, value in reversed(attributes or ())}
        self.found.append((kind, name, own, self.getpos()))

    def handle_starttag(self, tag: str, attrs: list) -> None:
        self._add("whole" if tag in _VOID else "start", tag, attrs)

    def handle_startendtag(self, tag: str, attrs: list) -> None:
        self._add("whole", tag, attrs)

    def handle_endtag(self, tag: str) -> None:
        self._add("end", tag)

    def handle_data(self, data: str) -> None:
        if not (self.found and self.found[-1][1] == TEXT):
            self._add("whole", TEXT)

    def handle_comment(self, data: str) -> None:
        self._add("whole", COMMENT)

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]


class Tree:
    """Nests nodes as they come."""

    def __init__(self, name: str) -> None:
        self.name, self.open = name, [Node("", "", 1)]
        self.nodes: list[Node] = self.open[0].children

    def add(self, node: Node) -> None:
        self.open[-1].children.append(node)
        if node.name in _BLOCKS and all(one.name != "svg" for one in self.open):
            for one in [node, *self.open]:
                one.is_block = True

    def start(self, node: Node) -> None:
        if len(self.open) > MAX_NESTING:
            raise CorpusError(
                f"{self.name}, line {node.line:,}: nested past the limit of {MAX_NESTING} levels."
            )
        self.add(node)
        self.open.append(node)

    def end(self, name: str, closer: Later, line: int) -> None:
        depths = [at for at, node in enumerate(self.open) if node.name == name]
        if depths:
            self.open[depths[-1]].closer = closer
            del self.open[depths[-1] :]
        else:
            self.add(Node(COMMENT, closer, line, is_block=name in _BLOCKS))

    def _end_those_implied_by(self, name: str) -> None:
        ended = [*_ENDS.get(name, "").split(), *["p"] * (name in _BLOCKS)]
        for at in range(len(self.open) - 1, 0, -1) if ended else ():
            if self.open[at].name in _SCOPES:
                break
            if self.open[at].name in ended:
                del self.open[at:]

    def feed(self, text: str, first_line: int = 1) -> int:
        """Returns the line of a tag that is never closed, or 0. From there on, nothing is read."""
        tokens = _Tokens()
        try:
            tokens.feed(f"{text}{' ' * 40}")  # `close` takes quadratic time on a broken page
        except AssertionError as error:
            raise CorpusError(f"{self.name} is not HTML: {error}.") from None
        lines = [0, *(match.end() for match in re.finditer("\n", text))]
        places = [*(token[3] for token in tokens.found), tokens.getpos()]
        starts = [0, *(lines[line - 1] + column for line, column in places[1:])]
        sources = (text[start:end] for start, end in itertools.pairwise(starts))
        for (kind, name, attributes, (line, _)), source in zip(tokens.found, sources, strict=True):
            node = Node(name, source, first_line + line - 1, attributes)
            node.text = unescape(source) if name == TEXT else ""
            if kind == "end":
                self.end(name, source, node.line)
            elif source:
                self._end_those_implied_by(name)
                (self.start if kind == "start" else self.add)(node)
        if not (rest := text[starts[-1] :]):
            return 0
        self.add(Node(COMMENT, rest, first_line, is_block=True))
        return first_line + places[-1][0] - 1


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
