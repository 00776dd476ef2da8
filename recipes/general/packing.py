"""Token ids and designs as files for `on_jax`, and that run's weights as a preset.

    python -m recipes.general.packing pack DESIGN [DESIGN ...] --words N
    python -m recipes.general.packing finish DESIGN [DESIGN ...] --words N [--reverse]

The ids come in parts of under 50 MB. Each is an even sample of the text, so any of them will do.
`finish` scores each stage of a run, and leaves the last one for `ship`.
"""

import argparse
import json
import zipfile
from pathlib import Path
from typing import Any

import keras
import numpy as np

import kerasmt
from benchmarks.runs import markdown, remembered
from kerasmt._support import atomic
from kerasmt.saving.weights_file import load_weights
from kerasmt.text.tokenizing import tokenize_corpus
from kerasmt.tokens.batches import trainable_rows
from kerasmt.training.optimizer import innermost
from recipes.general.designs import DESIGNS
from recipes.general.folders import PACKED, jax_folder, languages_of, run_folder
from recipes.general.record import write_recipe
from recipes.general.validation import validation_scores

_TOKENS_IN_A_PART = 30_000_000
PAIRS, SUBWORDS = 5_000_000, 16_000


def stored_tokenizers(pairs: kerasmt.ParallelCorpus) -> Any:
    def learn() -> Any:
        tokenizers = kerasmt.text.TranslatorPreprocessor.from_corpus(
            pairs, shared_vocabulary=True, vocabulary_size=SUBWORDS, prose=True
        )
        return keras.saving.serialize_keras_object(tokenizers)

    return keras.saving.deserialize_keras_object(remembered(PACKED / "tokenizers.json", learn))


def pack_text(preprocessor: Any, pairs: kerasmt.ParallelCorpus, folder: Path) -> None:
    examples = tokenize_corpus(preprocessor, pairs, verbose=True)
    rows, _ = trainable_rows(examples, preprocessor.max_length)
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
        for name, tokenizer in preprocessor.tokenizers().items():
            (staging / f"{name}.model").write_bytes(tokenizer.pieces.serialized_model_proto())


def pack_design(model: Any, path: Path) -> None:
    parts = {"backbone": model.backbone, "optimizer": innermost(model.optimizer)}
    with atomic.replacing_file(path) as staged:
        staged.write_text(json.dumps(keras.saving.serialize_keras_object(parts)), encoding="utf-8")


def finish(model: Any, design: str, reverse: bool, words: int) -> dict[str, dict[str, float]]:
    """Return the curve."""
    folder, curve = jax_folder(design, reverse), {}
    for stage in json.loads((folder / "stages.json").read_text()):
        place = stage["place"]
        load_weights(model.backbone, folder / f"{place['step']}.weights.h5")
        spent = {"Millions of tokens": place["tokens"] / 1e6, "Hours": place["seconds"] / 3600}
        curve[f"{place['step']:,}"] = spent | remembered(
            folder / f"{place['step']}.scores.json",
            lambda: validation_scores(model, *languages_of(reverse)),
        )
    model.save_to_preset(run_folder(design, reverse))
    arguments = design + " --reverse" * reverse
    commands = [
        f"recipes.general.packing pack {design} --words {words}",
        f"recipes.general.on_jax {arguments} --steps {place['step']}",
        f"recipes.general.packing finish {arguments} --words {words}",
    ]
    write_recipe(run_folder(design, reverse), [], commands, f"one {stage['device']}", curve, words)
    return curve


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("action", choices=["pack", "finish"])
    parser.add_argument("designs", nargs="+", choices=DESIGNS, metavar="DESIGN")
    parser.add_argument("--words", type=int, required=True, help="Distilled words to take.")
    parser.add_argument("--reverse", action="store_true")
    options = parser.parse_args()
    if options.action == "pack" and options.reverse:
        parser.error("one pack serves both directions, so leave --reverse out")
    if own := [name for name in options.designs if DESIGNS[name].shares]:
        parser.error(f"one pack serves every design, and {own[0]} mixes the corpora in its own way")
    pairs = DESIGNS[options.designs[0]].text(options.words, PAIRS, options.reverse)
    tokenizers = stored_tokenizers(pairs)
    if options.action == "pack":
        pack_text(tokenizers, pairs, PACKED)
    for name in options.designs:
        model = DESIGNS[name].build(pairs, tokenizers)
        if options.action == "pack":
            pack_design(model, PACKED / f"{name}.json")
        else:
            print(markdown(name, finish(model, name, options.reverse, options.words)))


if __name__ == "__main__":
    main()
