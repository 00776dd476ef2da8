"""The Tatoeba attention preset beside `t5-small`, and fine-tuned on another domain."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sacrebleu import corpus_bleu

import kerasmt
from benchmarks.peers.environment import serving
from benchmarks.runs import markdown
from kerasmt.evaluation.references import ReferenceSet
from recipes.tatoeba import TATOEBA_PRESET
from recipes.tatoeba.recipes import Recipe

_T5_BATCH = 32


def beside_t5(news: Path) -> str:
    """BLEU and sentences a second at beam 5. Both sides get the sources sorted by length."""
    sets = {
        name: ReferenceSet.of(sorted(test.items(), key=lambda item: len(item[0])))
        for name, test in Recipe(TATOEBA_PRESET).test_sets(news).items()
    }
    rows: dict[str, dict[str, float]] = {}
    with serving("t5.py") as ask:

        def t5(sources: Sequence[str]) -> list[str]:
            batches = (sources[i : i + _T5_BATCH] for i in range(0, len(sources), _T5_BATCH))
            return [text for batch in batches for text in json.loads(ask(json.dumps(batch)))]

        ours = kerasmt.Translator.from_preset(TATOEBA_PRESET, prose=False).translate
        systems: dict[str, Any] = {TATOEBA_PRESET: ours, "t5-small": t5}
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


def fine_tuning(sizes: Sequence[int] = (300, 2000)) -> str:
    """What the manual's two-minute command gains on captions, and keeps of Tatoeba."""
    captions, everyday = kerasmt.datasets.multi30k(), kerasmt.datasets.tatoeba().test.references()

    def scores(preset: str | Path) -> dict[str, float]:
        model = kerasmt.Translator.from_preset(preset, prose=False)
        tests = {"Multi30k test 2016": captions.test, "Tatoeba test": everyday}
        return {name: kerasmt.evaluate(model, test).bleu for name, test in tests.items()}

    rows = {"None": scores(TATOEBA_PRESET)}
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder:
            text, output = Path(folder, "mine.jsonl"), Path(folder, "tuned")
            lines = (json.dumps({"en": e, "fr": f}) for e, f in captions.train.sample(size))
            text.write_text("\n".join(lines), encoding="utf-8")
            command = [
                sys.executable,
                "-m",
                "kerasmt",
                "train",
                "--from",
                TATOEBA_PRESET,
                "--minutes",
                "2",
            ]
            subprocess.run([*command, "--train", text, "--output", output], check=True)
            rows[f"{size:,}"] = scores(output)
    return markdown("Captions", rows)
