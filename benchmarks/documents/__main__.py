"""Every figure of `docs/documents.md`.

    python -m benchmarks.documents [MEASURE ...] [--samples FOLDER]

It needs Debian, with gettext, LibreOffice, a JDK, aapt, python3-icu, php-symfony-translation and
GTK's French catalogue. `KERASMT_DATA` must hold `newstest`. Times are the process's CPU time.
"""

import argparse
import re
import sys
import tempfile
import time
import warnings
from collections import Counter
from pathlib import Path
from typing import Any

import polib
from openpyxl.utils.cell import coordinate_to_tuple

import kerasmt
from benchmarks.children import measure
from benchmarks.documents import parsers, programs, samples, writers
from benchmarks.documents.stand_ins import ECHO, SWAPPING, Recorder
from benchmarks.runs import markdown
from recipes.general import text

Rows = dict[str, dict[str, float]]

FILES_WITH_THE_MODEL, CHARACTERS = 5, range(200, 12_000)
PROGRAMS, SENTENCES = ("gtk30", "geany", "thunar"), 1000


def translated(model: Any, source: Path, columns: range | None = None) -> Path:
    output = source.with_stem("output").with_suffix(source.suffix.replace(".pot", ".po"))
    output.unlink(missing_ok=True)
    kerasmt.translate_file(model, source, output, columns=columns, progress=False)
    return output


def columns_of(source: Path) -> range | None:
    """Those of a sheet, up to the last that holds text."""
    if source.suffix not in writers.SHEETS:
        return None
    rows = parsers.parsed(source)
    if source.suffix != ".xlsx":
        return range(max(map(len, rows)))
    texts = (coordinate_to_tuple(cell[1])[1] for cell in rows if cell[3] == "s")
    return range(max(texts, default=0))


def round_trips(folder: Path, scratch: Path) -> Rows:
    rows = {}
    for form in samples.PATTERNS:
        counts = dict.fromkeys(("Files", "Refused", "The same", "The same but for case"), 0.0)
        for path in samples.files(folder, form):
            try:
                before = parsers.parsed(source := samples.copied(path, scratch))
            except Exception:  # its own parser refuses it, as it should some of its test files
                continue
            if (columns := columns_of(source)) == range(0):
                continue
            counts["Files"] += 1
            try:
                same = parsers.parsed(translated(ECHO, source, columns)) == before
                swapped = parsers.parsed(translated(SWAPPING, source, columns))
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
    try:
        translated(recorder := Recorder(), source, columns_of(source))
    except Exception:
        return False
    words = " ".join(recorder.seen)
    return len(words) in CHARACTERS and bool(re.search(r"(?i)\b(the|you|this|and|of|to)\b", words))


def _time_added_to_news(model: Any, form: str, scratch: Path) -> float:
    suffix = Path(samples.PATTERNS[form]).suffix.replace(".pot", ".po")
    source = writers.write(scratch / f"news{suffix}", list(text.news(2012).sources[:100]))
    translated(ECHO, source, columns := columns_of(source))  # which imports the format's library
    start = time.process_time()
    translated(timed := Timed(model), source, columns)
    return 100 * ((time.process_time() - start) / timed.seconds - 1)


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
            columns, start = columns_of(source), time.process_time()
            try:
                output = translated(timed, source, columns)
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
        added = {"Time added, %": 100 * (total / timed.seconds - 1)} if timed.seconds else {}
        rows[form] = {**counts, **added, "On news, %": _time_added_to_news(model, form, scratch)}
    return rows


def left_in_english(folder: Path, scratch: Path) -> Rows:
    """Of the messages that the program's own translators did not leave so."""

    def words(message: str) -> list[str]:
        return re.findall(r"[^\W\d]+", re.sub("[_&]", "", message).casefold())

    def has_a_mnemonic(entry: Any) -> bool:
        return all(len(re.findall(r"_\w", one)) == 1 for one in (entry.msgid, entry.msgstr))

    models = {"a stand-in": Recorder(), "general_en_fr": kerasmt.runtime.load("general_en_fr")}
    rows = Rows()
    for program in PROGRAMS:
        real = [one for one in polib.mofile(str(text.CATALOGUES / f"{program}.mo")) if one.msgstr]
        template = polib.POFile()
        template.extend(polib.POEntry(msgid=one.msgid, msgctxt=one.msgctxt) for one in real)
        template.save(str(source := scratch / "source.pot"))
        counted = [at for at, one in enumerate(real) if words(one.msgstr) != words(one.msgid)]
        kinds = {"": counted, ", with a mnemonic": [n for n in counted if has_a_mnemonic(real[n])]}
        rows |= {program + kind: {"Messages": len(places)} for kind, places in kinds.items()}
        for name, model in models.items():
            new = polib.pofile(str(translated(model, source)))
            is_left = [words(one.msgstr) in ([], words(one.msgid)) for one in new]
            for kind, places in kinds.items():
                rows[program + kind][f"Left by {name}"] = sum(is_left[at] for at in places)
    return rows


def growth(folder: Path, scratch: Path) -> Rows:
    """Mostly with a stand-in, since a model's time would hide the format's."""
    news, rows = text.news(2012).sources, {}
    cases = [(extension, "", SENTENCES) for extension in writers.EXTENSIONS]
    cases += [(extension, "general_en_fr", SENTENCES // 5) for extension in (".docx", ".json")]
    for extension, model, least in cases:
        costs = []
        for count in (least, 10 * least):
            numbered = [f"Item {n:05}: {news[n % least]}" for n in range(count)]
            source = writers.write(scratch / f"source{extension}", numbered)
            child = [sys.executable, "-m", "benchmarks.documents.one_run", str(source), model]
            costs.append(list(map(float, measure(child).output.split()[-2:])))
        time_ratio, memory_ratio = (large / small for small, large in zip(*costs, strict=True))
        rows[f"{extension} {model}"] = {"Time": time_ratio, "Memory": memory_ratio}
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
