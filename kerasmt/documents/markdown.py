"""Markdown. markdown-it tells which lines hold text, and only those change."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from kerasmt.corpora.files import Document
from kerasmt.documents.passages import Opened, Run, in_place, whole_text

_FRONT_MATTER = re.compile(
    r"(---|\+\+\+)\r?\n\s*+(?=#|[\w-]++ *+[:=]).*?\n(\1|\.\.\.)[ \t\r]*(\n|$)", re.DOTALL
)
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|$)")
# An escaped character, an alert's label, mathematics and an emoji's name.
_SYNTAX = (
    r"\\[!-/:-@\[-`{-~]",
    r"\[![A-Z]+\]",
    r"\$\$[^$]++\$\$|\$[^\s$\d][^$]*+(?<=\S)\$",
    r"(?<!\w):[a-z_+-]+:",
)
# What begins a block in the usual extensions: a footnote's label, or a container's whole line.
_OPENING = re.compile(r"\[\^[^\]]+\]: *|(?::::|!!!|\?\?\?).*")
_MATHEMATICS = re.compile(r"^\$\$[^\S\n]*+\n.*?^\$\$", re.DOTALL | re.MULTILINE)
_LABEL = re.compile(r"(?<!\])\[([^\[\]]++)\](?![(]|\[[^\]])")


def open_markdown(document: Document, encoding: str, destination: Path, language: str) -> Opened:
    from markdown_it import MarkdownIt

    text = whole_text(document, encoding)
    body = _MATHEMATICS.sub(_blanked, text)
    if front := _FRONT_MATTER.match(text):
        body = _blanked(front) + body[front.end() :]
    found: dict[str, Any] = {}
    tokens = MarkdownIt("commonmark").enable("table").disable("inline").parse(body, found)
    protect = (*_SYNTAX, _References(frozenset(found.get("references", ()))))
    return in_place(document, text, list(_runs(text, tokens)), protect)


class _References(NamedTuple):
    """Finds each link that is only a label, as a pattern would, however many labels there are."""

    labels: frozenset[str]

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        from markdown_it.common.utils import normalizeReference

        return (m for m in _LABEL.finditer(text) if normalizeReference(m[1]) in self.labels)


def _blanked(match: re.Match[str]) -> str:
    return re.sub(r"[^\r\n]", " ", match[0])


def _runs(text: str, tokens: list[Any]) -> Iterator[Run]:
    starts = [0, *itertools.accumulate(map(len, _LINE.findall(text)))]
    position = 0
    for before, token in zip(tokens[:1] + tokens, tokens, strict=False):
        if token.type == "html_block":
            yield Run(token.map[0] + 1, [(starts[token.map[0]], starts[token.map[1]])])
        if token.type != "inline" or not token.content:
            continue
        content = token.content.replace("|", "\\|") if before.tag in ("td", "th") else token.content
        run = Run(token.map[0] + 1, [])
        for number, line in enumerate(content.split("\n"), token.map[0]):
            is_hard_break = line.endswith(("  ", "\\"))
            words = line.strip(" \t").removesuffix("\\")
            if opening := _OPENING.match(words):
                yield from [run] if run.places else []
                run, words = Run(number + 1, []), words[opening.end() :]
                position = text.find(opening[0], max(position, starts[number])) + opening.end()
            start = text.find(words, max(position, starts[number]), starts[number + 1])
            if words and start >= 0:
                position = start + len(words)
                run.places.append((start, position))
            if is_hard_break and run.places:
                yield run
                run = Run(number + 2, [])
        if run.places:
            yield run
