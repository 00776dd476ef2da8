"""The features that need no neural network, and their peers."""

import io
import json
import os
from functools import partial
from pathlib import Path

import sentencepiece
from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.significance import PairedTest

import kerasmt
from benchmarks.features import installing
from benchmarks.features.inputs import Text, moses_lists, new_path, scratch, tenfold, text
from benchmarks.features.table import (
    COMMAND,
    PYTHON,
    SCRIPT,
    Feature,
    Job,
    Peer,
    Program,
    command,
    script,
)
from kerasmt.tokens.subwords import Subwords

PIECES = 8000
LANGUAGE_MODEL_SENTENCES = 500


def _opusfilter(text: Text, aligns: bool) -> Job:
    """The filters nearest to the reasons of `clean`. Only alignment can find unrelated pairs."""
    unique, kept = ([str(new_path()) for _ in text.files] for _ in range(2))
    filters: list[dict[str, object]] = [
        {"LengthFilter": {"max_length": 1000}},
        {"LengthRatioFilter": {"threshold": 2, "unit": "char"}},
        {"SimilarityFilter": {"threshold": 1, "lowercase": True}},
        {"LangidFilter": {"languages": ["en", "fr"]}},
    ]
    if aligns:
        filters.append({"WordAlignFilter": {"model": 1, "src_threshold": 10, "tgt_threshold": 10}})
    steps = {
        "remove_duplicates": {"inputs": list(map(str, text.files)), "outputs": unique},
        "filter": {"inputs": unique, "outputs": kept, "filters": filters},
    }
    config = {
        "common": {"output_directory": str(scratch())},
        "steps": [{"type": kind, "parameters": each} for kind, each in steps.items()],
    }
    (path := new_path(".yaml")).write_text(json.dumps(config))
    return Program(installing.program("opusfilter"), "--overwrite", path)


def _sentencepiece_learning(texts: list[str]) -> None:
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(texts),
        model_writer=io.BytesIO(),
        model_type="bpe",
        vocab_size=PIECES,
        character_coverage=1.0,
        byte_fallback=True,
        normalization_rule_name="identity",
        num_threads=os.cpu_count(),
        minloglevel=2,
    )


def _subwords() -> Subwords:
    return Subwords.learn(text(5000).targets, PIECES)


def _systems(text: Text) -> dict[str, list[str]]:
    """Two stand-ins for translations: the references less their first word, or their last."""
    return {
        "first": [target.partition(" ")[2] for target in text.targets],
        "last": [target.rpartition(" ")[0] for target in text.targets],
    }


def _sacrebleu(systems: dict[str, list[str]], references: list[str]) -> None:
    metrics = {"BLEU": BLEU(force=True), "chrF": CHRF()}
    PairedTest(list(systems.items()), metrics, [references], "bs")()


def _lmplz(text: Text) -> Job:
    options = ["-o", 5, "-S", "200M", "-T", scratch(), "--arpa", new_path()]
    return Program(installing.kenlm() / "lmplz", *options, "--text", text.files[0])


def _eflomal(text: Text, *options: object) -> Job:
    """One direction and one sampler, like ours. Its nearest model is IBM 1 and then an HMM."""
    sources, targets = text.lowercased_files
    files = ["-s", sources, "-t", targets, "-f", new_path(), "--overwrite"]
    return Program(installing.program("eflomal-align"), "--n-samplers", 1, *files, *options)


def _tune(arpa: Path, lists: Path, references: Path) -> None:
    rescorer = kerasmt.Rescorer({"lm": kerasmt.baselines.load(arpa)})
    rescorer.fit(kerasmt.read_nbest(lists), list(kerasmt.read_text(references)))


def _tune_by_command(count: int) -> Job:
    lists, references = moses_lists(count)
    files = ["--n-best", lists, "--references", references, "--weights", new_path(".json")]
    return command("rescore", "--model", text(LANGUAGE_MODEL_SENTENCES).arpa, "--tune", *files)


