"""Backpropagation through time, by hand: the chain rule over the trees of a cell's equations.

Training leaves this to torch. Here it runs in numpy, so that Inspect need not wait for torch.
"""

from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from lmstudio.base.arrays import Floats, Ints
from lmstudio.models.cells.evaluation import OPERATORS, Values, apply, value_of
from lmstudio.models.cells.tree import Node
from lmstudio.models.protocol import CellLayer, State, Unrolls

# For y = f(a, b), unit by unit: dy/da and dy/db.
SLOPES: dict[str, Callable[..., tuple[Any, ...]]] = {
    "+": lambda y, a, b: (1.0, 1.0),
    "-": lambda y, a, b: (1.0, -1.0),
    "*": lambda y, a, b: (b, a),
    "/": lambda y, a, b: (1 / b, -y / b),
    "negative": lambda y, a: (-1.0,),
    "sigmoid": lambda y, a: (y * (1 - y),),
    "tanh": lambda y, a: (1 - y * y,),
    "relu": lambda y, a: (a > 0,),
    "exp": lambda y, a: (y,),
}
Back = Callable[[int, Floats], Floats]  # at a step, from a result's gradient to an operand's


class Link(NamedTuple):
    """One use of a value. x and the old states are known by name, and the rest by their ids."""

    result: object
    operand: object
    back: Back


@np.errstate(all="ignore")  # a gradient may explode
def through_time(core: Unrolls, state: State, ids: Ints, target: int | None) -> dict[str, Floats]:
    """After reading `ids`, the loss is −log P(target), or of the likeliest token. This is the norm
    of its gradient at each state, over all layers, 0, 1, 2, … steps back."""
    trace, squares = core.trace(state, ids), defaultdict[str, Floats](lambda: np.zeros(len(ids)))
    from_above = np.zeros(trace[-1]["hidden"].shape)  # float64, or it would soon underflow
    zeros, last = from_above[0].copy(), core.loss_gradient(trace[-1]["hidden"][-1], target)
    for depth in reversed(range(len(trace))):
        layer = core.cell_layer(depth)
        states = {name: layer.quantities[name] for name in layer.cell.states}
        given = {n: np.vstack([state[depth][q], trace[depth][q][:-1]]) for n, q in states.items()}
        given["x"] = trace[depth - 1]["hidden"] if depth else _inputs(core, ids)
        links, ends = _record(layer, given, [*states, "x"] if depth else [*states])
        carried = dict.fromkeys(states, zeros) | {"h": zeros + last * (depth == len(trace) - 1)}
        for t in reversed(range(len(ids))):
            gradients = defaultdict[object, Floats](lambda: zeros)
            for name, quantity in states.items():
                squares[quantity][t] += carried[name] @ carried[name]
                gradients[ends[name]] = gradients[ends[name]] + carried[name]
            gradients[ends["h"]] = gradients[ends["h"]] + from_above[t]
            for result, operand, back in reversed(links):  # the uses of a value add up
                gradients[operand] = gradients[operand] + back(t, gradients[result])
            carried, from_above[t] = {name: gradients[name] for name in states}, gradients["x"]
    return {quantity: np.sqrt(own[::-1]) for quantity, own in squares.items()}


def whole(norms: dict[str, Floats]) -> Floats:
    """The norm at all the states together."""
    return np.asarray(np.hypot.reduce(list(norms.values())))


def _inputs(core: Unrolls, ids: Ints) -> Floats:
    return np.array([core.input_of(token) for token in ids.tolist()], np.float32)


def _record(layer: CellLayer, given: Values, wanted: list[str]) -> tuple[list[Link], Values]:
    """The forward pass for all steps at once, since their states are known. It keeps the links
    that lead to one of the `wanted` names, and says what each name stands for in the end."""
    values, names = layer.weights | given, Values({name: name for name in wanted})
    hook, links = layer.hook, list[Link]()

    def visit(node: Node) -> tuple[Any, object]:
        if not node.operands:
            return value_of(node, values), names.get(node.name)
        operands, keys = zip(*map(visit, node.operands), strict=True)
        y = OPERATORS[node.kind](*operands) if operands[1:] else apply(node.kind, *operands)
        if not any(keys):
            return y, None
        backs = zip(keys, _backs(node.kind, y, operands), strict=False)
        links.extend(Link(id(node), key, back) for key, back in backs if key)
        return y, id(node)

    for line in layer.cell.lines:
        name, (value, key) = line.name, visit(line.expression)
        values[name], names[name] = hook(name, value) if hook else value, key
        if hook and key:  # nothing flows back through a unit that is held
            free = hook(name, np.ones_like(value)) != hook(name, np.zeros_like(value))
            links.append(Link(id(line), key, _times(free)))
            names[name] = id(line)
    return links, names


def _backs(kind: str, y: Floats, operands: tuple[Any, ...]) -> list[Back]:
    def through_matrix(t: int, gradient: Floats) -> Floats:
        size, matrix = np.abs(gradient).max() or 1.0, operands[1]  # scaled to fit in float32
        return np.asarray(size * (matrix @ (gradient / size).astype(matrix.dtype)))

    def through_norm(t: int, gradient: Floats) -> Floats:
        centred = gradient - gradient.mean() - y[t] * (gradient * y[t]).mean()
        return np.asarray(centred / np.sqrt(operands[0][t].var() + 1e-5))

    if kind in SLOPES:
        return [_times(np.broadcast_to(slope, y.shape)) for slope in SLOPES[kind](y, *operands)]
    return [through_matrix if kind == "@" else through_norm]


def _times(slopes: Floats) -> Back:
    return lambda t, gradient: gradient * slopes[t]
