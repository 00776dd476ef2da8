"""CTranslate2 in int8 on one thread. Reads a JSON request a line, and answers with translations.

ct2.py t5 FOLDER                       t5-small, converted into FOLDER once
ct2.py alike FOLDER PIECES CONFIG      an untrained Transformer in the shape of a `config.json`

A request has `sources` and `beam_size`. It may have `batches`, which list the rows of each, and
`targets`, the texts that must be written. The answer to an empty line is the CPU time so far.
"""

import json
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
import sentencepiece

T5 = "google-t5/t5-small"
END = "</s>"


def write_untrained(folder: Path, tokens: list[str], shape: dict[str, Any]) -> None:
    """CTranslate2 has no SSRU, so its decoder attends to the target. It ends as soon as it may."""
    width, inner = shape["hidden_dim"], shape["intermediate_dim"]
    depths, draw = (shape["num_layers"], shape["num_decoder_layers"]), np.random.default_rng(0)
    assert shape["shared_vocabulary"] and len(tokens) == shape["target_vocabulary_size"]
    spec = ctranslate2.specs.TransformerSpec.from_config(depths, shape["num_heads"])

    def linear(layer: Any, outputs: int, inputs: int = width) -> None:
        layer.weight = draw.normal(0, inputs**-0.5, (outputs, inputs)).astype(np.float32)
        layer.bias = np.zeros(outputs, np.float32)

    def norm(part: Any) -> None:
        part.layer_norm.gamma, part.layer_norm.beta = (
            np.ones(width, np.float32),
            np.zeros(width, np.float32),
        )

    def attention(part: Any, *widths: int) -> None:
        norm(part)
        for layer, times in zip(part.linear, widths, strict=True):
            linear(layer, times * width)

    for stack in (spec.encoder, spec.decoder):
        norm(stack)
        for layer in stack.layer:
            attention(layer.self_attention, 3, 1)
            if stack is spec.decoder:
                attention(layer.attention, 1, 2, 1)
            norm(layer.ffn)
            linear(layer.ffn.linear_0, inner)
            linear(layer.ffn.linear_1, width, inner)
    linear(spec.decoder.projection, len(tokens))
    spec.decoder.projection.bias[tokens.index(END)] = 20
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = (
        spec.decoder.projection.weight
    )
    spec.register_source_vocabulary(tokens)
    spec.register_target_vocabulary(tokens)
    spec.config.decoder_start_token = END
    spec.validate()
    spec.optimize("int8")
    folder.mkdir(parents=True, exist_ok=True)
    spec.save(str(folder))


def tokenizing(
    kind: str, folder: Path, *rest: str
) -> tuple[Callable[..., Any], Callable[..., Any]]:
    if kind == "alike":
        pieces = sentencepiece.SentencePieceProcessor(model_file=rest[0])
        shape = json.loads(Path(rest[1]).read_text())["config"]
        write_untrained(folder, [pieces.id_to_piece(at) for at in range(len(pieces))], shape)
        return lambda text: [*pieces.encode(text, out_type=str), END], pieces.decode

    from transformers import AutoTokenizer

    if not (folder / "model.bin").exists():
        ctranslate2.converters.TransformersConverter(T5).convert(str(folder), quantization="int8")
    t5 = AutoTokenizer.from_pretrained(T5)
    return (
        lambda text: [*t5.tokenize(f"translate English to French: {text}"), END],
        lambda tokens: t5.decode(t5.convert_tokens_to_ids(tokens), skip_special_tokens=True),
    )


def fastest_batches(sources: list[list[str]], beam_size: int) -> list[list[int]]:
    """Of the sizes from 8 to 64, these took least time."""
    order = sorted(range(len(sources)), key=lambda at: len(sources[at]))
    size = 32 if beam_size == 1 else 16
    return [order[start : start + size] for start in range(0, len(order), size)]


def main() -> None:
    details = Path("/proc/cpuinfo")
    if details.exists() and "avx512bw" in details.read_text():
        os.environ["CT2_FORCE_CPU_ISA"] = "AVX512"  # faster than its own choice, AVX2
    encode, decode = tokenizing(sys.argv[1], Path(sys.argv[2]), *sys.argv[3:])
    model = ctranslate2.Translator(sys.argv[2], compute_type="int8", intra_threads=1)
    for line in sys.stdin:
        if not line.strip():
            print(time.process_time(), flush=True)
            continue
        request = json.loads(line)
        texts: dict[int, str] = {}
        sources, targets = list(map(encode, request["sources"])), request.get("targets")
        for rows in request.get("batches") or fastest_batches(sources, request["beam_size"]):
            found = model.translate_batch(
                [sources[at] for at in rows],
                target_prefix=targets and [encode(targets[at])[:-1] for at in rows],
                beam_size=request["beam_size"],
            )
            texts |= {at: decode(one.hypotheses[0]) for at, one in zip(rows, found, strict=True)}
        print(json.dumps([texts[at] for at in range(len(sources))]), flush=True)


if __name__ == "__main__":
    main()
