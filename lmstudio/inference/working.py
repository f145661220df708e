"""The arithmetic behind a count model's probability, with the numbers filled in."""

import dataclasses
from dataclasses import dataclass

import msgspec
import numpy as np

from lmstudio.base.arrays import Floats, Ints
from lmstudio.base.display import visible
from lmstudio.inference.model import TextModel
from lmstudio.models.protocol import HasCounts


@dataclass(frozen=True)
class Follower:
    token: str
    count: int
    unsmoothed: float
    smoothed: float


@dataclass(frozen=True)
class Working:
    context: str
    formulas: list[str]
    followers: list[Follower]  # the commonest, the token itself, and the rarest


def laplace_constant(model: TextModel) -> float | None:
    return model.core.constant if isinstance(model.core, HasCounts) else None


def with_constant(model: TextModel, constant: float) -> TextModel:
    """The same counts under Laplace smoothing, with all three constants at one value."""
    architecture = msgspec.structs.replace(
        model.architecture, smoothing="laplace", constants=(constant,) * 3
    )
    return dataclasses.replace(model, architecture=architecture)


def working_of(model: TextModel, ids: Ints, position: int) -> Working:
    core, names = model.core, model.vocabulary.tokens
    context, token = core.advance(model.start(), ids[:position]), int(ids[position])
    assert isinstance(core, HasCounts)
    tokens, counts = core.followers(context)
    seen = dict(zip(tokens.tolist(), counts.tolist(), strict=True))
    probabilities, total = np.exp(core.predict(context)), max(int(counts.sum()), 1)
    commonest = tokens[np.argsort(-counts, kind="stable")[:12]].tolist()
    followers = [
        Follower(names[n], seen.get(n, 0), seen.get(n, 0) / total, float(probabilities[n]))
        for n in dict.fromkeys([*commonest, token, len(names) - 1])
    ]
    formulas = [
        f"P({_spelled(model, (token,))}{' | ' * bool(given)}{_spelled(model, given)}) = {sum_}"
        for given, sum_ in core.working(context, token)
    ]
    return Working(_spelled(model, context), formulas, followers)


def transition_matrix(model: TextModel, most: int = 30) -> tuple[list[str], Floats]:
    """A bigram model's P(column | row) among its commonest tokens."""
    first = model.vocabulary.specials - (model.architecture.eos is not None)
    tokens = range(first, min(first + most, len(model.vocabulary)))
    rows = [np.exp(model.core.predict((token,)))[tokens.start : tokens.stop] for token in tokens]
    return model.vocabulary.decode(tokens), np.array(rows)


def _spelled(model: TextModel, ids: tuple[int, ...]) -> str:
    gap = "" if model.tokenizer.keeps_spaces else " "
    return gap.join(map(visible, model.vocabulary.decode(ids)))
