"""Android's string resources."""

import copy
import functools
import re
from collections.abc import Callable, Iterator

from kerasmt.corpora.errors import CorpusError
from kerasmt.corpora.formats.markup import Element, children, name_of, parse_xml
from kerasmt.documents import elements
from kerasmt.documents.codes import Codes
from kerasmt.documents.directives import GUESSED, JAVA_PRINTF, Syntax
from kerasmt.documents.job import File, Job, Writer
from kerasmt.documents.messages import Message, Messages
from kerasmt.prose.codes import COUNT, MARK, WORD

_TOKEN = re.compile(r'\\u([\da-fA-F]{4})|\\(.)|(")|([ \t\r\n]+)', re.DOTALL)
_NEEDS_AN_ESCAPE = re.compile(r"""[\\'"\x00-\x1f]|\A[@? ]| \Z|(?<= ) """)
_REFERENCE = re.compile(r"\s*[@?]\S+\s*")
_LOCALE = "{http://schemas.android.com/tools}locale"


def _unescaped(text: str) -> str:
    """Outside double quotes, white space collapses."""
    is_quoted = False

    def meaning(token: re.Match[str]) -> str:
        nonlocal is_quoted
        number, letter, quote, space = token.groups()
        is_quoted ^= bool(quote)
        if space:
            return space if is_quoted else " "
        return chr(int(number, 16)) if number else {"n": "\n", "t": "\t"}.get(letter, letter or "")

    halves = _TOKEN.sub(meaning, text.strip(" \t\r\n"))
    return halves.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _escaped(text: str) -> str:
    def spelling(match: re.Match[str]) -> str:
        named = {"\n": "\\n", "\t": "\\t"}.get(match[0])
        return named or (f"\\{match[0]}" if match[0] > " " else f"\\u{ord(match[0]):04x}")

    return _NEEDS_AN_ESCAPE.sub(spelling, text)


def _coded(element: Element, codes: Codes) -> str:
    def code_of(child: Element) -> str | None:
        text = "".join(child.itertext()) if name_of(child) else ""
        if name_of(child) != "g":  # `<xliff:g>` holds what must stay
            return None if text else codes.add(MARK, child)
        code = codes.shared(COUNT if re.fullmatch(r"%[\d$,]*d", text) else WORD, text, child)
        codes.ordered |= {code[1]} if re.match(r"%(?!\d+\$)", text) else set()
        return code

    return _unescaped(elements.coded(element, codes, code_of))


def _syntax(resource: Element) -> Syntax:
    """Only a string with arguments is given to `String.format`."""
    has_arguments = re.search(r"%(\d+\$)?[-#+0,(]*\d*(\.\d+)?[dfs]", "".join(resource.itertext()))
    return JAVA_PRINTF if has_arguments and resource.get("formatted") != "false" else GUESSED


def _resources(file: File) -> tuple[Element, dict[tuple[str, ...], Element]]:
    root = parse_xml(file.document.blocks(), file.name, file.encoding)
    if root.tag != "resources":
        raise CorpusError(f"{file.name} is not Android's <resources>.")
    named = (one for one in root if name_of(one))
    return root, {(one.tag, one.get("name"), one.get("product", "")): one for one in named}


def _strings(resource: Element) -> list[Element]:
    if resource.tag in ("plurals", "string-array"):
        return children(resource, "item")
    return [resource] * (resource.tag == "string")


def _has_text(resource: Element | None) -> bool:
    return resource is not None and bool("".join(resource.itertext()).strip())


def messages(file: File) -> dict[object, str]:
    return {
        (key, one.get("quantity", at)): _unescaped("".join(one.itertext()))
        for key, resource in _resources(file)[1].items()
        for at, one in enumerate(_strings(resource))
        if not _REFERENCE.fullmatch(one.text or "")
    }


def _fill(element: Element, message: Message) -> None:
    elements.fill(element, message.codes.pieces(_escaped(message.text)))


def _fill_if_changed(element: Element, message: Message) -> None:
    if message.text != message.source:
        _fill(element, message)


def _fill_plurals(resource: Element, forms: dict[str, Message]) -> None:
    old = {item.get("quantity"): item for item in _strings(resource)}
    last = _strings(resource)[-1]
    for quantity, message in forms.items():
        elements.insert_after(last, last := resource.makeelement("item", quantity=quantity))
        _fill(last, message)
    for item in old.values():
        resource.remove(item)


def _changes(resource: Element, reader: Messages) -> Iterator[Callable[[], None]]:
    place, syntax = f"line {resource.sourceline:,}", _syntax(resource)
    strings = [one for one in _strings(resource) if not _REFERENCE.fullmatch(one.text or "")]
    if resource.tag == "plurals" and strings and strings == _strings(resource):
        codes = Codes()
        forms = {one.get("quantity"): _coded(one, codes) for one in strings}
        yield functools.partial(
            _fill_plurals, resource, reader.by_category(place, forms, syntax, codes)
        )
        return
    for one in strings:
        codes = Codes()
        message = reader.add(f"line {one.sourceline:,}", _coded(one, codes), syntax, codes)
        yield functools.partial(_fill_if_changed, one, message)


def _merge(root: Element, done: dict, resources: dict) -> None:
    """A new resource comes after the one that it follows in the source."""
    last = None
    for key, resource in resources.items():
        if not _has_text(done.get(key)) and resource.get("translatable") != "false":
            new = copy.deepcopy(resource)
            if key in done:
                new.tail = done[key].tail
                root.replace(done[key], new)
            elif last is not None:
                elements.insert_after(last, new)
            else:
                new.tail = root.text
                root.insert(0, new)
            done[key] = new
        last = done.get(key, last)


def open_android(file: File, job: Job) -> Writer:
    root, resources = _resources(file)
    job.states(file.name, source=root.get(_LOCALE, ""))
    merged, done = _resources(file.existing) if file.existing else (root, {})
    if file.existing:
        job.states(file.existing.name, target=merged.get(_LOCALE, ""))
    reader, changes = Messages(job, root.itertext()), list[Callable[[], None]]()
    for key, resource in resources.items():
        is_done, is_array = _has_text(done.get(key)), resource.tag.endswith("array")
        if is_done and is_array and len(_strings(done[key])) < len(_strings(resource)):
            job.leave(f"line {resource.sourceline:,}", "the output's array has fewer items")
        elif is_done or resource.get("translatable") == "false":
            job.kept += bool(_strings(resource))
        else:
            changes += _changes(resource, reader)

    def write() -> bytes:
        for change in changes:
            change()
        if file.existing:
            _merge(merged, done, resources)
        elif root.get(_LOCALE) and job.target:
            root.set(_LOCALE, job.target)
        return file.with_own_line_ends(elements.as_bytes(merged))

    return write
