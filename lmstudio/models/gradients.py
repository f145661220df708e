"""How strongly a recurrent network's last prediction depends on each earlier state."""

import numpy as np
import torch
from torch.nn import functional as F

from lmstudio.base.arrays import Floats, Ints, Weights
from lmstudio.models.architecture import Architecture
from lmstudio.models.cells import CELLS, Values


@torch.enable_grad()
def gradient_by_distance(
    architecture: Architecture, weights: Weights, start: list[Values], ids: Ints
) -> Floats:
    """The norm of d log P(likeliest next token) / d state, for the newest state first.

    A state is all that one step hands to the next: every layer's H, and an LSTM's C. The
    arithmetic is in float64, since a vanishing gradient soon leaves the range of float32.
    """
    cell = CELLS[architecture.kind]
    w = {name: torch.tensor(array, dtype=torch.float64) for name, array in weights.items()}
    state = [{name: torch.tensor(layer[name]).double() for name in cell.carried} for layer in start]
    # Adding a zero to each state gives autograd a handle on it.
    shape = (len(ids), architecture.layers, len(cell.carried), architecture.hidden)
    nudges = torch.zeros(shape, dtype=torch.float64, requires_grad=True)
    for token, nudge in zip(ids.tolist(), nudges, strict=True):
        if architecture.embedding:
            x = w["embedding.weight"][token]
        else:
            x = F.one_hot(torch.tensor(token), architecture.vocabulary).double()
        for n, old in enumerate(state):
            from_input = F.linear(x, w[f"layers.{n}.weight_ih_l0"], w[f"layers.{n}.bias_ih_l0"])
            from_state = F.linear(
                old["hidden"], w[f"layers.{n}.weight_hh_l0"], w[f"layers.{n}.bias_hh_l0"]
            )
            new = cell.step(from_input, from_state, old, torch.tanh)
            state[n] = {name: new[name] + nudge[n, k] for k, name in enumerate(cell.carried)}
            x = new["hidden"]
    features = state[-1]["hidden"]
    if architecture.projected:
        features = F.linear(features, w["decoder.projection"])
    decoder = w["embedding.weight" if architecture.tied else "decoder.weight"]
    best = F.linear(features, decoder, w["decoder.bias"]).log_softmax(0).max()
    (gradient,) = torch.autograd.grad(best, nudges)
    return np.asarray(gradient.flatten(1).norm(dim=1).flip(0).numpy())
