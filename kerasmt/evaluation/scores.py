"""How good a translator is, and the two analyses that the papers rest on."""

import bisect
import math
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sacrebleu.metrics import CHRF

from kerasmt._support.display import Tabular
from kerasmt.corpora import ParallelCorpus
from kerasmt.evaluation.metrics import bleu_metric
from kerasmt.evaluation.references import ReferenceSet

LENGTH_BOUNDS = (5, 10, 15, 20, 30, 40)


@dataclass(frozen=True)
class Evaluation(Tabular):
    """A translator's figures on a test set.

    Attributes:
        bleu: sacreBLEU's corpus BLEU.
        chrf: sacreBLEU's chrF.
        perplexity: A token, so it compares only between models with one tokenizer. An ONNX export
            cannot score a text, so both its perplexities are NaN.
        word_perplexity: The same loss over words split at white space, plus one a sentence.
        signature: sacreBLEU's, for `bleu`.
        translations: One for each source.
    """

    bleu: float
    chrf: float
    perplexity: float
    word_perplexity: float
    signature: str
    translations: list[str] = field(repr=False)

    def _table(self) -> Any:
        figures = [self.bleu, self.chrf, self.perplexity, self.word_perplexity]
        return ["BLEU", "chrF", "perplexity", "word perplexity"], [figures]


def word_perplexity(perplexity: float, tokenizer: Any, targets: Sequence[str]) -> float:
    targets = [target if target.strip() else "" for target in targets]
    tokens = tokenizer.encode(targets).lengths.sum() + len(targets)
    words = sum(len(target.split()) + 1 for target in targets)
    return math.exp(min(math.log(perplexity) * tokens / words, 700))


def evaluate(
    translator: Any,
    test: Any,
    *,
    beam_size: int = 5,
    length_penalty: float | None = None,
    tokenize: str | None = None,
    lowercase: bool = False,
) -> Evaluation:
    """Translate a test set, and measure the translations and the references' perplexity.

        kerasmt.evaluate(translator, test).bleu
        kerasmt.evaluate(translator, test.references())  # a repeated source counts once

    Args:
        translator: A `Translator`, an `Ensemble` or a loaded ONNX export.
        test: A corpus, or a dictionary of each source's references.
        beam_size: As for `translate`.
        length_penalty: As for `translate`.
        tokenize: sacreBLEU's tokenizer. By default `13a`, or one for a script without spaces.
        lowercase: Ignore letter case.
    """
    test = ReferenceSet.of(test)
    bleu, pairs = bleu_metric(test.texts(), tokenize, lowercase), test.pairs()
    translations = test.translations(translator, beam_size=beam_size, length_penalty=length_penalty)
    perplexity = translator.perplexity(pairs) if hasattr(translator, "perplexity") else math.nan
    return Evaluation(
        bleu.corpus_score(translations, test.streams()).score,
        CHRF(lowercase=lowercase).corpus_score(translations, test.streams()).score,
        perplexity,
        word_perplexity(perplexity, translator.target_tokenizer, pairs.targets),
        test.signature(bleu.get_signature()),
        translations,
    )


def permuted_perplexity(translator: Any, test: Iterable[tuple[str, str]], seed: int = 0) -> float:
    """Perplexity with each source's words shuffled. It rises if the model reads word order.

    Words are split at white space, so a word's subwords stay together.
    """
    generator = random.Random(seed)

    def shuffled(source: str) -> str:
        words = source.split()
        return " ".join(generator.sample(words, len(words)))

    return translator.perplexity(ParallelCorpus((shuffled(e), f) for e, f in test))


class LengthBucket(NamedTuple):
    shortest: int
    longest: int
    sentences: int
    bleu: float


class BleuByLength(Tabular, list[LengthBucket]):
    """A list of buckets, shortest first. Empty ones are left out."""

    def _table(self) -> Any:
        rows = [(f"{b.shortest}-{b.longest}", b.sentences, b.bleu) for b in self]
        return ["source words", "sentences", "BLEU"], rows


def bleu_by_length(
    translator: Any,
    test: Any,
    bounds: Sequence[int] = LENGTH_BOUNDS,
    *,
    beam_size: int = 5,
    tokenize: str | None = None,
    lowercase: bool = False,
) -> BleuByLength:
    """BLEU for sources of like length, with each bucket's count.

    `translator` may also be its translations. `bounds` are the most words in each bucket, and a
    last one takes the rest. The other arguments are `evaluate`'s.
    """
    test, bounds = ReferenceSet.of(test), sorted(set(bounds))
    metric = bleu_metric(test.texts(), tokenize, lowercase)
    translations = test.translations(translator, beam_size=beam_size)
    lengths = [len(source.split()) for source in test.sources]
    buckets: dict[int, list[int]] = {}
    for row, length in enumerate(lengths):
        buckets.setdefault(bisect.bisect_left(bounds, length), []).append(row)
    return BleuByLength(
        LengthBucket(
            min(lengths[row] for row in rows),
            max(lengths[row] for row in rows),
            len(rows),
            metric.corpus_score([translations[row] for row in rows], test.streams(rows)).score,
        )
        for _, rows in sorted(buckets.items())
    )


class Mistake(NamedTuple):
    number: int  # of the source, from 1
    chrf: float
    source: str
    translation: str
    reference: str


class Mistakes(list[Mistake]):
    def __str__(self) -> str:
        return "\n".join(
            f"\n{one.number:,}: chrF {one.chrf:.1f}"
            + "".join(
                f"\n  {side:<12} {' '.join(getattr(one, side).split())}" for side in one._fields[2:]
            )
            for one in self
        )


def worst_translations(translations: list[str], test: ReferenceSet, count: int) -> Mistakes:
    metric, rows = CHRF(), zip(test.sources, translations, test.references, strict=True)
    scored = [
        Mistake(number, metric.sentence_score(text, references).score, source, text, references[0])
        for number, (source, text, references) in enumerate(rows, 1)
    ]
    return Mistakes(sorted(scored, key=lambda one: one.chrf)[:count])
