"""A design as a graph for onnxruntime, with its matrices rounded to 8 bits.

It is given the embeddings of some new tokens, adds their keys and values to those of the tokens
before, and gives the prediction after the last.
"""

import functools
import importlib.util
import runpy
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from lmstudio.base.arrays import Floats, chunks
from lmstudio.models.pretrained.design import Design

BLOCK = 32  # weights that share a scale
# One large number would coarsen its whole block, so each block is rotated to spread it out. The
# same rotation of a matrix and of its input leaves their product as it was.
_HADAMARD = np.array([[1, 1], [1, -1]]) / 2**0.5
_ROTATION = functools.reduce(np.kron, [_HADAMARD] * 5).astype(np.float32)
_MICROSOFT = ("FastGelu", "GroupQueryAttention", "MatMulNBits")  # not in the ONNX standard
_TYPES = {"float32": 1, "uint8": 2, "int32": 6, "int64": 7}  # as ONNX numbers them


def rounded(matrix: Floats, centre: Any = 0, spread: Any = 1) -> tuple[Any, Floats]:
    """Bytes, and a scale for each block: a rotated weight is about (byte - 128) × scale."""
    codes = np.empty((len(matrix), matrix.shape[1] // BLOCK, BLOCK), np.uint8)
    scales = np.empty(codes.shape[:2], np.float32)
    for rows in chunks(len(matrix), 128):  # a little at a time, which stays in the cache
        blocks = ((matrix[rows] - centre) / spread).reshape(-1, BLOCK) @ _ROTATION
        blocks = blocks.reshape(codes[rows].shape)
        scales[rows] = np.maximum(np.abs(blocks).max(-1) / 127, 1e-30)
        codes[rows] = blocks / scales[rows, :, None] + 128.5
    return codes, scales


class QuickGraph:
    def __init__(self, design: Design, tensors: Iterable[tuple[str, Floats]], longest: int) -> None:
        self.design, self.nodes = design, list[Any]()
        self.tables: dict[str, Floats] = {}  # of tokens and of positions, looked up outside
        self.arrays: dict[str, Any] = {"rotation": _ROTATION}  # the graph only names these
        self.constants: dict[str, list[int]] = {}
        for name, tensor in tensors:
            if name.endswith("_embd.weight") or name == "output.weight":
                self.tables[name] = tensor
            elif tensor.ndim == 2:
                self.arrays[name], self.arrays[f"{name}.scale"] = rounded(tensor)
            else:
                self.arrays[name] = tensor
        if design.rope_base:
            speeds = design.rope_base ** -(np.arange(0, design.head_size, 2) / design.head_size)
            angles = np.outer(np.arange(longest), speeds)
            self.arrays |= {"cos": np.cos(angles, dtype="f"), "sin": np.sin(angles, dtype="f")}
        x = "x"
        for n in range(design.layers):
            x = self._op("Add", x, self._attend(self._norm(x, f"blk.{n}.attn_norm"), n))
            x = self._op("Add", x, self._feed_forward(self._norm(x, f"blk.{n}.ffn_norm"), n))
        self.output = self._predict(self._op("Gather", x, self._ints(-1), axis=1))

    def _attend(self, x: str, n: int) -> str:
        design, layer = self.design, f"blk.{n}"
        parts = "qkv" if design.rope_base else ["qkv"]  # GPT-2 has the three in one matrix
        qkv = self._op("Concat", *(self._linear(x, f"{layer}.attn_{p}") for p in parts), axis=2)
        # A lone token would take a kernel that rounds otherwise, and a seed's text would depend
        # on what was read before. So a blank token always follows, which none can attend to.
        inputs = [self._op("Pad", qkv, self._ints(0, 0, 0, 0, 1, 0)), "", ""]
        inputs += [f"keys.{n}", f"values.{n}", "last", "length"]
        attended = self._op(
            "GroupQueryAttention",
            *inputs + (["cos", "sin"] if design.rope_base else []),
            more=[f"new_keys.{n}", f"new_values.{n}"],
            num_heads=design.heads,
            kv_num_heads=design.kv_heads,
            do_rotary=int(bool(design.rope_base)),
        )
        unpadded = self._op("Slice", attended, self._ints(0), self._ints(-1), self._ints(1))
        return self._linear(unpadded, f"{layer}.attn_output")

    def _feed_forward(self, x: str, n: int) -> str:
        up = self._linear(x, f"blk.{n}.ffn_up")
        if self.design.name == "gpt2":
            return self._linear(self._op("FastGelu", up), f"blk.{n}.ffn_down")
        gate = self._linear(x, f"blk.{n}.ffn_gate")
        silu = self._op("Mul", gate, self._op("Sigmoid", gate))
        return self._linear(self._op("Mul", silu, up), f"blk.{n}.ffn_down")

    def _predict(self, x: str) -> str:
        """GPT-2 gives a few features huge values that weigh the same for every token. Softmax
        ignores what all rows share, so that is taken out before rounding."""
        matrix = self.tables.pop("output.weight", self.tables["token_embd.weight"])
        some = matrix[:: len(matrix) // 4096 + 1]
        spread = self.arrays["spread"] = some.std(0) + np.float32(1e-12)
        codes, scales = rounded(matrix, some.mean(0), spread)
        self.arrays |= {"output.weight": codes, "output.weight.scale": scales}
        x = self._op("Mul", self._norm(x, "output_norm"), "spread")
        return self._op("LogSoftmax", self._linear(x, "output"))

    def _norm(self, x: str, name: str) -> str:
        gain, epsilon = f"{name}.weight", self.design.epsilon
        if self.design.name == "gpt2":
            return self._op("LayerNormalization", x, gain, f"{name}.bias", epsilon=epsilon)
        return self._op("SimplifiedLayerNormalization", x, gain, epsilon=epsilon)  # RMSNorm

    def _linear(self, x: str, name: str) -> str:
        """Accuracy level 4 rounds `x` to 8 bits too, so that whole numbers are multiplied."""
        rows, blocks, _ = self.arrays[weight := f"{name}.weight"].shape
        x = self._op("MatMul", self._op("Reshape", x, self._ints(-1, BLOCK)), "rotation")
        x = self._op("Reshape", x, self._ints(1, -1, blocks * BLOCK))
        sizes: dict[str, Any] = {"N": rows, "K": blocks * BLOCK, "block_size": BLOCK}
        y = self._op("MatMulNBits", x, weight, f"{weight}.scale", bits=8, accuracy_level=4, **sizes)
        return self._op("Add", y, f"{name}.bias") if f"{name}.bias" in self.arrays else y

    def _ints(self, *values: int) -> str:
        self.constants[str(values)] = list(values)
        return str(values)

    def _op(self, kind: str, *inputs: str, more: Iterable[str] = (), **settings: Any) -> str:
        output, domain = f"node.{len(self.nodes)}", "com.microsoft" * (kind in _MICROSOFT)
        node = {"op_type": kind, "domain": domain, "input": inputs, "output": [output, *more]}
        attributes = [
            {"name": name}
            | ({"type": "INT", "i": v} if isinstance(v, int) else {"type": "FLOAT", "f": v})
            for name, v in settings.items()
        ]
        self.nodes.append(node | {"attribute": attributes})
        return output

    def serialized(self) -> bytes:
        """Without the weights, which would be copied several times on the way."""

        def ports(kind: str, *names: str) -> list[Any]:
            tensor = {"tensor_type": {"elem_type": _TYPES[kind]}}
            return [{"name": name, "type": tensor} for name in names]

        cached = [f"{kind}.{n}" for n in range(self.design.layers) for kind in ("keys", "values")]
        outside = {
            "data_location": "EXTERNAL",
            "external_data": [{"key": "location", "value": "-"}],
        }
        constants = [
            {"name": name, "data_type": _TYPES["int64"], "dims": [len(ints)], "int64_data": ints}
            for name, ints in self.constants.items()
        ]
        weights = [
            {"name": name, "data_type": _TYPES[array.dtype.name], "dims": array.shape} | outside
            for name, array in self.arrays.items()
        ]
        graph = {
            "node": self.nodes,
            "initializer": constants + weights,
            "input": ports("float32", "x", *cached) + ports("int32", "last", "length"),
            "output": ports("float32", self.output, *(f"new_{name}" for name in cached)),
        }
        opsets = [{"domain": "", "version": 17}, {"domain": "com.microsoft", "version": 1}]
        model = _schema()["ModelProto"](ir_version=8, opset_import=opsets, graph=graph)
        return bytes(model.SerializeToString())


@functools.cache
def _schema() -> dict[str, Any]:
    """Only this file of onnx: importing the package freezes the window for most of a second."""
    package = importlib.util.find_spec("onnx")
    assert package and package.origin
    return runpy.run_path(str(Path(package.origin).with_name("onnx_ml_pb2.py")))
