"""`kerasmt train`: reads the options and the text. `training_run` does the training."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

from kerasmt._support import startup
from kerasmt._support.options import check_choice, check_positive
from kerasmt._support.trust import naming_damage
from kerasmt.cli.console import report
from kerasmt.cli.corpus_options import Columns, Encoding, Keep
from kerasmt.cli.loading import read_corpus
from kerasmt.cli.run_config import Config, as_toml, configured_assignments
from kerasmt.cli.run_folder import RunFolder
from kerasmt.models import LANGUAGE_MODELS, TRANSLATION_MODELS
from kerasmt.saving import zoo

MODELS = TRANSLATION_MODELS | LANGUAGE_MODELS
STRATEGIES = ("auto", "one-device", "mirrored", "multi-worker")
_FEWEST_TO_SPLIT, _MOST_TO_HOLD_OUT = 100, 300


def train(
    context: typer.Context,
    train: Annotated[
        list[Path], typer.Option(metavar="FILE [FILE]", help="One file of pairs, or two aligned.")
    ],
    output: Annotated[
        Path, typer.Option(metavar="DIR", help="Gets the best model. Give it again to resume.")
    ],
    model: Annotated[
        str | None,
        typer.Option(help=f"The network: {', '.join(MODELS)}. By default attention."),
    ] = None,
    validation: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE [FILE]", help="Other text, which chooses the best epoch."),
    ] = None,
    preset: Annotated[
        str | None,
        typer.Option(
            "--from",
            metavar="PRESET",
            help="Fine-tune this model. For other --languages, it gets new subwords.",
        ),
    ] = None,
    languages: Annotated[
        tuple[str, str] | None,
        typer.Option(metavar="SOURCE TARGET", help="A translator's BCP 47 tags, such as en de."),
    ] = None,
    monolingual: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Sentences in the target language, to back-translate."),
    ] = None,
    epochs: Annotated[
        int | None,
        typer.Option(min=1, help="Passes over the text: by default 2 to 40, fewer for more."),
    ] = None,
    minutes: Annotated[float | None, typer.Option(help="Train to this time budget.")] = None,
    patience: Annotated[
        int | None, typer.Option(min=1, help="Stop after this many epochs without a gain.")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Repeats a run in epochs.")] = None,
    assignments: Annotated[
        list[str] | None,
        typer.Option(
            "--set",
            metavar="NAME=VALUE ...",
            help="An option of from_corpus or of the model; or learning_rate, cooldown, "
            "label_smoothing, gradient_accumulation_steps, batch_size or batch_tokens.",
        ),
    ] = None,
    validation_minutes: Annotated[
        float, typer.Option(help="Within a long epoch, also validate this often.")
    ] = 15.0,
    clean: Annotated[
        bool,
        typer.Option("--clean", help="Leave out the pairs that `kerasmt corpus --clean` would."),
    ] = False,
    keep: Keep = None,
    config: Config = None,
    strategy: Annotated[str, typer.Option(help=f"The devices: {', '.join(STRATEGIES)}.")] = "auto",
    columns: Columns = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Train a translator or a language model, as a preset."""
    from kerasmt.prose.languages import checked_languages  # slow for every command's start

    check_choice("strategy", strategy, STRATEGIES)
    if minutes is not None:
        check_positive("--minutes", minutes)
    check_positive("--validation-minutes", validation_minutes)
    if preset and model:
        raise ValueError("Give --model or --from, not both: a preset is a model already.")
    metadata = zoo.read_metadata(zoo.locate(preset)) if preset else {}
    if preset:
        translates = metadata.get("task") == "Translator"
    else:
        model = model or "attention"
        check_choice("model", model, MODELS)
        translates = model in TRANSLATION_MODELS
    if (clean and not translates) or (keep and not clean):
        raise ValueError("--clean is for pairs, and --keep needs --clean.")
    if (languages or monolingual) and not translates:
        raise ValueError("--languages and --monolingual are for a translator.")
    languages = checked_languages(languages)
    options = dict(map(_parse_assignment, [*configured_assignments(context), *(assignments or [])]))
    assigned = options.pop("seed", None)
    seed = assigned if seed is None else seed

    direction = languages or metadata.get("task_options", {}).get("languages")
    corpus = read_corpus(train, translates, columns, encoding, direction)
    if clean:
        count, corpus = len(corpus), corpus.clean(keep=keep or ())
        report(f"Cleaning kept {len(corpus):,} of {count:,} pairs.")
        if not len(corpus):
            raise ValueError("No pair is left. See why with `kerasmt corpus --clean`.")
    is_transfer = bool(preset and languages and _is_transfer(preset, languages, corpus))
    held_out = (
        read_corpus(validation, translates, columns, encoding, direction) if validation else None
    )
    if held_out:
        _warn_of_overlap(corpus, held_out, translates)
    elif is_transfer and len(corpus) >= _FEWEST_TO_SPLIT:
        corpus, held_out = corpus.split(min(len(corpus) // 10, _MOST_TO_HOLD_OUT))
        report(f"With no --validation, {len(held_out):,} pairs are held out to measure the model.")
    if patience and not held_out:
        raise ValueError("--patience needs --validation.")
    text = read_corpus([monolingual], False, None, encoding) if monolingual else None
    settings = options | {
        "model": model,
        "from": preset,
        "seed": seed,
        "train": corpus.fingerprint(),
        "validation": held_out.fingerprint() if held_out else None,
        "monolingual": text.fingerprint() if text else None,
        "start_from": list(languages or ()) if is_transfer else None,
    }
    folder = RunFolder(output)
    folder.check(settings)

    startup.import_text_stack()
    from kerasmt.cli.training_run import TrainingRun
    from kerasmt.training.recipe import suitable_epochs

    is_fine_tuning = bool(preset) and not is_transfer
    epochs = epochs or suitable_epochs(len(corpus), bool(minutes), is_fine_tuning, is_transfer)

    def described(drawn_seed: int) -> str:
        return as_toml(context, options, epochs=epochs, seed=drawn_seed)

    run = TrainingRun(folder, settings, options, translates, corpus, held_out, described, languages)
    budget = {"epochs": epochs, "minutes": minutes, "validation_minutes": validation_minutes}
    run.start_or_resume(strategy, patience, monolingual=text, **budget)


def _is_transfer(preset: str, languages: Sequence[str], corpus: Any) -> bool:
    """Canadian French is still French. If the preset names no languages, its subwords tell."""
    from kerasmt.tokens.extending import suits  # slow for every command's start
    from kerasmt.tokens.kinds import tokenizer_from_json
    from kerasmt.tokens.subwords import Subwords

    folder = zoo.locate(preset)
    if held := zoo.read_metadata(folder).get("task_options", {}).get("languages"):
        pairs = zip(languages, held, strict=True)
        return any(one.partition("-")[0] != other.partition("-")[0] for one, other in pairs)
    with naming_damage(path := folder / "preprocessor.json"):
        config, sample = zoo.read_json(path)["config"], corpus.sample(1000)
        sides = {"source_tokenizer": sample.sources, "target_tokenizer": sample.targets}
        found = [(tokenizer_from_json(json.dumps(config[key])), sides[key]) for key in sides]
    return any(isinstance(each, Subwords) and not suits(each, texts) for each, texts in found)


def _parse_assignment(assignment: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in assignment.partition("="))
    if not (name and equals and value):
        raise ValueError(f"--set takes NAME=VALUE, such as hidden_dim=256, not {assignment!r}.")
    if name == "model":
        raise ValueError("Choose the model with --model.")
    for parse in (int, float, lambda word: json.loads(word.lower().replace("none", "null"))):
        try:
            return name.replace("-", "_"), parse(value)
        except ValueError:
            continue
    return name.replace("-", "_"), value


def _warn_of_overlap(corpus: Any, held_out: Any, translates: bool) -> None:
    def keys(text: Any) -> Any:
        return (source for source, _ in text) if translates else iter(text)

    seen = set(filter(str.strip, keys(held_out))).intersection(keys(corpus))
    if count := sum(key in seen for key in keys(held_out)):
        report(
            f"Warning: {count:,} of {len(held_out):,} validation "
            f"{'sources' if translates else 'sentences'} also occur in the training set, "
            "which flatters the validation scores."
        )
