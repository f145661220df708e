"""Which stretches of the text go into which batch."""

import numpy as np

from lmstudio.base.arrays import Ints


def steps_per_epoch(tokens: int, batch: int, bptt: int) -> int:
    """The same for every offset, so that a step number alone says where training stands."""
    return max((tokens - bptt) // (batch * bptt), 1)


def epoch_starts(tokens: int, batch: int, bptt: int, sampling: str, seed: int, epoch: int) -> Ints:
    """Where each stretch of an epoch begins: [steps, batch]. Its labels begin one token later."""
    random = np.random.RandomState([seed, epoch])
    steps = steps_per_epoch(tokens, batch, bptt)
    offset = random.randint(min(bptt, tokens - steps * batch * bptt))
    usable = tokens - 1 - offset
    if sampling == "random":
        chosen = random.permutation(usable // bptt)[: steps * batch]
        return offset + bptt * chosen.reshape(steps, batch)
    # Each row has its own region of the text, and goes on where the last batch left off.
    return offset + bptt * np.arange(steps)[:, None] + (usable // batch) * np.arange(batch)
