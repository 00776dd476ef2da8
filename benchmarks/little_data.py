"""What the automatic settings and back-translation gain on subsets of Multi30k English-French.

    python -m benchmarks.little_data [--pairs 3000 8000] [--only automatic ...]

Run it again to resume. The table holds every run that is in the folder.
"""

import argparse
import functools
import time
from pathlib import Path
from typing import Any

import kerasmt
from benchmarks.runs import markdown, remembered
from kerasmt.saving.zoo import read_json

EPOCHS = {3000: 10, 8000: 6}
# The two middle ones each take a setting that suits 160,000 pairs.
VARIANTS: dict[str, dict[str, Any]] = {
    "automatic": {},
    "large-vocabulary": {"vocabulary_size": 8000},
    "low-dropout": {"dropout": 0.1},
    "back-translation": {},
}


def fitted(corpus: Any, epochs: int, **options: Any) -> Any:
    model = kerasmt.Translator.from_corpus(corpus, seed=0, **options)
    model.fit(corpus, epochs=epochs, verbose=2)
    return model


def measure(data: Any, pairs: int, variant: str) -> dict[str, float]:
    corpus, epochs, start = data.train.sample(pairs), EPOCHS[pairs], time.process_time()
    if variant == "back-translation":
        french = data.train.without(corpus).sample(2 * pairs).targets
        corpus += fitted(corpus.reversed(), epochs).back_translate(french)
        epochs = -(-epochs // 2)
    model = fitted(corpus, epochs, **VARIANTS[variant])
    return {
        "Core minutes": (time.process_time() - start) / 60,
        "Validation BLEU": kerasmt.evaluate(model, data.validation).bleu,
        "Test BLEU": kerasmt.evaluate(model, data.test).bleu,
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--output", type=Path, default=Path("runs/little_data"))
    parser.add_argument("--pairs", type=int, nargs="+", choices=EPOCHS, default=EPOCHS)
    parser.add_argument("--only", nargs="+", choices=VARIANTS, default=VARIANTS)
    options = parser.parse_args()
    data = kerasmt.datasets.multi30k()
    for pairs in options.pairs:
        for variant in options.only:
            run = functools.partial(measure, data, pairs, variant)
            remembered(options.output / f"{pairs} {variant}.json", run)
    results = sorted(options.output.glob("*.json"))
    print(markdown("Pairs and settings", {path.stem: read_json(path) for path in results}))


if __name__ == "__main__":
    main()
