"""The features of a neural model, through each interface that has them."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import requests

import kerasmt
from benchmarks.features.inputs import (
    GENERAL,
    SMALL,
    Text,
    export,
    exported,
    new_path,
    server,
    tenfold,
    translator,
)
from benchmarks.features.table import (
    COMMAND,
    LIGHT,
    PYTHON,
    SAVED_MODEL,
    SERVER,
    Feature,
    Job,
    command,
)
from benchmarks.serving import client, serving
from kerasmt._support.startup import import_quietly

SENTENCE = "Where did you put my keys?"
PRESETS = SMALL, GENERAL
ENSEMBLE = SMALL, SMALL
SAMPLES = 10


def _first_step(task: Any, pairs: kerasmt.ParallelCorpus) -> None:
    task.from_corpus(pairs, seed=0).fit(pairs, steps_per_epoch=1, verbose=0)


def _train_by_command(*files: Path) -> None:
    """No budget gives fewer than two steps. An old folder would resume, so each run gets one."""
    command("train", "--train", *files, "--output", new_path(), "--minutes", 1e-6)()


def _opened(folder: Path) -> Callable[..., Any]:
    import_quietly("tensorflow_text")
    tf = import_quietly("tensorflow")
    loaded = tf.saved_model.load(str(folder))

    def call(signature: str = "serving_default", **texts: list[str]) -> Any:
        return loaded.signatures[signature](**{k: tf.constant(v) for k, v in texts.items()})

    return call


@cache
def _saved_model(*presets: str) -> Callable[..., Any]:
    return _opened(exported("tf_saved_model", *presets))


_light = cache(kerasmt.runtime.load)


def _upload(port: int, page: Path) -> None:
    files = {"file": (page.name, page.read_bytes())}
    fields = {"source": "en", "target": "fr"}
    answer = requests.post(f"http://127.0.0.1:{port}/translate_file", fields, files=files)
    answer.raise_for_status()
    requests.get(answer.json()["translatedFileUrl"]).raise_for_status()


def _translate_page(model: Any, page: Path) -> None:
    kerasmt.translate_file(model, page, new_path(".html"))


def _export(format: str, preset: str) -> Job:
    translator(preset)  # loading has rows of its own
    return partial(export, format, preset)


def _saved(preset: str) -> Path:
    translator(preset).save(path := new_path(".keras"))
    return path


def _cold(load: Callable[[Any], Any], path: Any) -> Job:
    return lambda: load(path).translate(SENTENCE)


def _cold_saved_model(folder: Path) -> None:
    _opened(folder)(source=[SENTENCE])


def _cold_server(folder: Path) -> None:
    with serving("--model", str(folder)) as (port, _):
        client(port, [{"q": SENTENCE}])


def _load_keras_file(path: Path) -> Any:
    return import_quietly("keras").saving.load_model(path)


def _translating(title: str, inputs: tuple[Text, Text], *presets: str) -> Feature:
    """A general preset brings its own graphs, which the command and the server then run."""

    def graphs() -> str:
        return GENERAL if presets == (GENERAL,) else str(exported("onnx", *presets))

    models = [word for preset in presets for word in ("--model", preset)]
    return Feature(
        title,
        inputs,
        {
            PYTHON: lambda text: partial(translator(*presets).translate, text.sources),
            COMMAND: lambda text: command("translate", *models, stdin=text.files[0]),
            LIGHT: lambda text: partial(_light(graphs()).translate, text.sources),
            SAVED_MODEL: lambda text: partial(_saved_model(*presets), source=text.sources),
            SERVER: lambda text: partial(
                client, server("--model", graphs()), [{"q": text.sources}]
            ),
        },
    )


FEATURES = {
    "fit": Feature(
        "From 5,000 or 50,000 pairs to `fit`'s first step",
        tenfold(5000),
        {
            PYTHON: lambda text: partial(_first_step, kerasmt.Translator, text.pairs),
            "Command, with a second step and saving": lambda text: partial(
                _train_by_command, *text.files
            ),
        },
        warms_up=False,
    ),
    "saving": Feature(
        "Saving the small or the general model",
        PRESETS,
        {
            "Python, a preset": lambda name: partial(translator(name).save_to_preset, new_path()),
            "Python, `.keras`": lambda name: partial(translator(name).save, new_path(".keras")),
        },
    ),
    "exporting": Feature(
        "Exporting either",
        PRESETS,
        {
            "Python, ONNX in int8": partial(_export, "onnx"),
            "Python, a SavedModel": partial(_export, "tf_saved_model"),
            "Command, a SavedModel": lambda name: command(
                "export", "--model", name, "--output", new_path(), "--format", "tf_saved_model"
            ),
        },
        warms_up=False,
    ),
    "loading": Feature(
        "Loading either, and translating a sentence",
        PRESETS,
        {
            "Python, a preset": lambda name: _cold(kerasmt.Translator.from_preset, name),
            "Python, `.keras`": lambda name: _cold(_load_keras_file, _saved(name)),
            "Command, `.keras`": lambda name: command(
                "translate", "--model", _saved(name), SENTENCE
            ),
            "Command, ONNX": lambda name: command(
                "translate", "--model", exported("onnx", name), SENTENCE
            ),
            LIGHT: lambda name: _cold(kerasmt.runtime.load, exported("onnx", name)),
            SAVED_MODEL: lambda name: partial(_cold_saved_model, exported("tf_saved_model", name)),
            SERVER: lambda name: partial(_cold_server, exported("onnx", name)),
        },
        warms_up=False,
    ),
    "translating": _translating("Translating 10 or 100 sentences", tenfold(10), GENERAL),
    "scoring": Feature(
        "Scoring 30 or 300 pairs",
        tenfold(30),
        {
            PYTHON: lambda text: partial(translator(GENERAL).score, text.sources, text.targets),
            COMMAND: lambda text: command("score", "--model", GENERAL, *text.files),
            SAVED_MODEL: lambda text: partial(
                _saved_model(GENERAL), "score", source=text.sources, target=text.targets
            ),
        },
    ),
    "evaluating": Feature(
        "Evaluating on 10 or 100 pairs",
        tenfold(10),
        {
            PYTHON: lambda text: partial(kerasmt.evaluate, translator(GENERAL), text.pairs),
            COMMAND: lambda text: command("evaluate", "--model", GENERAL, "--test", *text.files),
            LIGHT: lambda text: partial(kerasmt.evaluate, _light(GENERAL), text.pairs),
        },
    ),
    "sampling": Feature(
        "Drawing ten samples for each of 5 or 50 sentences",
        tenfold(5),
        {
            PYTHON: lambda text: partial(
                translator(GENERAL).candidates,
                text.sources,
                SAMPLES,
                method="sample",
                num_samples=SAMPLES,
                seed=0,
            ),
            COMMAND: lambda text: command(
                *["translate", "--sample", "--n-best", SAMPLES, "--num-samples", SAMPLES],
                *["--seed", 0],
                stdin=text.files[0],
            ),
        },
    ),
    "ensembles": _translating(
        "An ensemble of two small models, on 10 or 100 sentences", tenfold(10), *ENSEMBLE
    ),
    "documents": Feature(
        "A web page of 10 or 100 paragraphs",
        tenfold(10),
        {
            PYTHON: lambda text: partial(_translate_page, translator(GENERAL), text.page),
            COMMAND: lambda text: command(
                "translate", "--file", text.page, "--output", new_path(".html"), "--overwrite"
            ),
            LIGHT: lambda text: partial(_translate_page, _light(GENERAL), text.page),
            SERVER: lambda text: partial(_upload, server("--model", GENERAL), text.page),
        },
    ),
}
