"""Scoring one long text as many stretches at once, with the result of reading it in order.

A product with 32 states costs far less than 32 products with one. But a stretch needs the state
in which the one before it ends. So each is first read from an empty state, and then again from
the true one, only until the two readings agree: a trained network forgets within some hundred
tokens. One that never does has its stretches read again whole, one after another.
"""

from collections.abc import Callable

import numpy as np
import torch

from lmstudio.base.arrays import Floats, Ints, chunks
from lmstudio.base.tasks import Task
from lmstudio.models.neural.network import Network
from lmstudio.models.protocol import Report, Scoring

# From states [rows, width] and ids [steps, rows]: log probabilities like the ids, and new states
Reader = Callable[[Floats, Ints], tuple[Floats, Floats]]

SHORTEST_STRETCH = 2048
_ROWS = 32
_BLOCK = 32  # steps between two comparisons
_PIECE = 256  # tokens whose logits are made at a time
_AGREEMENT = 1e-3


def reader(network: Network, scored: bool = True) -> Reader:
    """If not `scored`, it gives the hidden vector before each token in place of a score."""
    network.eval()

    @torch.no_grad()
    def read(flat: Floats, ids: Ints) -> tuple[Floats, Floats]:
        rows, tokens = len(flat), torch.from_numpy(ids.astype(np.int64))
        state = torch.from_numpy(flat).view(rows, -1, network.architecture.hidden).transpose(0, 1)
        features, after = network(tokens, state.contiguous())
        top = state[-len(state) // network.architecture.layers]  # the last layer's H
        before_each = torch.cat([top[None], features[:-1]])
        flat = after.transpose(0, 1).flatten(1).numpy()
        if not scored:
            return before_each.numpy(), flat
        inputs, labels = before_each.flatten(0, 1), tokens.reshape(-1, 1)
        pieces = zip(torch.split(inputs, _PIECE), torch.split(labels, _PIECE), strict=True)
        log_probs = torch.cat([network.logits(x).log_softmax(1).gather(1, y) for x, y in pieces])
        return log_probs.view(ids.shape).numpy(), flat

    return read


def score_side_by_side(read: Reader, state: Floats, ids: Ints, report: Report) -> Scoring:
    """The last few tokens, which fill no stretch, are left unscored."""
    rows = min(len(ids) // SHORTEST_STRETCH, _ROWS)
    grid = ids[: len(ids) // rows * rows].reshape(rows, -1).T  # [steps, rows]
    blocks = list(chunks(len(grid), _BLOCK))
    like, _ = read(state[None], grid[:1, :1])
    found = np.empty((rows, len(grid), *like.shape[2:]), like.dtype)
    after = np.full((len(blocks), rows, len(state)), np.nan, np.float32)  # each block's states

    def read_rows(which: Ints, states: Floats, again: bool) -> Task[list[int]]:
        """Gives the rows whose starting state has changed by it."""
        for number, block in enumerate(blocks):
            found.swapaxes(0, 1)[block, which], states = read(states, grid[block, which])
            agreed = np.isclose(states, after[number, which], _AGREEMENT, _AGREEMENT).all(axis=1)
            after[number, which] = states
            which, states = which[~agreed], states[~agreed]
            yield report(1 if again else block.stop / len(grid))
            if not len(which):
                break
        return [int(row) + 1 for row in which if row + 1 < rows]

    guesses = np.zeros_like(after[0])
    guesses[0] = state
    stale = yield from read_rows(np.arange(rows), guesses, again=False)
    at_once = len(stale)
    while stale:
        which, stale = np.array(stale[:at_once]), stale[at_once:]
        stale = sorted({*stale, *(yield from read_rows(which, after[-1, which - 1], again=True))})
        at_once = 1
    return found.reshape(-1, *like.shape[2:]), after[-1, -1]
