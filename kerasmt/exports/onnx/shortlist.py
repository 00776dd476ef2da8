"""Graphs that score only those target tokens which a batch of sources is likely to need.

The model itself says which they are, so a shortlist needs no corpus and follows fine-tuning.
"""

import numpy as np
import onnx
import onnx.parser
from onnx import numpy_helper

from kerasmt.exports.onnx.graphs import OPSET
from kerasmt.exports.onnx.int8 import Int8Products
from kerasmt.exports.onnx.weights import by_rows
from kerasmt.runtime.graphs import DecoderGraphs
from kerasmt.runtime.search import END
from kerasmt.runtime.weights import in_seven_bits

_CANDIDATES = 64  # for each source token
_REPEATS, _STEPS = 3, 6  # a token that stands alone draws out fewer of its translations
_PROBES_IN_A_BATCH = 100
_COMMON_VOTES = 30  # the commonest target token gets as many as from 30 source tokens

# A source token gives its candidates 1, 1/2, 1/3... votes, and the most voted tokens are chosen.
_CHOICE = """
    flat = Constant <value_ints = [-1]> ()
    all_ids = Reshape (source_ids, flat)
    wide_ids = Cast <to = 7> (all_ids)
    present = Unique (wide_ids)
    narrow_candidates = Gather (candidates, present)
    voted = Cast <to = 7> (narrow_candidates)
    shape = Shape (voted)
    votes = Expand (votes_by_rank, shape)
    flat_voted = Reshape (voted, flat)
    flat_votes = Reshape (votes, flat)
    totals = ScatterElements <reduction = "add"> (common_votes, flat_voted, flat_votes)
    unused, elected = TopK <sorted = 0> (totals, size)
    wide_required = Cast <to = 7> (required_ids)
    chosen = Concat <axis = 0> (elected, wide_required)
    shortlist = Unique (chosen)
    rows = Gather (table, shortlist)
    output_bias = Gather (bias, shortlist)
"""
_FLOAT_TABLE = "output_table = Transpose (rows)"
_INT8_TABLE = """
    output_scales = Gather (row_scales, shortlist)
    output_zeros = Gather (row_zeros, shortlist)
    steps = QuantizeLinear <axis = 0> (rows, output_scales, output_zeros)
    output_table = Transpose (steps)
"""


def _likely_tokens(graphs: DecoderGraphs, source_size: int) -> tuple[np.ndarray, np.ndarray]:
    """Each source token's candidates, best first, and each target token's rank over them all."""
    candidates, totals = [], np.zeros(1)
    for first in range(0, source_size, _PROBES_IN_A_BATCH):
        ids = np.arange(first, min(first + _PROBES_IN_A_BATCH, source_size), dtype=np.int32)
        tensors = graphs.encode(np.stack([ids] * _REPEATS + [ids * END], axis=1))
        token_ids, best = tensors["first_ids"].ravel(), np.float32(-np.inf)
        for _ in range(_STEPS):
            tensors |= graphs.step(tensors | {"token_ids": token_ids.astype(np.int32)})
            log_probs = tensors["log_probs"]
            best = np.maximum(best, log_probs.reshape(len(ids), -1, log_probs.shape[1]).max(axis=1))
            log_probs[:, END] = -np.inf
            token_ids = log_probs.argmax(axis=1)
        likeliest = np.arange(min(_CANDIDATES, log_probs.shape[1]))
        candidates.append(np.argpartition(-best, likeliest, axis=1)[:, likeliest])
        totals = totals + np.exp(best).sum(axis=0)
    ranks = np.argsort(np.argsort(-totals))
    return np.vstack(candidates).astype(np.min_scalar_type(len(ranks))), ranks


def _split_off_output_layer(step: onnx.GraphProto) -> tuple[str, np.ndarray, np.ndarray]:
    """Remove the last product and its softmax. Return what they read, their table and bias."""
    makers = {name: node for node in step.node for name in node.output}
    constants = {tensor.name: tensor for tensor in step.initializer}
    nodes = [makers["log_probs"]]
    while nodes[-1].op_type in ("LogSoftmax", "Add") and nodes[-1].input[0] in makers:
        nodes.append(makers[nodes[-1].input[0]])
    product, weights = nodes[-1], [name for node in reversed(nodes) for name in node.input[1:]]
    is_plain = nodes[0].op_type == "LogSoftmax" and product.op_type in ("MatMul", "Gemm")
    if not is_plain or not constants.keys() >= set(weights):
        raise ValueError(
            "shortlist needs a single model whose output is one softmax. Export without it."
        )
    table, *biases = (numpy_helper.to_array(constants[name]) for name in weights)
    table = by_rows(product, table)
    for node in nodes:
        step.node.remove(node)
    return product.input[0], table, sum(biases, np.zeros(len(table), np.float32)).ravel()


def _parsed(inputs: str, outputs: str, body: str) -> onnx.ModelProto:
    header = f'<ir_version: 8, opset_import: ["" : {OPSET}]>'
    return onnx.parser.parse_model(f"{header} shortlist ({inputs}) => ({outputs}) {{ {body} }}")


def shortlist_graphs(
    whole_step: onnx.ModelProto, graphs: DecoderGraphs, source_size: int, size: int, in_int8: bool
) -> list[onnx.ModelProto]:
    """A step that is given its output layer, and the graph that cuts one down for a batch."""
    step = onnx.ModelProto.FromString(whole_step.SerializeToString())
    features, table, bias = _split_off_output_layer(step.graph)
    layer = f"{'int8' if in_int8 else 'float'}[width, tokens] output_table, "
    layer += "float[tokens] output_scales, " * in_int8 + "float[tokens] output_bias"
    ending = _parsed(
        layer,
        "float[hypotheses, tokens] log_probs",
        "logits = Add (product, output_bias) log_probs = LogSoftmax (logits)",
    ).graph
    step.graph.node.extend(
        Int8Products(step.graph, "output", {}).nodes(
            features, "output_table", "output_scales", "product"
        )
        if in_int8
        else [onnx.helper.make_node("MatMul", [features, "output_table"], ["product"])]
    )
    step.graph.node.extend(ending.node)
    step.graph.input.extend(ending.input)
    next(each for each in step.graph.output if each.name == "log_probs").CopyFrom(ending.output[0])

    choice = _parsed(
        "int32[sources, length] source_ids, int32[required] required_ids",
        f"int64[tokens] shortlist, {layer}",
        _CHOICE + (_INT8_TABLE if in_int8 else _FLOAT_TABLE),
    )
    candidates, ranks = _likely_tokens(graphs, source_size)
    constants = {
        "table": table,
        "bias": bias,
        "candidates": candidates,
        "votes_by_rank": 1 / np.arange(1, candidates.shape[1] + 1, dtype=np.float32),
        "common_votes": (_COMMON_VOTES / (ranks + 1)).astype(np.float32),
        "size": np.array([size], np.int64),
    }
    if in_int8:
        constants["row_scales"] = in_seven_bits(table)[1][:, 0]
        constants["row_zeros"] = np.zeros(len(table), np.int8)
    choice.graph.initializer.extend(map(numpy_helper.from_array, constants.values(), constants))
    return [step, choice]
