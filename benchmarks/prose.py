"""How a translator holds up on text as people write it.

    python -m benchmarks.prose [PRESET] [--year 2012] [--only forms ...]

The preset runs in the light runtime. `KERASMT_DATA` must hold `newstest`, `tatoeba` and `general`.
The messages come from the system's French catalogues, with those that `recipes.general.text` names.
"""

import argparse
import copy
import itertools
import random
import re
import shutil
import subprocess
import tempfile
import time
import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mean
from typing import Any

import polib
from sacrebleu import corpus_bleu, corpus_chrf

import kerasmt
from benchmarks.runs import markdown
from kerasmt import ParallelCorpus
from kerasmt.baselines import IBMModel2
from kerasmt.prose import Draft
from kerasmt.saving import zoo
from recipes.general import text

CATALOGUES = text.CATALOGUES
STRIDE = 3
GLOSSARY = {
    "file": "document",
    "directory": "dossier",
    "error": "anomalie",
    "government": "exécutif",
    "people": "gens",
}
FIRST_NAMES = """
John Pierre Tom Mary Grace Mark Bill Rose Ahmed Mei Olga Will Frank Victor Hope Carmen Jack Amara
Peter Lily
"""
SURNAMES = """
Smith Martin Brown Baker Green White King Young Cook Hill Taylor Wood Stone Walker Garcia Chen Khan
Miller Black Dupont
"""
# Each amount, with a pattern for the French that keeps it. These are not the product's rules.
AMOUNTS = {
    "$5": r"5 ?(\$|dollars)|\$ ?5",
    "$49.99": r"49[,.]99 ?(\$|dollars)|\$ ?49[,.]99",
    "€1,250": r"1 ?250 ?(€|euros)|€ ?1 ?250",
    "£3.5 million": r"3[,.]5 millions? (de )?(£|livres)|£ ?3[,.]5 millions?",
    "2 billion dollars": r"(2|deux) milliards de dollars",
    "12,500 euros": r"12[ .]?500 ?(€|euros)",
    ".25 mg": r"(0,|0?\.)25 ?(mg|milligramme)",
    "50 µg": r"50 ?([µμ]g|microgramme)",
    "2.5 ml": r"2[,.]5 ?(m[lL]|millilitre)",
    "75 kg": r"75 ?(kg|kilo)",
    "120 km/h": r"120 ?(km/h|kilomètres)",
    "25 m²": r"25 ?(m²|m2|mètres carrés)",
    "16 GB": r"16 ?(G[Bo]|gigaoctets)",
    "300 miles": r"300 (miles|milles)",
    "-5 °C": r"([-−–]|moins )5 ?(° ?C|degrés)",
    "–12 degrees": r"([-−–]|moins )12 ?(°|degrés)",
    "-0.3%": r"[-−–]0[,.]3 ?(%|pour cent)",
    "45%": r"45 ?(%|pour cent)",
    "≥ 18": r"≥ ?18",
    "< 5": r"< ?5",
    "±2 mm": r"± ?2 ?(mm|millimètre)",
    "½ cup": r"½|1/2|demi",
    "1,000,000": r"1[ .]?000[ .]?000|(1|un) million",
    "10 to 15 minutes": r"10\D+15 min",
    "3:45 p.m.": r"15 ?(h|heures|:) ?45|3 ?[h:] ?45 (p\.m|de l'après)",
}
AMOUNT_FRAMES = (
    "The limit is {}.",
    "We measured {} yesterday, which surprised everyone.",
    "According to the report, the figure rose to {} last year.",
    "Do not go beyond {} without asking.",
)
# Rarer surnames. Those that Europarl holds are left out.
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
    seen = {name for source, _ in text.prepared("europarl") for name in pattern.findall(source)}
    cases = [
        (name, frame.format(name)) for name in NAMES.split() if name not in seen for frame in FRAMES
    ]
    translations = model.translate([sentence for _, sentence in cases])
    kept = mean(name in one for (name, _), one in zip(cases, translations, strict=True))
    return {f"Rare surnames kept, % of {len(cases)}": 100 * kept}


def greetings(model: Any, news: ParallelCorpus) -> dict[str, float]:
    firsts, lasts, draw = FIRST_NAMES.split(), SURNAMES.split(), random.Random(len(news))
    whole = [f"{first} {last}" for first in firsts for last in draw.sample(lasts, 3)]
    cases = [(name, name) for name in whole] + [(name, f"Dear {name},") for name in whole[::3]]
    cases += [(name, f"Hi {name},") for name in firsts]
    translations = model.translate([line for _, line in cases])
    kept = mean(name in one for (name, _), one in zip(cases, translations, strict=True))
    return {f"Names alone or in a greeting that are unchanged, % of {len(cases)}": 100 * kept}


def headings(model: Any, news: ParallelCorpus) -> dict[str, float]:
    """Programs' labels that look like names, and that people translated. None is in training."""
    looks_like_a_name = re.compile(r"[A-Z][a-z]+(?: [A-Z][a-z]+){1,2}").fullmatch
    labels = [source for source in text.messages("test").sources if looks_like_a_name(source)]
    changed = mean(a != b for a, b in zip(labels, model.translate(labels), strict=True))
    return {f"Labels in Title Case that are translated, % of {len(labels)}": 100 * changed}


