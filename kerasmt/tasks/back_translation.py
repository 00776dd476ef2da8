"""Sennrich et al. (2016) and Caswell et al. (2019): training on tagged back-translations too."""

import json
import math
import tempfile
import warnings
from pathlib import Path
from typing import Any

from kerasmt._support import atomic
from kerasmt._support.trust import naming_damage
from kerasmt.corpora import CorpusError, ParallelCorpus, TextCorpus
from kerasmt.distilling import distil
from kerasmt.saving import zoo
from kerasmt.tasks.building import seeded
from kerasmt.text.preprocessor import TranslatorPreprocessor, length_ratio
from kerasmt.tokens.marks import BACK_TRANSLATED
from kerasmt.training.callback_order import listed
from kerasmt.training.resume import Resume

# Of a run's minutes. The rest are for the model itself.
_TO_TRAIN_THE_OPPOSITE, _TO_TRANSLATE = 0.3, 0.1
SHARE_LEFT = 1 - _TO_TRAIN_THE_OPPOSITE - _TO_TRANSLATE
_NO_REPEATS = 4  # tokens


def _opposite(translator: Any, pairs: ParallelCorpus) -> Any:
    """A model for the reversed `pairs`, which starts from where this one did."""
    languages = translator.languages and translator.languages[::-1]
    options = {"seed": translator.seed, "dtype": translator.training_dtype, "languages": languages}
    max_length, backbone = translator.preprocessor.max_length, translator.backbone
    if (parent := translator.provenance.get("parent")) in zoo.presets():
        return type(translator).from_corpus(
            pairs, start_from=parent, max_length=max_length, **options
        )
    sides = translator.target_tokenizer, translator.source_tokenizer
    sizes = zip(("source_vocabulary_size", "target_vocabulary_size"), sides, strict=True)
    with seeded(translator.seed):
        twin = backbone.from_config(
            backbone.get_config() | {k: v.vocabulary_size() for k, v in sizes}
        )
    twin.optimizer_options = backbone.optimizer_options
    if backbone.options.get("shared_vocabulary"):  # else it is new, and must not be fine-tuned
        twin.adapt(backbone.adaptations())
        twin.set_weights(backbone.get_weights())
        twin.provenance = backbone.provenance
    sample = pairs.sample(10_000)
    ratio = length_ratio(*sides, sample.sources, sample.targets)
    return type(translator)(twin, TranslatorPreprocessor(*sides, max_length, ratio), **options)


def _back_translations(
    translator: Any, pairs: ParallelCorpus, text: TextCorpus, folder: Path, **budget: Any
) -> ParallelCorpus:
    opposite, minutes = _opposite(translator, pairs.reversed()), budget["minutes"]
    say = print if budget["verbose"] else str
    say("Training a model of the opposite direction.")
    budget["minutes"] = minutes and minutes * _TO_TRAIN_THE_OPPOSITE
    if steps := budget["steps_per_epoch"]:
        budget["steps_per_epoch"] = max(round(steps * _TO_TRAIN_THE_OPPOSITE / SHARE_LEFT), 1)
    opposite.fit(pairs.reversed(), callbacks=[Resume(folder / "training")], **budget)

    def greedily(sentences: list[str]) -> list[str]:
        options = {"prose": False, "no_repeat_ngram_size": _NO_REPEATS, "details": True}
        return [each.text for each in opposite.translate(sentences, 1, **options)]

    lengths = opposite.source_tokenizer.encode_sentences(text).lengths
    usable = (
        s for s, n in zip(text, lengths, strict=True) if n <= opposite.preprocessor.max_length
    )
    found = distil(greedily, usable, folder / "shards", (minutes or math.inf) * _TO_TRANSLATE)
    say(f"{len(found):,} of the {len(text):,} sentences now have a usable back-translation.")
    return found.reversed()


def with_back_translations(
    translator: Any, pairs: Any, text: TextCorpus, callbacks: Any, **budget: Any
) -> ParallelCorpus:
    """The pairs, repeated to at least as many as those made of `text`, and those.

    `budget` is `fit`'s `epochs`, `minutes`, `steps_per_epoch`, `verbose` and batch size.
    A `Resume` keeps the work.
    """
    if translator.trainer.devices.has_workers:
        raise ValueError("monolingual needs one machine. Make the pairs with kerasmt.distil.")
    if not any(map(str.strip, text)):
        raise CorpusError("The monolingual text is empty, or has only validation targets.")
    resumes = [each for each in listed(callbacks) if isinstance(each, Resume)]
    with tempfile.TemporaryDirectory() as temporary:
        name = f"back-translation-{pairs.fingerprint()[:8]}-{text.fingerprint()[:8]}"
        folder = (resumes[0].folder if resumes else Path(temporary)) / name
        if not (finished := folder / "pairs.json").exists():
            made = _back_translations(translator, pairs, text, folder, **budget)
            atomic.write_text(finished, json.dumps(list(made), ensure_ascii=False))
        with naming_damage(finished):
            stored = json.loads(finished.read_text(encoding="utf-8"))
            tagged = ParallelCorpus((f"{BACK_TRANSLATED} {e}", f) for e, f in stored)
    if not len(tagged):
        message = "No back-translation is usable, so the monolingual text is left out."
        warnings.warn(f"{message} The opposite model needs more pairs or time.", stacklevel=4)
    return sum([pairs] * max(round(len(tagged) / len(pairs)), 1), tagged)
