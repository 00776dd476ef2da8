"""Markdown. markdown-it tells which lines hold text, and only those change."""

import itertools
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from kerasmt.corpora.files import Document
from kerasmt.prose.documents.passages import Opened, Run, in_place, whole_text

_FRONT_MATTER = re.compile(r"(---|\+\+\+)\r?\n(?=[\w#]).*?\n(\1|\.\.\.)[ \t]*\r?\n", re.DOTALL)
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n|$)")
# An escaped character, the label of an alert or a footnote, and mathematics.
_SYNTAX = (r"\\[!-/:-@\[-`{-~]", r"\[![A-Z]+\]", r"^\[\^[^\]]+\]:", r"\$\$[^$]+\$\$")


def open_markdown(document: Document, encoding: str, destination: Path) -> Opened:
    from markdown_it import MarkdownIt

    text = whole_text(document, encoding)
    front = _FRONT_MATTER.match(text)
    body = re.sub(r"[^\r\n]", " ", front[0]) + text[front.end() :] if front else text
    found: dict[str, Any] = {}
    tokens = MarkdownIt("commonmark").enable("table").disable("inline").parse(body, found)
    labels = [
        rf"(?i)(?<!\])\[{re.escape(label)}\](?![(]|\[[^\]])"
        for label in found.get("references", ())
    ]
    return in_place(document, text, list(_runs(text, tokens)), (*_SYNTAX, *labels))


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
            start = text.find(words, max(position, starts[number]), starts[number + 1])
            if start >= 0:
                position = start + len(words)
                run.places.append((start, position))
            if is_hard_break and run.places:
                yield run
                run = Run(number + 2, [])
        if run.places:
            yield run
