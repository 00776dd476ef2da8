"""What a newly trained translator is worth, in plain words."""

from typing import Any

from kerasmt._support.display import text_table
from kerasmt.corpora import ParallelCorpus
from kerasmt.evaluation.comparison import compare
from kerasmt.evaluation.references import ReferenceSet

_SAMPLES = 3
_WEAK_BLEU, _ROUGH_BLEU = 10, 25
_COPYING, _MODEL = "Copying the source", "This model"


def _verdict(model: Any, copying: Any) -> str:
    if model.chrf - model.chrf_interval <= copying.chrf + copying.chrf_interval:
        return "This model is too weak to use: it is no better than copying the source."
    if model.bleu < _WEAK_BLEU:
        return (
            "This model is too weak to use: most of its sentences will have the wrong meaning. "
            "More pairs help most."
        )
    if model.bleu < _ROUGH_BLEU:
        return "This model gives rough drafts at best. Have a person check every sentence."
    return "These scores hold for text like the validation pairs, and not for other subjects."


def quality_report(translator: Any, pairs: ParallelCorpus) -> str:
    """Scores with their 95% intervals, some translations that were not picked, and a verdict."""
    translations = ReferenceSet.of(pairs).translations(translator)
    scores = compare({_COPYING: pairs.sources, _MODEL: translations}, pairs)
    rows = [
        (name, f"{s.bleu:.1f} ± {s.bleu_interval:.1f}", f"{s.chrf:.1f} ± {s.chrf_interval:.1f}")
        for name, s in scores.items()
    ]
    every = slice(None, None, -(-len(pairs) // _SAMPLES))
    samples = (
        f"Source:    {source}\nModel:     {translation}\nReference: {target}"
        for (source, target), translation in zip(pairs[every], translations[every], strict=True)
    )
    table = text_table([f"On {len(pairs):,} validation pairs", "BLEU", "chrF"], rows)
    return "\n\n".join([table, *samples, _verdict(scores[_MODEL], scores[_COPYING])])
