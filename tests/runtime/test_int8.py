"""Products in int8, on graphs that are written here, against NumPy."""

import numpy as np
import onnx.parser
import pytest
from onnx import numpy_helper

from kerasmt.exports.onnx.peaks import steady_peaks
from kerasmt.exports.onnx.weights import WeightsFile
from kerasmt.runtime.graphs import _Graph

WIDTH = 64
DRAW = np.random.default_rng(0)
MATRIX, TABLE = DRAW.normal(size=(2, WIDTH, WIDTH)).astype(np.float32)
NORM = """
    last = Constant <value_ints = [-1]> ()
    squares = Mul (words, words)
    variance = ReduceMean (squares, last)
    deviation = Sqrt (variance)
    normal = Div (words, deviation)
"""


def graph(inputs, outputs, body, **constants):
    header = '<ir_version: 8, opset_import: ["" : 18]>'
    model = onnx.parser.parse_model(f"{header} part ({inputs}) => ({outputs}) {{ {body} }}")
    model.graph.initializer.extend(map(numpy_helper.from_array, constants.values(), constants))
    return model


@pytest.mark.parametrize("first", ["Identity", "Relu"])
@pytest.mark.parametrize("peaks", [{}, {"vectors": 4.0}])
def test_a_product_is_close_to_numpys_and_each_row_is_its_own(first, peaks):
    body = f"vectors = {first} (x) y = MatMul (vectors, matrix) z = MatMul (vectors, table)"
    model = graph("float[n, 64] x", "float[] y, float[] z", body, matrix=MATRIX, table=TABLE)
    (weights := WeightsFile(in_int8=True)).take_from(model, peaks)
    run = _Graph(model.SerializeToString(), bytes(weights.content), may_overflow=False)
    x = np.random.default_rng(1).uniform(-4, 4, (9, WIDTH)).astype(np.float32)
    x[0] *= 1 if peaks else 1000
    vectors, found = np.maximum(x, 0) if first == "Relu" else x, run({"x": x})
    for name, matrix in {"y": MATRIX, "z": TABLE}.items():
        errors = np.linalg.norm(found[name] - vectors @ matrix, axis=1)
        assert (errors < 0.02 * np.linalg.norm(vectors @ matrix, axis=1)).all()
        np.testing.assert_array_equal(run({"x": x[1:2]})[name], found[name][1:2])


def peaks_of(body, scale=1.0):
    """Those of a step that multiplies `vectors`, which `body` makes from word vectors."""
    encode = graph("int32[n, t] source_ids", "int32[] first_ids", "first_ids = Abs (source_ids)")
    body = f"words = Gather (table, token_ids) {NORM} {body} log_probs = MatMul (vectors, matrix)"
    constants = {"table": TABLE, "matrix": MATRIX, "scale": np.float32(scale)}
    step = graph("int32[n] token_ids", "float[] log_probs", body, **constants)
    return steady_peaks([encode, step], WIDTH)[1]


def test_only_what_a_norm_bounds_and_is_even_has_a_fixed_scale():
    greatest = 3 * np.abs(TABLE / np.sqrt((TABLE**2).mean(axis=1, keepdims=True))).max()
    assert greatest <= peaks_of("vectors = Mul (normal, scale)", 3)["vectors"] < 1.2 * greatest
    assert not peaks_of("vectors = Add (normal, words)")
    assert not peaks_of("scaled = Mul (normal, scale) vectors = Exp (scaled)", 3)
    assert not peaks_of("vectors = Mul (normal, scale)", 0)
