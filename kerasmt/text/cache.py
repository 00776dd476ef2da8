"""Tokenizing a whole corpus once. The ids of a large one go to disk, and are found there again."""

import hashlib
import itertools
import os
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import filelock
import numpy as np
import platformdirs
from rich.console import Console
from rich.progress import track

from kerasmt import atomic
from kerasmt.corpora import ParallelCorpus, TextCorpus
from kerasmt.text.preprocessor import Preprocessor
from kerasmt.token_ids import Examples, StoredTokenIds, TokenIds

LARGEST_IN_MEMORY = 250_000
_CHUNK = 20_000
_FORMAT = 1


def _chunks(preprocessor: Preprocessor, corpus: ParallelCorpus | TextCorpus) -> Iterator[Examples]:
    rows = iter(corpus) if isinstance(corpus, ParallelCorpus) else zip(corpus)
    while chunk := list(itertools.islice(rows, _CHUNK)):
        yield preprocessor.encode(*zip(*chunk, strict=True))


def _with_progress(chunks: Iterator[Examples], lines: int) -> Iterator[Examples]:
    console, title = Console(stderr=True), f"Tokenizing {lines:,} lines"
    total = -(-lines // _CHUNK)
    for done, chunk in enumerate(track(chunks, title, total=total, console=console)):
        if not console.is_terminal and done % 10 == 0:  # a log gets the bar only when it is full
            console.print(f"{title}: {done / total:.0%}")
        yield chunk


def _store(
    preprocessor: Preprocessor, corpus: ParallelCorpus | TextCorpus, folder: Path, verbose: bool
) -> None:
    chunks = _chunks(preprocessor, corpus)
    if verbose:
        chunks = _with_progress(chunks, len(corpus))
    with ExitStack() as stack:
        files = {
            (side, part): stack.enter_context((folder / f"{side}.{part}").open("wb"))
            for side in preprocessor.tokenizers()
            for part in ("values", "lengths")
        }
        for examples in chunks:
            for (side, part), file in files.items():
                file.write(getattr(examples[side], part).tobytes())


def _is_whole(folder: Path, side: str, count: int) -> bool:
    values, lengths = folder / f"{side}.values", folder / f"{side}.lengths"
    if not (values.is_file() and lengths.is_file()) or lengths.stat().st_size != 4 * count:
        return False
    return values.stat().st_size == 4 * np.fromfile(lengths, np.int32).sum(dtype=np.int64)


def tokenize_corpus(
    preprocessor: Preprocessor, corpus: ParallelCorpus | TextCorpus, verbose: bool = False
) -> Examples:
    sides = preprocessor.tokenizers()
    if len(corpus) <= LARGEST_IN_MEMORY:
        chunks = list(_chunks(preprocessor, corpus))
        return {side: TokenIds.concatenate([chunk[side] for chunk in chunks]) for side in sides}

    key = [
        _FORMAT,
        corpus.fingerprint(),
        *(tokenizer.fingerprint() for tokenizer in sides.values()),
    ]
    root = Path(os.environ.get("KERASMT_CACHE") or platformdirs.user_cache_path("kerasmt"))
    entry = root / "token-ids" / hashlib.sha256(repr(key).encode()).hexdigest()[:32]
    entry.mkdir(parents=True, exist_ok=True)
    with filelock.FileLock(entry / "lock"):  # workers on one machine share the cache
        if not all(_is_whole(entry, side, len(corpus)) for side in sides):
            atomic.remove_leftovers(entry)
            with atomic.replacing_files(entry) as staging:
                _store(preprocessor, corpus, staging, verbose)
    return {
        side: StoredTokenIds(entry / f"{side}.values", np.fromfile(entry / f"{side}.lengths", "i4"))
        for side in sides
    }
