"""One file of weights for all the graphs, with each matrix in it once, perhaps in int8."""

import hashlib

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from kerasmt.exports.onnx.int8 import Int8Products
from kerasmt.exports.onnx.loops import with_bodies
from kerasmt.runtime.folder import WEIGHTS_FILE
from kerasmt.runtime.weights import in_seven_bits

_SMALLEST = 4096  # numbers; smaller weights stay in their graph
_ALIGNMENT = 64


def _attributes(node: onnx.NodeProto) -> dict[str, object]:
    return {each.name: helper.get_attribute_value(each) for each in node.attribute}


def by_rows(product: onnx.NodeProto, matrix: np.ndarray) -> np.ndarray:
    """The product's second factor, with a row for each output."""
    return matrix if _attributes(product).get("transB") else matrix.T


def _remove_unread_relus(graph: onnx.GraphProto) -> None:
    graphs = list(with_bodies(graph))
    read = {name for each in graphs for node in each.node for name in node.input}
    read |= {output.name for each in graphs for output in each.output}
    for node in [n for n in graph.node if n.op_type == "Relu" and n.output[0] not in read]:
        graph.node.remove(node)


class WeightsFile:
    """Matrices are stored with a row for each output, which is how a table of words has them."""

    def __init__(self, in_int8: bool) -> None:
        self.content, self._in_int8 = bytearray(), in_int8
        self._offsets: dict[bytes, int] = {}

    def take_from(self, model: onnx.ModelProto, peaks: dict[str, float]) -> None:
        """Move the model's large weights here, and make its nodes read them from here."""
        self._main, self._count = model.graph, 0
        self._prelude: list[onnx.NodeProto] = []
        self._tensors: dict[tuple[bytes, bool], str] = {}
        graphs = list(with_bodies(model.graph))
        weights = {}
        for graph in graphs:
            for tensor in list(graph.initializer):
                if tensor.data_type == TensorProto.FLOAT and np.prod(tensor.dims) >= _SMALLEST:
                    weights[tensor.name] = numpy_helper.to_array(tensor)
                    graph.initializer.remove(tensor)
        for graph in reversed(graphs):  # a body first, since replacing a node copies its body
            self._count += 1
            self._products = Int8Products(graph, f"kerasmt_{self._count}", peaks)
            nodes = [new for node in graph.node for new in self._rewritten(node, weights)]
            nodes = self._prelude + nodes if graph is graphs[0] else nodes
            copies = [onnx.NodeProto.FromString(node.SerializeToString()) for node in nodes]
            del graph.node[:]
            graph.node.extend(copies)
        _remove_unread_relus(model.graph)

    def _rewritten(
        self, node: onnx.NodeProto, weights: dict[str, np.ndarray]
    ) -> list[onnx.NodeProto]:
        self._nodes: list[onnx.NodeProto] = []
        inputs, options = list(node.input), _attributes(node)
        matrices = [name for name in inputs if name in weights and weights[name].ndim == 2]
        is_plain = (
            not options.get("transA") and options.get("alpha", 1) == options.get("beta", 1) == 1
        )
        if node.op_type in ("MatMul", "Gemm") and is_plain and inputs[1] in matrices:
            result = self._product(inputs[0], by_rows(node, weights[inputs[1]]))
            for bias in inputs[2:]:
                result = self._add(
                    "Add", result, self._whole(weights[bias]) if bias in weights else bias
                )
        elif node.op_type == "Gather" and not options.get("axis") and inputs[0] in matrices:
            result = self._rows(weights[inputs[0]], inputs[1])
        else:
            node.input[:] = [
                self._whole(weights[name]) if name in weights else name for name in inputs
            ]
            return [node]
        self._nodes[-1].output[0] = node.output[0]
        return self._nodes

    def _product(self, vectors: str, rows: np.ndarray) -> str:
        if not self._in_int8:
            return self._add("MatMul", vectors, self._tensor(rows, transposed=True))
        steps, scales = in_seven_bits(rows)
        matrix, self._count = self._tensor(steps, transposed=True), self._count + 1
        name = f"kerasmt_{self._count}"
        self._nodes += self._products.nodes(vectors, matrix, self._tensor(scales[:, 0]), name)
        return name

    def _rows(self, table: np.ndarray, ids: str) -> str:
        if not self._in_int8:
            return self._add("Gather", self._tensor(table), ids)
        steps, scales = (
            self._add("Gather", self._tensor(part), ids) for part in in_seven_bits(table)
        )
        return self._add("Mul", self._add("Cast", steps, to=TensorProto.FLOAT), scales)

    def _whole(self, array: np.ndarray) -> str:
        """A weight that some other operator reads, as float32."""
        if not self._in_int8 or array.ndim < 2:
            return self._tensor(array)
        steps, scales = map(self._tensor, in_seven_bits(array))
        wide = self._add("Cast", steps, once=True, to=TensorProto.FLOAT)
        return self._add("Mul", wide, scales, once=True)

    def _add(self, operator: str, *inputs: str, once: bool = False, **attributes: int) -> str:
        self._count += 1
        node = helper.make_node(operator, inputs, [f"kerasmt_{self._count}"], **attributes)  # type: ignore[arg-type]
        (self._prelude if once else self._nodes).append(node)
        return node.output[0]

    def _tensor(self, array: np.ndarray, transposed: bool = False) -> str:
        """The name of a constant. A runtime transposes it once, as it loads the graph."""
        data = np.ascontiguousarray(array).tobytes()
        digest = hashlib.sha256(data).digest()
        key = digest + repr(array.shape).encode(), transposed
        if key not in self._tensors:
            self._tensors[key] = (
                self._add("Transpose", self._tensor(array), once=True)
                if transposed
                else self._stored(array, data, digest)
            )
        return self._tensors[key]

    def _stored(self, array: np.ndarray, data: bytes, digest: bytes) -> str:
        if digest not in self._offsets:
            self.content += bytes(-len(self.content) % _ALIGNMENT)
            self._offsets[digest] = len(self.content)
            self.content += data
        tensor = self._main.initializer.add(
            name=f"weight_{len(self._main.initializer)}",
            dims=array.shape,
            data_type=helper.np_dtype_to_tensor_dtype(array.dtype),
            data_location=TensorProto.EXTERNAL,
        )
        place = {"location": WEIGHTS_FILE, "offset": self._offsets[digest], "length": len(data)}
        for key, value in place.items():
            tensor.external_data.add(key=key, value=str(value))
        return tensor.name
