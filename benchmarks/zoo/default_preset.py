"""The default preset beside `t5-small`, and fine-tuned on another domain."""

import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sacrebleu import corpus_bleu

import kerasmt
from benchmarks.peers.environment import serving
from benchmarks.runs import markdown
from benchmarks.zoo.recipes import Recipe
from kerasmt.evaluation.references import ReferenceSet
from kerasmt.saving.zoo import DEFAULT_PRESET

_T5_BATCH = 32


def beside_t5(news: Path) -> str:
    """BLEU and sentences a second at beam 5. Both sides get the sources sorted by length."""
    sets = {
        name: ReferenceSet.of(sorted(test.items(), key=lambda item: len(item[0])))
        for name, test in Recipe(DEFAULT_PRESET).test_sets(news).items()
    }
    rows: dict[str, dict[str, float]] = {}
    with serving("t5.py") as ask:

        def t5(sources: Sequence[str]) -> list[str]:
            batches = (sources[i : i + _T5_BATCH] for i in range(0, len(sources), _T5_BATCH))
            return [text for batch in batches for text in json.loads(ask(json.dumps(batch)))]

        ours = kerasmt.Translator.from_preset(DEFAULT_PRESET).translate
        systems: dict[str, Any] = {DEFAULT_PRESET: ours, "t5-small": t5}
        for system, translate in systems.items():
            translate(["Warm up."])
            for name, test in sets.items():
                start = time.perf_counter()
                translations = translate(test.sources)
                rate = len(translations) / (time.perf_counter() - start)
                bleu = corpus_bleu(translations, test.streams()).score
                row = rows.setdefault(system, {})
                row |= {f"BLEU, {name}": bleu, f"Sentences a second, {name}": rate}
    return markdown("Model", rows)


def fine_tuning(pairs: int = 2000, minutes: float = 2) -> str:
    data = kerasmt.datasets.multi30k()
    model = kerasmt.Translator.from_preset(DEFAULT_PRESET, seed=0)
    before = kerasmt.evaluate(model, data.test).bleu
    model.fit(data.train.sample(pairs), minutes=minutes, verbose=0)
    after = kerasmt.evaluate(model, data.test).bleu
    return markdown("Multi30k test 2016", {"Before": {"BLEU": before}, "After": {"BLEU": after}})
