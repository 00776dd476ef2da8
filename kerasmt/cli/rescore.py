"""`kerasmt rescore`: choose among a decoder's hypotheses with the help of a model."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kerasmt._support.atomic import write_lines
from kerasmt.cli.console import one_line, report
from kerasmt.cli.corpus_options import Encoding, refuse_to_overwrite
from kerasmt.cli.loading import load_model
from kerasmt.corpora import CorpusError

if TYPE_CHECKING:
    from kerasmt.rescoring.hypotheses import NBestLists
    from kerasmt.rescoring.rescorer import RescoringReport


def rescore(
    model: Annotated[
        list[str],
        typer.Option(help="A preset, a saved model or an ARPA file. Repeat it for several."),
    ],
    n_best: Annotated[
        Path, typer.Option(help="Moses lists, or a table of utterance id, text and scores.")
    ],
    source: Annotated[
        Path | None, typer.Option(help="The source sentences, which a translator needs.")
    ] = None,
    references: Annotated[
        list[Path] | None,
        typer.Option(help="One reference a line, or keyed by id. Repeat it for several."),
    ] = None,
    tune: Annotated[
        bool, typer.Option("--tune", help="Tune the weights on these lists and references.")
    ] = False,
    metric: Annotated[
        str | None, typer.Option(help="bleu or wer. By default that of --weights, or else bleu.")
    ] = None,
    weights: Annotated[
        Path | None, typer.Option(help="A JSON file of weights: written by --tune, else read.")
    ] = None,
    feature: Annotated[
        list[str] | None,
        typer.Option(help="Tune only this one of the lists' scores, such as total. Repeatable."),
    ] = None,
    lowercase: Annotated[
        bool, typer.Option("--lowercase", help="Ignore letter case in the metric.")
    ] = False,
    output: Annotated[
        Path | None, typer.Option(help="Write the best hypothesis of each list here.")
    ] = None,
    n_best_output: Annotated[
        Path | None, typer.Option(help="Write the whole lists here, in their new order.")
    ] = None,
    as_json: Annotated[
        bool, typer.Option("--json", help="Print the figures as one JSON object.")
    ] = False,
    seed: Annotated[int, typer.Option(min=0, help="For the random starts of tuning.")] = 0,
    encoding: Encoding = "utf-8",
) -> None:
    """Rerank n-best lists. Prints the best hypotheses or, given references, the figures."""
    from kerasmt.rescoring.nbest import read_nbest, write_nbest
    from kerasmt.rescoring.rescorer import Rescorer
    from kerasmt.rescoring.sufficient_statistics import metric_name

    for option, given in (("--tune", tune), ("--json", as_json)):
        if given and not references:
            raise ValueError(f"{option} needs --references.")
    metric = metric and metric_name(metric)
    if feature and not tune:
        raise ValueError("--feature chooses what --tune uses, so it needs --tune.")
    refuse_to_overwrite(
        inputs=[n_best, source, *(references or []), *map(Path, model), None if tune else weights],
        outputs=[output, n_best_output, weights if tune else None],
    )

    lists = read_nbest(n_best, encoding=encoding)
    sources = _read_texts(source, lists, "source", encoding) if source else None
    files = [_read_texts(path, lists, "reference", encoding) for path in references or []]
    truths = {id: [texts[id] for texts in files] for id in files[0]} if files else {}

    models = _load_models(model)
    if weights and not tune:
        rescorer = Rescorer.load(weights, models)
    else:
        rescorer = Rescorer(models, features=feature or None)
    name = metric or rescorer.metric
    figures = None
    if tune:
        rescorer.fit(lists, truths, name, sources=sources, lowercase=lowercase, seed=seed)
        figures = rescorer.tuning_report
    elif references:
        figures = rescorer.evaluate(lists, truths, name, sources=sources, lowercase=lowercase)
    rescored = figures.lists if figures else rescorer.rescore(lists, sources=sources)

    if tune:
        report("The weights were tuned on these lists. Measure the gain on others.")
        if weights:
            rescorer.save(weights)
    elif not weights:
        report("No --weights were given, so the decoder's total and each model count equally.")
    if n_best_output:
        write_nbest(n_best_output, rescored)
    if output:
        write_lines(output, _best_lines(rescored))
    if figures:
        _print_figures(figures, rescorer.weights, as_json)
    elif not output:
        print(*_best_lines(rescored), sep="\n")


def _read_texts(path: Path, lists: "NBestLists", what: str, encoding: str) -> dict[int | str, str]:
    """The file's text for each id. A mismatch shows here, before any model is loaded."""
    from kerasmt.rescoring.hypotheses import one_for_each_list
    from kerasmt.rescoring.nbest import read_references

    texts = read_references(path, lists, encoding=encoding)
    try:
        matched = one_for_each_list(lists, texts, what)
    except CorpusError as error:
        raise CorpusError(f"{error} The {what}s are from {path}.") from None
    if spare := len(texts) - len(lists):
        report(f"Left out {spare:,} of the {what}s in {path}, whose ids have no list.")
    return {each.id: text for each, text in zip(lists, matched, strict=True)}


def _load_models(names_or_paths: list[str]) -> dict[str, Any]:
    """Each model under its file's name, so that saved weights survive a move to another folder."""
    models = {}
    for given in names_or_paths:
        name = Path(given).resolve().name if Path(given).name in ("", "..") else Path(given).name
        if name in models:
            raise ValueError(f"Two models are called {name}, and weights go by name. Rename one.")
        models[name] = load_model(given)
    return models


def _best_lines(lists: "NBestLists") -> list[str]:
    """Bare texts where line N answers id N, and otherwise id, tab and text."""
    texts = [one_line(each.hypotheses[0].text) for each in lists]
    if [each.id for each in lists] == list(range(len(lists))):
        return texts
    return [f"{one_line(str(each.id))}\t{text}" for each, text in zip(lists, texts, strict=True)]


def _print_figures(figures: "RescoringReport", weights: dict[str, float], as_json: bool) -> None:
    results = {name: getattr(figures, name) for name in ("first_best", "rescored", "oracle")}
    if as_json:
        summary = {"metric": figures.metric, "lists": len(figures.lists), **results}
        print(json.dumps({**summary, "weights": weights}))
        return
    for name, value in results.items():
        print(f"{name.replace('_', '-'):<10}  {figures.metric.upper()} {value:6.2f}")
