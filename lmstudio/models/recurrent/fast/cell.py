"""One layer of a trained network in numpy, by the `Program` of its equations."""

from operator import methodcaller
from typing import Any

import numpy as np

from lmstudio.base.arrays import Floats
from lmstudio.models.cells.evaluation import ON_ARRAYS, OPERATORS, Values
from lmstudio.models.cells.program import Functions, Program
from lmstudio.models.protocol import CellLayer

_HALF = np.array(0.5, np.float32)  # numpy takes longer over a Python number


def _sigmoid(x: Floats) -> Floats:
    y: Floats = np.tanh(x * _HALF)
    y *= _HALF
    y += _HALF
    return y


def _product(matrix: Floats, vector: Floats, addend: Floats) -> Floats:
    result: Floats = vector.dot(matrix)
    result += addend
    return result


_FUNCTIONS: Functions = {
    **OPERATORS,
    **ON_ARRAYS,
    "@": _product,
    "sigmoid": _sigmoid,
    "join": lambda *parts: np.concatenate(parts, axis=-1),
    "split": lambda count: methodcaller("reshape", count, -1),
}


class ArrayLayer:
    def __init__(self, layer: CellLayer) -> None:
        self._program = Program(layer.cell, layer.quantities)
        self._zeros = np.zeros(layer.cell.shapes["h"], np.float32)
        self._once = self._program.once(layer.weights, self._zeros, _FUNCTIONS)
        self._step = self._program.stepper(self._once, _FUNCTIONS)

    def ahead(self, x: Any, tokens: int) -> list[Floats]:
        """All that does not wait for the state, each with a row for every token."""
        blank = np.zeros((tokens, len(self._zeros)), np.float32)
        return list(self._program.ahead(self._once, x, blank, _FUNCTIONS).values())

    def step(self, ahead: list[Floats], row: int, state: Values) -> Values:
        values = self._step([each[row] for each in ahead], state)
        return {name: values[term] for name, term in self._program.results.items()}
