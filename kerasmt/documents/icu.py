"""ICU messages, whose `plural` and `select` arguments have a branch for each case."""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from kerasmt.documents.codes import Codes, Later
from kerasmt.documents.plurals import target_forms
from kerasmt.prose.codes import CODE, COUNT, WORD

HAS_BRANCHES = re.compile(r"\{\s*+[\w.]++\s*+,\s*+(?:plural|select|selectordinal)\s*+,")

_DEEPEST = 6


class _Selector(NamedTuple):
    node: dict[str, Any]
    branches: dict[str, str]
    later: list[Later]


def _escaped(text: str, is_in_a_plural: bool) -> str:
    """An apostrophe counts only before syntax. Not every library reads a doubled one."""
    text = re.sub(r"(?<=\b[cdjlmnst])'\Z|(?<=qu)'\Z", "’", text, flags=re.IGNORECASE)
    text = re.sub(r"\A'|'(?=['{}#|]|\Z)|(?<=['{}#])'", "''", text)
    return re.sub(r"\{[^']*\}|[{}#]+" if is_in_a_plural else r"\{[^']*\}|[{}]+", r"'\g<0>'", text)


class IcuMessage:
    """`leaf` takes a branch's coded text and its escapes. A faulty message is a `SyntaxError`."""

    def __init__(
        self, text: str, codes: Codes, language: str, leaf: Callable[[str, Callable], Later]
    ) -> None:
        from pyicumessageformat import Parser

        self._text, self._codes, self._language, self._leaf = text, codes, language, leaf
        self._selectors: dict[str, _Selector] = {}
        self._hashes: set[str] = set()
        self.is_reshaped = self.has_ordinals = False
        options = {"include_indices": True, "require_other": False, "maximum_depth": _DEEPEST}
        self.later = self._branch(self._coded(Parser(options).parse(text), False), False)

    def _hash(self, spelling: str) -> str:
        self._hashes.add(code := self._codes.shared(COUNT, spelling))
        return code

    def _coded(self, nodes: list[Any], is_in_a_plural: bool) -> str:
        parts = []
        for node in nodes:
            if isinstance(node, str):  # in a select, some libraries read `#` as a number
                parts.append(node.replace("#", self._hash("'#'" if is_in_a_plural else "#")))
            elif "options" in node:
                is_plural = node["type"] != "select"
                branches = {k: self._coded(v, is_plural) for k, v in node["options"].items()}
                parts.append(self._codes.add(WORD, later := list[Later]()))
                self._selectors[parts[-1]] = _Selector(node, branches, later)
            elif node.get("hash"):
                parts.append(self._hash("#"))
            else:
                kind = COUNT if node.get("type") == "number" else WORD
                parts.append(self._codes.shared(kind, self._text[node["start"] : node["end"]]))
        return "".join(parts)

    def _branch(self, text: str, is_in_a_plural: bool) -> Later:
        """The words round a selector go into each of its branches, so that they can agree."""
        codes = CODE.findall(text)
        selectors = [code for code in codes if code in self._selectors]
        are_all_text = all(isinstance(self._codes[code], str | list) for code in codes)
        if len(selectors) == 1 and are_all_text and self._hashes.isdisjoint(codes):
            before, _, after = text.partition(selectors[0])
            return self._selector(self._selectors[selectors[0]], before, after)
        for selector in map(self._selectors.__getitem__, selectors):
            selector.later[:] = selector.later or [self._selector(selector, "", "")]
        return self._leaf(text, lambda words: _escaped(words, is_in_a_plural))

    def _selector(self, selector: _Selector, before: str, after: str) -> Later:
        node, branches = selector.node, selector.branches
        name, kind = node["name"], node["type"]
        if kind != "select":
            own = re.compile(rf"#|\{{\s*{re.escape(name)}\s*(,.*)?\}}")
            codes = CODE.findall(branches.get("other", ""))
            count = next((one for one in codes if own.fullmatch(str(self._codes[one]))), "")
            branches = target_forms(branches, self._language, count, kind == "selectordinal")
            self.is_reshaped |= branches.keys() != selector.branches.keys()
            self.has_ordinals |= kind == "selectordinal"
        parts: list[Later] = [f"{{{name}, {kind},"]
        parts += [f" offset:{node['offset']}"] if node.get("offset") else []
        for case, text in branches.items():
            parts += [f" {case} {{", self._branch(before + text + after, kind != "select"), "}"]
        return [*parts, "}"]
