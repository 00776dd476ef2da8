"""HTML as a tree whose nodes keep their source, which lxml's and html5lib's do not."""

import html.parser
import itertools
import re
from dataclasses import dataclass, field
from html import unescape

from kerasmt._support.options import MAX_NESTING
from kerasmt.corpora.errors import CorpusError
from kerasmt.documents.codes import Later, written


def name_set(names: str) -> frozenset[str]:
    return frozenset(names.split())


TEXT, COMMENT = "#text", "#comment"
_BLOCKS = name_set(
    "address article aside base blockquote body caption center col colgroup datalist dd details "
    "dialog dir div dl dt fieldset figcaption figure footer form frame frameset h1 h2 h3 h4 h5 h6 "
    "head header hgroup hr html legend li link main menu meta nav noframes noscript ol optgroup "
    "option p pre search section style summary table tbody td template tfoot th thead title tr ul"
)
_VOID = name_set("area base br col embed frame hr img input link meta param source track wbr")
# The open elements that a start tag ends, where their end tags may be left out.
_ENDS = {"li": "li", "dt": "dt dd", "dd": "dt dd", "td": "td th", "th": "td th", "a": "a"}
_ENDS |= {"tr": "tr td th", "option": "option", "body": "head"}
_SCOPES = name_set("dl math menu ol select svg table template ul")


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
