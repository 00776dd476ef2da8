"""YAML catalogues, as Rails has them, through ruamel.yaml, which keeps comments."""

import io
import re
from typing import Any

from kerasmt.corpora.errors import CorpusError
from kerasmt.documents.job import File, Job, Writer, with_line_ends_of, with_line_feeds
from kerasmt.documents.nested import Catalogue, Tree, messages_in

_MOST_GROWTH = 10  # of the text, through aliases
_ALLOWANCE = 100_000
_PREAMBLE = re.compile(r"(?:[ \t]*+(?:[#%].*+)?\n)*+---[ \t]*\n")
# Rails reads YAML 1.1, in which these are not text unless they are quoted.
_NOT_TEXT = re.compile(r"(?i:yes|no|on|off|true|false|null|~)|:\S+|[-+\d][\d:._,-]*")


def _check_aliases(loader: Any, text: str, name: str) -> None:
    """From the events alone, since even building a tree follows the aliases of merge keys."""
    from ruamel.yaml import events

    sizes: dict[str | None, int] = {}
    opened: list[tuple[str | None, int]] = []
    size = 0
    for event in loader.parse(text) if "*" in text and "&" in text else ():
        if isinstance(event, events.AliasEvent):
            size += sizes.get(event.anchor, _ALLOWANCE * len(text))  # or it holds itself
        elif isinstance(event, events.ScalarEvent):
            sizes[event.anchor] = len(event.value) + 1
            size += sizes[event.anchor]
        elif isinstance(event, events.CollectionStartEvent):
            opened.append((event.anchor, size))
            size += 1
        elif isinstance(event, events.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = size - start
        if size > _ALLOWANCE + _MOST_GROWTH * len(text):
            raise CorpusError(
                f"{name}, line {event.start_mark.line + 1:,}: its aliases lead nowhere, or past "
                f"the limit of {_MOST_GROWTH} times its size. Spell them out."
            )


def _parsed(file: File) -> tuple[Any, Tree]:
    """The tree, and what can write it again."""
    from ruamel.yaml import YAML, YAMLError

    text, loader = with_line_feeds(file.text()), YAML()
    loader.preserve_quotes, loader.width = True, 1 << 30
    if preamble := _PREAMBLE.match(text):  # the library would lose its comments
        text = "\n" * preamble[0].count("\n") + text[preamble.end() :]
    try:
        _check_aliases(YAML(), text, file.name)
        tree = loader.load(text)
    except CorpusError:
        raise
    except (YAMLError, ValueError, KeyError) as error:  # the last two for a bad date or tag
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        line, reason = f", line {mark.line + 1:,}" if mark else "", str(problem).partition("\n")[0]
        raise CorpusError(f"{file.name}{line}: not YAML ({reason:.100}).") from None
    if not isinstance(tree, dict):
        raise CorpusError(f"{file.name} is not a catalogue, which is a mapping of messages.")
    step = re.search(r"^( +)[^\s#-]", text, re.MULTILINE)
    dash = re.search(r"^( *)\S.*:\n\1( *)- ", text, re.MULTILINE)
    offset = len(dash[2]) if dash else 0
    loader.indent(mapping=len(step[1]) if step else 2, sequence=offset + 2, offset=offset)
    return loader, tree


def _is_text(value: Any) -> bool:
    is_plain = type(value).__name__ in ("str", "PlainScalarString")
    return isinstance(value, str) and not (is_plain and _NOT_TEXT.fullmatch(value))


def messages(file: File) -> dict[object, str]:
    return messages_in(_parsed(file)[1])


def open_yaml(file: File, job: Job) -> Writer:
    from ruamel.yaml.scalarstring import DoubleQuotedScalarString, ScalarString

    anchored: dict[str, Any] = {}

    def scalar(source: Any, text: str) -> Any:
        """In the source's style, and one object for an anchor and its aliases."""
        style: Any = type(source) if isinstance(source, ScalarString) else str
        style = style if _is_text(style(text)) else DoubleQuotedScalarString
        anchor = source.yaml_anchor() if isinstance(source, ScalarString) else None
        if anchor is None or not anchor.value:
            return style(text)
        first = anchored.setdefault(anchor.value, style(text, anchor=anchor.value))
        return first if first == text else style(text)

    dumper, tree = _parsed(file)
    existing, like = None, file.existing or file
    if file.existing:
        dumper, done = _parsed(file.existing)
        existing = file.existing.name, done
    catalogue, text = Catalogue(job, tree, existing, _is_text, scalar), like.text()
    preamble = _PREAMBLE.match(with_line_feeds(text))

    def write() -> str:
        dumper.dump(catalogue.translated(), stream := io.StringIO())
        body = preamble[0] + stream.getvalue().lstrip("\n") if preamble else stream.getvalue()
        return with_line_ends_of(text, body)

    return like.writer(write)
