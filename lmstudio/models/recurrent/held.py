"""A recurrent network with some of its parts held at values.

It takes every step by its cell's equations, since the quicker ways form no gate that could be held.
"""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from lmstudio.base.arrays import Floats, Ints
from lmstudio.models.cells.evaluation import Values, evaluate
from lmstudio.models.neural.fast.decoder import Decoder
from lmstudio.models.neural.fast.runner import NetworkModel, quiet
from lmstudio.models.protocol import (
    CellLayer,
    HasEmbeddings,
    HasHidden,
    Hold,
    LanguageModel,
    Parts,
    Trace,
    Unrolls,
)


class Whole(HasHidden, HasEmbeddings, Unrolls, Protocol):
    def holdable(self) -> Parts: ...


class HeldRecurrent(NetworkModel):
    def __init__(self, whole: Whole, decoder: Decoder, holds: Sequence[Hold]) -> None:
        self._whole, self._decoder, self._holds = whole, decoder, holds
        self.score_chunk = 256
        self._layers = [_held(whole.cell_layer(n), n, holds) for n in whole.holdable()]
        self.embeddings, self.input_of = whole.embeddings, whole.input_of
        self.equations, self.holdable = whole.equations, whole.holdable

    def holding(self, holds: Sequence[Hold]) -> LanguageModel:
        return HeldRecurrent(self._whole, self._decoder, [*self._holds, *holds])

    def cell_layer(self, layer: int) -> CellLayer:
        return self._layers[layer]

    def start(self) -> list[Values]:
        return list(self._whole.start())

    @quiet
    def advance(self, state: list[Values], ids: Ints) -> list[Values]:
        for token in ids.tolist():
            state = _step(self._layers, self.input_of(token).astype(np.float32), state)
        return state

    def hidden(self, state: list[Values]) -> Floats:
        return self._whole.hidden(state)

    def read(self, state: list[Values], ids: Ints) -> tuple[Floats, list[Values]]:
        hidden = np.empty((len(ids), len(self.hidden(state))), np.float32)
        for n in range(len(ids)):
            hidden[n], state = self.hidden(state), self.advance(state, ids[n : n + 1])
        return hidden, state

    def trace(self, state: list[Values], ids: Ints) -> Trace:
        states = [state := self.advance(state, ids[n : n + 1]) for n in range(len(ids))]
        return [
            {name: np.array([values[name] for values in steps]) for name in steps[0]}
            for steps in zip(*states, strict=True)
        ]


def _step(layers: list[CellLayer], x: Any, state: list[Values]) -> list[Values]:
    after = []
    for layer, values in zip(layers, state, strict=True):
        old = {name: values[layer.quantities[name]] for name in layer.cell.states}
        new = evaluate(layer.cell, layer.weights, x, old, layer.hook)
        after.append({quantity: new[name] for name, quantity in layer.quantities.items()})
        x = new["h"]
    return after


def _held(layer: CellLayer, number: int, holds: Sequence[Hold]) -> CellLayer:
    """A held name's value is multiplied by 0 at the held units, and then theirs is added."""
    names, shape = {q: name for name, q in layer.quantities.items()}, layer.cell.shapes["h"]
    masks: dict[str, Floats] = {}
    for (place, quantity, unit), value in holds:
        if place == number:
            untouched = np.array([np.ones(shape), np.zeros(shape)], np.float32)
            mask = masks.setdefault(names[quantity], untouched)
            mask.T[slice(None) if unit is None else unit] = 0, value

    def hook(name: str, value: Any) -> Any:
        if name not in masks or getattr(value, "shape", ())[-1:] != shape:
            return value
        kept, given = masks[name]
        return value * kept + given

    return layer._replace(hook=hook) if masks else layer
