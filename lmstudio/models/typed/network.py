"""The network that is trained: embedding, layers of the typed cell, decoder.

`run_layer` gives what `cells.evaluation.evaluate` gives step after step, faster.
"""

from typing import cast

import torch
from torch import Tensor, nn

from lmstudio.models.cells.evaluation import OneHot
from lmstudio.models.cells.program import Program
from lmstudio.models.neural.network import Network
from lmstudio.models.typed.config import TypedConfig
from lmstudio.models.typed.fast.layer import run_layer


class TypedNetwork(Network):
    architecture: TypedConfig

    def __init__(self, architecture: TypedConfig, dropout: float, input_dropout: float) -> None:
        super().__init__(architecture, dropout, input_dropout)
        layers = [nn.ParameterDict() for _ in range(architecture.layers)]
        for name, shape in architecture.layer_shapes().items():
            _, n, own = name.split(".")
            layers[int(n)][own] = nn.Parameter(torch.empty(shape, device="meta"))
        self.layers = nn.ModuleList(layers)
        cells = map(architecture.cell_of, range(architecture.layers))
        self._programs = [Program(cell, {name: name for name in cell.states}) for cell in cells]
        self._has_idle_weights = not architecture.cell_of(0).output_needs_all

    def empty_state(self, batch: int) -> Tensor:
        model, bias = self.architecture, cast(Tensor, self.decoder["bias"])
        return bias.new_zeros(model.state_rows, batch, model.hidden)

    def forward(self, ids: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """From ids [steps, batch], the top layer's h at each step, and the state after the last."""
        model, weights = self.architecture, dict(self.named_parameters())
        states = list(state.chunk(model.layers))
        inputs, rows = self._first_input(ids)
        for n, program in enumerate(self._programs):
            named = model.named_weights(weights, n)
            x, states[n] = run_layer(program, named, inputs, rows, states[n])
            x = self.drop(x, self.dropout)
            inputs, rows = x, None
        if self._has_idle_weights:  # every weight must get a gradient, if only one of zeros
            x = x + 0 * sum(w.sum() for name, w in weights.items() if "decoder" not in name)
        return x, torch.cat(states).to(state.dtype)

    def _first_input(self, ids: Tensor) -> tuple[Tensor | OneHot, Tensor | None]:
        """With few symbols, x is one row for each of them, and the ids pick from the results."""
        model = self.architecture
        few = model.vocabulary < ids.numel() / 2 and not self.input_dropout
        symbols = torch.arange(model.vocabulary, device=ids.device) if few else ids
        if model.embedding:
            x = self.embedding["weight"] if few else self.embed(ids)
        else:
            x = OneHot(symbols) if model.cell_of(0).only_multiplies_x else self.embed(symbols)
        return x, ids if few else None
