"""Word and PowerPoint. Their parts are edited in place, so all that is not text stays."""

import re
from pathlib import PurePosixPath

from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.formats.markup import Element
from kerasmt.documents.job import File, Job, Writer
from kerasmt.documents.packages import Package
from kerasmt.documents.runs import Paragraph
from kerasmt.prose.languages import Language

_PART = re.compile(r"(word|ppt)/(?!glossary/|theme/|styles|numbering|fontTable).*\.xml")
_MAIN_PART = re.compile(r"word/document\d*\.xml|ppt/presentation\.xml")
_STYLES = "word/styles.xml"


def _is_a_prompt(paragraph: Element, part: str) -> bool:
    """Such as "Click to edit the title", which no slide shows."""
    shape = next(paragraph.iterancestors("{*}sp"), None)
    slot = None if shape is None else shape.find(".//{*}ph")
    is_in_a_layout = re.search("Layouts/|Masters/", part)
    return bool(is_in_a_layout) and slot is not None and slot.get("type") != "ftr"


def _change_language(package: Package, job: Job) -> None:
    """Word checks the spelling of a run that names no language by that of its style."""
    if job.target and _STYLES in package.parts:
        root, source = package.xml(_STYLES), Language(job.source)
        for element in root.iter("{*}lang"):
            name = f"{element.tag.removesuffix('lang')}val"
            if element.get(name) and (not job.source or source.may_be(element.get(name))):
                element.set(name, job.target)
                package.rewrite(_STYLES, root)


def open_office(file: File, job: Job) -> Writer:
    package = Package(file)
    if not any(map(_MAIN_PART.fullmatch, package.parts)):
        raise CorpusError(f"{file.name} holds no Word or PowerPoint document. Save it again.")
    for part in filter(_PART.fullmatch, package.parts):
        root, before = package.xml(part), len(job.passages)
        for number, paragraph in enumerate(root.iter("{*}p"), 1):
            if not _is_a_prompt(paragraph, part):
                place = f"{PurePosixPath(part).stem}, paragraph {number:,}"
                package.changes.append(Paragraph(paragraph, job, place).write)
        if len(job.passages) > before:
            package.rewrite(part, root)
    _change_language(package, job)
    return package.write
