"""Provilkov et al. (2020), "BPE-Dropout": training on other ways to cut the same text."""

import random
from collections.abc import Mapping

import numpy as np

from kerasmt.tokens.batches import Noise
from kerasmt.tokens.subwords import Subwords
from kerasmt.tokens.token_ids import Examples, Ints, TokenIds


def _halves(tokenizer: Subwords) -> Ints:
    """For each piece, the two commonest that spell it, or zeros."""
    pieces = tokenizer.get_vocabulary()
    ids, halves = (
        {piece: at for at, piece in enumerate(pieces)},
        np.zeros((len(pieces), 2), np.int32),
    )
    for at, piece in enumerate(pieces):
        cuts = [(ids.get(piece[:n], 0), ids.get(piece[n:], 0)) for n in range(1, len(piece))]
        if not tokenizer.pieces.is_byte(at):
            halves[at] = min(filter(all, cuts), key=max, default=(0, 0))
    return halves


def _split(ids: TokenIds, halves: Ints, share: float, draw: np.random.Generator) -> TokenIds:
    is_split = (draw.random(len(ids.values)) < share) & (halves[ids.values, 0] > 0)
    pairs = np.where(is_split[:, None], halves[ids.values], ids.values[:, None] * [1, 0])
    rows = np.repeat(np.arange(len(ids)), ids.lengths)
    lengths = ids.lengths + np.bincount(rows[is_split], minlength=len(ids))
    return TokenIds(pairs[pairs > 0].astype(np.int32), lengths)


class SubwordSampling:
    """After any other noise, cuts a share of the pieces in two. It depends only on the seed."""

    def __init__(
        self, tokenizers: Mapping[str, Subwords], share: float, first: Noise | None
    ) -> None:
        self._halves = {name: _halves(tokenizer) for name, tokenizer in tokenizers.items()}
        self._share, self._first = share, first

    def __call__(self, examples: Examples, rows: Ints, seed: str) -> Examples:
        chosen = self._first and self._first(examples, rows, seed)
        chosen = chosen or {
            name: TokenIds.from_lists(ids.lists(rows)) for name, ids in examples.items()
        }
        draw = np.random.default_rng(random.Random(f"subwords {seed}").getrandbits(64))
        return {
            name: _split(ids, self._halves[name], self._share, draw) for name, ids in chosen.items()
        }
