"""What a format is given to open, and where it puts the passages that it finds."""

import codecs
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from kerasmt.corpora.columns import Columns
from kerasmt.corpora.files import Document
from kerasmt.corpora.lines import decode
from kerasmt.documents.codes import Codes, Later, written
from kerasmt.documents.passages import Passage
from kerasmt.prose.languages import Language, tag_of

Writer: TypeAlias = Callable[[], bytes]  # to call once the passages are translated

_THOUSANDS = re.compile(r"(?<![\d.,])[1-9]\d{0,2}([.,])\d{3}(?![.,]?\d)")
_BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


class File(NamedTuple):
    document: Document
    encoding: str = "utf-8"
    existing: "File | None" = None  # a catalogue to merge into
    columns: Columns | None = None
    linked: frozenset[str] = frozenset()  # the fragments that other files link to

    @property
    def name(self) -> str:
        return self.document.name

    def text(self) -> str:
        return "".join(decode(self.document.blocks(), self.name, self.encoding))

    def writer(self, text: Later) -> Writer:
        """Of UTF-8, which can spell any language, with a byte-order mark if this has one."""
        is_marked = next(self.document.blocks(), b"").startswith(_BYTE_ORDER_MARKS)
        encoding = "utf-8-sig" if is_marked else "utf-8"
        return lambda: written(text).encode(encoding, "backslashreplace")

    def with_own_line_ends(self, content: bytes) -> bytes:
        """Libraries write line feeds, and a merge should not change every line."""
        is_crlf = b"\r\n" in next((self.existing or self).document.blocks(), b"")
        return content.replace(b"\n", b"\r\n") if is_crlf else content


@dataclass
class Job:
    """The languages are the model's or, where it names none, those that the files state."""

    name: str
    source: str = ""
    target: str = ""
    passages: list[Passage] = field(default_factory=list)
    kept: int = 0  # messages that have a translation, or are marked to have none

    def add(
        self, place: str, text: str, codes: Codes | None = None, flowing: bool = False
    ) -> Passage:
        """With `codes`, the text holds them already."""
        if codes is None:
            codes = Codes()
            text = codes.guarded(text)
        passage = Passage(place, text, codes, flowing)
        if passage.has_words:
            self.passages.append(passage)
        elif (number := _THOUSANDS.search(text)) and self._is_misread(number[1]):
            self.leave(place, f"{number[0]} is another number in {self.target!r}")
        return passage

    def _is_misread(self, separator: str) -> bool:
        """A cell with no words never reaches the model, and `1,250` is 1.25 in French."""
        locales = (Language(tag or None).locale for tag in (self.source, self.target))
        marks = [one.number_symbols["latn"]["decimal"] for one in locales if one]
        return len(marks) == 2 and marks.count(separator) == 1

    def leave(self, place: str, why: str) -> None:
        self.passages.append(Passage(place, "", Codes()))
        self.passages[-1].leave(why)

    def is_source(self, language: str) -> bool:
        """Whether a catalogue that is said to be in `language` is only a template."""
        is_known = tag_of(language) and self.source and Language(self.source).may_be(language)
        return bool(is_known and not (self.target and Language(self.target).may_be(language)))

    def states(self, name: str, source: str = "", target: str = "") -> None:
        """Refuse the file `name` if its languages are others."""
        for role, stated, own in (("from", source, self.source), ("into", target, self.target)):
            if own and not Language(own).may_be(stated):
                raise ValueError(
                    f"{name} asks for a translation {role} {stated!r}, but this one is {role} "
                    f"{own!r}. Choose another model or file, or correct the file's language."
                )
        self.source = self.source or tag_of(source)
        if tag_of(target).startswith(self.target):  # fr-CA says more than fr
            self.target = tag_of(target)


def with_line_ends_of(source: str, text: str) -> str:
    return text.replace("\n", "\r\n") if "\r\n" in source else text


def with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")
