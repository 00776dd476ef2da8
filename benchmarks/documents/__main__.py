"""Every figure of `docs/documents.md`.

    python -m benchmarks.documents [MEASURE ...] [--samples FOLDER]

It needs Debian, with gettext, LibreOffice, a JDK, aapt, python3-icu, php-symfony-translation and
GTK's French catalogue. `KERASMT_DATA` must hold `newstest`. Times are the process's CPU time.
"""

import argparse
import contextlib
import re
import sys
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import polib

import kerasmt
from benchmarks.children import measure
from benchmarks.documents import parsers, programs, samples, writers
from benchmarks.documents.stand_ins import ECHO, SWAPPING, StandIn
from benchmarks.runs import markdown
from recipes.general import text

Rows = dict[str, dict[str, float]]

FILES_WITH_THE_MODEL, CHARACTERS = 3, range(200, 12_000)
PROGRAMS, SENTENCES = ("gtk30", "geany"), 1000


def translated(model: Any, source: Path, **options: Any) -> Path:
    """Every column of a sheet."""
    output = source.with_stem("output").with_suffix(source.suffix.replace(".pot", ".po"))
    output.unlink(missing_ok=True)
    if source.suffix in writers.SHEETS and not options:
        rows = parsers.parsed(source)
        width = len({cell[1][0] for cell in rows}) if source.suffix == ".xlsx" else len(rows[0])
        for count in range(width, 1, -1):  # the last columns may hold no text
            with contextlib.suppress(kerasmt.CorpusError):
                return translated(model, source, columns=range(count))
        options["columns"] = [0]
    kerasmt.translate_file(model, source, output, progress=False, **options)
    return output


def round_trips(folder: Path, scratch: Path) -> Rows:
    rows = {}
    for form in samples.PATTERNS:
        counts = dict.fromkeys(("Files", "Refused", "The same", "The same but for case"), 0.0)
        for path in samples.files(folder, form):
            try:
                before = parsers.parsed(source := samples.copied(path, scratch))
            except Exception:  # its own parser refuses it, as it should some of its test files
                continue
            counts["Files"] += 1
            try:
                same = parsers.parsed(translated(ECHO, source)) == before
                swapped = parsers.parsed(translated(SWAPPING, source))
            except ValueError as error:
                counts["Refused"] += 1
                print(f"{path}: {error}", file=sys.stderr)
                continue
            alike = parsers.loosely(swapped) == parsers.loosely(before)
            counts["The same"] += same
            counts["The same but for case"] += alike
            if not (same and alike):
                print(f"{path} differs: {same=}, {alike=}", file=sys.stderr)
        rows[form] = counts
    return rows


class Timed:
    def __init__(self, translator: Any) -> None:
        self._translator, self.languages, self.seconds = translator, translator.languages, 0.0

    def translate(self, texts: list[str], **options: Any) -> Any:
        start = time.process_time()
        found = self._translator.translate(texts, **options)
        self.seconds += time.process_time() - start
        return found


def _is_short_and_english(source: Path) -> bool:
    seen: list[str] = []
    try:
        translated(StandIn(lambda text: seen.append(text) or text), source)  # type: ignore[func-returns-value]
    except Exception:
        return False
    words = " ".join(seen)
    return len(words) in CHARACTERS and bool(re.search(r"(?i)\b(the|you|this)\b", words))


def the_real_model(folder: Path, scratch: Path) -> Rows:
    """A source that its program finds faulty may have as many faults afterwards."""
    model, rows = kerasmt.runtime.load("general_en_fr", threads=1), {}
    model.translate("This warms it up.")
    for form in samples.PATTERNS:
        counts, timed, total = Counter[str](), Timed(model), 0.0
        for path in samples.files(folder, form):
            if counts["Files"] == FILES_WITH_THE_MODEL:
                break
            if not _is_short_and_english(source := samples.copied(path, scratch)):
                continue
            columns = {"columns": [0]} if source.suffix in writers.SHEETS else {}
            start = time.process_time()
            try:
                output = translated(timed, source, **columns)
            except ValueError as error:
                print(f"{path}: {error}", file=sys.stderr)
                continue
            total += time.process_time() - start
            faults = programs.faults(output)
            is_accepted = not faults or (
                output.suffix == ".html" and faults <= programs.faults(source)
            )
            counts.update({"Files": 1, "Accepted": is_accepted})
            if not is_accepted:
                print(f"{path} is not accepted", file=sys.stderr)
        if timed.seconds:
            rows[form] = {**counts, "Time added, %": 100 * (total / timed.seconds - 1)}
    return rows


def left_in_english(folder: Path, scratch: Path) -> Rows:
    """Of the messages that the program's own translators did not leave so."""

    def words(message: str) -> list[str]:
        return re.findall(r"[^\W\d]+", re.sub("[_&]", "", message).casefold())

    model, rows = kerasmt.runtime.load("general_en_fr"), Rows()
    for program in PROGRAMS:
        real = [one for one in polib.mofile(str(text.CATALOGUES / f"{program}.mo")) if one.msgstr]
        template = polib.POFile()
        template.extend(polib.POEntry(msgid=one.msgid, msgctxt=one.msgctxt) for one in real)
        template.save(str(source := scratch / "source.pot"))
        counts = Counter[str]()
        for human, entry in zip(real, polib.pofile(str(translated(model, source))), strict=True):
            if words(human.msgstr) != words(human.msgid):
                is_left = not entry.msgstr or words(entry.msgstr) == words(entry.msgid)
                is_label = all(
                    len(re.findall(r"_\w", one)) == 1 for one in (human.msgid, human.msgstr)
                )
                is_label &= not set(re.findall(r"\w+_\w+", human.msgid)) & set(human.msgstr.split())
                counts.update({"Messages": 1, "Left": is_left, "With a mnemonic": is_label})
                counts["Of those, left"] += is_label and is_left
                if is_left:
                    print(f"{program}: {entry.msgid!r} is {entry.msgstr!r}", file=sys.stderr)
        rows[program] = dict(counts)
    return rows


def growth(folder: Path, scratch: Path) -> Rows:
    """With a stand-in, since a model's time would hide the format's."""
    news = [one for year in range(2008, 2013) for one in text.news(year).sources]
    rows = {}
    for extension in writers.EXTENSIONS:
        seconds, megabytes = [], []
        for count in (SENTENCES, 10 * SENTENCES):
            numbered = [f"Item {n:05}: {news[n % SENTENCES]}" for n in range(count)]
            source = writers.write(scratch / f"source{extension}", numbered)
            child = "import sys, benchmarks.documents.one_run as one; one.main(sys.argv[1])"
            figures = measure([sys.executable, "-c", child, source]).output.split()
            seconds.append(float(figures[-2]))
            megabytes.append(float(figures[-1]))
        rows[extension] = {"Time": seconds[1] / seconds[0], "Memory": megabytes[1] / megabytes[0]}
    return rows


def main() -> None:
    every = {one.__name__: one for one in (round_trips, the_real_model, left_in_english, growth)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measures", nargs="*", help=", ".join(every))
    parser.add_argument(
        "--samples", type=Path, default=Path(tempfile.gettempdir(), "kerasmt-samples")
    )
    options = parser.parse_args()
    samples.fetch(options.samples)
    warnings.simplefilter("ignore")
    for name in options.measures or every:
        with tempfile.TemporaryDirectory() as scratch:
            rows = every[name](options.samples, Path(scratch))
        print(markdown(name, rows, digits=int(name == "growth")), flush=True)


if __name__ == "__main__":
    main()
