"""One step of a network as ONNX: `token` and `state` in, `logits` and `next_state` out.

The recurrent graph is recorded by running the cells of `models/cells.py` on stand-in values,
so the equations stand in one place only.
"""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from lmstudio.inference.model import TextModel
from lmstudio.models.cells import CELLS

_OPSET, _IR_VERSION = 17, 8  # old enough for any runtime still in use


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def name_of(self, value: Any) -> str:
        if isinstance(value, _Value):
            return value.name
        array = np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self.constants.append(numpy_helper.from_array(array, f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def apply(
        self, operator: str, *inputs: Any, size: int = 0, name: str = "", **attributes: Any
    ) -> "_Value":
        name = name or f"{operator.lower()}{len(self.nodes)}"
        self.nodes.append(
            helper.make_node(operator, list(map(self.name_of, inputs)), [name], **attributes)
        )
        size = size or next((value.size for value in inputs if isinstance(value, _Value)), 0)
        return _Value(self, name, size)


@dataclass(frozen=True)
class _Value:
    """A vector in the graph, with the operators that the cells use."""

    graph: _Graph
    name: str
    size: int

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, part: slice) -> "_Value":
        start, stop, _ = part.indices(self.size)
        return self.graph.apply("Slice", self, [start], [stop], size=stop - start)

    def __add__(self, other: Any) -> "_Value":
        return self.graph.apply("Add", self, other)

    def __sub__(self, other: Any) -> "_Value":
        return self.graph.apply("Sub", self, other)

    def __mul__(self, other: Any) -> "_Value":
        return self.graph.apply("Mul", self, other)

    __rmul__ = __mul__

    def clip(self, min: float) -> "_Value":
        return self.graph.apply("Max", self, float(min))

    def tanh(self) -> "_Value":
        return self.graph.apply("Tanh", self)

    def times(self, weight: Any) -> "_Value":
        return self.graph.apply("MatMul", weight, self, size=len(weight))


def onnx_bytes(model: TextModel) -> bytes:
    architecture, weights = model.architecture, model.weights
    graph = _Graph()
    token, state = _Value(graph, "token", 1), _Value(graph, "state", 0)
    features, state_type, state_shape = (_recurrent if architecture.recurrent else _window)(
        model, token, state
    )
    if architecture.projected:
        features = features.times(weights["decoder.projection"])
    decoder = weights["embedding.weight" if architecture.tied else "decoder.weight"]
    graph.apply("Add", features.times(decoder), weights["decoder.bias"], name="logits")
    port = helper.make_tensor_value_info
    inputs = [port("token", TensorProto.INT64, []), port("state", state_type, state_shape)]
    outputs = [
        port("logits", TensorProto.FLOAT, [len(decoder)]),
        port("next_state", state_type, state_shape),
    ]
    result = helper.make_model(
        helper.make_graph(graph.nodes, architecture.summary, inputs, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="Language Model Studio",
    )
    metadata = {
        "vocabulary": json.dumps(model.vocabulary.tokens),
        "tokenizer": json.dumps(
            {
                name: getattr(model.tokenizer, name)
                for name in ("unit", "cleaning", "lines", "merges")
            }
        ),
        "initial_state": "0" if architecture.recurrent else "-1",
    }
    helper.set_model_props(result, metadata)
    return bytes(result.SerializeToString())


def _recurrent(model: TextModel, token: _Value, state: _Value) -> tuple[_Value, int, list[int]]:
    architecture, weights, graph = model.architecture, model.weights, token.graph
    cell = CELLS[architecture.kind]
    rows: list[_Value] = []
    x = (
        graph.apply("Gather", weights["embedding.weight"], token)
        if architecture.embedding
        else None
    )
    for layer in range(architecture.layers):
        w_x, b_x, w_h, b_h = (
            weights[f"layers.{layer}.{name}_l0"]
            for name in ("weight_ih", "bias_ih", "weight_hh", "bias_hh")
        )
        old = {
            name: graph.apply("Gather", state, len(rows) + n, size=architecture.hidden)
            for n, name in enumerate(cell.carried)
        }
        product = graph.apply("Gather", w_x.T, token, size=len(w_x)) if x is None else x.times(w_x)
        new = cell.step(product + b_x, old["hidden"].times(w_h) + b_h, old, _Value.tanh)
        rows += [graph.apply("Unsqueeze", new[name], [0]) for name in cell.carried]
        x = new["hidden"]
    graph.apply("Concat", *rows, name="next_state", axis=0)
    return new["hidden"], TensorProto.FLOAT, [len(rows), architecture.hidden]


def _window(model: TextModel, token: _Value, state: _Value) -> tuple[_Value, int, list[int]]:
    architecture, weights, graph = model.architecture, model.weights, token.graph
    kept = graph.apply("Slice", state, [1], [architecture.window])
    window = graph.apply(
        "Concat", kept, graph.apply("Unsqueeze", token, [0]), name="next_state", axis=0
    )
    embedding = weights["embedding.weight"]
    padded = np.vstack([embedding, np.zeros_like(embedding[:1])])  # -1 picks the row of zeros
    x = graph.apply("Reshape", graph.apply("Gather", padded, window), [-1])
    for layer in range(architecture.layers):
        x = (x.times(weights[f"layers.{layer}.weight"]) + weights[f"layers.{layer}.bias"]).tanh()
    return x, TensorProto.INT64, [architecture.window]
