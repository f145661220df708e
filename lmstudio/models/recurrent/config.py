"""A recurrent network's sizes."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

from lmstudio.models.cells.evaluation import Values
from lmstudio.models.cells.reading import read_cell
from lmstudio.models.cells.tree import Cell
from lmstudio.models.neural.architecture import NetworkArchitecture, Shapes, common_sizes
from lmstudio.models.recurrent.equations import EQUATIONS, QUANTITIES, from_torch
from lmstudio.models.sizes import Sizes, TextShape


class RecurrentConfig(NetworkArchitecture, frozen=True):
    one_hot = True
    gates: ClassVar[int] = 1  # blocks of rows in a layer's matrices

    @classmethod
    def sized(cls, given: Sizes, text: TextShape) -> Self:
        return cls(**cls.usual_sizes(given, text))

    @staticmethod
    def usual_sizes(given: Sizes, text: TextShape) -> dict[str, Any]:
        return common_sizes(given, text, 48 if text.vocabulary < 150 else 96)

    @property
    def equations(self) -> str:
        return EQUATIONS[self.kind]

    def cell_of(self, layer: int) -> Cell:
        return read_cell(self.equations, self.hidden if layer else self.inputs, self.hidden)

    def named_weights(self, weights: Mapping[str, Any], layer: int) -> Values:
        """A layer's weights under the equations' names, and shaped as in x @ W."""
        return from_torch(self.cell_of(layer), weights, layer)

    def quantity(self, name: str) -> str:
        """What a trace calls a name of the equations."""
        return QUANTITIES[name]

    @property
    def state_rows(self) -> int:
        """Each layer's h, and after it any others, such as an LSTM's c."""
        return self.layers * len(self.cell_of(0).states)

    @property
    def inputs(self) -> int:
        """The width of one token as the first layer receives it."""
        return self.embedding or self.vocabulary

    @property
    def input_table(self) -> str:
        """The weight of which a one-hot x picks a column."""
        return "layers.0.weight_ih_l0"

    @property
    def tables(self) -> set[str]:
        return super().tables | (set() if self.embedding else {self.input_table})

    @property
    def activations(self) -> int:
        return 4 * self.layers * self.gates * self.hidden + 2 * self.inputs

    def layer_shapes(self) -> Shapes:
        shapes: Shapes = {}
        rows = self.gates * self.hidden
        for n in range(self.layers):
            shapes[f"layers.{n}.weight_ih_l0"] = (rows, self.hidden if n else self.inputs)
            shapes[f"layers.{n}.weight_hh_l0"] = (rows, self.hidden)
            shapes[f"layers.{n}.bias_ih_l0"] = shapes[f"layers.{n}.bias_hh_l0"] = (rows,)
        return shapes
