"""Settings of the search for a weak model, which would otherwise loop or stop early."""

from typing import Any

from kerasmt.corpora import ParallelCorpus
from kerasmt.evaluation.metrics import bleu_metric
from kerasmt.evaluation.references import ReferenceSet

WEAK_PERPLEXITY = 10  # of a token; models that translate well have 2 to 6

_PAIRS = 200
_NO_REPEATS = 4  # tokens
_PENALTIES = (0.6, 1.4)
_LENGTH_TOLERANCE, _MOST_TRIES = 0.03, 4


def tune_search(translator: Any, validation: ParallelCorpus) -> None:
    """Bar repeats if that gains BLEU, and find the penalty that gives the references' length."""
    test = ReferenceSet.of(validation.sample(_PAIRS))
    metric = bleu_metric(test.texts(), lowercase=translator.target_tokenizer.lowercase)

    def trial(penalty: float, size: int) -> tuple[float, float]:
        """BLEU before its penalty for brevity, and how far the length is off."""
        found = test.translations(translator, length_penalty=penalty, no_repeat_ngram_size=size)
        bleu = metric.corpus_score(found, test.streams())
        return bleu.score / (bleu.bp or 1), bleu.sys_len / max(bleu.ref_len, 1) - 1

    by_size = {size: trial(1.0, size) for size in (0, _NO_REPEATS)}
    size = max(by_size, key=lambda size: by_size[size][0])
    (low, high), penalty, excess = _PENALTIES, 1.0, {1.0: by_size[size][1]}
    while abs(excess[penalty]) > _LENGTH_TOLERANCE and len(excess) <= _MOST_TRIES:
        low, high = (low, penalty) if excess[penalty] > 0 else (penalty, high)
        penalty = round((low + high) / 2, 3)
        excess[penalty] = trial(penalty, size)[1]
    translator.length_penalty = min(excess, key=lambda penalty: abs(excess[penalty]))
    translator.no_repeat_ngram_size = size or None
