"""Writing: one sampler for every model."""

import itertools
import math
import numbers
import random
from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lmstudio.base.arrays import Bools, Floats, Ints, chunks
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.settings import Settings, setting
from lmstudio.base.tasks import Progress, Task, finish
from lmstudio.inference.examples import examples_from
from lmstudio.inference.model import TextModel
from lmstudio.models.protocol import Approximates, Recalls, State
from lmstudio.text.conversation import PAIRS, Turn, answers_questions, is_in_form, transcribe

MOST_ITEMS = 1_000_000
_COLD = 1e-30  # a lower temperature counts as 0
_LONGEST_ITEM = 5000  # tokens, should a model never come to an end


@dataclass(frozen=True)
class SampleSettings(Settings):
    temperature: float = setting(
        0.8,
        "Temperature",
        "Below 1 the likely tokens gain, above 1 the unlikely do; 0 always takes the likeliest.",
        bounds=(0, 1_000_000),
    )
    top_k: int = setting(
        0, "Top-k", "Choose only among this many likeliest tokens; 0 keeps all.", bounds=(0, 10**9)
    )
    top_p: float = setting(
        0.8,  # one unlikely letter spoils a word, and the tail's many add up to a frequent event
        "Top-p",
        "Choose only among the likeliest tokens that together reach this probability; 1 keeps all.",
        bounds=(0, 1),
    )
    length: int = setting(300, "Length", "How many new tokens to write.", bounds=(0, 10_000_000))
    seed: int | None = setting(
        None,
        "Seed",
        "The same seed and settings write the same text.",
        bounds=(0, 2**32 - 1),
        unset="random",
    )


class Token(NamedTuple):
    id: int
    text: str  # with the space that joins it on
    probability: float  # the model's own, before temperature and cuts


class Sampler:
    """Turns a model's prediction into the distribution that is sampled from."""

    def __init__(self, model: TextModel, settings: SampleSettings) -> None:
        self.settings = settings
        # <unk>, <pad> and <bos> are not text, so they are never written.
        self.mask = np.zeros(len(model.vocabulary))
        self.mask[: model.vocabulary.specials] = -np.inf
        if model.architecture.eos is not None:
            self.mask[model.architecture.eos] = 0

    def weights(self, log_probs: Floats) -> Floats:
        """Proportional to each token's chance of being drawn. At least one is positive."""
        settings = self.settings
        logits = log_probs + self.mask
        best = logits.argmax()
        if math.isnan(logits[best]):
            raise StudioError(
                tr(
                    "This model's state has overflowed, so it cannot go on. Use its best "
                    "checkpoint, or train again with a lower learning rate."
                )
            )
        if logits[best] == -math.inf:  # an unsmoothed model that expects only <unk>
            return self.weights(np.zeros(len(logits)))
        if settings.temperature < _COLD:
            return np.asarray(np.arange(len(logits)) == best, float)
        weights: Floats = np.exp((logits - logits[best]) / settings.temperature)
        if 0 < settings.top_k < len(logits):
            least = np.partition(logits, -settings.top_k)[-settings.top_k]
            weights = _only(weights, _ranked(logits, logits >= least)[: settings.top_k])
        if settings.top_p < 1:
            total = weights.sum()
            # Sorting is slow, so it leaves out those that could not fill the tail all together.
            order = _ranked(logits, weights >= min((1 - settings.top_p) * total / len(logits), 1))
            reach = weights[order].cumsum().searchsorted(settings.top_p * total)
            weights = _only(weights, order[: reach + 1])
        return weights


def _ranked(logits: Floats, among: Bools) -> Ints:
    """The likeliest first."""
    (tokens,) = among.nonzero()
    return tokens[(-logits[tokens]).argsort(kind="stable")]


def _only(weights: Floats, tokens: Ints) -> Floats:
    kept = np.zeros(len(weights))
    kept[tokens] = weights[tokens]
    return kept


def read_prefix(model: TextModel, prefix: str) -> Task[State]:
    return read_ids(model, model.start(), model.encode(prefix, closed=False))


def read_ids(model: TextModel, state: State, ids: Ints) -> Task[State]:
    for part in chunks(len(ids), 1024):
        if part.start:
            yield Progress(tr("Reading the prefix"), part.start / len(ids))
        state = model.core.advance(state, ids[part])
    return state


def read_request(model: TextModel, prefix: str) -> Task[tuple[State, bool]]:
    """The state to write from, and whether the prefix was read as a message to reply to.

    To a chat model a bare question is a turn that is over, and it would write nothing more.
    """
    tokenizer, vocabulary = model.tokenizer, model.vocabulary
    state = yield from read_prefix(model, prefix)
    if not answers_questions(tokenizer) or not prefix.strip() or is_in_form(prefix, tokenizer):
        return state, False
    if tokenizer.form != PAIRS and not prefix.rstrip().endswith(("?", "？")):
        ends = vocabulary.encode(tokenizer.marks & vocabulary.index.keys())
        if np.exp(model.core.predict(state)[ends]).sum() < 0.05:
            return state, False
    asked = transcribe([Turn("user", model.respell(prefix))], tokenizer).tokens
    return (yield from read_ids(model, model.start(), vocabulary.encode(asked))), True


