"""Products in int8. No scale depends on a batch, so no sentence affects another."""

import onnx
import onnx.parser

# ONNX Runtime fuses an integer product with its scaling only if the scale is no constant to it.
_ONE = """
    count = Size (anything)
    wide_count = Cast <to = 1> (count)
    unit = Constant <value_float = 1.0> ()
    one = Clip (wide_count, unit, unit)
"""
_ROUNDING = """
    size = Constant <value_float = {size:e}> ()
    zero = Constant <value = uint8 {{{zero}}}> ()
    rounded = QuantizeLinear (vectors, size, zero)
"""
_TO_UNIT_PEAKS = """
    last = Constant <value_ints = [-1]> ()
    tiny = Constant <value_float = 1e-12> ()
    magnitudes = Abs (vectors)
    largest = ReduceMax (magnitudes, last)
    peaks = Max (largest, tiny)
    inverses = Reciprocal (peaks)
    unit_vectors = Mul (vectors, inverses)
"""
_PRODUCT = """
    sums = MatMulInteger (rounded, steps, zero)
    wide_sums = Cast <to = 1> (sums)
    fixed_scales = Mul (size, scales)
    both_scales = Mul (one, fixed_scales)
    product = Mul (wide_sums, both_scales)
"""


def _nodes(text: str, prefix: str, **given: str) -> list[onnx.NodeProto]:
    graph = onnx.parser.parse_graph(f"part () => () {{ {text} }}")
    for names in (each for node in graph.node for each in (node.input, node.output)):
        names[:] = [given.get(own, f"{prefix}_{own}") for own in names]
    return list(graph.node)


class Int8Products:
    """Those of one graph, where vectors that several products read are rounded once.

    Args:
        graph: A model's graph, or the body of a loop.
        name: Begins the names of the new tensors.
        peaks: The greatest magnitudes of the tensors that have a fixed scale. In the others, each
            vector has a scale of its own.
    """

    def __init__(self, graph: onnx.GraphProto, name: str, peaks: dict[str, float]) -> None:
        self._name, self._peaks, self._anything = name, peaks, graph.input[0].name
        self._rectified = {n.output[0]: n.input[0] for n in graph.node if n.op_type == "Relu"}
        self._rounded: dict[str, str] = {}

    def nodes(self, vectors: str, steps: str, scales: str, product: str) -> list[onnx.NodeProto]:
        """`product = vectors @ (steps * scales)`"""
        nodes = [] if self._rounded else _nodes(_ONE, self._name, anything=self._anything)
        if vectors not in self._rounded:
            self._rounded[vectors] = product
            nodes += self._rounding(vectors, product)
        first = self._rounded[vectors]
        given = {name: f"{first}_{name}" for name in ("rounded", "size", "zero", "peaks")}
        given |= {"steps": steps, "scales": scales, "one": f"{self._name}_one"}
        if vectors in self._peaks:
            return nodes + _nodes(_PRODUCT, product, product=product, **given)
        rescaled = f"{_PRODUCT} rescaled = Mul (product, peaks)"
        return nodes + _nodes(rescaled, product, rescaled=product, **given)

    def _rounding(self, vectors: str, prefix: str) -> list[onnx.NodeProto]:
        zero = 0 if vectors in self._rectified else 128
        text = _ROUNDING.format(size=self._peaks.get(vectors, 1) / (255 - zero), zero=zero)
        if vectors in self._peaks:  # rounding to unsigned numbers does the work of a ReLU
            return _nodes(text, prefix, vectors=self._rectified.get(vectors, vectors))
        unit = _nodes(_TO_UNIT_PEAKS, prefix, vectors=vectors)
        return unit + _nodes(text, prefix, vectors=f"{prefix}_unit_vectors")
