"""Holding parts of a recurrent network at values.

Every step is then taken by the cell's equations, since the quicker ways have no place for a hold.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lmstudio.base.arrays import Floats
from lmstudio.models.cells.evaluation import Values, evaluate
from lmstudio.models.protocol import CellLayer, Hold


def held_step(layers: list[CellLayer], x: Any, state: list[Values]) -> list[Values]:
    after = []
    for layer, values in zip(layers, state, strict=True):
        old = {name: values[layer.quantities[name]] for name in layer.cell.states}
        new = evaluate(layer.cell, layer.weights, x, old, layer.hook)
        after.append({quantity: new[name] for name, quantity in layer.quantities.items()})
        x = new["h"]
    return after


def held_layer(layer: CellLayer, number: int, holds: Sequence[Hold]) -> CellLayer:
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
