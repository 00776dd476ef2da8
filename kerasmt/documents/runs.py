"""A paragraph of Office Open XML: runs of text, each with a look of its own.

Word splits a sentence into runs wherever it was edited. Runs that look the same are read as one,
the plainest look is the paragraph's own, and each other look is a pair of codes round its words.
"""

import copy
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kerasmt.corpora.formats.markup import Element, name_of
from kerasmt.documents import elements
from kerasmt.documents.codes import Codes, Piece
from kerasmt.documents.job import Job
from kerasmt.documents.nodes import name_set
from kerasmt.prose.codes import BREAK, MARK, PICTURE, WORD

Look = tuple[tuple, ...]

_HOLD_RUNS = name_set("hyperlink ins moveto smarttag customxml sdt sdtcontent dir bdo")
_KINDS = dict.fromkeys(("br", "cr", "tab", "ptab", "fldchar", "instrtext"), BREAK)
_KINDS |= dict.fromkeys(("drawing", "pict", "object", "alternatecontent", "sym"), PICTURE)
_KINDS |= dict.fromkeys(("fld", "fldsimple", "omath", "omathpara", "m", "ruby", "pgnum"), WORD)
_CHARACTERS = {"nobreakhyphen": "\u2011", "softhyphen": ""}
# Traces of the last spelling check or layout, which a program makes again.
_TRACES = name_set("prooferr lastrenderedpagebreak lang noproof altlang dirty err smtclean hint")
_ONLY_PUNCTUATION = re.compile(r"[,.;:]? ?")


class _Atom(NamedTuple):
    """One thing in a run, or with no `run`, one that stands beside the runs."""

    element: Element
    run: Element | None = None

    @property
    def text(self) -> str | None:
        name = name_of(self.element)
        return self.element.text or "" if name == "t" else _CHARACTERS.get(name)

    @property
    def field_edge(self) -> str:
        is_edge = name_of(self.element) == "fldchar"
        return next((v for k, v in self.element.items() if is_edge and k.endswith("Type")), "")


class _Wrap(NamedTuple):
    """Its text looks `like` that run. It may be an element, or lie between a field's atoms."""

    like: Element
    container: Element | None = None
    before: Sequence[_Atom] = ()
    after: Sequence[_Atom] = ()


def _is_properties(element: Element) -> bool:
    return name_of(element).endswith("pr")


def _look(run: Element) -> Look:
    def own(element: Element) -> list[tuple[str, str]]:
        return sorted(
            one for one in element.items() if one[0].split("}")[-1].lower() not in _TRACES
        )

    found = (one for child in run if _is_properties(child) for one in child.iter("{*}*"))
    parts = [(name_of(one), *own(one)) for one in found if name_of(one) not in _TRACES]
    return tuple(part for part in parts if part not in (("rpr",), ("rfonts",)))


def _atoms(container: Element) -> Iterator[_Atom]:
    for child in container:
        inside = [_Atom(one, child) for one in child] if name_of(child) == "r" else [_Atom(child)]
        for atom in inside:
            if not _is_properties(atom.element) and name_of(atom.element) not in _TRACES:
                yield atom


def _fields(atoms: list[_Atom]) -> Iterator[list[_Atom]]:
    """Each atom alone, or all those of a field that ends in this paragraph."""
    opened, ends = [], {}
    for at, atom in enumerate(atoms):
        if atom.field_edge == "begin":
            opened.append(at)
        elif atom.field_edge == "end" and opened:
            ends[opened.pop()] = at
    at = 0
    while at < len(atoms):
        yield atoms[at : (at := ends.get(at, at) + 1)]


def _settled(looks: list[Look | None], plainest: Look) -> Iterator[Look]:
    """What has no look takes that of the words on both sides of it, or on its only side."""
    following = iter([look for look in looks if look is not None])
    before, after = None, next(following, None)
    for look in looks:
        if look is not None:
            before, after = look, next(following, None)
        sides = {before, after} - {None} if look is None else {look}
        yield (sides.pop() or ()) if len(sides) == 1 else plainest


