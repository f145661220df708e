"""P = λ·P_network + (1 − λ)·P_counts. Its state is the pair of its parts' states.

This is the mixture without a memory, with one fixed weight. See recalling.py for the other.
"""

from collections.abc import Generator

import numpy as np

from lmstudio.base.arrays import Floats, Ints
from lmstudio.models.mixture.weighing import mix
from lmstudio.models.protocol import LanguageModel, Report, Scoring, State

Pair = tuple[State, State]


class MixtureModel(LanguageModel):
    def __init__(self, network: LanguageModel, counts: LanguageModel, weight: float) -> None:
        self._network, self._counts, self._weight = network, counts, weight

    def start(self) -> Pair:
        return self._network.start(), self._counts.start()

    def advance(self, state: Pair, ids: Ints) -> Pair:
        return self._network.advance(state[0], ids), self._counts.advance(state[1], ids)

    def predict(self, state: Pair) -> Floats:
        return mix(self._network.predict(state[0]), self._counts.predict(state[1]), self._weight)

    def score(self, state: Pair, ids: Ints) -> tuple[Floats, Pair]:
        network, after = self._network.score(state[0], ids)
        counts, context = self._counts.score(state[1], ids)
        return mix(network, counts, self._weight), (after, context)

    def score_long(self, state: Pair, ids: Ints, report: Report) -> Scoring:
        network, after = yield from self._network.score_long(state[0], ids, report)
        counts, context = self._counts.score(state[1], ids)
        return mix(network, counts, self._weight), (after, context)

    def parts(self) -> tuple[LanguageModel, ...]:
        return self._network, self._counts

    def stream(self, state: Pair) -> Generator[Floats, int, None]:
        network, context = self._network.stream(state[0]), state[1]
        log_probs = next(network)
        while True:
            token = yield mix(log_probs, self._counts.predict(context), self._weight)
            log_probs = network.send(token)
            context = self._counts.advance(context, np.array([token]))
