"""A recurrent network's sizes."""

from typing import ClassVar, Self

from lmstudio.models.cells.reading import read_cell
from lmstudio.models.cells.tree import Cell
from lmstudio.models.neural.architecture import NetworkArchitecture, Shapes, common_sizes
from lmstudio.models.recurrent.equations import EQUATIONS
from lmstudio.models.sizes import Sizes, TextShape


class RecurrentConfig(NetworkArchitecture, frozen=True):
    one_hot = True
    gates: ClassVar[int] = 1  # blocks of rows in a layer's matrices

    @classmethod
    def sized(cls, given: Sizes, text: TextShape) -> Self:
        return cls(**common_sizes(given, text, 48 if text.vocabulary < 150 else 96))

    def cell_of(self, layer: int) -> Cell:
        return read_cell(EQUATIONS[self.kind], self.hidden if layer else self.inputs, self.hidden)

    @property
    def state_rows(self) -> int:
        """Each layer's H, and after it an LSTM's C."""
        return self.layers * (2 if self.kind == "lstm" else 1)

    @property
    def inputs(self) -> int:
        """The width of one token as the first layer receives it."""
        return self.embedding or self.vocabulary

    @property
    def tables(self) -> set[str]:
        return super().tables | (set() if self.embedding else {"layers.0.weight_ih_l0"})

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
