"""A mixture's parts, and the share of each."""

import msgspec
import numpy as np

from lmstudio.base.arrays import Weights
from lmstudio.base.errors import StudioError
from lmstudio.base.language import mark, tr
from lmstudio.models.architecture import Architecture
from lmstudio.models.counts.architecture import Counts
from lmstudio.models.mixture.gate import gate_shapes
from lmstudio.models.mixture.model import MixtureModel
from lmstudio.models.mixture.recalling import Parts, RecallingMixture
from lmstudio.models.networks import AnyNetwork
from lmstudio.models.protocol import HasHidden, LanguageModel

SPAN = 2000  # places that a memory holds; 5,000 gained nothing on words


class Recall(msgspec.Struct, frozen=True):
    """How the memory votes."""

    strengths: tuple[float, float, float, float]  # of each clue, θ first
    span: int = SPAN
    end: int | None = None  # the id after which it forgets all, if the items are independent


class Mixture(Architecture, frozen=True, kw_only=True, tag="mixture"):
    label = mark("Mixture")

    network: AnyNetwork
    counts: Counts
    weight: float  # the network's share; with a memory a gate decides, and this is its mean
    recall: Recall | None = None

    def __post_init__(self) -> None:
        vocabularies = {(part.vocabulary, part.eos) for part in (self, self.network, self.counts)}
        forgetful = self.recall and self.recall.span < 1
        if len(vocabularies) > 1 or not 0 < self.weight < 1 or forgetful:
            raise StudioError(tr("The parts of this mixture do not fit together."))

    @property
    def as_trained(self) -> Architecture:
        return self.network

    @property
    def summary(self) -> str:
        both = f"{self.network.summary} + {self.counts.summary}"
        return tr("{parts} + memory", parts=both) if self.recall else both

    @property
    def parameters(self) -> int:
        return self.network.parameters

    @property
    def stride(self) -> int | None:
        return self.network.stride

    def holds(self, weights: Weights) -> bool:
        network, counts, gate = _parts(weights)
        signs = 2 + 2 * (self.counts.order - 1) + 7  # the network's, the counts' and the memory's
        whole = len(network) + len(counts) + len(gate) == len(weights)
        gated = {n: a.shape for n, a in gate.items()} == (gate_shapes(signs) if self.recall else {})
        return whole and gated and self.network.holds(network) and self.counts.holds(counts)

    def build(self, weights: Weights) -> LanguageModel:
        of_network, of_counts, gate = _parts(weights)
        network, counts = self.network.build(of_network), self.counts.build(of_counts)
        if not self.recall:
            return MixtureModel(network, counts, self.weight)
        assert isinstance(network, HasHidden)
        parts = Parts(network, counts, self.recall.span, self.recall.end)
        return RecallingMixture(parts, np.array(self.recall.strengths, np.float32), gate)


def joined(network: Weights, counts: Weights, gate: Weights) -> Weights:
    """A mixture's weights, from those of its parts."""
    parts = {"network": network, "counts": counts, "gate": gate}
    return {f"{part}.{name}": array for part, own in parts.items() for name, array in own.items()}


def _parts(weights: Weights) -> list[Weights]:
    return [
        {name.removeprefix(part): a for name, a in weights.items() if name.startswith(part)}
        for part in ("network.", "counts.", "gate.")
    ]
