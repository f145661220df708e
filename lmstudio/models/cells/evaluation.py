"""One step of a cell, on numpy's arrays, torch's tensors or a graph's symbols alike."""

import operator
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from lmstudio.models.cells.tree import Cell, Node
from lmstudio.models.neural.graph import layer_norm

Values = dict[str, Any]
Hook = Callable[[str, Any], Any]  # from a name and its new value, the value that it is to have

OPERATORS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "@": operator.matmul,
    "negative": lambda x: x * -1.0,
}
ON_ARRAYS: dict[str, Callable[..., Any]] = {
    "sigmoid": lambda x: 0.5 * np.tanh(0.5 * x) + 0.5,  # this form cannot overflow
    "tanh": np.tanh,
    "relu": lambda x: np.maximum(x, 0.0),
    "exp": np.exp,
    "norm": layer_norm,
}


def evaluate(
    cell: Cell, weights: Mapping[str, Any], x: Any, old: Mapping[str, Any], hook: Hook | None = None
) -> Values:
    """The value of each assigned name. Those of `cell.states` are the next step's `old`.

    A vector may have a batch before its last dimension. A name that holds a number gives a float.
    """
    values = {**weights, "x": x} | {name: old[name] for name in cell.states}
    for name, expression, _ in cell.lines:
        value = value_of(expression, values)
        values[name] = hook(name, value) if hook else value
    return {line.name: values[line.name] for line in cell.lines}


def value_of(node: Node, values: Mapping[str, Any]) -> Any:
    if not node.operands:
        return float(node.name) if node.kind == "number" else values[node.name]
    x = value_of(node.operands[0], values)
    if len(node.operands) == 2:
        return OPERATORS[node.kind](x, value_of(node.operands[1], values))
    return apply(node.kind, x)


def apply(function: str, x: Any) -> Any:
    if function in OPERATORS:
        return OPERATORS[function](x)
    if isinstance(x, float):
        with np.errstate(over="ignore"):
            return float(ON_ARRAYS[function](x))
    if not hasattr(x, "sigmoid"):  # only a tensor has the functions as methods
        return ON_ARRAYS[function](x)
    if function == "norm":
        x = x - x.mean(-1, keepdim=True)
        return x / (x.square().mean(-1, keepdim=True) + 1e-5).sqrt()
    return getattr(x, function)()


class OneHot(NamedTuple):
    """Stands for x where it is only ever multiplied by matrices, of which it picks a row."""

    ids: Any

    def __matmul__(self, matrix: Any) -> Any:
        return matrix[self.ids]
