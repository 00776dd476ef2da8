"""`kerasmt evaluate`: BLEU, chrF and perplexity, the papers' analyses, and comparisons."""

import json
import textwrap
from pathlib import Path
from typing import Annotated, Any

import typer

from kerasmt._support import atomic
from kerasmt.cli.console import one_line, printable, report
from kerasmt.cli.corpus_options import Columns, Encoding, read_pairs, refuse_to_overwrite
from kerasmt.cli.loading import (
    BeamSize,
    LengthPenalty,
    Prose,
    load_model,
    read_corpus,
    reads_sources,
)

_FIGURES = ("bleu", "chrf", "perplexity", "word_perplexity", "signature")
_FIGURES_OF_AN_EXPORT = ("bleu", "chrf", "signature")


def evaluate(
    model: Annotated[
        list[str],
        typer.Option(metavar="NAME_OR_PATH", help="A model. Give it twice to compare two."),
    ],
    test: Annotated[
        list[Path],
        typer.Option(
            metavar="FILE [FILE ...]",
            help="One file of pairs, or the sources and one or more files of references.",
        ),
    ],
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    group: Annotated[
        bool,
        typer.Option(help="Translate a repeated source once, with all its targets as references."),
    ] = False,
    beam_size: BeamSize = 5,
    length_penalty: LengthPenalty = None,
    permuted: Annotated[
        bool, typer.Option("--permuted", help="Add perplexity with the source's words shuffled.")
    ] = False,
    by_length: Annotated[
        bool, typer.Option("--by-length", help="Add BLEU by the source's length.")
    ] = False,
    dynamic: Annotated[
        bool, typer.Option("--dynamic", help="A language model learns as it reads.")
    ] = False,
    lowercase: Annotated[bool, typer.Option("--lowercase", help="Ignore letter case.")] = False,
    tokenize: Annotated[
        str | None, typer.Option(help="sacreBLEU's tokenizer. By default it suits the references.")
    ] = None,
    prose: Prose = None,
    output: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the translations, one on each line.")
    ] = None,
    worst: Annotated[
        int, typer.Option(min=0, metavar="N", help="List the N translations with the lowest chrF.")
    ] = 0,
    columns: Columns = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Measure a model on a test set, or compare several."""
    from kerasmt.evaluation import scores
    from kerasmt.evaluation.comparison import compare

    abilities = ["score"] if permuted else ["score", "translate"]
    models = [load_model(name, *abilities) for name in model]
    has_sources = reads_sources(models[0])
    if any(reads_sources(each) != has_sources for each in models):
        raise ValueError("A translator and a language model cannot be compared.")
    if dynamic and has_sources:
        raise ValueError("--dynamic is for language models.")
    if permuted and not has_sources:
        raise ValueError("--permuted needs a model that reads a source.")
    needs_translations = by_length or output or worst or prose is not None
    if needs_translations and not all(hasattr(each, "translate") for each in models):
        raise ValueError("--by-length, --output, --worst and --raw need a model that translates.")
    if output and len(models) > 1:
        raise ValueError("--output takes one model's translations.")
    refuse_to_overwrite(test, [output])
    languages = next(filter(None, (getattr(each, "languages", None) for each in models)), None)
    test_set: Any = (
        _read_test_set(test, group, columns, encoding, languages) if has_sources else None
    )
    corpus = test_set.pairs() if test_set else read_corpus(test, False, columns, encoding)

    metric: dict[str, Any] = {"tokenize": tokenize, "lowercase": lowercase}
    results: dict[str, dict[str, Any]] = {}
    translations = {}
    for given, system in zip(model, models, strict=True):
        name = f"{given} ({len(results) + 1})" if given in results else given
        if hasattr(system, "translate"):
            system.prose = system.prose if prose is None else prose
            found = scores.evaluate(
                system, test_set, beam_size=beam_size, length_penalty=length_penalty, **metric
            )
            figures = _FIGURES if hasattr(system, "perplexity") else _FIGURES_OF_AN_EXPORT
            results[name] = {figure: getattr(found, figure) for figure in figures}
            translations[name] = found.translations
        else:
            perplexity = system.perplexity(corpus, **({"dynamic": True} if dynamic else {}))
            tokenizer = system.target_tokenizer if has_sources else system.tokenizer
            words = scores.word_perplexity(
                perplexity, tokenizer, corpus.targets if has_sources else corpus
            )
            results[name] = {"perplexity": perplexity, "word_perplexity": words}
        if permuted:
            results[name]["permuted_perplexity"] = scores.permuted_perplexity(system, corpus)
        if by_length:
            buckets = scores.bleu_by_length(translations[name], test_set, **metric)
            results[name]["by_length"] = [b._asdict() for b in buckets] if as_json else buckets
        if worst:
            rows = scores.worst_translations(translations[name], test_set, worst)
            results[name]["worst"] = [row._asdict() for row in rows] if as_json else rows
        if output:
            atomic.write_lines(output, translations[name])
    if len(translations) > 1:
        for name, compared in compare(translations, test_set, **metric).items():
            results[name] |= compared._asdict()
    _print(results, as_json)


def _read_test_set(
    files: list[Path],
    group: bool,
    columns: tuple[str, str] | None,
    encoding: str,
    languages: tuple[str, str] | None,
) -> Any:
    from kerasmt.evaluation.references import ReferenceSet

    choices = [[files[0], references] for references in files[1:]] or [files]
    corpora = [read_pairs(choice, columns, encoding, languages) for choice in choices]
    grouped = sum(corpora[1:], corpora[0]).references()
    if len(grouped) < len(corpora[0]):
        fate = "each counts once" if group else "--group would count each once"
        report(f"{len(corpora[0]):,} pairs have {len(grouped):,} sources; {fate}.")
    if group:
        return ReferenceSet.of(grouped)
    targets = zip(*(corpus.targets for corpus in corpora), strict=True)
    return ReferenceSet.of(zip(corpora[0].sources, targets, strict=True))


def _print(results: dict[str, dict[str, Any]], as_json: bool) -> None:
    several = len(results) > 1
    if as_json:
        print(json.dumps(results if several else next(iter(results.values()))))
        return
    for name, figures in results.items():
        if several:
            print(one_line(name))
        for figure, value in figures.items():
            if not isinstance(value, list | None):
                digits = 3 if figure.endswith("p_value") else 2
                shown = value if isinstance(value, str) else f"{value:.{digits}f}"
                print(f"{'  ' * several}{figure:<20} {shown}")
        for table in (value for value in figures.values() if isinstance(value, list)):
            print(textwrap.indent(printable(str(table)), "  " * several))
