"""Which part of a mixture predicted each token of a text better."""

from dataclasses import dataclass

import numpy as np

from lmstudio.base.arrays import Floats
from lmstudio.base.tasks import Task
from lmstudio.inference.copying import find_copies
from lmstudio.inference.model import TextModel
from lmstudio.models.protocol import Mixes
from lmstudio.text.dataset import Dataset
from lmstudio.text.tokenizers.protocol import Span

CHARACTER_LIMIT = 5000


@dataclass(frozen=True, eq=False)
class Rivalry:
    spans: list[Span]
    network: Floats  # each token's log probability
    counts: Floats
    sources: dict[int, str]  # for each token of a copied stretch, the file that has it

    @property
    def network_wins(self) -> float:
        """As a share of the tokens."""
        return float(np.mean(self.network > self.counts))


def compare_parts(model: TextModel, text: str, dataset: Dataset | None) -> Task[Rivalry]:
    """`dataset` is the training text, if that is still there."""
    assert isinstance(model.core, Mixes)
    spans, ids = model.read(text[:CHARACTER_LIMIT], closed=False)
    copies = (yield from find_copies(ids, dataset)) if dataset else []
    sources = {n: copy.source for copy in copies for n in range(copy.start, copy.stop)}
    parts = zip(model.core.parts(), model.start(), strict=False)
    network, counts = (part.score(state, ids)[0] for part, state in parts)
    return Rivalry(spans, network, counts, sources)
