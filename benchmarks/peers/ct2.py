"""CTranslate2 in int8 on one thread. Reads a JSON request a line, and answers with translations.

ct2.py t5 FOLDER                       t5-small, converted into FOLDER once
ct2.py alike FOLDER PIECES WEIGHTS     an untrained Transformer with that many weights
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
import sentencepiece

T5 = "google-t5/t5-small"
WIDTH, HEADS, DEPTH = 256, 4, 3
HYPOTHESES_IN_A_BATCH = 160


def write_untrained(folder: Path, tokens: list[str], weights: int) -> None:
    """It has one table, and as many layers on each side. Their inner width makes up the count."""
    inner = (
        (weights - len(tokens) * WIDTH - DEPTH * 12 * WIDTH**2) // (DEPTH * 4 * WIDTH) // 16 * 16
    )
    draw = np.random.default_rng(0)
    spec = ctranslate2.specs.TransformerSpec.from_config((DEPTH, DEPTH), HEADS)

    def linear(layer: Any, outputs: int, inputs: int = WIDTH) -> None:
        layer.weight = draw.normal(0, inputs**-0.5, (outputs, inputs)).astype(np.float32)
        layer.bias = np.zeros(outputs, np.float32)

    def norm(part: Any) -> None:
        part.layer_norm.gamma, part.layer_norm.beta = (
            np.ones(WIDTH, np.float32),
            np.zeros(WIDTH, np.float32),
        )

    def attention(part: Any, *widths: int) -> None:
        norm(part)
        for layer, times in zip(part.linear, widths, strict=True):
            linear(layer, times * WIDTH)

    for stack in (spec.encoder, spec.decoder):
        norm(stack)
        for layer in stack.layer:
            attention(layer.self_attention, 3, 1)
            if stack is spec.decoder:
                attention(layer.attention, 1, 2, 1)
            norm(layer.ffn)
            linear(layer.ffn.linear_0, inner)
            linear(layer.ffn.linear_1, WIDTH, inner)
    linear(spec.decoder.projection, len(tokens))
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = (
        spec.decoder.projection.weight
    )
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    spec.config.decoder_start_token = "</s>"
    spec.validate()
    spec.optimize("int8")
    folder.mkdir(parents=True, exist_ok=True)
    spec.save(str(folder))


def tokenizing(
    kind: str, folder: Path, *rest: str
) -> tuple[Callable[..., Any], Callable[..., Any]]:
    if kind == "alike":
        pieces = sentencepiece.SentencePieceProcessor(model_file=rest[0])
        write_untrained(folder, [pieces.id_to_piece(at) for at in range(len(pieces))], int(rest[1]))
        return lambda text: [*pieces.encode(text, out_type=str), "</s>"], pieces.decode

    from transformers import AutoTokenizer

    if not (folder / "model.bin").exists():
        ctranslate2.converters.TransformersConverter(T5).convert(str(folder), quantization="int8")
    t5 = AutoTokenizer.from_pretrained(T5)
    return (
        lambda text: [*t5.tokenize(f"translate English to French: {text}"), "</s>"],
        lambda tokens: t5.decode(t5.convert_tokens_to_ids(tokens), skip_special_tokens=True),
    )


def main() -> None:
    """A request has `sources`, `beam_size`, and perhaps the `lengths` that must be written."""
    encode, decode = tokenizing(sys.argv[1], Path(sys.argv[2]), *sys.argv[3:])
    model = ctranslate2.Translator(sys.argv[2], compute_type="int8", intra_threads=1)
    for request in map(json.loads, sys.stdin):
        sources, beam_size = list(map(encode, request["sources"])), request["beam_size"]
        order = sorted(range(len(sources)), key=lambda at: len(sources[at]))
        texts: dict[int, str] = {}
        size = HYPOTHESES_IN_A_BATCH // beam_size
        for rows in (order[start : start + size] for start in range(0, len(order), size)):
            lengths = {}
            if "lengths" in request:
                mean = round(np.mean([request["lengths"][at] for at in rows]))
                lengths = {"min_decoding_length": mean, "max_decoding_length": mean}
            found = model.translate_batch(
                [sources[at] for at in rows], beam_size=beam_size, **lengths
            )
            texts |= {at: decode(one.hypotheses[0]) for at, one in zip(rows, found, strict=True)}
        print(json.dumps([texts[at] for at in range(len(sources))]), flush=True)


if __name__ == "__main__":
    main()
