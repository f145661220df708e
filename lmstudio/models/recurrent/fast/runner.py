"""A trained recurrent network, run in numpy."""

from collections.abc import Generator, Sequence
from functools import cached_property

import numpy as np

from lmstudio.base.arrays import Floats, Ints, Weights, chunks
from lmstudio.base.language import tr
from lmstudio.models.cells.tree import as_in_a_book
from lmstudio.models.neural.fast.decoder import PIECE, Decoder
from lmstudio.models.neural.fast.runner import NetworkModel, quiet
from lmstudio.models.protocol import (
    CellLayer,
    Equations,
    Hold,
    LanguageModel,
    Parts,
    Report,
    Scoring,
    Trace,
)
from lmstudio.models.recurrent.config import RecurrentConfig
from lmstudio.models.recurrent.equations import QUANTITIES, named_weights
from lmstudio.models.recurrent.fast.stepping import SteppedLSTM
from lmstudio.models.recurrent.graph import CELLS, LAYER, Values, forward, layer_weights
from lmstudio.models.recurrent.held import HeldRecurrent

LONG_TEXT = 16_384  # tokens; scoring more is worth the wait for torch to load
_TABLE_LIMIT = 5_000_000  # numbers; past this, the first product is made token by token
_SYMBOLS = {"embedding.weight": "E", "decoder.weight": "W_hq", "decoder.bias": "b_q"}
_SYMBOLS |= {"decoder.projection": "W_p"}


