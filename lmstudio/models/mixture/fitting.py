"""Fitting the memory's strengths and the gate on held-out text, and scoring them honestly.

Each half of the text gets strengths and a gate of its own, and is scored with the other's.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from lmstudio.base.arrays import Floats, Ints, Weights
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.models.mixture.gate import gate_shapes, shares, units
from lmstudio.models.mixture.memory import vote
from lmstudio.models.mixture.recalling import BLOCK, Opinions, Parts, Triple, gathered
from lmstudio.models.mixture.weighing import Weighing, weigh

# Strengths that suit most texts, and how far they tend to differ. A short text stays near them.
_USUAL, _SPREAD = np.array([8, 0.6, 0.5, 0.5]), np.array([20, 0.5, 0.5, 0.5])
_GATE_PRIOR = 10.0  # the pull of each of the gate's weights towards zero, in nats over the text
_SAMPLE = 16  # blocks, which are enough to fit four strengths
_OPENINGS = 24  # short passages in each half, from which the gate learns to doubt a new memory

Evidence = tuple[Floats, Floats]  # each part's chance of each token, and the gate's signs


class Fitted(NamedTuple):
    strengths: Floats
    gate: Weights


class CrossFit(NamedTuple):
    kept: Fitted  # its gate has seen all the text
    halves: list[Fitted]
    weighing: Weighing


def cross_fit(parts: Parts, start: Triple, files: list[Ints]) -> Task[CrossFit]:
    """Each file is read from the state `start`."""
    text, label = np.concatenate(files), tr("Weighing network, counts and memory")
    halves = slice(0, len(text) // 2), slice(len(text) // 2, None)
    strengths, openings = [], []
    for half in halves:
        strengths.append((yield from _fit_strengths(parts, start, text[half], label)))
        passages = _spread(text[half], BLOCK // 2, _OPENINGS)
        openings.append((yield from _evidence(parts, start, passages, strengths[-1:], label)))
    whole = yield from _evidence(parts, start, files, strengths, label)
    if not np.isfinite(whole[0][1]).all():
        cause = tr("This network gives some of the held-out text no chance at all.")
        raise StudioError(cause, tr("Train it again with a lower learning rate."))

    fitted, crossed = [], []
    for own, (seen, unseen) in enumerate([halves, halves[::-1]]):
        chances, signs = whole[own]
        gate = yield from _fit_gate([(chances[seen], signs[seen]), *openings[own]], label)
        fitted.append(Fitted(strengths[own], gate))
        crossed.append((shares(gate, signs[unseen]) * chances[unseen]).sum(axis=1))

    chances, signs = whole[1]
    kept = Fitted(strengths[1], (yield from _fit_gate([whole[1], *openings[1]], label)))
    weight, _, memory = shares(kept.gate, signs).mean(axis=0).round(4).tolist()
    fixed = weigh(*np.log(chances[:, :2].T))
    loss = -float(np.log(np.concatenate(crossed)).mean())
    weight = min(max(weight, 0.0001), 0.9999)
    return CrossFit(kept, fitted, replace(fixed, weight=weight, loss=loss, memory=memory))


def _spread(text: Ints, length: int, most: int) -> list[Ints]:
    """Passages from all over a text, which do not overlap."""
    count = min(-(-len(text) // length), most)
    return [part[:length] for part in np.array_split(text, count)] if count else []


def _evidence(
    parts: Parts, start: Triple, texts: list[Ints], strengths: list[Floats], label: str
) -> Task[list[Evidence]]:
    found = []
    for ids in texts:
        own, _ = yield from parts.evidence(start, ids, strengths, partial(Progress, label))
        found.append(own)
    return [gathered(each) for each in zip(*found, strict=True)]


def _fit_strengths(parts: Parts, start: Triple, text: Ints, label: str) -> Task[Floats]:
    """Together with three fixed shares, which stand in for the gate."""
    blocks = []
    for ids in _spread(text, 20 * BLOCK, 3):
        hidden, _ = yield from parts.network.read_long(start[0], ids, lambda _: Progress(label))
        blocks += list(parts.blocks(start, hidden, ids))[:-1]
    sample: list[Opinions] = []
    for block in blocks[:: -(-len(blocks) // _SAMPLE) or 1]:
        sample.append(parts.consult(block))
        yield Progress(label)
    tokens = sum(len(each.right) for each in sample)

    def gradient(now: Weights, step: int) -> Weights:
        chances, _, ballot, right = sample[step % len(sample)]
        votes, _ = vote(ballot, (_USUAL + _SPREAD * now["strengths"]).astype(np.float32))
        recalled = (votes * right).sum(axis=1)
        weights = np.exp(now["shares"]) / np.exp(now["shares"]).sum()
        credit = weights * np.column_stack([chances, recalled])
        mixed = credit.sum(axis=1, keepdims=True)
        # A place gains if it voted for the right token, and all lose what the memory got right.
        votes *= (recalled[:, None] - right) * (weights[2] / mixed).astype(np.float32)
        by_clue = ballot.clues.reshape(4, -1) @ votes.ravel() / BLOCK
        return {
            "strengths": by_clue * _SPREAD + now["strengths"] / tokens,
            "shares": (weights - credit / mixed).sum(axis=0) / BLOCK,
        }

    first = {"strengths": np.zeros(4), "shares": np.zeros(3)}
    found = yield from _descend(gradient, first, 80 * bool(sample), 0.1, label)
    return np.asarray(_USUAL + _SPREAD * found["strengths"], np.float32)


def _fit_gate(evidence: list[Evidence], label: str) -> Task[Weights]:
    chances, signs = gathered(evidence)
    random = np.random.RandomState(0)
    shapes = gate_shapes(signs.shape[1])
    first = {name: np.zeros(shape, np.float32) for name, shape in shapes.items()}
    if not len(signs):
        return first
    first["w1"] += random.normal(0, 0.2, shapes["w1"])
    mean, scale = signs.mean(axis=0), signs.std(axis=0) + 0.1

    def unscaled(gate: Weights) -> Weights:
        """It learns on signs of mean 0 and spread 1, and is kept for the signs as they are."""
        w1 = gate["w1"] / scale[:, None]
        return gate | {"w1": w1, "b1": gate["b1"] - mean @ w1}

    def gradient(gate: Weights, _: int) -> Weights:
        rows = random.randint(len(signs), size=512) if len(signs) > 512 else slice(None)
        x, plain = signs[rows], unscaled(gate)
        inner, weights = units(plain, x), shares(plain, x)
        credit = weights * chances[rows]
        d_out = (weights - credit / (credit @ np.ones((3, 1)))).astype(np.float32) / len(x)
        d_in = d_out @ gate["w2"].T * (1 - inner**2)
        pull = _GATE_PRIOR / len(signs)
        return {
            "w1": ((x - mean) / scale).T @ d_in + pull * gate["w1"],
            "b1": d_in.sum(axis=0),
            "w2": inner.T @ d_out + pull * gate["w2"],
            "b2": d_out.sum(axis=0) + gate["b2"] / len(signs),
        }

    steps = min(100 + len(signs) // 20, 700)
    return unscaled((yield from _descend(gradient, first, steps, 0.04, label)))


def _descend(
    gradient: Callable[[Weights, int], Weights], now: Weights, steps: int, rate: float, label: str
) -> Task[Weights]:
    """Adam, at a rate that falls to zero."""
    means, squares = ({name: 0 * array for name, array in now.items()} for _ in range(2))
    for step in range(steps):
        for name, slope in gradient(now, step).items():
            means[name] += (slope - means[name]) / min(step + 1, 5)
            squares[name] += (slope**2 - squares[name]) / min(step + 1, 100)
            now[name] -= rate * (1 - step / steps) * means[name] / (np.sqrt(squares[name]) + 1e-8)
        if step % 20 == 0:
            yield Progress(label)
    return now
