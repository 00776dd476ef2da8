"""`kerasmt translate`: one line out for each line in, or one file for another."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from kerasmt._support.options import MAX_BEAM, MAX_TOKENS, check_choice
from kerasmt.cli.console import json_line, one_line, printable, report
from kerasmt.cli.corpus_options import Encoding, as_columns
from kerasmt.cli.loading import LengthPenalty, Prose, load_models
from kerasmt.cli.standard_input import arriving_batches, whole_page
from kerasmt.saving.zoo import DEFAULT_PRESET


def translate(
    text: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TEXT ...]", help="Texts. By default, standard input's lines."),
    ] = None,
    model: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME_OR_PATH",
            help=f"A name in the zoo, a preset's folder, or a file: by default {DEFAULT_PRESET}. "
            "Give it more than once for an ensemble.",
        ),
    ] = None,
    beam_size: Annotated[
        int | None,
        typer.Option(
            min=1, max=MAX_BEAM, help="How many translations the search keeps: 5, or 1 for greedy."
        ),
    ] = None,
    n_best: Annotated[
        int | None, typer.Option(min=1, max=MAX_BEAM, help="Print candidates, as a Moses list.")
    ] = None,
    sample: Annotated[
        bool, typer.Option("--sample", help="Draw, merge duplicates and rank by probability.")
    ] = False,
    length_penalty: LengthPenalty = None,
    max_length: Annotated[int | None, typer.Option(help="The most tokens to write.")] = None,
    no_repeat_ngram_size: Annotated[
        int | None, typer.Option(min=0, help="No run of this many tokens comes twice.")
    ] = None,
    prefix: Annotated[str | None, typer.Option(help="How every translation begins.")] = None,
    num_samples: Annotated[int | None, typer.Option(help="The draws of --sample.")] = None,
    temperature: Annotated[
        float, typer.Option(help="For --sample. Below 1 is more cautious.")
    ] = 1.0,
    top_k: Annotated[int | None, typer.Option(help="--sample draws from this many tokens.")] = None,
    top_p: Annotated[
        float | None, typer.Option(help="--sample draws from this share of the probability.")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Repeats the draws of --sample.")] = None,
    prose: Prose = None,
    glossary: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Terms to use, as any file of pairs.")
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(
            metavar="A ...",
            help="A sheet's columns to translate, or else the two of --glossary: names, or "
            "numbers from 0.",
        ),
    ] = None,
    protect: Annotated[
        list[str] | None,
        typer.Option(metavar="PATTERN", help="A regular expression for text to leave unchanged."),
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print each text with its confidence and warnings.")
    ] = False,
    format: Annotated[
        str,
        typer.Option(
            help="Of the texts: text, html or markdown. With markup, standard input is one page, "
            "unless --json asks for a record of each line."
        ),
    ] = "text",
    file: Annotated[
        Path | None,
        typer.Option(help="A page, an office file, a sheet, a catalogue, subtitles or a folder."),
    ] = None,
    output: Annotated[Path | None, typer.Option(help="Where --file's translation goes.")] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace an output. A catalogue is always merged.")
    ] = False,
    encoding: Encoding = "utf-8",
) -> None:
    """Translate text, a file or a folder."""
    from kerasmt.documents import read_parallel  # these are too slow to import for every command
    from kerasmt.documents.folders import holds_sheets
    from kerasmt.documents.strings import STRING_FORMATS
    from kerasmt.documents.translating import FileTranslator
    from kerasmt.prose.glossary import Glossary

    if not sample and (temperature != 1 or {num_samples, top_k, top_p, seed} != {None}):
        raise ValueError("--num-samples, --temperature, --top-k, --top-p and --seed need --sample.")
    given = {
        "beam_size": beam_size,
        "length_penalty": length_penalty,
        "max_length": max_length,
        "no_repeat_ngram_size": no_repeat_ngram_size,
    }
    search: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    if sample:
        search |= {"method": "sample", "num_samples": num_samples, "seed": seed}
        search |= {"temperature": temperature, "top_k": top_k, "top_p": top_p}

    lists_candidates = bool(n_best or sample)
    check_choice("format", format, STRING_FORMATS)  # before waiting for any input
    if format != "text":
        search["format"], prose = format, prose is not False
    if lists_candidates and (prose or glossary or protect or as_json or file):
        raise ValueError(
            "--n-best and --sample take each sentence as it is, and so do not go with --prose, "
            "--glossary, --protect, --json, --format or --file."
        )
    if bool(file) != bool(output):
        raise ValueError("--file and --output go together. Name what to read and what to write.")
    if file and (text or as_json or prefix or prose is False):
        raise ValueError(
            "--file and --output go together, without TEXT, --json, --prefix or --raw."
        )
    if str(output) == "-":
        raise ValueError("--output names a file. Text on standard input is printed without it.")
    if overwrite and not file:
        raise ValueError("--overwrite is for the output of --file.")
    if file and (not glossary or holds_sheets(file)):
        search["columns"], columns = as_columns(columns), None
    if columns and not glossary:
        raise ValueError("--columns chooses among the columns of --glossary, or of a sheet.")
    if not lists_candidates:
        search |= {
            "glossary": glossary and Glossary(glossary, as_columns(columns), read_parallel),
            "protect": protect or None,
        }

    names = model or [DEFAULT_PRESET]
    if file and output:
        translator = load_models(names, "translate")
        files = FileTranslator(translator, overwrite=overwrite, encoding=encoding, **search)
        for done in files.reports(file, output):
            for warning in done.warnings:
                report(f"Warning: {done.source}, {warning}")
            if done.destination:
                report(str(done))
        return

    for name in filter(_names_a_file, text or ()):
        report(
            f"Warning: {name} is taken as text. To translate that file, use --file and --output."
        )
    if not text and format != "text" and not as_json:
        text = [whole_page(encoding)]  # a line alone cannot tell that it is in a script or a fence
    unit = "text" if text and format != "text" else "line"
    batches = [text] if text else arriving_batches(encoding)
    translator = load_models(names, "candidates" if lists_candidates else "translate")
    is_prose = not lists_candidates and (translator.prose if prose is None else prose) is True
    for first, batch in _numbered(batches) if is_prose else _within_the_limit(batches, translator):
        if prefix is not None:
            search["prefix"] = [prefix] * len(batch)
        if n_best:
            lines = _moses_lines(translator.candidates(batch, n_best, **search), first)
        elif sample:
            lines = [one_line(best.text) for (best,) in translator.candidates(batch, 1, **search)]
        else:
            found = translator.translate(batch, prose=prose, details=True, **search)
            _report_warnings(found, first, unit)
            shown = printable if is_prose else one_line  # prose breaks lines where its source does
            lines = [_as_json(each) if as_json else shown(each.text) for each in found]
        print(*lines, sep="\n", flush=True)


def _names_a_file(text: str) -> bool:
    return "." in text and os.path.isfile(text)  # noqa: PTH113, as Path fails on a long text


def _as_json(found: Any) -> str:
    return json_line({name: getattr(found, name) for name in ("text", "confidence", "warnings")})


def _report_warnings(translations: list[Any], first: int, unit: str) -> None:
    for number, translation in enumerate(translations, first + 1):
        for warning in translation.warnings:
            report(f"Warning: {unit} {number:,}: {warning}")


def _numbered(batches: Iterable[list[str]]) -> Iterator[tuple[int, list[str]]]:
    """Each batch with its first line's number, from 0."""
    first = 0
    for batch in batches:
        yield first, batch
        first += len(batch)


def _within_the_limit(
    batches: Iterable[list[str]], translator: Any
) -> Iterator[tuple[int, list[str]]]:
    """`_numbered`, up to a line that is too long. The refusal names it."""
    for first, batch in _numbered(batches):
        lengths = translator.source_tokenizer.encode(batch).lengths
        if (too_long := (lengths > MAX_TOKENS).nonzero()[0]).size:
            if too_long[0]:
                yield first, batch[: too_long[0]]
            raise ValueError(
                f"Line {first + too_long[0] + 1:,} has {lengths[too_long[0]]:,} tokens, and the "
                f"limit is {MAX_TOKENS:,}. Put one sentence on each line, or use --prose."
            )
        yield first, batch


def _moses_lines(candidates: list[Any], first: int) -> list[str]:
    from kerasmt.rescoring.nbest import format_nbest_line

    return [
        format_nbest_line(line, each.text, {"log_prob": each.log_prob}, each.score)
        for line, ranked in enumerate(candidates, first)
        for each in ranked
    ]
