"""The recurrent network that is trained: embedding, recurrent layers, decoder.

The layers are torch's own. `run_layer(layer, x, state)` gives what `layer(x, state)` gives, faster.
equations.py writes out the equations that a layer applies at each time step.
"""

from collections.abc import Callable
from functools import partial
from typing import Self, cast

import torch
from torch import Tensor, nn

from lmstudio.base.arrays import Weights
from lmstudio.models.neural.network import Network
from lmstudio.models.recurrent.config import RecurrentConfig
from lmstudio.models.recurrent.fast.layers import lay_out_for_look_up, run_first_layer, run_layer

LAYERS: dict[str, Callable[..., nn.RNNBase]] = {
    "lstm": nn.LSTM,
    "gru": nn.GRU,
    "rnn-tanh": partial(nn.RNN, nonlinearity="tanh"),
    "rnn-relu": partial(nn.RNN, nonlinearity="relu"),
}


class RecurrentNetwork(Network):
    architecture: RecurrentConfig

    def __init__(self, architecture: RecurrentConfig, dropout: float, input_dropout: float) -> None:
        super().__init__(architecture, dropout, input_dropout)
        widths = [architecture.inputs] + [architecture.hidden] * (architecture.layers - 1)
        # Single layers with our own dropout between them, which behaves alike on every device.
        self.layers = nn.ModuleList(
            LAYERS[architecture.kind](width, architecture.hidden, device="meta") for width in widths
        )

    def load(self, weights: Weights, device: str = "cpu") -> Self:
        super().load(weights, device)
        if device == "cpu" and not self.architecture.embedding:
            lay_out_for_look_up(self.layers[0])
        return self

    def empty_state(self, batch: int) -> Tensor:
        model, bias = self.architecture, cast(Tensor, self.decoder["bias"])
        return bias.new_zeros(model.state_rows, batch, model.hidden)

    def forward(self, ids: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        """From ids [steps, batch], the top layer's H at each step, and the state after the last.

        `run_layer(layer, x, state)` is `layer(x, state)` by a faster kernel: see fast/layers.py.
        """
        first, *others = cast(list[nn.RNNBase], self.layers)
        states = list(state.chunk(len(self.layers)))
        model = self.architecture
        few_symbols = model.vocabulary < model.embedding and not self.input_dropout
        if ids.is_cpu and (few_symbols or not model.embedding):  # the same result, by a look-up
            x, states[0] = run_first_layer(first, ids, self.embedding.get("weight"), states[0])
        else:
            x, states[0] = run_layer(first, self.embed(ids), states[0])
        for depth, layer in enumerate(others, 1):
            x, states[depth] = run_layer(layer, self.drop(x, self.dropout), states[depth])
        return self.drop(x, self.dropout), torch.cat(states)  # x is [steps, batch, hidden]
