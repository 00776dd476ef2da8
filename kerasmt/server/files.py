"""Translating an uploaded file. Its name tells its format, and is never taken for a path."""

import os
import re
from pathlib import Path, PurePath, PureWindowsPath
from typing import NamedTuple

from kerasmt import documents
from kerasmt.corpora.errors import excerpt
from kerasmt.documents.names import translated_name
from kerasmt.documents.translator import TextTranslator
from kerasmt.prose.results import Draft
from kerasmt.server.batching import StandIn
from kerasmt.server.messages import Detection, FileRequest
from kerasmt.server.pairs import AUTO, Pairs, named
from kerasmt.tokens.requests import SearchSettings

_LONGEST_STEM = 50  # characters, of up to four bytes each


class Written(NamedTuple):
    path: Path
    warnings: list[str]
    detected: Detection | None


class _Sampled(BaseException):
    """It is no error, so no reader may take it for one."""


class _Sampler(StandIn):
    """Stops at a file's first sentences, which only its format's parser can find."""

    def _drafts(self, sentences: list[str], search: SearchSettings) -> list[list[Draft]]:
        if sentences:
            raise _Sampled(" ".join(sentences))
        return []


def translate_upload(pairs: Pairs, asked: FileRequest, folder: Path) -> Written:
    upload, target = folder / _safe_name(asked.filename), pairs.tag(asked.target)
    upload.write_bytes(asked.file)

    def write(translator: TextTranslator, source: str) -> tuple[Path, list[str]]:
        output = folder / translated_name(PurePath(upload.name), source, target)
        output = output.with_stem(f"{output.stem}.{target}") if output == upload else output
        output.unlink(missing_ok=True)
        try:
            return output, documents.translate_file(
                translator,
                upload,
                output,
                glossary=asked.glossary,
                columns=[int(one) if one.isdecimal() else one for one in asked.columns] or None,
                encoding=asked.encoding,
                progress=False,
            )
        except ValueError as error:  # the client is told nothing of the server's folders
            raise ValueError(str(error).replace(f"{folder}{os.sep}", "")) from None

    def sample() -> str:
        sampler = _Sampler(pairs.translator(pairs.sources(target)[0], target))
        sampler.languages = ("", target)  # which agrees with any source that the file states
        try:
            write(sampler, "")
        except _Sampled as sentences:
            return str(sentences)
        return ""

    detected = pairs.detect(sample(), target)[0] if asked.source.lower() == AUTO else None
    source = detected.language if detected else pairs.tag(asked.source)
    if source == target:
        raise ValueError(f"The file was taken to be in {named(target).name} already.")
    return Written(*write(pairs.translator(source, target), source), detected)


def _safe_name(filename: str) -> str:
    name = PureWindowsPath(filename)  # which knows both kinds of slash
    if name.suffix.lower() not in documents.EXTENSIONS:
        raise ValueError(
            f"The format of {excerpt(name.name)} is not supported. "
            f"The formats are {', '.join(sorted(documents.EXTENSIONS))}."
        )
    return re.sub(r"[^\w .()-]", "_", name.stem)[-_LONGEST_STEM:] + name.suffix.lower()