class Paragraph:
    def __init__(self, paragraph: Element, job: Job, place: str) -> None:
        self._paragraph, self._job, self._codes = paragraph, job, Codes()
        self._like, text = self._coded(list(_atoms(paragraph)), paragraph.find(".//{*}r"))
        self.passage = job.add(place, text, self._codes)

    def _coded(self, atoms: list[_Atom], like: Element) -> tuple[Element, str]:
        """A run that has the plainest look, and the coded text."""
        parts: list[tuple[Look | None, str]] = []  # with no look, a part can take any
        runs, sizes = dict[Look, Element](), Counter[Look]()
        for group in _fields(atoms):
            atom, text = group[0], group[0].text
            if text is None or atom.run is None:
                parts.append((None, self._code(group, like)))
            elif _ONLY_PUNCTUATION.fullmatch(text):
                parts.append((None, text))
            else:
                runs.setdefault(look := _look(atom.run), atom.run)
                sizes[look] += len(text)
                parts.append((look, self._codes.plain(text)))
        plainest = min(runs, key=lambda look: (len(look), -sizes[look]), default=())
        settled = _settled([look for look, _ in parts], plainest)
        texts = []
        for look, alike in itertools.groupby(zip(settled, parts, strict=True), lambda one: one[0]):
            text = "".join(part[1] for _, part in alike)
            texts.append(text if look == plainest else self._codes.pair(_Wrap(runs[look]), text))
        return runs.get(plainest, like), "".join(texts)

    def _code(self, group: list[_Atom], like: Element) -> str:
        element, edges = group[0].element, [atom.field_edge for atom in group]
        if name_of(element) in _HOLD_RUNS:
            like, text = self._coded(list(_atoms(element)), like)
            return self._codes.pair(_Wrap(like, element), text)
        if len(group) == 1:
            return self._codes.add(_KINDS.get(name_of(element), MARK), tuple(group))
        if "separate" not in edges:  # such as an entry for the index
            return self._codes.add(MARK, tuple(group))
        shown = edges.index("separate") + 1
        if "".join(atom.element.text or "" for atom in group[:shown]).split()[:1] != ["HYPERLINK"]:
            return self._codes.add(WORD, tuple(group))
        like, text = self._coded(group[shown:-1], like)
        return self._codes.pair(_Wrap(like, None, group[:shown], group[-1:]), text)

    def write(self) -> None:
        if self.passage.is_changed:
            pieces = self._codes.pieces(self.passage.translation)
            _refill(self._paragraph, list(self._built(pieces, self._like)))

    def _built(self, pieces: list[str | Piece], like: Element) -> Iterator[Element]:
        for piece in pieces:
            if isinstance(piece, str):
                yield self._text_run(like, piece)
            elif piece.inside is None:
                yield from map(_rebuilt, piece.original)
            else:
                wrap = piece.original
                inside = list(self._built(piece.inside, wrap.like))
                if wrap.container is not None:
                    inside = [_refill(wrap.container, inside)]
                yield from [*map(_rebuilt, wrap.before), *inside, *map(_rebuilt, wrap.after)]

    def _text_run(self, like: Element, text: str) -> Element:
        content = like.makeelement(f"{like.tag[:-1]}t")
        content.text = elements.safe(text)
        if "drawingml" not in like.tag:
            content.set(elements.XML_SPACE, "preserve")
        run = _run(like, content)
        for element in run.iter("{*}rPr", "{*}lang") if self._job.target else ():
            name = "lang" if name_of(element) == "rpr" else f"{element.tag[:-4]}val"
            if element.get(name):  # which chooses the spelling checker
                element.set(name, self._job.target)
        return run


def _run(like: Element, content: Element) -> Element:
    run = like.makeelement(like.tag, like.attrib)
    run.extend([*(copy.deepcopy(one) for one in like if _is_properties(one)), content])
    return run


def _rebuilt(atom: _Atom) -> Element:
    """The element itself moves, since a text box in it has paragraphs of its own."""
    return atom.element if atom.run is None else _run(atom.run, atom.element)


def _refill(container: Element, content: list[Element]) -> Element:
    own = [child for child in container if _is_properties(child)]
    last = [child for child in own if name_of(child) in ("endpararpr", "phoneticpr")]
    container[:] = [*(child for child in own if child not in last), *content, *last]
    return container
