"""JSON catalogues: nested keys, i18next's and Flutter's ARB."""

import json
import re
from collections import OrderedDict
from pathlib import PurePath

from kerasmt.corpora.errors import CorpusError
from kerasmt.documents.job import File, Job, Writer, with_line_ends_of
from kerasmt.documents.nested import Catalogue, Tree, messages_in


def _parsed(file: File, job: Job | None = None) -> Tree:
    def mapping(pairs: list[tuple[str, Tree]]) -> Tree:
        found = OrderedDict(pairs)
        for key, value in pairs:
            if job and value is not found[key] and value != found[key]:
                name = PurePath(file.name).name
                job.leave(f"key {key}", f"{name} repeats it, and only its last value is kept")
        return found

    try:
        tree = json.loads(file.text(), object_pairs_hook=mapping)
    except json.JSONDecodeError as error:
        raise CorpusError(f"{file.name}, line {error.lineno:,}: not JSON ({error.msg}).") from None
    if not isinstance(tree, dict):
        raise CorpusError(f"{file.name} is not a catalogue, which is an object of messages.")
    return tree


def messages(file: File) -> dict[object, str]:
    return messages_in(_parsed(file))


def open_json(file: File, job: Job) -> Writer:
    existing = file.existing and (file.existing.name, _parsed(file.existing, job))
    catalogue, like = Catalogue(job, _parsed(file, job), existing), file.existing or file
    text = like.text()
    indent = re.search(r'\n([ \t]*)"', text)

    def write() -> str:
        new = json.dumps(catalogue.translated(), ensure_ascii=False, indent=indent and indent[1])
        return with_line_ends_of(text, new + "\n" * text.endswith("\n"))

    return like.writer(write)
