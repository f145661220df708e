"""One LSTM layer and its decoder, a token at a time, in as few numpy calls as possible.

At this size a call costs more than its arithmetic. So every buffer is made once, and all four
gates go through a single tanh, since sigmoid(x) = (tanh(x / 2) + 1) / 2.
"""

import math
from collections.abc import Callable, Generator

import numpy as np

from lmstudio.base.arrays import Floats


class SteppedLSTM:
    def __init__(self, w_h: Floats, outputs: list[Floats], b_out: Floats) -> None:
        """`outputs` are the decoder's matrices, in the order in which they are applied."""
        self._halves = np.repeat(np.array([0.5, 0.5, 1, 0.5], np.float32), w_h.shape[1])
        self._w_h = _aligned(w_h.T * self._halves)
        self._outputs, self._b_out = outputs, b_out

    def stream(
        self, hidden: Floats, cell: Floats, product_of: Callable[[int], Floats]
    ) -> Generator[Floats, int, None]:
        """Yields log probabilities and is sent each token. `product_of` gives its x @ W + b."""
        hidden, cell, halves = hidden.astype(np.float32), cell.astype(np.float32), self._halves
        gates, shifts, ones = np.empty_like(halves), 1 - halves, np.ones_like(self._b_out)
        input_gate, forget_gate, candidate, output_gate = gates.reshape(4, -1)
        products: dict[int, Floats] = {}  # of the commonest tokens, which have the lowest ids
        while True:
            logits = hidden
            for matrix in self._outputs:
                logits = matrix.dot(logits)
            logits += self._b_out
            logits -= logits[logits.argmax()]
            logits -= math.log(np.exp(logits).dot(ones))
            token = yield logits
            if (product := products.get(token)) is None:
                product = product_of(token) * halves
                if token < 2000:
                    products[token] = product
            hidden.dot(self._w_h, out=gates)
            gates += product
            np.tanh(gates, out=gates)
            gates *= halves
            gates += shifts
            cell *= forget_gate
            input_gate *= candidate
            cell += input_gate
            np.tanh(cell, out=hidden)
            hidden *= output_gate


def _aligned(matrix: Floats) -> Floats:
    """A copy that starts on a cache line, so that no vector load straddles two."""
    room = np.empty(matrix.size + 16, np.float32)
    first = -room.ctypes.data % 64 // 4
    copy = room[first : first + matrix.size].reshape(matrix.shape)
    copy[:] = matrix
    return copy
