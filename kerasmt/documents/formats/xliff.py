"""XLIFF 1.2 and 2."""

import copy
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kerasmt.corpora.columns import Columns
from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.files import Document
from kerasmt.corpora.formats import markup
from kerasmt.corpora.formats.directions import Directions
from kerasmt.corpora.formats.markup import Element, children, first_child, name_of
from kerasmt.corpora.report import ReadReport
from kerasmt.corpora.storage import Pair
from kerasmt.documents import elements
from kerasmt.documents.codes import Codes, Half
from kerasmt.documents.job import File, Job, Writer
from kerasmt.documents.messages import Messages
from kerasmt.prose.codes import BREAK, CODE, MARK, WORD

_UNITS = ("trans-unit", "unit")
_UNTRANSLATED = ("", "new", "needs-translation", "initial")
_FOR_REVIEW = "kerasmt:needs-review"
_OPENERS, _CLOSERS = ("bx", "bpt", "sc", "sm"), ("ex", "ept", "ec", "em")
_INDENT = re.compile(r"(?<=\S)[ \t]*+\n[ \t]++(?=\S)")
_ANGULAR_TAG = re.compile(r"(START|CLOSE)_(\w+?)(?:_\d+)?")


def _marked_sentences(element: Element | None) -> dict[str, Element]:
    """The sentences that XLIFF 1.2 marks in a `<seg-source>` or a `<target>`, by their ids."""
    marks = () if element is None else element.iterfind(".//{*}mrk[@mtype='seg']")
    return {mark.get("mid", str(at)): mark for at, mark in enumerate(marks)}


def _inherited(element: Element, *attributes: str) -> str:
    above = (element, *element.iterancestors())
    return next(filter(None, (one.get(name) for one in above for name in attributes)), "")


def _text(element: Element) -> str:
    return "".join(element.itertext())


class _Segment(NamedTuple):
    """A `<trans-unit>` of XLIFF 1.2 or one sentence of it, or a `<segment>` of XLIFF 2."""

    element: Element
    source: Element
    target: Element | None
    mark_id: str | None = None  # of a marked sentence

    @property
    def languages(self) -> tuple[str, str]:
        return (
            _inherited(self.element, "source-language", "srcLang"),
            _inherited(self.element, "target-language", "trgLang"),
        )

    @property
    def is_translatable(self) -> bool:
        return _inherited(self.element, "translate") != "no"

    @property
    def state(self) -> str:
        target = first_child(self.element, "target")
        return ("" if target is None else target.get("state")) or self.element.get("state", "")

    @property
    def is_translated(self) -> bool:
        """Tools fill a new unit's target with a copy of its source."""
        if self.target is None:
            return False
        is_new = self.state in _UNTRANSLATED and self.element.get("approved") != "yes"
        is_copy = is_new and _text(self.target) == _text(self.source)
        return bool(_text(self.target).strip() or len(self.target)) and not is_copy

    @property
    def awaits_review(self) -> bool:
        said = self.element.get
        is_refused = said("approved") == "no" or "needs-" in said("subState", "")
        return is_refused or self.state.startswith(("needs-", *_UNTRANSLATED[1:]))

    def sentences(self) -> list["_Segment"]:
        """A unit stays whole unless its sentences are marked, in its translation too if any."""
        sources = _marked_sentences(first_child(self.element, "seg-source"))
        targets = _marked_sentences(self.target)
        if not sources or (self.is_translated and not targets):
            return [self]
        return [
            _Segment(self.element, source, targets.get(mark_id), mark_id)
            for mark_id, source in sources.items()
        ]


def _segments(units: Iterable[Element]) -> Iterator[_Segment]:
    for unit in units:
        for element in children(unit, "segment") if name_of(unit) == "unit" else [unit]:
            for source in children(element, "source"):
                yield from _Segment(element, source, first_child(element, "target")).sentences()


