"""Markdown, through markdown-it. Only the lines that hold text are written again."""

import functools
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote

from kerasmt._support.options import MAX_NESTING
from kerasmt.corpora.errors import CorpusError
from kerasmt.documents.codes import Codes, Later, written
from kerasmt.documents.formats.html import Page
from kerasmt.documents.job import File, Job, Writer, with_line_feeds
from kerasmt.documents.nodes import COMMENT, TEXT, Node, Tree
from kerasmt.prose.layout import LETTER, divide

_FRONT_MATTER = re.compile(
    r"---[ \t]*\n\s*+(?=#|[^\n:]++:\s|\{).*?\n(?:---|\.\.\.)[ \t]*$"
    r"|\+\+\+[ \t]*\n.*?^\+\+\+[ \t]*$",
    re.DOTALL | re.MULTILINE,
)
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|$)")
# What the usual extensions put in a paragraph: an alert, a container, a task's box, attributes.
_DIRECTIVE = re.compile(
    r"(?:(?:^|\n) *+(?:\[!\w+\]|\[TOC\]|:::.*|\{[%:{].*\}) *+(?=\n|\Z))++\n?"
    r"|^\[[ xX]\] |\{[#:.][^{}\n]*+\}\Z"
)
_SPECIAL = "\\`*_[]<&~$"
_BEGINS_A_BLOCK = re.compile(r"\A(\d+(?=[.)]\s)|(?=[-+*]\s|#+\s|>))")
_UNSAFE_WRAP = re.compile("\0(?=[<|:\n]|```|~~~|\\$\\$)|(?<=\n)\0")
_FRAGMENT = re.compile(r"(?<=[(<\s:])#([^\s)>]+)")


def _recording(rule: Callable[[Any, bool], bool], is_link: bool) -> Callable[[Any, bool], bool]:
    """markdown-it does not keep an inline token's source, which must be written back."""

    def recorded(state: Any, silent: bool) -> bool:
        start = state.pos
        if (is_found := rule(state, silent)) and not silent and state.tokens:
            meta = state.tokens[-1].meta
            meta["source"] = state.src[start : state.pos]
            if is_link:
                bracket = state.src.index("[", start)
                end = state.md.helpers.parseLinkLabel(state, bracket)
                meta["label"], meta["tail"] = (
                    state.src[bracket + 1 : end],
                    state.src[end : state.pos],
                )
        return is_found

    return recorded


def _directive(state: Any, silent: bool) -> bool:
    found = _DIRECTIVE.match(state.src, state.pos)
    if found is None or found.end() > state.posMax:
        return False
    if not silent:
        state.push("directive", "", 0)
    state.pos = found.end()
    return True


@functools.cache
def _parser() -> Any:
    from markdown_it import MarkdownIt
    from mdit_py_plugins import admon, deflist, dollarmath, footnote

    parser = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING, "inline_definitions": True})
    parser.enable(["table", "strikethrough"]).disable("text_join")
    parser.use(admon.admon_plugin).use(deflist.deflist_plugin)
    parser.use(
        dollarmath.dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True
    )
    parser.use(footnote.footnote_plugin, inline=False, move_to_end=False, always_match_refs=True)
    rules = parser.inline.ruler
    rules.before("newline", "directive", _directive)
    for name, rule in zip(rules.get_active_rules(), rules.getRules(""), strict=True):
        if name not in ("text", "emphasis", "strikethrough"):
            rules.at(name, _recording(rule, is_link=name in ("link", "image")))
    return parser


def _slugs(headings: list[str], references: dict[str, Any]) -> Iterator[str]:
    """Each heading's address, by GitHub's rule."""
    seen: Counter[str] = Counter()
    for heading in headings:
        tokens = _parser().parseInline(heading, references)[0].children
        words = "".join(one.content for one in tokens if one.type.startswith(("text", "code")))
        slug = re.sub(r"[^\w\- ]", "", words.strip().lower()).replace(" ", "-")
        yield f"{slug}-{seen[slug]}" if seen[slug] else slug
        seen[slug] += 1


class _Place(NamedTuple):
    start: int
    end: int
    line_break: str  # with the marks of the quotations and lists round it


