"""`kerasmt translate`: one line out for each line in."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any

import typer

from kerasmt.cli.console import one_line
from kerasmt.cli.corpus_options import Encoding
from kerasmt.cli.loading import load_models
from kerasmt.cli.standard_input import arriving_batches
from kerasmt.options import MAX_BEAM, MAX_TOKENS
from kerasmt.saving.zoo import DEFAULT_PRESET


def translate(
    text: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TEXT ...]", help="Sentences. By default, standard input's lines."),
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
        int | None, typer.Option(min=1, max=MAX_BEAM, help="5 by default. 1 is greedy.")
    ] = None,
    n_best: Annotated[
        int | None, typer.Option(min=1, max=MAX_BEAM, help="Print candidates, as a Moses list.")
    ] = None,
    sample: Annotated[
        bool, typer.Option("--sample", help="Draw, merge duplicates and rank by probability.")
    ] = False,
    length_penalty: Annotated[
        float | None,
        typer.Option(min=0, help="Rank by log P / length ** this: 1, or 0 for samples."),
    ] = None,
    max_length: Annotated[int | None, typer.Option(help="The most tokens to write.")] = None,
    no_repeat_ngram_size: Annotated[
        int | None, typer.Option(min=0, help="No run of this many tokens comes twice.")
    ] = None,
    prefix: Annotated[str | None, typer.Option(help="How every translation begins.")] = None,
    num_samples: Annotated[int | None, typer.Option(help="The draws of --sample.")] = None,
    temperature: Annotated[float, typer.Option(help="For --sample.")] = 1.0,
    top_k: Annotated[int | None, typer.Option(help="For --sample.")] = None,
    top_p: Annotated[float | None, typer.Option(help="For --sample.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="For --sample.")] = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Translate sentences."""
    if not sample and (num_samples, temperature, top_k, top_p) != (None, 1.0, None, None):
        raise ValueError("--num-samples, --temperature, --top-k and --top-p need --sample.")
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

    batches = [text] if text else arriving_batches(encoding)
    translator = load_models(model or [DEFAULT_PRESET], "translate")
    for first, batch in _within_the_limit(batches, translator):
        if prefix is not None:
            search["prefix"] = [prefix] * len(batch)
        if n_best:
            lines = _moses_lines(translator.candidates(batch, n_best, **search), first)
        elif sample:
            lines = [one_line(best.text) for (best,) in translator.candidates(batch, 1, **search)]
        else:
            lines = [one_line(best) for best in translator.translate(batch, **search)]
        print(*lines, sep="\n", flush=True)


def _within_the_limit(
    batches: Iterable[list[str]], translator: Any
) -> Iterator[tuple[int, list[str]]]:
    """Yield each batch with its first line's number, from 0. A refusal names the input's line."""
    first = 0
    for batch in batches:
        lengths = translator.preprocessor.encode(batch, [])["source_ids"].lengths
        if (too_long := (lengths > MAX_TOKENS).nonzero()[0]).size:
            if too_long[0]:
                yield first, batch[: too_long[0]]
            raise ValueError(
                f"Line {first + too_long[0] + 1:,} has {lengths[too_long[0]]:,} tokens, and the "
                f"limit is {MAX_TOKENS:,}. Put one sentence on each line."
            )
        yield first, batch
        first += len(batch)


def _moses_lines(candidates: list[Any], first: int) -> list[str]:
    from kerasmt.rescoring.nbest import format_nbest_line

    return [
        format_nbest_line(line, each.text, {"log_prob": each.log_prob}, each.score)
        for line, ranked in enumerate(candidates, first)
        for each in ranked
    ]
