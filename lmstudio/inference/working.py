"""The arithmetic behind a count model's probability, with the numbers filled in."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from lmstudio.base.arrays import Floats, Ints
from lmstudio.base.display import figure, visible
from lmstudio.inference.model import TextModel
from lmstudio.models.ngram import NgramModel, Term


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


def with_constant(model: TextModel, constant: float) -> TextModel:
    """The same counts under Laplace smoothing, with all three constants at one value."""
    architecture = dataclasses.replace(
        model.architecture, smoothing="laplace", constants=(constant,) * 3
    )
    return dataclasses.replace(model, architecture=architecture)


def working_of(model: TextModel, ids: Ints, position: int) -> Working:
    core, names = model.core, model.vocabulary.tokens
    assert isinstance(core, NgramModel)
    context, token = core.advance(model.start(), ids[:position]), int(ids[position])
    tokens, counts = core.followers(context)
    seen = dict(zip(tokens.tolist(), counts.tolist(), strict=True))
    probabilities, total = np.exp(core.predict(context)), max(int(counts.sum()), 1)
    commonest = tokens[np.argsort(-counts, kind="stable")[:12]].tolist()
    followers = [
        Follower(names[n], seen.get(n, 0), seen.get(n, 0) / total, float(probabilities[n]))
        for n in dict.fromkeys([*commonest, token, len(names) - 1])
    ]
    formulas = [_formula(model, term, token) for term in core.working(context, token)]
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


def _formula(model: TextModel, term: Term, token: int) -> str:
    given = f" | {_spelled(model, term.context)}" if term.context else ""
    left, lower = f"P({_spelled(model, (token,))}{given})", figure(term.lower)
    if not term.total:
        return f"{left} = {lower}, as above: this context was never seen"
    if model.architecture.smoothing == "kneser-ney":
        middle = (
            f"({term.count:,} − {term.adjustment:.2f}) / {term.total:,} + {figure(term.leftover)} "
            f"× {lower}"
        )
    elif model.architecture.smoothing == "laplace":
        constant = f"{term.adjustment:.3g}"
        middle = f"({term.count:,} + {constant} × {lower}) / ({term.total:,} + {constant})"
    else:
        middle = f"{term.count:,} / {term.total:,}"
    note = "   (counting distinct tokens before it)" if term.continuation else ""
    return f"{left} = {middle} = {figure(term.probability)}{note}"