def read_pairs(
    document: Document, columns: Columns | None, encoding: str, report: ReadReport
) -> Iterator[Pair]:
    report.format = "XLIFF"
    directions = Directions(columns, report)
    for segment in _segments(markup.elements(document, encoding, *_UNITS)):
        if not segment.is_translatable:
            report.skipped["unit that is not to be translated"] += 1
        elif not segment.is_translated:
            report.skipped["untranslated unit"] += 1
        elif segment.awaits_review:
            report.skipped["unit that awaits review"] += 1
        else:
            is_second = name_of(segment.element) == "segment"  # it keeps its codes' text apart
            data = segment.element.iterfind("../{*}originalData/{*}data") if is_second else ()
            codes = {one.get("id"): one.text or "" for one in data}
            source, target = (markup.segment_text(one, document, codes) for one in segment[1:3])
            yield from directions.pairs(segment.languages, [(source, target)], document.name)
    directions.check_found()


def _code(child: Element, codes: Codes) -> str | Half | None:
    name, said = name_of(child), child.get
    if name in ("g", "pc", "mrk"):
        is_protected = said("translate") == "no" or said("mtype") == "protected"
        return codes.add(WORD, child) if is_protected else None
    if name in _OPENERS + _CLOSERS:
        return Half(name in _OPENERS, said("startRef") or said("rid") or said("id"), child)
    if name not in ("ph", "x"):
        return codes.add(MARK, child)
    if tag := _ANGULAR_TAG.fullmatch(said("equiv") or said("id", "")):
        return Half(tag[1] == "START", tag[2], child)
    is_break = "lb" in (said("ctype"), said("subType", "")[-2:]) or said("id") == "LINE_BREAK"
    code = codes.add(BREAK if is_break else WORD, child)
    if said("canReorder", "yes") != "yes" or re.fullmatch(r"%[\d.]*[a-z]+", child.text or ""):
        codes.ordered.add(code[1])
    return code


def _coded(source: Element, codes: Codes, protected: set[str]) -> str:
    """`protected` has the ids of the `<sm translate="no"/>` that are open. They span segments."""
    text = elements.coded(source, codes, lambda child: _code(child, codes))
    parts, start = [], 0
    for code in CODE.finditer(text):
        element = codes[code[0]]
        name = name_of(element) if hasattr(element, "tag") else ""
        if name == "sm" and element.get("translate") == "no":
            if not protected:
                parts.append(text[start : (start := code.start())])
            protected.add(element.get("id"))
        elif name == "em" and element.get("startRef") in protected:
            protected.remove(element.get("startRef"))
            if not protected:
                parts.append(codes.fold(WORD, text[start : (start := code.end())]))
    return "".join([*parts, codes.fold(WORD, text[start:]) if protected else text[start:]])


def _sibling(element: Element, name: str) -> Element:
    """A new element in the same namespace."""
    return element.makeelement(element.tag.removesuffix(name_of(element)) + name)


def _target_for_review(unit: Element, language: str) -> Element:
    target = first_child(unit, "target")
    if target is None:
        before = (children(unit, "seg-source") or children(unit, "source"))[0]
        elements.insert_after(before, target := _sibling(before, "target"))
        if before.get(elements.XML_SPACE):
            target.set(elements.XML_SPACE, before.get(elements.XML_SPACE))
    if target.get(elements.XML_LANG) and language:
        target.set(elements.XML_LANG, language)
    if name_of(unit) == "segment":
        unit.attrib.update({"state": "translated", "subState": _FOR_REVIEW})
    else:
        target.set("state", "needs-review-translation")
    return target


def _place_of_sentence(segment: _Segment, mark_id: str, target: Element) -> Element:
    """A target marks the same sentences as its source, with the same things between them."""
    if not _marked_sentences(target):
        skeleton = copy.deepcopy(children(segment.element, "seg-source")[0])
        for mark in _marked_sentences(skeleton).values():
            mark.text, mark[:] = None, []
        target.text, target[:] = skeleton.text, list(skeleton)
    place = _marked_sentences(target).get(mark_id)
    if place is None:
        place = target.makeelement(segment.source.tag, segment.source.attrib)
        target.append(place)
    return place


def _units(root: Element) -> list[Element]:
    return list(root.iter(*(f"{{*}}{name}" for name in _UNITS)))


def _opened(file: File, job: Job) -> Element:
    """A template may be said to be in the source's language."""
    root = markup.parse_xml(file.document.blocks(), file.name, file.encoding)
    if name_of(root) != "xliff" or not children(root, "file"):
        raise CorpusError(f"{file.name} holds no XLIFF units.")
    for source, target in dict.fromkeys(one.languages for one in _segments(_units(root))):
        job.states(file.name, source=source)
        job.states(file.name, target="" if job.is_source(target) else target)
    return root


