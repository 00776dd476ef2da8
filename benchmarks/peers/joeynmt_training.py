"""Train JoeyNMT's attentional GRU for four epochs and print its BLEU against time, as JSON.

Runs in the peers' environment. The folder given holds `data/{train,val}.{en,fr}`.
"""

import json
import math
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import sentencepiece

EPOCHS = 4
BATCH_SIZE = 64


def configuration(steps_an_epoch: int) -> dict[str, Any]:
    side = {
        "level": "bpe",
        "lowercase": False,
        "max_length": 100,
        "voc_file": "data/vocab.txt",
        "tokenizer_type": "sentencepiece",
        "tokenizer_cfg": {"model_file": "data/sp.model"},
    }
    stack = {
        "type": "recurrent",
        "rnn_type": "gru",
        "embeddings": {"embedding_dim": 256},
        "num_layers": 1,
        "dropout": 0.2,
    }
    return {
        "name": "multi30k",
        "joeynmt_version": "2.3.0",
        "model_dir": "model",
        "use_cuda": False,
        "random_seed": 42,
        "data": {
            "train": "data/train",
            "dev": "data/val",
            "dataset_type": "plain",
            "src": {"lang": "en", **side},
            "trg": {"lang": "fr", **side},
        },
        "training": {
            "optimizer": "adam",
            "learning_rate": 0.001,
            "scheduling": "exponential",
            "decrease_factor": 0.85,
            "clip_grad_norm": 1.0,
            "label_smoothing": 0.1,
            "batch_size": BATCH_SIZE,
            "batch_type": "sentence",
            "normalization": "tokens",
            "epochs": EPOCHS,
            "logging_freq": steps_an_epoch,
            "validation_freq": steps_an_epoch,
            "early_stopping_metric": "bleu",
            "keep_best_ckpts": 1,
            "overwrite": True,
        },
        "testing": {
            "beam_size": 5,
            "beam_alpha": 1.0,
            "batch_size": BATCH_SIZE,
            "batch_type": "sentence",
            "max_output_length": 80,
            "eval_metrics": ["bleu"],
            "sacrebleu_cfg": {"tokenize": "13a"},
        },
        "model": {
            "initializer": "xavier_uniform",
            "embed_initializer": "normal",
            "embed_init_weight": 0.1,
            "init_rnn_orthogonal": True,
            "encoder": {**stack, "hidden_size": 256, "bidirectional": True},
            "decoder": {
                **stack,
                "hidden_size": 512,
                "attention": "bahdanau",
                "input_feeding": True,
                "init_hidden": "bridge",
                "hidden_dropout": 0.2,
            },
        },
    }


def learn_vocabulary(data: Path) -> None:
    sentencepiece.SentencePieceTrainer.train(
        input=[data / "train.en", data / "train.fr"],
        model_prefix=data / "sp",
        model_type="bpe",
        vocab_size=6000,
        hard_vocab_limit=False,
        character_coverage=1.0,
        unk_id=0,
        pad_id=1,
        bos_id=2,
        eos_id=3,
        minloglevel=2,
    )
    model = sentencepiece.SentencePieceProcessor(model_file=str(data / "sp.model"))
    pieces = [model.id_to_piece(index) for index in range(len(model))]
    (data / "vocab.txt").write_text("\n".join(pieces) + "\n", encoding="utf-8")


def learning_curve(folder: Path) -> list[dict[str, float]]:
    """Greedy validation BLEU after each epoch, against training time without validation."""
    log = (folder / "model" / "train.log").read_text(encoding="utf-8")
    seconds = [float(found) for found in re.findall(r"total training loss.* ([\d.]+)\[sec\]", log)]
    validations = (folder / "model" / "validations.txt").read_text(encoding="utf-8")
    scores = [float(found) for found in re.findall(r"bleu: ([\d.]+)", validations)]
    return [
        {"epoch": epoch, "minutes": sum(seconds[:epoch]) / 60, "bleu": bleu}
        for epoch, bleu in enumerate(scores, start=1)
    ]


def main(folder: Path) -> None:
    learn_vocabulary(folder / "data")
    pairs = (folder / "data" / "train.en").read_bytes().count(b"\n")
    settings = json.dumps(configuration(math.ceil(pairs / BATCH_SIZE)))  # JSON is YAML
    (folder / "config.yaml").write_text(settings, encoding="utf-8")
    command = [sys.executable, "-m", "joeynmt", "train", "config.yaml", "--skip-test"]
    subprocess.run(command, cwd=folder, check=True, stdout=sys.stderr)
    print(json.dumps(learning_curve(folder)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
