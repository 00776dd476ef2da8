"""How a translator holds up on text as people write it.

    python -m benchmarks.prose [PRESET] [--year 2012] [--only forms ...]

`KERASMT_DATA` must hold `newstest`. The messages come from the system's French catalogues.
"""

import argparse
import itertools
import random
import re
import shutil
import subprocess
import tempfile
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mean, median
from typing import Any

import polib
from sacrebleu import corpus_bleu, corpus_chrf

import kerasmt
from benchmarks.general import text
from benchmarks.runs import markdown
from benchmarks.speed.rounds import alternate, timed
from kerasmt import ParallelCorpus
from kerasmt.saving import zoo

CATALOGUES = Path("/usr/share/locale/fr/LC_MESSAGES")
STRIDE = 3
GLOSSARY = {
    "file": "document",
    "directory": "dossier",
    "error": "anomalie",
    "government": "exécutif",
    "people": "gens",
}
# Real surnames. Those that the training text holds are left out.
NAMES = """
Okafor Nakagawa Abernethy Villanueva Szymanski Thistlewood Adeyemi Lindqvist Papadakis Oyelaran
Fitzwilliam Krishnamurthy Baumgartner Montalbano Yamashita Przybylski Nkemelu Haraldsen Quiroga
Tanenbaum Ravindran Delacroix Vasquez Hashemi Mwangi Castellanos Wojcik Pemberton Gallardo Ishikawa
"""
FRAMES = (
    "Mr {} called this morning.",
    "{} said that the plan would fail.",
    "The report was written by Anna {} last year.",
    "We met {} at the station.",
)
# Not the product's own patterns, so that a gap in those would show.
_CODE = re.compile(
    r"%(?:\d+\$|\(\w+\))?[-+#0]*[\d*]*(?:\.[\d*]+)?[hlzjt]*[sdiuxXcfgpo]|\$?\{\w*\}|</?\w+>"
)


def _odd(sentence: str) -> str:
    spaces = itertools.cycle([" ", "\xa0", " ", "\u2009", " \u200b", "\u202f"])
    spaced = re.sub(" ", lambda _: next(spaces), sentence)
    return "\t" + re.sub(r"(\w{4})(\w{4})", "\\1\xad\\2", spaced).replace("'", "’")


FORMS: dict[str, Callable[[str], str]] = {
    "Odd spaces and marks": _odd,
    "No final stop": lambda sentence: sentence.removesuffix("."),
    "Lower case": str.lower,
    "Capitals": str.upper,
    "Title Case": lambda sentence: re.sub(r"(?<!\S)\w", lambda first: first[0].upper(), sentence),
}


def _bleu(translations: Sequence[str], references: Sequence[str]) -> float:
    """Letter case and the final stop aside."""
    sides = ([one.strip().removesuffix(".") for one in side] for side in (translations, references))
    return corpus_bleu(next(sides), [next(sides)], lowercase=True).score


def _in_sixes(sentences: Sequence[str]) -> list[str]:
    return [" ".join(sentences[start : start + 6]) for start in range(0, len(sentences), 6)]


def forms(model: Any, news: ParallelCorpus) -> dict[str, float]:
    sources, targets = news[::STRIDE].sources, news[::STRIDE].targets
    clean = model.translate(sources)
    scores = {
        name: _bleu(model.translate(map(change, sources)), targets)
        for name, change in FORMS.items()
    }
    shares = {name: score / _bleu(clean, targets) for name, score in scores.items()}
    together = _bleu(model.translate(_in_sixes(sources)), _in_sixes(targets))
    shares["Paragraphs of six"] = together / _bleu(_in_sixes(clean), _in_sixes(targets))
    return {f"{name}, % of the clean BLEU": 100 * share for name, share in shares.items()}


def _messages(count: int = 1000) -> list[str]:
    paths = sorted(path for path in CATALOGUES.glob("*.mo") if not path.name.startswith("iso_"))
    found = {entry.msgid for path in paths for entry in polib.mofile(str(path))}
    return random.Random(0).sample(sorted(found), count)


def _kept(sources: Sequence[str], translations: Sequence[str]) -> dict[str, float]:
    """Of the texts that have any, the share whose translation has them all."""
    held: dict[str, list[bool]] = {"Placeholders": [], "Digits": [], "Glossary terms": []}
    for source, translation in zip(sources, translations, strict=True):
        if codes := _CODE.findall(source):
            held["Placeholders"].append(Counter(codes) == Counter(_CODE.findall(translation)))
        if digits := Counter(filter(str.isdecimal, source)):
            held["Digits"].append(not digits - Counter(translation))
        words = (word.strip(",.:;!?") for word in source.lower().split())
        if terms := Counter(GLOSSARY[word] for word in words if word in GLOSSARY):
            held["Glossary terms"].append(
                all(translation.lower().count(t) >= n for t, n in terms.items())
            )
    return {name: 100 * mean(each) for name, each in held.items() if each}


