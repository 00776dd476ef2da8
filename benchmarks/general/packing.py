"""A design and its token ids as files for `on_jax`, and that run's weights as a preset.

    python -m benchmarks.general.packing pack DESIGN [--reverse]
    python -m benchmarks.general.packing finish DESIGN [--reverse]

The ids come in parts of under 50 MB. Each is an even sample of the text, so any of them will do.
"""

import argparse
import json
import zipfile
from pathlib import Path
from typing import Any

import keras
import numpy as np

import kerasmt
from benchmarks.general import text
from benchmarks.general.designs import DESIGNS
from benchmarks.general.races import stored_tokenizers, validation_scores
from kerasmt import atomic
from kerasmt.text.batches import trainable_rows
from kerasmt.text.cache import tokenize_corpus
from kerasmt.training.optimizer import innermost

_TOKENS_IN_A_PART = 30_000_000


def pack(model: Any, pairs: kerasmt.ParallelCorpus, folder: Path) -> None:
    examples = tokenize_corpus(model.preprocessor, pairs, verbose=True)
    rows, _ = trainable_rows(examples, model.preprocessor.max_length)
    count = sum(int(side.lengths.sum()) for side in examples.values()) // _TOKENS_IN_A_PART + 1
    with atomic.replacing_files(folder) as staging:
        for part in range(count):
            kept = np.isin(np.arange(len(pairs)), rows[part::count])
            with zipfile.ZipFile(staging / f"ids-{part}.npz", "w", zipfile.ZIP_LZMA) as archive:
                for name, side in examples.items():
                    chosen = side.select(kept)
                    for field in ("values", "lengths"):
                        with archive.open(f"{name}.{field}.npy", "w") as member:
                            np.save(member, getattr(chosen, field).astype(np.uint16))
        for name, tokenizer in model.preprocessor.tokenizers().items():
            (staging / f"{name}.model").write_bytes(tokenizer.pieces.serialized_model_proto())
        optimizer = innermost(model.optimizer)
        design = keras.saving.serialize_keras_object(
            {"backbone": model.backbone, "optimizer": optimizer}
        )
        (staging / "design.json").write_text(json.dumps(design), encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("action", choices=["pack", "finish"])
    parser.add_argument("design", choices=DESIGNS)
    parser.add_argument("--reverse", action="store_true")
    options = parser.parse_args()
    design, languages = DESIGNS[options.design], ("fr", "en") if options.reverse else ("en", "fr")
    folder = text.FOLDER / options.design / f"{'_'.join(languages)}-jax"
    pairs = text.training_text().reversed() if options.reverse else text.training_text()
    model = design.build(pairs, stored_tokenizers(design))
    if options.action == "pack":
        pack(model, pairs, folder)
    else:
        model.backbone.load_weights(folder / "trained.weights.h5")
        model.save_to_preset(folder / "preset")
        print(validation_scores(model, *languages))
    print(f"Wrote to {folder}.")


if __name__ == "__main__":
    main()
