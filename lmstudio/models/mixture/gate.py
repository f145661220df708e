"""The gate: a tiny network that shares out the weight among network, counts and memory.

It sees only signs of how sure each part is, and never the token that is to be predicted.
"""

import numpy as np

from lmstudio.base.arrays import Floats, Weights

UNITS = 16


def gate_shapes(signs: int) -> dict[str, tuple[int, ...]]:
    return {"w1": (signs, UNITS), "b1": (UNITS,), "w2": (UNITS, 3), "b2": (3,)}


def units(gate: Weights, signs: Floats) -> Floats:
    return np.asarray(np.tanh(signs @ gate["w1"] + gate["b1"]))


def shares(gate: Weights, signs: Floats) -> Floats:
    """[tokens, 3], each row summing to one. The last sign is zero for an empty memory."""
    odds: Floats = np.exp(units(gate, signs) @ gate["w2"] + gate["b2"], dtype=np.float64)
    odds[:, 2] *= signs[:, -1] != 0
    return np.asarray(odds / (odds @ np.ones((3, 1))))
