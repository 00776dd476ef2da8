"""The Tatoeba attention preset fine-tuned on another domain."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import kerasmt
from benchmarks.runs import markdown
from recipes.tatoeba import TATOEBA_PRESET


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
