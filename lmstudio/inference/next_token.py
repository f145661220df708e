"""What comes next, kept up to date while a text is being edited."""

from dataclasses import dataclass

import numpy as np

from lmstudio.base.arrays import Floats, Ints, common_prefix
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.inference.model import TextModel
from lmstudio.inference.sampling import Sampler, SampleSettings
from lmstudio.models.protocol import State
from lmstudio.text.tokenizers.pretrained import is_fragment

STRIDE = 64  # tokens between remembered states


@dataclass(frozen=True)
class Bar:
    token: str
    probability: float  # the model's own
    chance: float  # of being drawn, after temperature and cuts; 0 if it is cut off


def next_bars(
    model: TextModel, log_probs: Floats, settings: SampleSettings, count: int
) -> list[Bar]:
    weights = Sampler(model, settings).weights(log_probs)
    count = min(count, len(log_probs))
    likeliest = np.sort(np.argpartition(-log_probs, count - 1)[:count])
    tokens, total = model.vocabulary.tokens, weights.sum()
    return [
        Bar(tokens[n], float(np.exp(log_probs[n])), float(weights[n] / total))
        for n in likeliest[np.argsort(-log_probs[likeliest], kind="stable")]
    ]


def cut_off(model: TextModel, log_probs: Floats, settings: SampleSettings) -> tuple[int, float]:
    """How many tokens cannot be drawn, and how much of the model's own probability they have."""
    sampler = Sampler(model, settings)
    cut = (sampler.weights(log_probs) == 0) & np.isfinite(log_probs + sampler.mask)
    return int(cut.sum()), float(np.exp(log_probs[cut]).sum())


def whole_text(model: TextModel, ids: Ints, token: str) -> str:
    """What a token after `ids` comes to, once a character that it only begins has been ended in
    the likeliest way."""
    tokens, decode = [token], model.tokenizer.decode
    state = model.core.advance(model.start(), ids)
    while is_fragment(tokens[-1]) and decode(tokens) == decode([token]) and len(tokens) < 4:
        state = model.core.advance(state, model.vocabulary.encode(tokens[-1:]))
        tokens += model.vocabulary.decode([int(model.core.predict(state).argmax())])
    return decode(tokens)


@dataclass(frozen=True, eq=False)
class Reading:
    """A model's pass over a text. After an edit only what follows the edit is read again."""

    model: TextModel
    ids: Ints
    log_probs: Floats  # of each token
    states: tuple[State, ...]  # before tokens 0, 64, 128, …
    following: Floats  # [vocabulary] log probability of the next token

    def state_before(self, place: int) -> State:
        rest = self.ids[place // STRIDE * STRIDE : place]
        return self.model.core.advance(self.states[place // STRIDE], rest)


def reread(model: TextModel, ids: Ints, earlier: Reading | None = None) -> Task[Reading]:
    states = [model.start()]
    scores: list[Floats] = [np.zeros(0)]
    if earlier and earlier.model is model:
        same = common_prefix(ids, earlier.ids)
        states = list(earlier.states[: same // STRIDE + 1])
        scores = [earlier.log_probs[: same // STRIDE * STRIDE]]
    state = states[-1]
    for start in range((len(states) - 1) * STRIDE, len(ids), STRIDE):
        score, state = model.core.score(state, ids[start : start + STRIDE])
        scores.append(score)
        if len(score) == STRIDE:
            states.append(state)
            yield Progress(tr("Reading the text"), start / len(ids))
    opening = None if len(ids) else model.row_opening
    following = model.core.predict(state) if opening is None else opening
    return Reading(model, ids, np.concatenate(scores), tuple(states), following)
