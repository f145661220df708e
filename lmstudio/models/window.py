"""The window network that is trained: feed-forward over the last few tokens."""

import torch
from torch import Tensor, nn

from lmstudio.models.architecture import Architecture
from lmstudio.models.network import Network, NetworkState


class WindowNetwork(Network):
    """Its state is only the tail of the text, so it trains in the same loop as the others."""

    def __init__(self, architecture: Architecture, dropout: float = 0.0) -> None:
        super().__init__(architecture, dropout)
        widths = [architecture.window * architecture.inputs]
        widths += [architecture.hidden] * (architecture.layers - 1)
        self.layers = nn.ModuleList(
            nn.Linear(width, architecture.hidden, device="meta") for width in widths
        )

    def forward(self, ids: Tensor, state: NetworkState | None) -> tuple[Tensor, NetworkState]:
        window = self.architecture.window
        new = self.embed(ids)  # [steps, batch, inputs]
        tail = state[0][0] if state else new.new_zeros(window - 1, *new.shape[1:])
        text = torch.cat([tail, new])
        # [steps, batch, window * inputs], oldest token first
        x = torch.cat([text[lag : lag + len(ids)] for lag in range(window)], dim=-1)
        for layer in self.layers:
            x = self.drop(torch.tanh(layer(x)))
        return x, [(text[len(ids) :],)]