def draw(
    model: TextModel,
    state: State,
    prefix: str,
    settings: SampleSettings,
    opens: bool = False,
    exact: bool = False,
) -> Iterator[Token]:
    """Tokens for as long as the model goes on, from the state after `prefix`. The first `opens`
    the text if nothing has been read. Unless `exact`, a model may round to draw more quickly."""
    sampler, spell = Sampler(model, settings), model.tokenizer.decoder(prefix)
    chance = random.Random(settings.seed)  # private, and the same in every version of Python
    core, greedy = model.core, settings.temperature < _COLD or settings.top_k == 1
    stream = core.stream
    if isinstance(core, Approximates) and not (exact or greedy):
        stream = core.quick_stream
    # A memory makes what was written likelier, and sharpening likelier still, until it circles.
    sharpened = settings.temperature < 1 or settings.top_k or settings.top_p < 1
    if isinstance(core, Recalls) and sharpened and not greedy:
        stream = core.unechoed_stream
    log_probs = next(predictions := stream(state))
    if opens and model.row_opening is not None:
        log_probs = model.row_opening
    while True:
        running = np.add.accumulate(sampler.weights(log_probs))
        token = int(running.searchsorted(chance.random() * running[-1], "right"))
        if (name := model.vocabulary.tokens[token]) in model.tokenizer.last_tokens:
            return
        yield Token(token, spell(name), math.exp(log_probs[token]))
        log_probs = predictions.send(token)


def _following(
    model: TextModel, state: State, prefix: str, settings: SampleSettings, is_reply: bool
) -> Iterator[Token]:
    """A reply stands on a line of its own, and ends with the model's turn."""
    if not is_reply:
        yield from draw(model, state, prefix, settings, not prefix)
        return
    for count, token in enumerate(draw(model, state, "", settings)):
        if model.vocabulary.tokens[token.id] in model.tokenizer.marks:
            return
        yield token if count else token._replace(text="\n" + token.text.lstrip())


def continue_text(
    model: TextModel, prefix: str, settings: SampleSettings
) -> Generator[Progress | Token, None, None]:
    state, is_reply = yield from read_request(model, prefix)
    tokens = _following(model, state, prefix, settings, is_reply)
    yield from itertools.islice(tokens, settings.length)


def write_text(model: TextModel, prefix: str, settings: SampleSettings) -> Task[str]:
    """The whole continuation at once."""
    written = []
    for event in continue_text(model, prefix, settings):
        if isinstance(event, Token):
            written.append(event.text)
        if len(written) % model.architecture.tokens_per_report == 0:
            yield Progress(tr("Writing"), len(written) / max(settings.length, 1))
    return "".join(written)


def sample_text(model: TextModel, prefix: str, settings: SampleSettings) -> str:
    return finish(write_text(model, prefix, settings))


def glimpse(model: TextModel, excerpt: str = "") -> str:
    """A short sample with a fixed seed, so that checkpoints differ only by what they learned.

    A pretrained model goes on from a few words of `excerpt`, a part of the training text.
    """
    prefix, length = "", 240 if model.tokenizer.unit == "char" else 60
    if model.architecture.pretrained:  # it is slow, and from nothing it would begin a web page
        prefix, length = examples_from(excerpt).prefix.rstrip(), 24
    try:
        state, settings = finish(read_prefix(model, prefix)), SampleSettings(seed=1)
        # Rounding each checkpoint's weights would take longer than these few tokens.
        tokens = draw(model, state, prefix, settings, not prefix, exact=True)
        return (prefix + "".join(each.text for each in itertools.islice(tokens, length))).lstrip()
    except StudioError:
        return ""


def sample_items(
    model: TextModel, prefix: str, settings: SampleSettings, count: int, limit: int | None = None
) -> Task[list[str]]:
    """Separate samples, each beginning with `prefix`. A model of lines or rows writes a whole one,
    of up to `limit` tokens. Any other writes as many tokens as the settings say."""
    if not isinstance(count, numbers.Integral) or not 0 <= count <= MOST_ITEMS:
        remedy = tr("Give a whole number from 0 to {most_items:,}.", most_items=MOST_ITEMS)
        raise StudioError(tr("The count cannot be “{count}”.", count=count), remedy, count=None)
    if limit is None:
        limit = settings.length if model.architecture.eos is None else _LONGEST_ITEM
    state, is_reply = yield from read_request(model, prefix)
    seeds = random.Random(settings.seed)
    items = []
    for number in range(count):
        own = SampleSettings.pick(vars(settings) | {"seed": seeds.getrandbits(32)})
        parts = [prefix]
        for token in itertools.islice(_following(model, state, prefix, own, is_reply), limit):
            if token.id == model.architecture.eos:
                break
            parts.append(token.text)
            if len(parts) % 64 == 0:
                yield Progress(tr("Writing items"), number / count)
        items.append("".join(parts))
        yield Progress(tr("Writing items"), number / count)
    return items
