"""A trained recurrent network, run in numpy."""

from collections.abc import Generator, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from lmstudio.base.arrays import Floats, Ints, Weights, chunks
from lmstudio.base.language import tr
from lmstudio.models.cells.evaluation import OneHot, Values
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
from lmstudio.models.recurrent.fast.cell import ArrayLayer
from lmstudio.models.recurrent.fast.stepping import SteppedLSTM
from lmstudio.models.recurrent.held import held_layer, held_step

LONG_TEXT = 16_384  # tokens; scoring more is worth the wait for torch to load
_TABLE_LIMIT = 5_000_000  # numbers; past this, the first product is made token by token
_SYMBOLS = {"embedding.weight": "E", "decoder.weight": "W_hq", "decoder.bias": "b_q"}
_SYMBOLS |= {"decoder.projection": "W_p"}


class RecurrentModel(NetworkModel):
    """Its state is a list with each layer's quantities by name."""

    def __init__(
        self, architecture: RecurrentConfig, weights: Weights, holds: Sequence[Hold] = ()
    ) -> None:
        self.architecture, self.weights, self._holds = architecture, weights, holds
        self.score_chunk = architecture.score_chunk
        self._decoder = Decoder(weights)
        self._layers = [held_layer(self._named(n), n, holds) for n in range(architecture.layers)]
        self._carried = {n: architecture.quantity(n) for n in architecture.cell_of(0).states}

    def _named(self, layer: int) -> CellLayer:
        model, cell = self.architecture, self.architecture.cell_of(layer)
        quantities = {name: model.quantity(name) for name in cell.units}
        return CellLayer(cell, model.named_weights(self.weights, layer), quantities)

    def cell_layer(self, layer: int) -> CellLayer:
        return self._layers[layer]

    def start(self) -> list[Values]:
        zeros = np.zeros(self.architecture.hidden, np.float32)
        return [dict.fromkeys(self._carried.values(), zeros) for _ in self._layers]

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
        if len(ids) < LONG_TEXT or self._holds:
            return super().score_long(state, ids, report)
        return self._side_by_side(state, ids, report, scored=True)

    def read_long(self, state: list[Values], ids: Ints, report: Report) -> Scoring:
        if len(ids) < LONG_TEXT or self._holds:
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
        if self.architecture.kind != "lstm" or len(state) > 1 or self._holds:
            return super().stream(state)
        hidden, cell = state[0]["hidden"], state[0]["cell"]
        return self._stepped.stream(hidden, cell, self._products)

    @cached_property
    def _stepped(self) -> SteppedLSTM:
        w_h = self.weights["layers.0.weight_hh_l0"]
        return SteppedLSTM(w_h, self._decoder.matrices, self._decoder.bias)

    def trace(self, state: list[Values], ids: Ints) -> Trace:
        return [
            {name: np.array([values[name] for values in steps]) for name in steps[0]}
            for steps in self._run(state, ids)
        ]

    def embeddings(self) -> Floats:
        model = self.architecture
        if model.embedding:
            return self.weights["embedding.weight"]
        return self.weights.get(model.input_table, np.zeros((1, model.vocabulary), np.float32)).T

    def input_of(self, token: int) -> Floats:
        if self.architecture.embedding:
            return np.asarray(self.embeddings()[token])
        return np.asarray(np.arange(self.architecture.vocabulary) == token, float)

    def holdable(self) -> Parts:
        sizes = dict.fromkeys(self.cell_layer(0).quantities.values(), self.architecture.hidden)
        return dict.fromkeys(range(self.architecture.layers), sizes)

    def holding(self, holds: Sequence[Hold]) -> LanguageModel:
        return RecurrentModel(self.architecture, self.weights, [*self._holds, *holds])

    def equations(self) -> Equations:
        model = self.architecture
        matrices = [
            (name + f" ({n + 1})" * (model.layers > 1), shape)
            for n, layer in enumerate(self._layers)
            for name, shape in layer.cell.parameters.items()
        ]
        for name, shape in model.shapes().items():
            if symbol := _SYMBOLS.get(name):
                matrices.append((symbol, shape if symbol == "E" else shape[::-1]))  # as in X W
        lines = map(as_in_a_book, model.cell_of(0).lines)
        output = "h_t" + " W_p" * model.projected + (" Eᵀ" if model.tied else " W_hq")
        doubled = "layers.0.bias_hh_l0" in self.weights
        return Equations(
            [*lines, tr("P(next token) = softmax({output} + b_q)", output=output)],
            tr("torch keeps a gate's bias as two, which it adds.") * doubled,
            matrices,
        )

    @quiet
    def _run(self, state: list[Values], ids: Ints) -> list[list[Values]]:
        """Every layer's quantities after every token."""
        if self._holds:
            inputs = (self.input_of(token).astype(np.float32) for token in ids.tolist())
            states = [state := held_step(self._layers, x, state) for x in inputs]
            return [list(steps) for steps in zip(*states, strict=True)]
        layers: list[list[Values]] = []
        for values, layer in zip(state, self._fast, strict=True):
            rows: Iterable[int] = range(len(ids))
            if layers:
                ahead = layer.ahead(np.array([below["hidden"] for below in layers[-1]]), len(ids))
            elif ahead := self._table:
                rows = ids.tolist()
            else:
                ahead = layer.ahead(self._inputs(ids), len(ids))
            layers.append([values := layer.step(ahead, row, values) for row in rows])
        return layers

    @cached_property
    def _fast(self) -> list[ArrayLayer]:
        return list(map(ArrayLayer, self._layers))

    def _rows(self, state: list[Values]) -> Floats:
        return np.array([values[name] for values in state for name in self._carried.values()])

    def _by_name(self, flat: Floats) -> list[Values]:
        return [
            dict(zip(self._carried.values(), np.split(layer, len(self._carried)), strict=True))
            for layer in np.split(flat, len(self._layers))
        ]

    def _products(self, token: int) -> Floats:
        """An LSTM's x @ W + b, with the gates in torch's order, which `ahead` does not keep."""
        names = ("weight_ih", "bias_ih", "bias_hh")
        w_x, b_x, b_h = (self.weights[f"layers.0.{name}_l0"] for name in names)
        product = w_x @ self.input_of(token) if self.architecture.embedding else w_x[:, token]
        return np.asarray(product + b_x + b_h)

    @cached_property
    @quiet
    def _table(self) -> list[Floats]:
        """What the first layer makes of each token without its state, unless that is too large."""
        model, cell = self.architecture, self._layers[0].cell
        matrices = sum(node.kind == "input" for node in cell.nodes())
        if model.vocabulary * max(matrices * model.hidden, model.inputs) > _TABLE_LIMIT:
            return []
        return self._fast[0].ahead(self._inputs(np.arange(model.vocabulary)), model.vocabulary)

    def _inputs(self, ids: Any) -> Any:
        if self.architecture.embedding:
            return self.embeddings()[ids]
        if self._only_multiplies_x:
            return OneHot(ids)
        return np.array([self.input_of(token) for token in ids], np.float32)

    @cached_property
    def _only_multiplies_x(self) -> bool:
        return self._layers[0].cell.only_multiplies_x
