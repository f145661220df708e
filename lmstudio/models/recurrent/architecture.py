"""The four recurrent kinds, and how one is trained, run and exported."""

from functools import partial
from typing import Any

import numpy as np

from lmstudio.base.arrays import Weights
from lmstudio.models.neural.graph import Graph, trace
from lmstudio.models.protocol import LanguageModel
from lmstudio.models.recurrent.config import RecurrentConfig
from lmstudio.models.recurrent.fast.runner import RecurrentModel
from lmstudio.models.recurrent.graph import step
from lmstudio.models.recurrent.script import body


class Recurrent(RecurrentConfig, frozen=True):
    def build(self, weights: Weights) -> LanguageModel:
        return RecurrentModel(self, weights)

    def network(self, dropout: float = 0.0, input_dropout: float = 0.0) -> Any:
        from lmstudio.models.recurrent.network import RecurrentNetwork

        return RecurrentNetwork(self, dropout, input_dropout)

    def script(self) -> str:
        return body(self)

    def graph(self, weights: Weights) -> Graph:
        state = np.zeros((self.state_rows, self.hidden), np.float32)
        return trace(partial(step, self), weights, state)


class LSTM(Recurrent, frozen=True, tag="lstm"):
    label, gates, sgd_rate = "LSTM", 4, 3.0
    bfloat16_from = 96  # torch's fused LSTM gains from it sooner

    @property
    def joined_matrices(self) -> list[tuple[str, ...]]:
        layers = range(0 if self.embedding else 1, self.layers)  # a one-hot W_xh is a table
        return [(f"layers.{n}.weight_ih_l0", f"layers.{n}.weight_hh_l0") for n in layers]


class GRU(Recurrent, frozen=True, tag="gru"):
    label, gates, sgd_rate = "GRU", 3, 3.0


class TanhRNN(Recurrent, frozen=True, tag="rnn-tanh"):
    label, adam_rate, matrix_rate = "tanh RNN", 0.004, 0.02  # an ungated state can explode


class ReluRNN(Recurrent, frozen=True, tag="rnn-relu"):
    label, adam_rate, matrix_rate = "ReLU RNN", 0.004, 0.015
