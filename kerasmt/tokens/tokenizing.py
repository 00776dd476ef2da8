"""Tokenizing a whole corpus once. The ids of a large one go to a file with no name."""

import itertools
import os
import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import platformdirs
from rich.console import Console
from rich.progress import track

from kerasmt.corpora import CorpusError, ParallelCorpus, TextCorpus
from kerasmt.tokens.token_ids import Examples, Ints, StoredTokenIds, TokenIds
from kerasmt.tokens.tokenizer import Tokenizer

LARGEST_IN_MEMORY = 250_000
_CHUNK = 20_000


def _chunks(
    sides: Mapping[str, Tokenizer], corpus: ParallelCorpus | TextCorpus
) -> Iterator[Examples]:
    rows = iter(corpus) if isinstance(corpus, ParallelCorpus) else zip(corpus)
    while chunk := list(itertools.islice(rows, _CHUNK)):
        columns = zip(sides.items(), zip(*chunk, strict=True), strict=True)
        yield {name: tokenizer.encode_sentences(texts) for (name, tokenizer), texts in columns}


def _with_progress(chunks: Iterator[Examples], lines: int) -> Iterator[Examples]:
    console, title = Console(stderr=True), f"Tokenizing {lines:,} lines"
    total = -(-lines // _CHUNK)
    for done, chunk in enumerate(track(chunks, title, total=total, console=console)):
        if not console.is_terminal and done % 10 == 0:  # a log gets the bar only when it is full
            console.print(f"{title}: {done / total:.0%}")
        yield chunk


def tokenize_corpus(
    sides: Mapping[str, Tokenizer], corpus: ParallelCorpus | TextCorpus, verbose: bool = False
) -> Examples:
    if not len(corpus):
        raise CorpusError("The corpus is empty.")
    chunks = _chunks(sides, corpus)
    if len(corpus) <= LARGEST_IN_MEMORY:
        whole = list(chunks)
        return {side: TokenIds.concatenate([chunk[side] for chunk in whole]) for side in sides}

    # The usual temporary folder may be in memory.
    root = Path(os.environ.get("KERASMT_CACHE") or platformdirs.user_cache_path("kerasmt"))
    root.mkdir(parents=True, exist_ok=True)
    files = {side: tempfile.TemporaryFile(dir=root) for side in sides}  # noqa: SIM115
    lengths: dict[str, list[Ints]] = {side: [] for side in sides}
    for examples in _with_progress(chunks, len(corpus)) if verbose else chunks:
        for side, ids in examples.items():
            files[side].write(ids.values.tobytes())
            lengths[side].append(ids.lengths)
    return {side: StoredTokenIds(files[side], np.concatenate(lengths[side])) for side in sides}