def guarantees(model: Any, news: ParallelCorpus) -> dict[str, float]:
    return {
        f"{kind} kept in {name}, %": share
        for name, sources in {"messages": _messages(), "news": news[::STRIDE].sources}.items()
        for kind, share in _kept(sources, model.translate(sources, glossary=GLOSSARY)).items()
    }


def names(model: Any, news: ParallelCorpus) -> dict[str, float]:
    pattern = re.compile("|".join(NAMES.split()))
    seen = {name for source, _ in text.training_text() for name in pattern.findall(source)}
    cases = [
        (name, frame.format(name)) for name in NAMES.split() if name not in seen for frame in FRAMES
    ]
    translations = model.translate([sentence for _, sentence in cases])
    kept = mean(name in one for (name, _), one in zip(cases, translations, strict=True))
    return {f"Unseen names kept, % of {len(cases)}": 100 * kept}


def trust(model: Any, news: ParallelCorpus) -> dict[str, float]:
    found = model.translate(news.sources, details=True)
    ranked = sorted(zip(found, news.targets, strict=True), key=lambda pair: pair[0].confidence)
    least, rest = (
        corpus_chrf([one.text for one, _ in part], [[target for _, target in part]]).score
        for part in (ranked[: len(ranked) // 10], ranked[len(ranked) // 10 :])
    )
    systems = [one.text for one in found], model.translate(news.sources, prose=False)
    prose, raw = (corpus_bleu(system, [news.targets]).score for system in systems)
    return {
        "chrF of the least confident tenth, below the rest": rest - least,
        "BLEU gained on tidy sentences": prose - raw,
    }


def cost(model: Any, news: ParallelCorpus) -> dict[str, float]:
    sources = news[::STRIDE].sources
    seconds = alternate(
        {str(on): timed(model.translate, sources, prose=on) for on in (True, False)}, 3
    )
    paragraphs = "\n\n".join(_in_sixes(news.sources))
    small, large = (
        timed(kerasmt.prose.translate, list, (paragraphs * (size // len(paragraphs) + 1))[:size])()
        for size in (10**6, 10**7)
    )
    return {
        "Time added on tidy sentences, %": 100
        * (median(a / b for a, b in zip(*seconds.values(), strict=True)) - 1),
        "10 MB through the prose layer, in times 1 MB": large / small,
    }


def catalogues(model: Any, news: ParallelCorpus) -> dict[str, float]:
    """Templates made by gettext's own tools, which mark the format strings."""
    if not shutil.which("msgfmt"):
        raise SystemExit("This measure needs gettext's programs.")
    accepted = []
    with tempfile.TemporaryDirectory() as folder:
        for name in ("grep", "sed", "findutils", "diffutils", "make", "psmisc"):
            program, template, output = (
                Path(folder, name + end) for end in (".c", ".pot", ".fr.po")
            )
            messages = polib.mofile(str(CATALOGUES / f"{name}.mo"))
            quoted = (
                [f'"{polib.escape(one)}"' for one in (e.msgid, e.msgid_plural) if one]
                for e in messages
            )
            program.write_text(
                "".join(f"{'n' * (len(q) - 1)}gettext({', '.join(q)});\n" for q in quoted)
            )
            subprocess.run(
                ["xgettext", "--from-code=UTF-8", program, "-o", template],
                check=True,
                capture_output=True,
            )
            kerasmt.translate_file(model, template, output, progress=False)
            check = ["msgfmt", "--check-format", "--use-fuzzy", "-o", f"{output}.mo", str(output)]
            accepted.append(subprocess.run(check).returncode == 0)
    return {f"Catalogues that msgfmt accepts, % of {len(accepted)}": 100 * mean(accepted)}


def main() -> None:
    measures = {each.__name__: each for each in (forms, guarantees, names, trust, cost, catalogues)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset", nargs="?", default=zoo.DEFAULT_PRESET)
    parser.add_argument("--year", type=int, default=2012, help="Choose settings on 2011.")
    parser.add_argument("--only", nargs="+", choices=measures, default=measures)
    options = parser.parse_args()
    model, news = kerasmt.Translator.from_preset(options.preset), text.news(options.year)
    model.prose = True
    figures = {k: v for name in options.only for k, v in measures[name](model, news).items()}
    print(markdown("Measure", {name: {"Result": value} for name, value in figures.items()}, 2))


if __name__ == "__main__":
    main()