class _Markdown:
    def __init__(self, text: str, job: Job, linked: frozenset[str]) -> None:
        self.job, self.page, self.references = job, Page(job), dict[str, Any]()
        self._text, self._position, self._html = text, 0, Tree(job.name)
        self._starts = [0, *itertools.accumulate(map(len, _LINE.findall(text)))]
        self._headings: list[tuple[str, Later]] = []
        self._linked = linked | set(map(unquote, re.findall(r"href=[\"']#([^\"']+)", text)))
        self._followed: set[str] = set()
        self._is_naming_headings = False

    def parts(self) -> list[Later]:
        body = with_line_feeds(self._text)
        if front := _FRONT_MATTER.match(body):
            body = "\n" * front[0].count("\n") + body[front.end() :]
        tokens, done = _parser().parse(body, self.references), 0
        parts: list[Later] = []
        for before, token in zip(tokens[:1] + tokens, tokens, strict=False):
            if token.level >= MAX_NESTING - 1:
                raise CorpusError(f"{self.job.name} is nested past the limit of {MAX_NESTING}.")
            if found := self._block(token, before):
                parts += [self._text[done : found[0].start], found[1]]
                done = found[0].end
        return [*parts, self._text[done:]]

    def _block(self, token: Any, before: Any) -> tuple[_Place, Later] | None:
        if token.type == "definition":
            place = _Place(self._starts[token.map[0]], self._starts[token.map[1]], "")
            source = self._text[place.start : place.end]
            return place, self.address(source, token.meta["title"], token.map[0] + 1)
        if token.type not in ("inline", "html_block") or not token.content.strip():
            return None
        is_cell, line = before.tag in ("td", "th"), token.map[0] + 1
        content = token.content.replace("|", "\\|") if is_cell else token.content.strip()
        if not (found := self._place(content, token.map[0], is_cell)):
            if LETTER.search(content) and before.type != "admonition_title_open":
                self.job.leave(self.page.place(line), "its place in the file was not found")
            return None
        source, first = self._text[found.start : found.end], len(self.job.passages)
        translates = functools.reduce(
            lambda inherited, node: self.page.translates(node, inherited), self._html.open, True
        )
        new: Later
        if token.type == "html_block":
            tree, is_quoted = Tree(self.job.name), ">" in found.line_break
            tree.feed(content if is_quoted else source, line)
            self._html.feed(content)
            del self._html.open[MAX_NESTING // 2 :]
            new = self.page.blocks(tree.nodes, translates)
            found = found if is_quoted else found._replace(line_break="\n")
        else:
            new = _Inline(self, token, line).written if translates else token.content
        passages = self.job.passages[first:]

        def write() -> str:
            if not any(one.is_changed for one in passages) and not self._moves_a_link(source):
                return source
            text = written(new).replace("|", "\\|") if is_cell else written(new)
            return text.replace("\n", found.line_break)

        if before.type != "heading_open":
            return found, write
        self._headings.append((content, write))
        return found, [write, functools.partial(self._anchors, len(self._headings) - 1)]

    def _place(self, content: str, first_line: int, is_cell: bool) -> _Place | None:
        """A block's text ends its lines, except in a table."""
        places = []
        for number, line in enumerate(content.split("\n"), first_line):
            low, high = max(self._position, self._starts[number]), self._starts[number + 1]
            if words := line.strip(" \t"):
                start = (self._text.find if is_cell else self._text.rfind)(words, low, high)
                if start < 0:
                    return None
                self._position = start + len(words)
                places.append((start, self._position))
        first, *others = places
        gap = self._text[first[1] : others[0][0]] if others else "\n"
        return _Place(first[0], self._position, re.findall(r"(?:\r\n|[\r\n])[^\r\n]*", gap)[-1])

    def address(self, source: str, title: str, line: int) -> Later:
        """What follows a link's text, with its title translated and its heading followed."""
        self._followed.update(map(unquote, _FRAGMENT.findall(source)))
        before, found, after = source.rpartition(f'"{title}"') if title else ("", "", source)
        if not found:
            return lambda: self._relinked(source)
        passage = self.job.add(self.page.place(line), title, flowing=True)
        quoted = functools.partial(re.sub, r'["\\]', r"\\\g<0>")
        return lambda: f'{self._relinked(before)}"{passage.spelt(quoted)}"{after}'

    @functools.cached_property
    def _addresses(self) -> list[tuple[str, str]]:
        """Each heading's, before and after."""
        self._is_naming_headings = True  # a heading may hold a link itself
        old = _slugs([content for content, _ in self._headings], self.references)
        new = _slugs([written(later) for _, later in self._headings], self.references)
        self._is_naming_headings = False
        return list(zip(old, new, strict=True))

    @functools.cached_property
    def _moved(self) -> dict[str, str]:
        return {old: new for old, new in self._addresses if old != new}

    def _relinked(self, source: str) -> str:
        if self._is_naming_headings:
            return source
        return _FRAGMENT.sub(lambda one: f"#{self._moved.get(unquote(one[1]), one[1])}", source)

    def _moves_a_link(self, source: str) -> bool:
        return "](#" in source and self._relinked(source) != source

    def _anchors(self, heading: int) -> str:
        """For links that cannot be changed, and for renderers that drop accents from an address."""
        if not (self._linked or self._followed):
            return ""
        old, new = self._addresses[heading]
        short = re.sub("-+", "-", old)  # as MkDocs has it
        names = self._linked & {old, short} | self._followed & {short} - {old}
        names |= {new} if old in self._followed and not new.isascii() else set()
        return "".join(f'<a id="{name}"></a>' for name in sorted(names) if old != new)


class _Inline:
    """The text of one paragraph, heading or cell."""

    def __init__(self, whole: _Markdown, token: Any, line: int) -> None:
        self._whole, self._line, self._tokens = whole, line, token.children or []
        self._uses_tags, self._may_begin_a_block = False, _BEGINS_A_BLOCK.match(token.content)
        tree, codes = Tree(whole.job.name), Codes()
        self._build(tree)
        text = whole.page.coded(tree.nodes, codes)
        self._passage = whole.job.add(whole.page.place(line), text, codes, flowing=True)

    def _build(self, tree: Tree) -> None:
        line, tokens, titles = self._line, iter(self._tokens), []
        for token in tokens:
            source = token.meta.get("source", "")
            if token.markup == "autolink":
                tree.add(Node("code", [next(tokens), next(tokens)][1].meta["source"], line))
            elif token.type in ("text", "text_special", "softbreak"):
                text = "\n" if token.type == "softbreak" else token.content
                tree.add(Node(TEXT, token.markup or text, line, text=text))
            elif token.type == "html_inline":
                tree.feed(token.content, line)
            elif token.type == "link_open":
                titles.append(token.attrs.get("title", ""))
                tree.start(Node("[", "[", line))
            elif token.type == "link_close":
                tree.end("[", self._tail(token, titles.pop()), line)
            elif token.type == "image":
                alt = _Inline(self._whole, token, line).written
                tail = self._tail(token, token.attrs.get("title", ""))
                tree.add(Node("img", ["![", alt, tail], line))
            elif token.nesting > 0:
                tree.start(Node(token.markup, functools.partial(self._emphasis, token), line))
            elif token.nesting < 0:
                tree.end(token.markup, functools.partial(self._emphasis, token), line)
            elif token.type in ("hardbreak", "directive"):
                tree.add(Node("br", "  \n" if source.isspace() else source, line))
            else:
                tree.add(Node(COMMENT if token.type == "footnote_ref" else "code", source, line))

    def _tail(self, token: Any, title: str) -> Later:
        """A link that takes its label from its text must now spell the label out."""
        label, tail = token.meta["label"], token.meta["tail"]
        if tail in ("]", "][]"):
            return f"][{label}]"
        return self._whole.address(tail, title, self._line)

    def _emphasis(self, token: Any) -> str:
        return f"<{'/' * (token.nesting < 0)}{token.tag}>" if self._uses_tags else token.markup

    def _spellings(self) -> dict[int, str]:
        """A character is written as the source writes it. Any other that is syntax is escaped."""
        bare = set("".join(one.content for one in self._tokens if one.type == "text"))
        own = {one.content: one.markup for one in self._tokens if one.type == "text_special"}
        spellings = {one: f"\\{one}" for one in _SPECIAL if one not in bare}
        spellings |= {one: own[one] for one in own if one in _SPECIAL or one not in bare}
        return {ord(one): spelling for one, spelling in spellings.items() if len(one) == 1}

    def written(self) -> str:
        passage, spellings = self._passage, self._spellings()
        text = passage.translation
        if passage.is_changed:
            text = "\0".join(filter(None, divide(text, passage.text.split("\n"))))

        def spelt() -> str:
            return passage.codes.spelt(text, lambda words: words.translate(spellings))

        result, emphases = spelt(), _emphases(self._tokens)
        if emphases and emphases != _emphases(self._parsed(result.replace("\0", " "))):
            self._uses_tags = True  # `**` does not work between a letter and a quotation mark
            result = spelt()
        result = _UNSAFE_WRAP.sub(" ", result).replace("\0", "\n")
        # A heading or a cell may begin as a list does.
        return result if self._may_begin_a_block else _BEGINS_A_BLOCK.sub(r"\1\\", result)

    def _parsed(self, text: str) -> list[Any]:
        return _parser().parseInline(text, self._whole.references)[0].children


def _emphases(tokens: list[Any]) -> Counter[str]:
    return Counter(one.type for one in tokens if one.tag in ("em", "strong", "s"))


def markdown_text(text: str, job: Job, linked: frozenset[str] = frozenset()) -> Later:
    return _Markdown(text, job, linked).parts()


def open_markdown(file: File, job: Job) -> Writer:
    return file.writer(markdown_text(file.text(), job, file.linked))
