"""The loops of a converted graph."""

from collections.abc import Iterator

import onnx


def with_bodies(graph: onnx.GraphProto) -> Iterator[onnx.GraphProto]:
    """The graph, and the bodies of its loops."""
    yield graph
    for node in graph.node:
        for attribute in node.attribute:
            if attribute.HasField("g"):
                yield from with_bodies(attribute.g)


def stop_carrying_constants(main: onnx.GraphProto) -> None:
    """Make each loop's body read its weights by name, so that a runtime can pack them once.

    The converter passes them from one turn to the next, as if they might change.
    """
    graphs = list(with_bodies(main))
    constants = {tensor.name for graph in graphs for tensor in graph.initializer}
    nodes = [node for graph in graphs for node in graph.node]
    read = {name for node in nodes for name in node.input}
    read |= {output.name for graph in graphs for output in graph.output}
    for loop in (node for node in nodes if node.op_type == "Loop"):
        body = loop.attribute[0].g
        # The inputs begin with a count and a condition, and the body's outputs with a condition.
        for at in reversed(range(2, len(loop.input))):
            outer, inner = loop.input[at], body.input[at].name
            is_unchanged = body.output[at - 1].name == inner
            if outer in constants and is_unchanged and loop.output[at - 2] not in read:
                del loop.input[at], body.input[at], body.output[at - 1], loop.output[at - 2]
                for node in (node for graph in with_bodies(body) for node in graph.node):
                    node.input[:] = [outer if name == inner else name for name in node.input]
