"""The recurrent network that is trained: embedding, recurrent layers, decoder."""

from functools import partial

from torch import Tensor, nn

from lmstudio.models.architecture import Architecture
from lmstudio.models.network import Network, NetworkState

LAYERS = {
    "lstm": nn.LSTM,
    "gru": nn.GRU,
    "rnn-tanh": partial(nn.RNN, nonlinearity="tanh"),
    "rnn-relu": partial(nn.RNN, nonlinearity="relu"),
}


class RecurrentNetwork(Network):
    def __init__(self, architecture: Architecture, dropout: float = 0.0) -> None:
        super().__init__(architecture, dropout)
        widths = [architecture.inputs] + [architecture.hidden] * (architecture.layers - 1)
        # Single layers with our own dropout between them, which behaves alike on every device.
        self.layers = nn.ModuleList(
            LAYERS[architecture.kind](width, architecture.hidden, device="meta") for width in widths
        )

    def forward(self, ids: Tensor, state: NetworkState | None) -> tuple[Tensor, NetworkState]:
        x = self.embed(ids)  # [steps, batch, inputs]
        new_state: NetworkState = []
        for depth, layer in enumerate(self.layers):
            before = state[depth] if state else ()  # none stands for zeros
            x, after = layer(x, before[0] if len(before) == 1 else before or None)
            new_state.append(after if isinstance(after, tuple) else (after,))
            x = self.drop(x)  # [steps, batch, hidden]
        return x, new_state
