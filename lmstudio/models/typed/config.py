"""A typed cell's sizes, and where each of its weights is kept.

As in torch's layers, the matrices that multiply one vector are stacked and turned over, and so
every optimizer treats them as it treats a built-in cell's. No stored name is the user's.
"""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, Self

from lmstudio.base.arrays import Weights
from lmstudio.base.errors import StudioError
from lmstudio.base.language import mark, tr
from lmstudio.models.cells.evaluation import Values
from lmstudio.models.cells.examples import title_of
from lmstudio.models.cells.tree import Cell, spell
from lmstudio.models.neural.architecture import Shapes
from lmstudio.models.protocol import HEAD
from lmstudio.models.recurrent.config import RecurrentConfig
from lmstudio.models.sizes import Sizes, TextShape


class TypedConfig(RecurrentConfig, frozen=True, kw_only=True):
    label, implied_by = mark("My own cell"), ("cell",)

    cell: str

    def __post_init__(self) -> None:
        super().__post_init__()
        self.cell_of(0)  # a layer above has one width throughout, which cannot go wrong

    @classmethod
    def sized(cls, given: Sizes, text: TextShape) -> Self:
        if given.cell is None:
            cause = tr("A cell of your own needs its equations.")
            raise StudioError(cause, tr("Give a file that has them."), cell=None)
        return cls(cell=given.cell, **cls.usual_sizes(given, text))

    @classmethod
    def settings(cls, given: Sizes) -> set[str]:
        return super().settings(given) | {"cell"}

    def sizes(self) -> Sizes:
        return dataclasses.replace(super().sizes(), cell=self.cell)

    @property
    def equations(self) -> str:
        return self.cell

    @property
    def summary(self) -> str:
        if title := title_of(self.cell):
            return super().summary.replace(tr(self.label), tr("My {cell}", cell=title))
        return super().summary

    def quantity(self, name: str) -> str:
        return {"h": "hidden", "hidden": "hidden′", HEAD: f"{HEAD}′"}.get(name, name)

    def stacks(self, layer: int) -> dict[str, list[str]]:
        """Under each stored name, the parameters in it. `weight_x` has those that multiply x."""
        cell, usual = self.cell_of(layer), {"input x": "x", "state h": "h"}
        stacks, placed, numbers = defaultdict(list), set(), dict[object, int]()
        for node in cell.nodes():
            if node.kind == "@" and (name := node.operands[1].name) not in placed:
                vector = spell(node.operands[0], lambda leaf: f"{leaf.kind} {leaf.name}", {})
                key = vector, node.operands[0].shape  # a name may be given another width
                number = usual.get(vector) or numbers.setdefault(key, len(numbers) + 1)
                stacks[f"layers.{layer}.weight_{number}"].append(name)
                placed.add(name)
        biases = [name for name in cell.parameters if name not in placed]
        return stacks | ({f"layers.{layer}.bias": biases} if biases else {})

    def layer_shapes(self) -> Shapes:
        return {
            stored: (len(names) * self.hidden, *self.cell_of(n).parameters[names[0]][:-1])
            for n in range(self.layers)
            for stored, names in self.stacks(n).items()
        }

    def named_weights(self, weights: Mapping[str, Any], layer: int) -> Values:
        named, cell = {}, self.cell_of(layer)
        for stored, names in self.stacks(layer).items():
            for n, name in enumerate(names):
                part = weights[stored][n * self.hidden : (n + 1) * self.hidden]
                named[name] = part.T if name[0] == "W" else part
        return named | {name: 1.0 + named[name] for name in gains(cell)}

    def holds(self, weights: Weights) -> bool:
        shapes = {name: array.shape for name, array in weights.items()}
        return self.layers <= 64 and shapes == self.shapes()  # a layer may have no weights

    @property
    def input_table(self) -> str:
        return "layers.0.weight_x"

    @property
    def joined_matrices(self) -> list[tuple[str, ...]]:
        """As for an LSTM, if every gate has one of each."""
        stacks = self.stacks(0)
        x, h = (len(stacks.get(f"layers.0.weight_{vector}", ())) for vector in "xh")
        layers = range(0 if self.embedding else 1, self.layers if x == h > 1 else 0)
        return [(f"layers.{n}.weight_x", f"layers.{n}.weight_h") for n in layers]

    @property
    def loose_operations(self) -> int:
        return self.layers * sum(bool(node.operands) for node in self.cell_of(0).nodes())

    @property
    def activations(self) -> int:
        return 2 * self.loose_operations * self.hidden + 2 * self.inputs


def gains(cell: Cell) -> set[str]:
    """The biases that scale a value. They start at one, so what is stored is one less.

    One that scales a state starts at zero like the others, or that state would only ever grow.
    """
    found = set()
    for node in cell.nodes():
        if node.kind == "/" and node.operands[1].kind == "bias":
            found.add(node.operands[1].name)
        if node.kind == "*" and all(part.kind != "state" and part.shape for part in node.operands):
            found |= {part.name for part in node.operands if part.kind == "bias"}
    return found
