"""`kerasmt score`: a log-probability for each line."""

from pathlib import Path
from typing import Annotated

import typer

from kerasmt.cli.corpus_options import Columns, Encoding
from kerasmt.cli.loading import Model, load_model, read_corpus, reads_sources


def score(
    model: Model,
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE [FILE]", help="Pairs, or text for a language model."),
    ],
    columns: Columns = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Print the natural log of each target's probability, one a line."""
    scorer = load_model(model)
    languages = getattr(scorer, "languages", None)
    corpus = read_corpus(files, reads_sources(scorer), columns, encoding, languages)
    sides = (corpus.sources, corpus.targets) if reads_sources(scorer) else (corpus,)
    for log_prob in scorer.score(*sides):
        print(f"{log_prob:.6f}")
