import io
import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kerasmt.corpora import CorpusError, read_parallel, read_text
from kerasmt.corpora.lines import MAX_LINE_BYTES, read_lines, stream_lines


class Trickle:
    """A stream that hands over a few bytes at a time."""

    def __init__(self, content, size):
        self.content, self.size = io.BytesIO(content), size

    def read(self, _):
        return self.content.read(self.size)


@pytest.mark.parametrize("inside", ["\u2028", "\u2029", "\x85", "\f", "\v", "\x1c", "\r", "\t"])
def test_only_a_line_feed_ends_a_sentence(write, inside):
    corpus = read_parallel(write("a.en", f"one{inside}two\nthree\n"), write("a.fr", "un\ntrois\n"))
    assert list(corpus) == [(f"one{inside}two", "un"), ("three", "trois")]


@pytest.mark.parametrize("repeats", [2, 500_000])
def test_a_file_of_carriage_returns_is_called_that(write, repeats):
    with pytest.raises(CorpusError, match=r"mac\.txt.*carriage returns"):
        read_text(write("mac.txt", "one\rtwo\r" * repeats))


@pytest.mark.parametrize("text", ["\ufeffa\n\nb\n", "a\r\n\r\nb\r\n", "a\n\nb", "\ufeffa\r\n\nb"])
def test_marks_and_line_endings_change_nothing(write, text):
    assert list(read_text(write("a.txt", text))) == ["a", "", "b"]


@pytest.mark.parametrize(("sources", "targets"), [(1000, 999), (999, 1000), (1000, 0)])
def test_unequal_files_give_both_counts(write, sources, targets):
    with pytest.raises(CorpusError, match=f"a.fr has {targets:,} lines .*a.en has {sources:,}"):
        read_parallel(write("a.en", "x\n" * sources), write("a.fr", "y\n" * targets))


def test_blank_lines_after_the_end_of_one_file_are_passed_over(write):
    clean, padded = write("a.en", "a\nb\n"), write("a.fr", "x\ny\n\n  \n")
    assert list(read_parallel(clean, padded)) == [("a", "x"), ("b", "y")]
    assert list(read_parallel(padded, clean)) == [("x", "a"), ("y", "b")]


@pytest.mark.parametrize(
    ("source", "target"), [("a\nc\n\n", "x\ny\nz\n\n"), ("a\nb\nc", "x\ny\nz\n\nw")]
)
def test_blank_lines_do_not_hide_a_lost_one(write, source, target):
    with pytest.raises(CorpusError, match=r"a\.fr has [45] lines but .*a\.en has 3"):
        read_parallel(write("a.en", source), write("a.fr", target))


def test_a_blank_side_keeps_its_place(write):
    corpus = read_parallel(write("a.en", "a\n\nc\n\n"), write("a.fr", "x\ny\nz\n\n"))
    assert list(corpus) == [("a", "x"), ("", "y"), ("c", "z"), ("", "")]


@pytest.mark.parametrize(
    ("encoding", "line"), [("cp1252", "20,001"), ("utf-16", "1"), ("utf-16-le", "1")]
)
def test_another_encoding_needs_the_option(write, encoding, line):
    lines = ["plain"] * 20_000 + ["crème brûlée"]
    path = write("a.txt", "\n".join(lines).encode(encoding))
    with pytest.raises(CorpusError, match=rf"a\.txt, line {line}:.*encoding"):
        read_text(path)
    assert list(read_text(path, encoding=encoding)) == lines


def test_utf16_that_is_also_valid_utf8_is_refused(write):
    with pytest.raises(CorpusError, match="utf-16"):
        read_text(write("a.txt", "yes\nno\n".encode("utf-16-be")))


def test_a_character_cut_off_by_the_end_of_the_file_is_a_fault(write):
    with pytest.raises(CorpusError, match="line 2"):
        read_text(write("a.txt", "thé\ncafé".encode()[:-1]))


@pytest.mark.parametrize("encoding", ["klingon", "hex", "rot13"])
def test_an_unknown_encoding_is_named(write, encoding):
    with pytest.raises(CorpusError, match=f"no encoding '{encoding}'"):
        read_text(write("a.txt", "a\n"), encoding=encoding)


@pytest.mark.parametrize("ending", ["", "\n", "\r\n"])
@pytest.mark.parametrize("letter", ["a", "é"])
def test_the_line_limit_counts_bytes(write, letter, ending):
    longest = letter * (MAX_LINE_BYTES // len(letter.encode()))
    assert list(read_lines(write("a.txt", f"a\n{longest}{ending}"))) == ["a", longest]
    with pytest.raises(CorpusError, match=r"line 2: .*1 MB"):
        list(read_lines(write("b.txt", f"a\n{longest}a{ending}")))


def test_an_endless_line_is_refused():
    class Endless:
        def read(self, size):
            return b"a" * size

    with pytest.raises(CorpusError, match=r"the pipe, line 1: .*1 MB"):
        next(stream_lines(Endless(), "the pipe"))


def test_a_line_is_yielded_as_soon_as_it_arrives():
    reading, writing = os.pipe()
    os.set_blocking(reading, False)  # so that reading ahead fails the test instead of hanging it
    with os.fdopen(reading, "rb") as pipe, os.fdopen(writing, "wb", buffering=0) as sender:
        lines = stream_lines(pipe, "input")
        for word in ["a", "été"]:
            sender.write(f"{word}\n".encode())
            assert next(lines) == word


@given(
    st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\n\r\0\ufeff"))),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-16"]),
    st.integers(1, 7),
)
def test_lines_do_not_depend_on_how_the_bytes_arrive(lines, ending, encoding, size):
    content = "".join(line + ending for line in lines).encode(encoding)
    assert list(stream_lines(Trickle(content, size), "input", encoding=encoding)) == lines
