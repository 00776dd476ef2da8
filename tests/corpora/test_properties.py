import csv
import gzip
import io
import json
from contextlib import suppress
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kerasmt.corpora import CorpusError, read_parallel


def aligned(pairs):
    return ["".join(f"{text}\n" for text in side) for side in zip(*pairs, strict=True)]


def separated(separator):
    return lambda pairs: ["".join(separator.join(pair) + "\n" for pair in [("en", "fr"), *pairs])]


def quoted(separator):
    def write(pairs):
        csv.writer(text := io.StringIO(), delimiter=separator).writerows([("en", "fr"), *pairs])
        return [text.getvalue()]

    return write


def json_lines(pairs):
    records = ({"translation": {"en": source, "fr": target}} for source, target in pairs)
    return ["\n".join(json.dumps(record, ensure_ascii=False) for record in records)]


def tmx(pairs):
    body = ElementTree.SubElement(root := ElementTree.Element("tmx"), "body")
    for pair in pairs:
        unit = ElementTree.SubElement(body, "tu")
        for language, text in zip(["en", "fr"], pair, strict=True):
            variant = ElementTree.SubElement(unit, "tuv", {"xml:lang": language})
            ElementTree.SubElement(variant, "seg").text = text
    return [ElementTree.tostring(root, encoding="utf-8")]


def sgml(pairs):
    return [
        "".join(f'<seg id="{n}">{escape(text)}</seg>\n' for n, text in enumerate(side))
        for side in zip(*pairs, strict=True)
    ]


def workbook(pairs):
    book = openpyxl.Workbook()
    for pair in [("en", "fr"), *pairs]:
        book.active.append(pair)
    for row in book.active:
        for cell in row:
            cell.data_type = "s"  # or text that starts with = would be a formula
    book.save(buffer := io.BytesIO())
    return [buffer.getvalue()]


# Each format's suffix, its writer, and the characters that it has no way to hold.
FORMATS = {
    "aligned": ("txt", aligned, "\n"),
    "tsv": ("tsv", separated("\t"), '\n\t"'),
    "bars": ("txt", separated(" ||| "), "\n|"),
    "commas": ("csv", quoted(","), ""),
    "semicolons": ("csv", quoted(";"), ""),
    "jsonl": ("jsonl", json_lines, ""),
    "tmx": ("tmx", tmx, ""),
    "sgml": ("sgm", sgml, "\n"),
    "xlsx": ("xlsx", workbook, ""),
}
every_format = pytest.mark.parametrize("name", FORMATS)


def sentences(impossible):
    awkward = st.sampled_from(
        [one for one in "\"',;|\t\n\\<>&=# \x85\u2028" if one not in impossible]
    )
    plain = st.characters(categories=["L", "N", "M", "S", "Zs"], exclude_characters=impossible)
    return st.text(awkward | plain, max_size=12).map(str.strip).filter(bool)


def save(folder, suffix, contents):
    paths = [folder / f"{index}.{suffix}" for index in range(len(contents))]
    for path, content in zip(paths, contents, strict=True):
        path.write_bytes(content)
    return paths


def encoded(contents):
    return [one if isinstance(one, bytes) else one.encode() for one in contents]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("properties")


@every_format
@settings(max_examples=30)
@given(data=st.data())
def test_any_pairs_read_back_the_same(folder, name, data):
    suffix, write, impossible = FORMATS[name]
    sentence = sentences(impossible)
    pairs = data.draw(st.lists(st.tuples(sentence, sentence), min_size=1, max_size=5))
    contents = encoded(write(pairs))
    if name != "xlsx" and data.draw(st.booleans()):
        suffix, contents = f"{suffix}.gz", list(map(gzip.compress, contents))
    assert list(read_parallel(*save(folder, suffix, contents))) == pairs


@every_format
@given(
    edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 40), st.binary(max_size=6))),
    columns=st.sampled_from([None, ("fr", "en"), (1, 0), ("en", 5)]),
)
def test_any_damage_ends_in_pairs_or_a_corpus_error(folder, name, edits, columns):
    suffix, write, _ = FORMATS[name]
    damaged, *others = encoded(write([("Yes, it is.", "Oui."), ('A "b".', "Un « b ».")]))
    for where, lost, added in edits:
        at = int(where * len(damaged))
        damaged = damaged[:at] + added + damaged[at + lost :]
    with suppress(CorpusError):
        corpus = read_parallel(*save(folder, suffix, [damaged, *others]), columns=columns)
        assert all(isinstance(text, str) for pair in corpus for text in pair)
