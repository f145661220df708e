"""From an architecture and its arrays to a model that runs."""

from lmstudio.base.arrays import Weights
from lmstudio.models.architecture import Architecture
from lmstudio.models.counts import from_weights
from lmstudio.models.ngram import NgramModel
from lmstudio.models.protocol import LanguageModel
from lmstudio.models.trained import RecurrentModel, WindowModel


def build_model(architecture: Architecture, weights: Weights) -> LanguageModel:
    if architecture.recurrent:
        return RecurrentModel(architecture, weights)
    if architecture.kind == "window":
        return WindowModel(architecture, weights)
    return NgramModel(architecture, from_weights(weights, architecture.order))