_KNESER_NEY = (
    "kerasmt.baselines.KneserNey.from_corpus(kerasmt.read_text(argv[1]), 5).to_arpa(argv[2])"
)
_IBM_2 = (
    "pairs = kerasmt.read_parallel(*argv[1:]); "
    "print(*kerasmt.baselines.IBMModel2.from_corpus(pairs).align(pairs.sources, pairs.targets))"
)

FEATURES = {
    "reading": Feature(
        "Reading 10,000 or 100,000 pairs",
        tenfold(10_000),
        {
            PYTHON: lambda text: partial(kerasmt.read_parallel, *text.files),
            COMMAND: lambda text: command("corpus", *text.files),
        },
    ),
    "cleaning": Feature(
        "Cleaning 1,000 or 10,000 pairs",
        tenfold(1000),
        {
            PYTHON: lambda text: text.pairs.clean,
            COMMAND: lambda text: command(
                "corpus", *text.files, "--clean", "--output", new_path(".jsonl")
            ),
        },
        {
            "OpusFilter": Peer(COMMAND, partial(_opusfilter, aligns=True)),
            "OpusFilter, without alignment": Peer(COMMAND, partial(_opusfilter, aligns=False)),
        },
    ),
    "subwords": Feature(
        "Learning subwords from 10,000 or 100,000 sentences",
        tenfold(10_000),
        {PYTHON: lambda text: partial(Subwords.learn, text.targets, PIECES)},
        {
            "SentencePiece": Peer(
                PYTHON, lambda text: partial(_sentencepiece_learning, text.targets)
            )
        },
    ),
    "tokenizing": Feature(
        "Tokenizing 5,000 or 50,000 sentences",
        tenfold(5000),
        {PYTHON: lambda text: partial(_subwords().encode, text.targets)},
        {
            "SentencePiece": Peer(
                PYTHON, lambda text: partial(_subwords().pieces.encode, text.targets)
            )
        },
    ),
    "comparing": Feature(
        "Comparing two systems on 200 or 2,000 sentences",
        tenfold(200),
        {PYTHON: lambda text: partial(kerasmt.compare, _systems(text), text.pairs)},
        {"sacreBLEU": Peer(PYTHON, lambda text: partial(_sacrebleu, _systems(text), text.targets))},
    ),
    "kneser-ney": Feature(
        "A Kneser-Ney 5-gram of 5,000 or 50,000 sentences, as ARPA",
        tenfold(5000),
        {SCRIPT: lambda text: script(_KNESER_NEY, text.files[0], new_path(".arpa"))},
        {"KenLM's `lmplz`": Peer(SCRIPT, _lmplz)},
    ),
    "arpa": Feature(
        "Opening that file and scoring its text",
        tenfold(5000),
        {COMMAND: lambda text: command("score", "--model", text.arpa, text.files[0])},
        {
            "KenLM's `query`": Peer(
                COMMAND,
                lambda text: Program(
                    installing.kenlm() / "query", "-v", "sentence", text.arpa, stdin=text.files[0]
                ),
            )
        },
    ),
    "ibm2": Feature(
        "IBM 2: training on 2,000 or 20,000 pairs, and aligning them",
        tenfold(2000),
        {SCRIPT: lambda text: script(_IBM_2, *text.lowercased_files)},
        {
            "eflomal": Peer(SCRIPT, lambda text: _eflomal(text, "-m", 2)),
            "eflomal, held to five passes": Peer(
                SCRIPT, lambda text: _eflomal(text, "-m", 2, "-1", 2, "-2", 3, "-3", 0)
            ),
        },
    ),
    "rescoring": Feature(
        "Tuning a rescorer on 10 or 100 lists of 100",
        (10, 100),
        {
            PYTHON: lambda count: partial(
                _tune, text(LANGUAGE_MODEL_SENTENCES).arpa, *moses_lists(count)
            ),
            COMMAND: _tune_by_command,
        },
    ),
}
