"""The n-gram language model."""

from collections.abc import Iterable, Sequence
from typing import Self

import numpy as np

from kerasmt._support.options import check_count
from kerasmt.baselines import arpa
from kerasmt.baselines.estimation import estimate
from kerasmt.baselines.ngrams import MAX_ORDER, Level, back_off_log_probs, is_trie
from kerasmt.baselines.scoring import TokenScorer
from kerasmt.baselines.storage import Stored, write_stored
from kerasmt.baselines.word_list import Tokenizer, WordList, encode, sentence_list
from kerasmt.corpora.files import PathLike, format_suffix


class KneserNey(TokenScorer):
    """An n-gram model with interpolated modified Kneser-Ney smoothing, and no pruning.

    ```python
    model = KneserNey.from_corpus(["the cat sat", "the dog sat"], order=3)
    model.perplexity(["the cat sat"])
    model.to_arpa("model.arpa")
    ```

    Make one with `from_corpus`, `from_arpa` or `kerasmt.baselines.load`.
    """

    def __init__(self, tokenizer: Tokenizer, levels: Sequence[Level]) -> None:
        self.tokenizer = tokenizer
        self._levels = levels

    @classmethod
    def from_corpus(
        cls, text: Iterable[str], order: int = 5, *, tokenizer: Tokenizer | None = None
    ) -> Self:
        """Count the sentences of `text`, split at white space or by `tokenizer`."""
        if isinstance(text, str):
            raise TypeError("Give a list of sentences, or kerasmt.read_text(path) for a file.")
        check_count("order", order, MAX_ORDER)
        sentences = sentence_list(text)
        if not sentences:
            raise ValueError("The text has no sentences to count.")
        if tokenizer is None:
            tokenizer = WordList.from_sentences(sentences)
        levels = estimate(encode(tokenizer, sentences), tokenizer.vocabulary_size(), order)
        return cls(tokenizer, levels)

    @classmethod
    def from_arpa(
        cls, path: PathLike, *, tokenizer: Tokenizer | None = None, encoding: str = "utf-8"
    ) -> Self:
        """Read a back-off model of any smoothing. A `tokenizer` must have the file's words."""
        return cls(*arpa.read_arpa(path, tokenizer, encoding))

    @property
    def order(self) -> int:
        return len(self._levels)

    def token_log_probs(self, sentences: str | Iterable[str], dynamic: bool = False) -> np.ndarray:
        """One flat array of natural logs: each sentence's tokens, then its end symbol."""
        if dynamic:
            raise ValueError("Dynamic evaluation takes gradient steps, so it needs a neural model.")
        return back_off_log_probs(self._levels, encode(self.tokenizer, sentence_list(sentences)))

    def to_arpa(self, path: PathLike) -> None:
        """Write the text format that KenLM and SRILM read, compressed if the name says so."""
        arpa.write_arpa(path, self.tokenizer, self._levels)

    def save(self, path: PathLike) -> None:
        """Write the model and its tokenizer, or an ARPA file if the name has `.arpa`."""
        if format_suffix(path) == ".arpa":
            self.to_arpa(path)
            return
        arrays = {
            f"{field}_{index}": array
            for index, level in enumerate(self._levels)
            for field, array in level._asdict().items()
        }
        write_stored(path, Stored("KneserNey", {"order": self.order}, [self.tokenizer], arrays))

    @classmethod
    def _from_stored(cls, stored: Stored) -> Self:
        (tokenizer,) = stored.tokenizers
        levels = [
            Level(*(stored.arrays[f"{field}_{index}"] for field in Level._fields))
            for index in range(stored.settings["order"])
        ]
        if not is_trie(levels, tokenizer.vocabulary_size() + 1):
            raise ValueError("its n-grams do not fit together")
        return cls(tokenizer, levels)

    def __repr__(self) -> str:
        return f"<KneserNey order={self.order}, {self.tokenizer.vocabulary_size():,} tokens>"