def _by_key(root: Element) -> dict[tuple, Element]:
    """An id should be unique in its file, but real files repeat some."""
    found: dict[tuple, Element] = {}
    counts: Counter[tuple] = Counter()
    files = children(root, "file")
    for file in files:
        name = file.get("id") or file.get("original") if len(files) > 1 else ""
        for unit in _units(file):
            counts[key := (name, unit.get("id"))] += 1
            found[*key, counts[key]] = unit
    return found


def _copy_notes(unit: Element | None, old: Element) -> None:
    """The translation of a source that has since changed becomes one more, for the reviewer."""
    if unit is None:
        return
    texts = [
        f"The translation of “{_text(one.source)}” was “{_text(one.target)}”."
        for one in _segments([old])
        if one.is_translated
    ]
    for text in [*(note.text for note in old.iter("{*}note")), *texts]:
        if text not in [note.text for note in unit.iter("{*}note")]:
            holder = first_child(unit, "notes") if name_of(unit) == "unit" else unit
            if holder is None:
                first = next(unit.iterchildren("{*}originalData", "{*}segment", "{*}ignorable"))
                first.addprevious(holder := _sibling(unit, "notes"))
            holder.append(_sibling(unit, "note"))
            holder[-1].text = text


def _merge(root: Element, existing: Element, name: str) -> None:
    """Each unit that has been worked on comes over whole."""
    if root.tag != existing.tag:
        raise CorpusError(f"{name} is in another version of XLIFF, and so cannot be merged into.")
    units = _by_key(root)
    last = next(reversed(units.values()), None)
    for key, old in _by_key(existing).items():
        if not any(one.is_translated for one in _segments([old])):
            _copy_notes(units.get(key), old)
        elif key in units and _source_of(units[key]) == _source_of(old):
            old.tail = units[key].tail
            units[key].getparent().replace(units[key], old)
            last = old if last is units[key] else last
        elif key in units:
            _copy_notes(units[key], old)
        elif last is None:
            raise CorpusError(f"The source has no units, so those of {name} would be lost.")
        else:
            elements.insert_after(last, last := old)


def _source_of(unit: Element) -> tuple[str, list[str]]:
    """However its sentences are marked or its lines indented."""
    sources = unit.findall("{*}source") or unit.findall("*/{*}source")
    codes = [code.get("id", "") for source in sources for code in source.iterfind(".//*")]
    return "".join("".join(map(_text, sources)).split()), codes


def _name_the_language(root: Element, job: Job) -> None:
    is_second = root.get("version", "").startswith("2")
    attribute = "trgLang" if is_second else "target-language"
    for element in [root] if is_second else children(root, "file"):
        if job.target and (not element.get(attribute) or job.is_source(element.get(attribute))):
            element.set(attribute, job.target)
    if is_second and not root.get(attribute):
        warnings.warn(
            "XLIFF 2 needs trgLang. Set it, or name the output as in a.fr.xlf.", stacklevel=6
        )


def open_xliff(file: File, job: Job) -> Writer:
    root = _opened(file, job)
    if file.existing:
        _merge(root, _opened(file.existing, job), file.existing.name)
    reader, new = Messages(job, map(_text, root.iter("{*}source"))), []
    for unit in _units(root):
        protected: set[str] = set()
        for segment in _segments([unit]):
            text = _coded(segment.source, codes := Codes(), protected)
            if segment.is_translatable and not segment.is_translated:
                place = f"line {segment.source.sourceline:,}"
                is_exact = _inherited(segment.source, elements.XML_SPACE) == "preserve"
                shown = text if is_exact else _INDENT.sub(" ", text)
                new.append((segment, text, reader.add(place, shown, codes=codes)))
            else:
                job.kept += 1

    def write() -> bytes:
        _name_the_language(root, job)
        for segment, source, message in new:
            if message.translation is not None:
                place = _target_for_review(segment.element, job.target)
                if segment.mark_id is not None:
                    place = _place_of_sentence(segment, segment.mark_id, place)
                text = source if message.text == message.source else message.text
                elements.fill(place, message.codes.pieces(text))
        return file.with_own_line_ends(elements.as_bytes(root))

    return write
