"""What the documented fine-tuning command gains on captions, and keeps of Tatoeba.

python -m benchmarks.fine_tuning
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import kerasmt
from benchmarks.runs import markdown

PRESET = "attention_tatoeba_en_fr"
PAIRS = (300, 2000)


def main() -> None:
    captions, everyday = kerasmt.datasets.multi30k(), kerasmt.datasets.tatoeba().test.references()

    def scores(preset: str | Path) -> dict[str, float]:
        model = kerasmt.Translator.from_preset(preset)
        tests = {"Multi30k test": captions.test, "Tatoeba test": everyday}
        return {name: kerasmt.evaluate(model, test).bleu for name, test in tests.items()}

    rows = {"None": scores(PRESET)}
    for count in PAIRS:
        with tempfile.TemporaryDirectory() as folder:
            text, output = Path(folder, "mine.jsonl"), Path(folder, "tuned")
            lines = (json.dumps({"en": e, "fr": f}) for e, f in captions.train.sample(count))
            text.write_text("\n".join(lines), encoding="utf-8")
            options = [
                "--from",
                PRESET,
                "--train",
                str(text),
                "--output",
                str(output),
                "--minutes",
                "2",
            ]
            subprocess.run([sys.executable, "-m", "kerasmt", "train", *options], check=True)
            rows[f"{count:,}"] = scores(output)
    print(markdown("Captions", rows))


if __name__ == "__main__":
    main()
