"""A typed GRU beside a plain PyTorch loop of its equations, and beside the built-in cells.

python -m benchmarks.cell [--learning novel.txt]
"""

import argparse
import time

import numpy as np
import torch
from torch.nn import functional as F

from benchmarks import product
from benchmarks.training import characters
from lmstudio.models.cells.examples import EXAMPLES
from lmstudio.models.sizes import Sizes, TextShape
from lmstudio.models.typed.architecture import Typed
from lmstudio.training.hardware.threads import cpu_threads

VOCABULARY, BATCH = 80, 32
SIZES = [(32, 64, 32), (48, 192, 32), (48, 256, 32), (256, 256, 64)]  # embedding, hidden, steps


def plain_loss(w, ids):
    h, outputs = torch.zeros(BATCH, len(w["b_h"])), []
    for x in F.embedding(ids[:-1], w["embedding"]):
        r = torch.sigmoid(x @ w["W_xr"] + h @ w["W_hr"] + w["b_r"])
        z = torch.sigmoid(x @ w["W_xz"] + h @ w["W_hz"] + w["b_z"])
        n = torch.tanh(x @ w["W_xh"] + (r * h) @ w["W_hh"] + w["b_h"])
        h = z * h + (1 - z) * n
        outputs.append(h)
    logits = F.linear(torch.stack(outputs), w["decoder"], w["bias"])
    return F.cross_entropy(logits.flatten(0, 1), ids[1:].flatten())


def speed(embedding, hidden, steps, rounds):
    """Forward and backward on one core, in turns, from the same weights."""
    given = Sizes(embedding, hidden, cell=EXAMPLES["gru"].text)
    model, random = Typed.sized(given, TextShape(0, VOCABULARY)), np.random.default_rng(0)
    stored = {n: random.normal(0, 0.06, s).astype(np.float32) for n, s in model.shapes().items()}
    outer = {"embedding": "embedding.weight", "decoder": "decoder.weight", "bias": "decoder.bias"}
    named = model.named_weights(stored, 0) | {name: stored[own] for name, own in outer.items()}
    plain = {name: torch.tensor(w.copy(), requires_grad=True) for name, w in named.items()}
    network = model.network().load(stored)
    ids = torch.tensor(random.integers(VOCABULARY, size=(steps + 1, BATCH)))

    def typed_loss():
        features, _ = network(ids[:-1], network.empty_state(BATCH))
        return network.cross_entropy(features.flatten(0, 1), ids[1:].flatten())

    def timed(loss_of, weights):
        began = time.process_time()
        gradients = torch.autograd.grad(loss := loss_of(), list(weights))
        return time.process_time() - began, loss.item(), gradients

    seconds = []
    for _ in range(rounds):
        theirs = timed(lambda: plain_loss(plain, ids), plain.values())
        ours = timed(typed_loss, network.parameters())
        seconds.append((theirs[0], ours[0]))
    found = model.named_weights(
        dict(zip(dict(network.named_parameters()), ours[2], strict=True)), 0
    )
    wanted = dict(zip(plain, theirs[2], strict=True))
    apart = max((found[name] - wanted[name]).abs().max() for name in found)
    slow, fast = BATCH * steps / np.median(seconds, axis=0)
    print(
        f"GRU of {hidden}, embedding {embedding}, {steps} steps: plain {slow:,.0f} tokens/s, typed "
        f"{fast:,.0f}, {fast / slow:.2f} times as fast. The losses are "
        f"{abs(ours[1] - theirs[1]):.0e} apart, and the gradients {apart:.0e} at most."
    )


def learning(path, steps, hidden):
    dataset = characters(path)
    for kind in ("gru", "lstm"):
        for name, own in {kind: {}, "cell": {"cell": EXAMPLES[kind].text}}.items():
            began = time.process_time()
            result = product.training(dataset, None, model=name, steps=steps, hidden=hidden, **own)
            took = time.process_time() - began
            print(f"{result['model']}: loss {result['loss']:.3f} after {took:.1f} s of processor")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rounds", type=int, default=15)
    parser.add_argument("--learning", metavar="TEXT", help="train each cell on it, with auto")
    parser.add_argument("--steps", type=int, default=600)
    parser.add_argument("--hidden", type=int, default=128)
    given = parser.parse_args()
    with cpu_threads(1):
        for sizes in SIZES:
            speed(*sizes, given.rounds)
    if given.learning:
        learning(given.learning, given.steps, given.hidden)


if __name__ == "__main__":
    main()
