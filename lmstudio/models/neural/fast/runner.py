"""What the trained networks share: they read a text into hidden vectors, and decode those."""

import numpy as np

from lmstudio.base.arrays import Floats, Ints, chunks
from lmstudio.models.neural.fast.decoder import Decoder
from lmstudio.models.protocol import HasHidden, Report, Scoring, State

quiet = np.errstate(
    over="ignore", invalid="ignore", divide="ignore"
)  # a state may overflow; callers check


class NetworkModel(HasHidden):
    """A family writes `start`, `advance`, `hidden` and `read`."""

    _decoder: Decoder

    @quiet
    def decode(self, hidden: Floats) -> Floats:
        return self._decoder(hidden)

    def loss_gradient(self, hidden: Floats, target: int | None) -> Floats:
        return self._decoder.gradient(hidden, target)

    def predict(self, state: State) -> Floats:
        return self.decode(self.hidden(state))

    @quiet
    def score(self, state: State, ids: Ints) -> tuple[Floats, State]:
        log_probs = np.empty(len(ids))
        for part in chunks(len(ids), 1024):
            hidden, state = self.read(state, ids[part])
            log_probs[part] = self._decoder.pick(hidden, ids[part])
        return log_probs, state

    def read_long(self, state: State, ids: Ints, report: Report) -> Scoring:
        hidden = np.empty((len(ids), len(self.hidden(state))), np.float32)
        for part in chunks(len(ids), self.score_chunk):
            hidden[part], state = self.read(state, ids[part])
            yield report(part.stop / len(ids))
        return hidden, state
