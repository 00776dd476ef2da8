"""Opening whatever `--model` names, and the text that it reads."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from kerasmt._support import startup
from kerasmt._support.options import MAX_BEAM
from kerasmt.cli.corpus_options import read_pairs
from kerasmt.corpora import read_text
from kerasmt.runtime.folder import is_export, is_light_preset
from kerasmt.saving import hub, zoo

Model = Annotated[
    str,
    typer.Option(metavar="NAME_OR_PATH", help="A name in the zoo, a preset's folder, or a file."),
]
Prose = Annotated[
    bool | None,
    typer.Option(
        "--prose/--raw",
        help="Take any text, or give each line to the model as it is. By default, as it was saved.",
        show_default=False,
    ),
]
BeamSize = Annotated[
    int,
    typer.Option(min=1, max=MAX_BEAM, help="How many translations the search keeps. 1 is greedy."),
]
LengthPenalty = Annotated[
    float | None,
    typer.Option(min=0, help="Higher favours longer translations. By default the model's own."),
]

_ABILITIES = {
    "candidates": "list or sample translations",
    "export": "be exported",
    "generate": "generate text",
    "score": "score a text",
    "translate": "translate",
}


def load_model(name_or_path: str, ability: str = "score", *others: str) -> Any:
    """Open a preset, an export, a `.keras` file or a baseline that has any of the named methods.

    A general preset that need only translate runs without TensorFlow, which starts far sooner.
    """
    model = _opened(name_or_path, ability, others)
    if any(hasattr(model, method) for method in (ability, *others)):
        return model
    if is_export(Path(name_or_path)):
        raise ValueError(
            f"{name_or_path} is an ONNX export, which cannot {_ABILITIES[ability]}. "
            "Use the model that it was made from, in the full install."
        )
    kind = type(model).__name__
    raise ValueError(f"{name_or_path} cannot {_ABILITIES[ability]}, since its kind is {kind}.")


def _opened(name_or_path: str, ability: str, others: Sequence[str]) -> Any:
    """Each kind of model is imported only when it is asked for, since some take seconds."""
    path = Path(name_or_path)
    if path.suffix == ".keras" and not path.is_dir():
        startup.import_text_stack()
        from kerasmt.saving.keras_file import read_keras_file

        return read_keras_file(path, compile=False)
    if is_export(path) or (is_light_preset(name_or_path) and (ability, *others) == ("translate",)):
        from kerasmt.runtime import load as load_export

        return load_export(path)
    if path.is_file():
        from kerasmt.baselines import load as load_baseline

        return load_baseline(path)
    if not name_or_path.startswith(hub.PREFIX):
        zoo.locate(name_or_path)  # a mistyped name is no reason to install TensorFlow
    startup.require_full_install(f"To {_ABILITIES[ability]}, {name_or_path}")
    kind = zoo.read_metadata(zoo.locate(name_or_path)).get("task")
    startup.import_text_stack()
    from kerasmt.tasks.language_model import LanguageModel
    from kerasmt.tasks.translator import Translator

    return (LanguageModel if kind == "LanguageModel" else Translator).from_preset(name_or_path)


def load_models(names_or_paths: Sequence[str], ability: str) -> Any:
    """One model, or an ensemble of several translators."""
    if len(names_or_paths) == 1:
        return load_model(names_or_paths[0], ability)
    members = [load_model(name, "candidates") for name in names_or_paths]
    from kerasmt.tasks.ensemble import Ensemble

    return Ensemble(members)


def reads_sources(model: Any) -> bool:
    return hasattr(model, "source_tokenizer")


def read_corpus(
    files: Sequence[Path],
    pairs: bool,
    columns: tuple[str, str] | None,
    encoding: str,
    languages: Sequence[str] | None = None,
) -> Any:
    """Pairs for a translator, or text for a language model."""
    if pairs:
        return read_pairs(files, columns, encoding, languages)
    if len(files) != 1 or columns:
        raise ValueError("A language model reads one file of text, with a sentence on each line.")
    return read_text(files[0], encoding=encoding)
