import json
import random
import re

import pytest
import typer
from typer.testing import CliRunner

from kerasmt.cli.corpus import corpus
from kerasmt.corpora import ParallelCorpus, read_parallel
from kerasmt.corpora.inspection import inspect_corpus


@pytest.fixture
def run(tmp_path):
    app = typer.Typer()
    app.command()(corpus)

    def run(files, *options):
        for name, text in files.items():
            (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        paths = [str(tmp_path / name) for name in files]
        return CliRunner().invoke(app, [*paths, *options], catch_exceptions=False)

    return run


def translations(count):
    """Two sides whose lengths go together about as closely as those of real translations."""
    generator = random.Random(0)
    lengths = [generator.lognormvariate(2.5, 0.5) for _ in range(count)]
    return [
        [word * (1 + round(length * generator.lognormvariate(0, 0.12))) for length in lengths]
        for word in ("word ", "terme ")
    ]


def aligned(sources, targets):
    return {"a.en": "\n".join(sources), "a.fr": "\n".join(targets)}


def test_the_report_counts_what_was_read_skipped_and_doubted(run):
    rows = ["Title", "en,fr", "A b c.,D e.", "", "A b c.,D e.", "A b c.,F g.", "Alone.,", "Ok,Ok"]
    rows += [f"A fair sentence {n}.,Une phrase juste {n}." for n in range(30)]
    report = run({"a.csv": "\n".join([*rows, "No.," + "Non. " * 30])}).stdout
    for expected in [
        r"Pairs +36\n",
        r"Source +en\nTarget +fr\n",
        r"empty row: 1; title row: 1; header row: 1",
        r"First pairs\n +1  A b c\.\n +D e\.",
        r"source words +1 +4 +4 +4 +4 +4\n",
        r"Duplicate pairs: 1\nRepeated sources: 2\n.*both sides: 1\n",
        r"skipped in training: 1\n +4  Alone\.",
        r"length ratio: 1\n +36  No\.",
    ]:
        assert re.search(expected, report)


def test_units_that_lack_a_language_are_counted(run):
    english, french = (f'<tuv lang="{tag}"><seg>a</seg></tuv>' for tag in ("en", "fr"))
    memory = f"<tmx><body><tu>{english}</tu><tu>{english}{french}</tu></body></tmx>"
    assert "unit that lacks a language: 1" in run({"a.tmx": memory}).stdout


def test_text_stays_text(run):
    pair = ["[bold]a[/] \x1b[2J\x9b", "é\u2028\n\x85"]
    files = {"a.jsonl": json.dumps(pair)}
    report, dump = run(files).stdout, run(files, "--dump").stdout
    assert "[bold]a[/] \\x1b[2J" in report
    assert not re.search("[\x1b\x9b]", report + dump)
    assert [json.loads(line) for line in dump.splitlines()] == [pair]


@pytest.mark.parametrize("columns", [("FR", "en"), ("2", "1")])
def test_columns_and_encoding_are_options(run, columns):
    files = {"a.csv": "id;en;fr\n1;tea;thé\n".encode("cp1252")}
    result = run(files, "--dump", "--encoding", "cp1252", "--columns", *columns)
    assert result.stdout == '["thé", "tea"]\n'


def test_three_files_are_refused(run):
    with pytest.raises(ValueError, match="not 3 files"):
        run(dict.fromkeys("abc", "a\n"))


@pytest.mark.parametrize(("lost", "at"), [(1, 0), (1, 333), (3, 700), (1, 940)])
@pytest.mark.parametrize("side", [0, 1])
def test_a_shift_is_reported_near_its_line(run, side, lost, at):
    sides = translations(1000)
    sides[side] = sides[side][:at] + sides[side][at + lost :] + ["The end."] * lost
    warning = run(aligned(*sides)).stderr
    found = re.search(r"shifted from near line (\d+).* (\d) lines? (later|earlier)", warning)
    assert abs(int(found[1]) - at) <= 8
    assert (int(found[2]), found[3]) == (lost, ["later", "earlier"][side])


def test_questions_show_a_shift_where_lengths_are_all_alike(run):
    marks = random.Random(0).choices(".?", [3, 1], k=601)
    sources, targets = (
        [f"{word} {n:03}{mark}" for n, mark in enumerate(marks)] for word in ("Line", "Ligne")
    )
    assert run(aligned(sources, targets)).stderr == ""
    del sources[-1], targets[300]
    assert re.search(r"shifted from near line (29|30)\d", run(aligned(sources, targets)).stderr)


def test_one_chance_match_is_not_a_shift(run):
    sources, targets = ["A line."] * 100, ["Une ligne."] * 100
    sources[50], targets[53] = "A much longer line, is it not?", "Une ligne bien plus longue, non ?"
    assert run(aligned(sources, targets)).stderr == ""


def test_shuffled_sides_are_reported(run):
    sources, targets = translations(500)
    random.Random(0).shuffle(targets)
    assert "unrelated" in run(aligned(sources, targets)).stderr


@pytest.mark.parametrize("count", [1, 15, 5000])
@pytest.mark.parametrize("order", [list, sorted])
def test_a_sound_corpus_draws_no_warning(run, count, order):
    pairs = order(zip(*translations(count), strict=True))
    assert run(aligned(*zip(*pairs, strict=True))).stderr == ""


@pytest.mark.parametrize("stem", ["multi30k/train", "newstest/newstest2010"])
def test_a_lost_line_is_found_in_real_text(real_data, stem):
    pairs = read_parallel(real_data / f"{stem}.en.gz", real_data / f"{stem}.fr.gz")
    findings = inspect_corpus(pairs)
    assert (findings.shift, findings.unrelated) == (None, False)
    by_length = sorted(pairs, key=lambda pair: tuple(map(len, pair)))
    assert inspect_corpus(ParallelCorpus(by_length)).shift is None
    targets = pairs.targets[:2000] + pairs.targets[2001:]
    start, offset = inspect_corpus(ParallelCorpus(zip(pairs.sources, targets, strict=False))).shift
    assert (abs(start - 2000) < 10, offset) == (True, -1)
