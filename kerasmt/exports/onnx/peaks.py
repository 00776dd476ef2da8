"""Which vectors can be rounded to int8 with one fixed scale, and how large they get.

Such a product takes two passes over memory, and one that finds each vector's scale takes eight.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import onnx

from kerasmt.runtime.graphs import DecoderGraphs, Tensors

_TRIAL_SHAPES = ((32, 2), (32, 8), (16, 32))  # sources, and their length
_TRIAL_STEPS = 8
_MOST_UNEVEN = 4  # the greatest peak over the usual one: a fixed scale wastes up to two bits


def _normalised_factors(graph: onnx.GraphProto) -> list[str]:
    """The first factors that depend on a layer norm's result alone, which no text can enlarge."""
    constants = {tensor.name for tensor in graph.initializer}
    means: set[str] = set()  # and what depends on one alone, such as a standard deviation
    bounded: set[str] = set()
    factors = []
    for node in graph.node:
        varying = set(node.input) - constants
        if node.op_type == "Div" and node.input[1] in means:
            bounded.update(node.output)
        elif len(varying) == 1 and varying <= bounded:
            bounded.update(node.output)
            if node.op_type in ("MatMul", "Gemm") and node.input[1] in constants:
                factors.append(node.input[0])
        elif node.op_type == "ReduceMean" or (len(varying) == 1 and varying <= means):
            means.update(node.output)
    return list(dict.fromkeys(factors))


def _trial(graphs: DecoderGraphs, source_size: int) -> Iterator[Tensors]:
    """What the graphs write as they translate random tokens, so that it needs no corpus."""
    draw = np.random.default_rng(0)
    for shape in _TRIAL_SHAPES:
        source_ids = draw.integers(1, source_size, shape, np.int32)
        source_ids[:, -1] = 0
        yield (tensors := graphs.encode(source_ids))
        token_ids = tensors["first_ids"].ravel()
        for _ in range(_TRIAL_STEPS):
            yield (new := graphs.step(tensors | {"token_ids": token_ids.astype(np.int32)}))
            tensors, token_ids = tensors | new, new["log_probs"].argmax(axis=1)


def steady_peaks(models: Sequence[onnx.ModelProto], source_size: int) -> list[dict[str, float]]:
    """For `encode` and for `step`, the peak magnitude of each tensor that can have one scale."""
    factors = [_normalised_factors(model.graph) for model in models]
    if not any(factors):
        return [{} for _ in models]
    open_models = (
        model.SerializeToString()  # messages that are joined are merged
        + onnx.ModelProto(graph={"output": [{"name": name} for name in names]}).SerializeToString()
        for model, names in zip(models, factors, strict=True)
    )
    seen: list[dict[str, list[float]]] = [defaultdict(list) for _ in models]
    for tensors in _trial(DecoderGraphs(*open_models), source_size):
        at = int("log_probs" in tensors)
        for name in factors[at]:
            seen[at][name] += np.abs(tensors[name]).max(axis=-1).ravel().tolist()
    return [
        {
            name: _with_margin(max(peaks))
            for name, peaks in own.items()
            if 0 < max(peaks) <= _MOST_UNEVEN * np.median(peaks)
        }
        for own in seen
    ]


def _with_margin(peak: float) -> float:
    """Rounded up coarsely, so that processors whose last digits differ write the same export."""
    return 2 ** (math.ceil(4 * math.log2(peak)) / 4)