class RecurrentModel(NetworkModel):
    """Its state is a list with each layer's quantities by name."""

    def __init__(self, architecture: RecurrentConfig, weights: Weights) -> None:
        self.architecture, self.weights = architecture, weights
        self.score_chunk = architecture.score_chunk
        self._cell = CELLS[architecture.kind]
        self._decoder = Decoder(weights)
        self._layers = [layer_weights(weights, n) for n in range(architecture.layers)]
        self._table: Floats | None = None

    def start(self) -> list[Values]:
        zeros = np.zeros(self.architecture.hidden, np.float32)
        return [dict.fromkeys(self._cell.carried, zeros) for _ in self._layers]

    def advance(self, state: list[Values], ids: Ints) -> list[Values]:
        for part in chunks(len(ids), PIECE):
            state = [steps[-1] for steps in self._run(state, ids[part])]
        return state

    def hidden(self, state: list[Values]) -> Floats:
        return np.asarray(state[-1]["hidden"])

    def read(self, state: list[Values], ids: Ints) -> tuple[Floats, list[Values]]:
        hidden = np.empty((len(ids), self.architecture.hidden), np.float32)
        for part in chunks(len(ids), PIECE):
            layers = self._run(state, ids[part])
            hidden[part] = [values["hidden"] for values in (state[-1], *layers[-1][:-1])]
            state = [steps[-1] for steps in layers]
        return hidden, state

    def score_long(self, state: list[Values], ids: Ints, report: Report) -> Scoring:
        if len(ids) < LONG_TEXT:
            return super().score_long(state, ids, report)
        return self._side_by_side(state, ids, report, scored=True)

    def read_long(self, state: list[Values], ids: Ints, report: Report) -> Scoring:
        if len(ids) < LONG_TEXT:
            return super().read_long(state, ids, report)
        return self._side_by_side(state, ids, report, scored=False)

    def _side_by_side(
        self, state: list[Values], ids: Ints, report: Report, scored: bool
    ) -> Scoring:
        from lmstudio.models.recurrent.fast.side_by_side import reader, score_side_by_side

        read = reader(self.architecture.network().load(self.weights), scored)
        most, flat = yield from score_side_by_side(read, self._rows(state).ravel(), ids, report)
        rest, state = (self.score if scored else self.read)(self._by_name(flat), ids[len(most) :])
        return np.concatenate([most, rest]), state

    def stream(self, state: list[Values]) -> Generator[Floats, int, None]:
        if self.architecture.kind != "lstm" or len(state) > 1:
            return super().stream(state)
        hidden, cell = state[0]["hidden"], state[0]["cell"]
        return self._stepped.stream(hidden, cell, lambda t: self._first_products(np.array([t]))[0])

    @cached_property
    def _stepped(self) -> SteppedLSTM:
        _, _, w_h, b_h = self._layers[0]
        return SteppedLSTM(w_h, b_h, self._decoder.matrices, self._decoder.bias)

    def trace(self, state: list[Values], ids: Ints) -> Trace:
        return [
            {name: np.array([values[name] for values in steps]) for name in steps[0]}
            for steps in self._run(state, ids)
        ]

    def gradient_by_distance(self, state: list[Values], ids: Ints) -> Floats:
        """At the whole state. In float64, since a vanishing gradient soon underflows float32."""
        import torch

        weights = {name: torch.tensor(array).double() for name, array in self.weights.items()}
        states = [torch.tensor(self._rows(state), dtype=torch.float64, requires_grad=True)]
        with torch.enable_grad():
            for token in ids.tolist():
                rows = forward(self._cell, weights, token, states[-1], torch.tanh)
                states.append(torch.stack(rows))
            features = states[-1][-len(self._cell.carried)]
        d_features = torch.tensor(self._decoder.gradient(features.detach().numpy()))
        newest_first = torch.autograd.grad(features, states[:0:-1], d_features)
        return np.array([gradient.norm().item() for gradient in newest_first])

    def embeddings(self) -> Floats:
        return self.weights.get("embedding.weight", self._layers[0][0].T)

    def input_of(self, token: int) -> Floats:
        if self.architecture.embedding:
            return np.asarray(self.embeddings()[token])
        return np.asarray(np.arange(self.architecture.vocabulary) == token, float)

    def first_layer(self) -> tuple[Floats, Floats, Floats]:
        w_x, b_x, w_h, b_h = self._layers[0]
        return w_x.T, w_h.T, b_x + b_h

    def cell_layer(self, layer: int) -> CellLayer:
        cell = self.architecture.cell_of(layer)
        quantities = {name: QUANTITIES[name] for name in cell.units}
        return CellLayer(cell, named_weights(cell, self.weights, layer), quantities)

    def holdable(self) -> Parts:
        sizes = dict.fromkeys(self.cell_layer(0).quantities.values(), self.architecture.hidden)
        return dict.fromkeys(range(self.architecture.layers), sizes)

    def holding(self, holds: Sequence[Hold]) -> LanguageModel:
        return HeldRecurrent(self, self._decoder, holds)

    def equations(self) -> Equations:
        model, matrices = self.architecture, []
        for name, shape in model.shapes().items():
            symbol = _SYMBOLS.get(name) or LAYER[name.split(".")[2]]
            if name.startswith("layers") and model.layers > 1:
                symbol += f" ({int(name.split('.')[1]) + 1})"
            matrices.append((symbol, shape if symbol == "E" else shape[::-1]))  # as in X W
        lines = map(as_in_a_book, model.cell_of(0).lines)
        output = "h_t" + " W_p" * model.projected + (" Eᵀ" if model.tied else " W_hq")
        return Equations(
            [*lines, tr("P(next token) = softmax({output} + b_q)", output=output)],
            tr("The gates' matrices lie side by side in W_xh and W_hh.") * (model.gates > 1),
            matrices,
        )

    @quiet
    def _run(self, state: list[Values], ids: Ints) -> list[list[Values]]:
        """Every layer's quantities after every token."""
        layers: list[list[Values]] = []
        for values, (w_x, b_x, w_h, b_h) in zip(state, self._layers, strict=True):
            if layers:
                products = np.array([below["hidden"] for below in layers[-1]]) @ w_x.T + b_x
            else:
                products = self._first_products(ids)
            steps = []
            for x in products:  # only the product with the state has to wait for the last step
                values = self._cell.step(x, w_h @ values["hidden"] + b_h, values, np.tanh)
                steps.append(values)
            layers.append(steps)
        return layers

    def _rows(self, state: list[Values]) -> Floats:
        return np.array([values[name] for values in state for name in self._cell.carried])

    def _by_name(self, flat: Floats) -> list[Values]:
        carried = self._cell.carried
        return [
            dict(zip(carried, np.split(layer, len(carried)), strict=True))
            for layer in np.split(flat, len(self._layers))
        ]

    def _first_products(self, ids: Ints) -> Floats:
        w_x, b_x = self._layers[0][:2]
        embedding = self.weights.get("embedding.weight")
        if embedding is None:
            return np.asarray(w_x.T[ids] + b_x)  # a one-hot vector only picks a column
        if len(embedding) * len(b_x) > _TABLE_LIMIT:
            return np.asarray(embedding[ids] @ w_x.T + b_x)
        if self._table is None:
            self._table = embedding @ w_x.T + b_x
        return self._table[ids]
