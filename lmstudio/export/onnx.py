"""The graph of a network's step, as an ONNX file."""

import numpy as np
from onnx import helper, numpy_helper

from lmstudio.models.neural.graph import Graph

_OPSET, _IR_VERSION = 17, 8  # old enough for any runtime still in use
_OPERATORS = {"subtract": "Sub", "multiply": "Mul", "matmul": "MatMul", "maximum": "Max"}
_OPERATORS |= {"divide": "Div"}
_OPERATORS |= {"take": "Gather", "concatenate": "Concat", "layer_norm": "LayerNormalization"}


def onnx_file(graph: Graph, title: str, metadata: dict[str, str]) -> bytes:
    arrays, nodes, state = dict(graph.arrays), [], graph.initial_state
    for operation, inputs, output, shape in graph.nodes:
        axis, order = 0 if operation == "concatenate" else None, None
        if operation == "transpose":
            inputs, order = inputs[:1], arrays.pop(inputs[1]).tolist()
        if operation == "layer_norm":
            inputs = [*inputs, f"gain{shape[-1]}"]
            arrays[inputs[-1]] = np.ones(shape[-1], np.float32)
        operator = _OPERATORS.get(operation, operation.capitalize())
        nodes.append(helper.make_node(operator, inputs, [output], axis=axis, perm=order))
    ports = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(kind)), shape)
        for name, kind, shape in (
            ("token", np.int64, []),
            ("state", state.dtype, state.shape),
            ("logits", np.float32, graph.nodes[-1].shape),
            ("next_state", state.dtype, state.shape),
        )
    ]
    tensors = [numpy_helper.from_array(array, name) for name, array in arrays.items()]
    model = helper.make_model(
        helper.make_graph(nodes, title, ports[:2], ports[2:], tensors),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="Language Model Studio",
    )
    helper.set_model_props(model, metadata | {"initial_state": f"{state.flat[0]:g}"})
    return bytes(model.SerializeToString())
