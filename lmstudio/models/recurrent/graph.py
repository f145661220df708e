"""What network.py computes in one time step, by evaluating each layer's equations."""

from typing import Any

import numpy as np

from lmstudio.models.cells.evaluation import OneHot, Values, evaluate
from lmstudio.models.recurrent.config import RecurrentConfig


def first_input(model: RecurrentConfig, weights: Values, token: Any) -> Any:
    if model.embedding:
        return weights["embedding.weight"][token]
    if model.cell_of(0).only_multiplies_x:
        return OneHot(token)
    ids = np.arange(model.vocabulary)
    return np.where(ids < token, np.float32(0), np.where(token < ids, np.float32(0), np.float32(1)))


def step(model: RecurrentConfig, weights: Values, token: Any, state: Any) -> list[Any]:
    """The state has a row for each layer's h, and after it any others, such as an LSTM's c."""
    x, rows = first_input(model, weights, token), list[Any]()
    for n in range(model.layers):
        cell = model.cell_of(n)
        old = {name: state[row] for row, name in enumerate(cell.states, len(rows))}
        new = evaluate(cell, model.named_weights(weights, n), x, old)
        x, rows = new["h"], rows + [new[name] for name in cell.states]
    return [x, np.concatenate(rows).reshape(*state.shape)]
