"""`translate(format=...)`: pages that are given as strings."""

from collections import deque
from collections.abc import Callable, Sequence

from kerasmt._support.options import check_choice, check_text
from kerasmt.documents.codes import Later, written
from kerasmt.documents.formats.html import html_text
from kerasmt.documents.formats.markdown import markdown_text
from kerasmt.documents.job import Job
from kerasmt.documents.passages import Translate, translate_passages
from kerasmt.prose.results import Translation

_FORMATS: dict[str, Callable[[str, Job], Later]] = {"html": html_text, "markdown": markdown_text}
STRING_FORMATS = ("text", *_FORMATS)


def translate_strings(
    translate: Translate, texts: Sequence[str], format: str, languages: tuple[str, str] | None
) -> list[Translation]:
    check_choice("format", format, STRING_FORMATS)
    jobs, pages = [], []
    for number, text in enumerate(texts, 1):
        check_text(number, text)
        jobs.append(Job(f"Text {number:,}", *languages or ("", "")))
        pages.append(_FORMATS[format](text, jobs[-1]))
    deque(translate_passages([one for job in jobs for one in job.passages], translate), 0)
    return [
        Translation(
            written(page),
            min((one.confidence for one in job.passages), default=1.0),
            list(dict.fromkeys(warning for one in job.passages for warning in one.warnings)),
        )
        for job, page in zip(jobs, pages, strict=True)
    ]
