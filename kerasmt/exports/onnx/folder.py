"""Writing an ONNX export's folder, once its graphs are seen to agree with the model."""

import json
import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from kerasmt._support import atomic
from kerasmt._support.options import check_count
from kerasmt._support.version import __version__
from kerasmt.exports.onnx.graphs import DecoderFunctions, converted
from kerasmt.exports.onnx.peaks import steady_peaks
from kerasmt.exports.onnx.shortlist import shortlist_graphs
from kerasmt.exports.onnx.stock_layers import in_plain_forms
from kerasmt.exports.onnx.weights import WeightsFile
from kerasmt.models.backbone import Backbone
from kerasmt.prose.modes import Mode
from kerasmt.runtime import folder
from kerasmt.runtime.graphs import DecoderGraphs
from kerasmt.saving import card
from kerasmt.text.preprocessor import TranslatorPreprocessor
from kerasmt.tokens.folding import FOLDS
from kerasmt.tokens.kinds import as_file
from kerasmt.tokens.requests import SearchSettings

_TOLERANCE = 1e-3
_TRIAL_SOURCES = np.array([[2, 1, 2, 2, 1, 0, 0], [1, 2, 0, 0, 0, 0, 0]], np.int32)


def _agrees(functions: DecoderFunctions, graphs: DecoderGraphs) -> bool:
    """A converter may give a graph that runs and is wrong. Each side feeds itself three steps."""
    ours, theirs = functions.encode(_TRIAL_SOURCES), graphs.encode(_TRIAL_SOURCES)
    for token in (0, 2, 1):
        theirs["token_ids"] = ours["token_ids"] = np.full(theirs["log_prior"].size, token, np.int32)
        theirs |= graphs.step(theirs)
        inputs = (ours[spec.name] for spec in functions.step.input_signature)
        ours |= {name.removeprefix("next_"): new for name, new in functions.step(*inputs).items()}
        if not all(
            np.allclose(ours[name], theirs[name], _TOLERANCE, _TOLERANCE)
            for name in ("log_probs", "log_prior", "forced_length")
        ):
            return False
    return True


def _graph_files(
    backbones: Sequence[Backbone], in_int8: bool, source_size: int, shortlist: int | None
) -> dict[str, bytes]:
    functions = DecoderFunctions(backbones)
    refusal = "This model does not convert to ONNX: {}. Export a SavedModel."
    try:
        with in_plain_forms(backbones):
            plain = DecoderFunctions(backbones)
            models = [converted(plain.encode), converted(plain.step)]
        graphs = DecoderGraphs(*(model.SerializeToString() for model in models))
        with tf.device("CPU"):  # a GPU may round its products, and fail a sound graph
            agrees = _agrees(functions, graphs)
    except Exception as error:  # neither library has one class for its errors
        raise ValueError(refusal.format(str(error).strip().partition("\n")[0][:300])) from error
    if not agrees:
        raise ValueError(refusal.format("the converted graphs give other probabilities"))
    weights, files, names = WeightsFile(in_int8), {}, [folder.ENCODE_FILE, folder.STEP_FILE]
    peaks = steady_peaks(models, source_size) if in_int8 else [{}, {}]
    if shortlist:
        peaks += [peaks[1], {}]
        models += shortlist_graphs(models[1], graphs, source_size, shortlist, in_int8)
        names += [folder.SHORT_STEP_FILE, folder.SHORTLIST_FILE]
    for name, model, own_peaks in zip(names, models, peaks, strict=True):
        weights.take_from(model, own_peaks)
        files[name] = model.SerializeToString()
    return files | {folder.WEIGHTS_FILE: bytes(weights.content)}


def _outdated_files(path: Path, new_names: Collection[str]) -> list[Path]:
    """The files that only an earlier export wrote, and that nobody has changed since."""
    try:
        checksums = dict(folder.read_settings(path)["sha256"])
    except (FileNotFoundError, KeyError, TypeError, ValueError):
        return []
    names = checksums.keys() - new_names
    listed = (file for file in atomic.entries(path) if file.name in names and file.is_file())
    return [file for file in listed if folder.checksum(file.read_bytes()) == checksums[file.name]]


def export_onnx(
    backbones: Sequence[Backbone],
    preprocessor: TranslatorPreprocessor,
    path: str | os.PathLike[str],
    search: SearchSettings,
    quantization: str | None,
    shortlist: int | None,
    prose: Mode,
    languages: tuple[str, str] | None,
) -> None:
    """Replace the files of an earlier export, and keep whatever else its folder holds."""
    path = Path(path)
    if path.is_file() or (atomic.entries(path) and not folder.is_export(path)):
        raise FileExistsError(
            f"{path} is not an ONNX export, and holds other files. Choose a new folder."
        )
    if shortlist is not None:
        check_count("shortlist", shortlist, most=preprocessor.target_tokenizer.vocabulary_size())
    tokenizers: dict[str, dict[str, Any]] = {}
    files: dict[str, bytes] = {}
    for side in ("source", "target"):
        tokenizer = getattr(preprocessor, f"{side}_tokenizer")
        suffix, content = as_file(tokenizer)
        name = next((name for name, same in files.items() if same == content), f"{side}.{suffix}")
        files[name] = content
        tokenizers[side] = {key: getattr(tokenizer, key) for key in ("kind", "lowercase", "prose")}
        tokenizers[side]["file"] = name
    source_size = preprocessor.source_tokenizer.vocabulary_size()
    in_int8 = quantization != "float32"
    files |= _graph_files(backbones, in_int8, source_size, shortlist)
    settings = {
        "format_version": folder.FORMAT_VERSION,
        "kerasmt_version": __version__,
        "quantization": "int8" if in_int8 else None,
        "seven_bit_weights": in_int8,
        "shortlist": shortlist and int(shortlist),
        "prose": prose,
        "languages": languages,
        "beam_size": search.beam_size,
        "length_penalty": search.length_penalty,
        "max_length": search.max_length and int(search.max_length),
        "no_repeat_ngram_size": search.no_repeat_ngram_size,
        "length_ratio": preprocessor.length_ratio,
        "tokenizers": tokenizers,
        "folds": FOLDS if preprocessor.source_tokenizer.prose else [],
        "familiar_words": preprocessor.source_tokenizer.familiar_words,
        "sha256": {name: folder.checksum(content) for name, content in files.items()},
    }
    files[folder.SETTINGS_FILE] = (json.dumps(settings, indent=2) + "\n").encode()
    if card.may_write(path):
        files[card.FILE] = card.of_export(backbones, quantization or "int8", languages).encode()
    outdated = _outdated_files(path, files)
    with atomic.replacing_files(path, first=folder.SETTINGS_FILE) as staging:
        for name, content in files.items():
            (staging / name).write_bytes(content)
    for file in outdated:
        file.unlink()