def amounts(model: Any, news: ParallelCorpus) -> dict[str, float]:
    cases = list(itertools.product(AMOUNTS, AMOUNT_FRAMES))
    found = model.translate([frame.format(amount) for amount, frame in cases], details=True)
    kept = [
        bool(
            re.search(rf"(?<![\d,.-])(?:{AMOUNTS[amount]})(?![,.]?\d)", " ".join(one.text.split()))
        )
        for (amount, _), one in zip(cases, found, strict=True)
    ]
    told = [is_kept or bool(one.warnings) for is_kept, one in zip(kept, found, strict=True)]
    return {
        f"Amounts that keep their value, sign and unit, % of {len(cases)}": 100 * mean(kept),
        "The same, or that get a warning, %": 100 * mean(told),
    }


def _words(sentence: str) -> list[str]:
    return re.findall(r"\w+", sentence.casefold())


def references(model: Any, news: ParallelCorpus) -> dict[str, float]:
    """The layer gets people's translations as the drafts, of the lines that are one sentence."""
    stand_in, changed, warned = copy.copy(model), [], []
    for source, target in news:
        asked: list[int] = []

        def drafts(sentences: list[str], _: Any, target: str = target, asked: Any = asked) -> Any:
            asked.append(len(sentences))
            return [[Draft(target)]] * len(sentences)

        stand_in._drafts = drafts
        found = stand_in.translate(source, details=True)
        if asked[:1] == [1]:
            changed.append(_words(found.text) != _words(target))
            warned.append(bool(found.warnings))
    return {
        f"References whose words change, % of {len(changed):,}": 100 * mean(changed),
        "References that get a warning, %": 100 * mean(warned),
    }


def marks(model: Any, news: ParallelCorpus, count: int = 500) -> dict[str, float]:
    """A word of four letters or more is put in bold, in sentences where IBM 2 aligns one."""
    sources = [source for source in news[::STRIDE].sources if not re.search(r"[<*&]", source)]
    plain, draw = model.translate(sources), random.Random(0)
    pairs = [*text.prepared("europarl").sample(60_000), *news, *zip(sources, plain, strict=True)]
    spaced = [(" ".join(_words(e)), " ".join(_words(f))) for e, f in pairs]
    aligner = IBMModel2.from_corpus([pair for pair in spaced if all(pair)])
    cases = []
    for source, translation, links in zip(
        sources, plain, aligner.align(*zip(*spaced[-len(sources) :], strict=True)), strict=True
    ):
        words, linked = list(re.finditer(r"\w+", source)), re.findall(r"(\d+)-(\d+)", links)
        if usable := sorted(
            {int(j) for j, _ in linked if re.fullmatch(r"[^\W\d]{4,}", words[int(j)][0])}
        ):
            word = words[at := draw.choice(usable)]
            marked = f"{source[: word.start()]}<b>{word[0]}</b>{source[word.end() :]}"
            cases.append((marked, translation, {int(i) for j, i in linked if int(j) == at}))
    cases, same, agreed, widths = cases[:count], [], [], []
    for (_, translation, aligned), found in zip(
        cases, model.translate([c[0] for c in cases]), strict=True
    ):
        before, inside, after = re.split("</?b>", found)
        first = len(_words(before))
        same.append(before + inside + after == translation)
        agreed.append(not aligned.isdisjoint(range(first, first + len(_words(inside)))))
        widths.append(len(_words(inside)))
    return {
        f"One word in bold: the text is that of the unmarked sentence, % of {len(cases)}": 100
        * mean(same),
        "The same: the marks hold a word that IBM 2 aligns, %": 100 * mean(agreed),
        "The same: words between the marks": mean(widths),
    }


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
        "The model's own translations that get a warning, %": 100
        * mean(bool(one.warnings) for one in found),
    }


def _processor_seconds(call: Callable[..., Any], *arguments: Any, **options: Any) -> float:
    start = time.process_time()
    call(*arguments, **options)
    return time.process_time() - start


def cost(
    model: Any, news: ParallelCorpus, call_size: int = 250, rounds: int = 3
) -> dict[str, float]:
    """The two sides take turns, and each call counts at its quickest, as noise only adds time."""
    sources, least = news[::STRIDE].sources, dict[tuple[int, bool], float]()
    starts = range(0, len(sources), call_size)
    for _, start, on in itertools.product(range(rounds), starts, (True, False)):
        seconds = _processor_seconds(model.translate, sources[start : start + call_size], prose=on)
        least[start, on] = min(seconds, least.get((start, on), seconds))
    prose, raw = (sum(least[start, on] for start in starts) for on in (True, False))
    paragraphs = "\n\n".join(_in_sixes(news.sources))
    texts = ((paragraphs * (size // len(paragraphs) + 1))[:size] for size in (10**6, 10**7))
    small, large = (_processor_seconds(kerasmt.prose.translate, list, each) for each in texts)
    return {
        "Processor time added on tidy sentences, %": 100 * (prose / raw - 1),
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
    every = (
        references,
        marks,
        greetings,
        headings,
        amounts,
        forms,
        guarantees,
        names,
        trust,
        cost,
        catalogues,
    )
    measures: dict[str, Any] = {each.__name__: each for each in every}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset", nargs="?", default=zoo.DEFAULT_PRESET)
    parser.add_argument("--year", type=int, default=2012, help="Choose settings on 2011.")
    parser.add_argument("--only", nargs="+", choices=measures, default=measures)
    options = parser.parse_args()
    model, news = kerasmt.runtime.load(options.preset), text.news(options.year)
    warnings.simplefilter("ignore", kerasmt.TranslationWarning)
    figures = {k: v for name in options.only for k, v in measures[name](model, news).items()}
    print(markdown("Measure", {name: {"Result": value} for name, value in figures.items()}, 2))


if __name__ == "__main__":
    main()
