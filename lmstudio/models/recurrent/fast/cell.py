"""One layer of a trained network in numpy, by the `Program` of its equations."""

from collections.abc import Callable
from operator import methodcaller
from typing import Any

import numpy as np

from lmstudio.base.arrays import Floats
from lmstudio.models.cells.evaluation import ON_ARRAYS, OPERATORS
from lmstudio.models.cells.program import Functions, Program
from lmstudio.models.protocol import CellLayer

_HALF = np.array(0.5, np.float32)  # numpy takes longer over a Python number


def _sigmoid(x: Floats) -> Floats:
    y: Floats = np.tanh(x * _HALF)
    y *= _HALF
    y += _HALF
    return y


_FUNCTIONS: Functions = {
    **OPERATORS,
    **ON_ARRAYS,
    "sigmoid": _sigmoid,
    "join": lambda *parts: np.concatenate(parts, axis=-1),
    "split": lambda count: methodcaller("reshape", count, -1),
}


class ArrayLayer:
    def __init__(self, layer: CellLayer) -> None:
        cell, weights, quantities, _ = layer
        self._program = program = Program(cell, quantities)
        self._zeros = np.zeros(cell.shapes["h"], np.float32)
        self._once = program.once(weights, self._zeros, _FUNCTIONS)
        products = {term: _product(self._once[term.operands[1]]) for term in program.products}
        self.steps = program.stepper(self._once, _FUNCTIONS, products)

    def ahead(self, x: Any, tokens: int) -> list[Floats]:
        """All that does not wait for the state, each with a row for every token."""
        blank = np.zeros((tokens, len(self._zeros)), np.float32)
        return list(self._program.ahead(self._once, x, blank, _FUNCTIONS).values())


def _product(matrix: Floats) -> Callable[[Floats, Floats], Floats]:
    def product(vector: Floats, addend: Floats) -> Floats:
        result: Floats = vector.dot(matrix)
        result += addend
        return result

    return product
