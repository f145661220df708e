"""Which heads look at the previous token, and which continue a repeat.

The model reads random tokens and then the same again. Nothing but the repeat can predict them, and
a head that continues it (an induction head) looks at what followed this token the last time.
"""

from typing import NamedTuple

import numpy as np

from lmstudio.base.language import mark
from lmstudio.inference.blocks import transformer_of
from lmstudio.inference.embedding_map import commonest
from lmstudio.inference.model import TextModel
from lmstudio.models.neural.sliding import SlidingArchitecture

ROLES = {"previous": mark("Looks at the previous token"), "repeat": mark("Continues a repeat")}
_ENOUGH = 0.4  # of a head's attention, for it to be named
_LONGEST, _SHORTEST = 25, 4  # tokens that are repeated


class Head(NamedTuple):
    layer: int
    head: int
    previous: float  # the mean share of its attention that goes to the token before
    repeat: float  # and to the token that followed this one the last time

    @property
    def role(self) -> str | None:
        best = "previous" if self.previous > self.repeat else "repeat"
        return best if getattr(self, best) >= _ENOUGH else None


def measure_heads(model: TextModel) -> list[Head]:
    core, architecture = transformer_of(model), model.architecture
    assert isinstance(architecture, SlidingArchitecture)
    usable = commonest(model)[model.vocabulary.specials :]
    length = max(min(_LONGEST, (architecture.context - 1) // 2, len(usable) - 1), 1)
    # The first token is not repeated: many heads rest on it when they find nothing.
    drawn = np.random.RandomState(0).permutation(usable)[: length + 1]
    ids = np.concatenate([drawn, drawn[-length:]])
    rows, heads = np.arange(len(ids)), []
    later, again = rows[min(2, len(ids) - 1) :], rows[length + 2 :]
    for layer, (shares, *_) in enumerate(core.blocks(ids, 0)):
        for head, own in enumerate(() if shares is None else shares):
            repeat = own[again, again - length + 1].mean() if length >= _SHORTEST else 0
            heads.append(Head(layer, head, float(own[later, later - 1].mean()), float(repeat)))
    return heads
