"""Taking a part away: a model with parts held at values, and what it then does differently."""

import functools
import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from lmstudio.base.arrays import Floats, Ints, chunks
from lmstudio.base.display import perplexity
from lmstudio.base.errors import StudioError
from lmstudio.base.language import listed, tr
from lmstudio.base.settings import Settings, setting
from lmstudio.base.tasks import Progress, Task
from lmstudio.inference.inspection import Inspection
from lmstudio.inference.model import TextModel
from lmstudio.inference.next_token import STRIDE, Reading, reread
from lmstudio.inference.sampling import SampleSettings, draw
from lmstudio.inference.scoring import score_tokens
from lmstudio.models.protocol import CanHold, HasHidden, Hold, LanguageModel, Part, Unrolls
from lmstudio.text.dataset import Dataset

_STRETCHES, _STRETCH = 8, 500  # of the held-out text that is scored, and the tokens in each


@dataclass(frozen=True)
class HoldSettings(Settings):
    value: float = setting(
        1.0,
        "Hold at",
        "The value that the part is given at every step. A gate is shut at 0 and open at 1.",
        bounds=(-1000, 1000),
    )


@dataclass(frozen=True, eq=False)
class HeldModel(TextModel):
    """Its `weights` are the stored ones, so nothing that is saved knows of the holds."""

    held: LanguageModel = field(repr=False)

    @functools.cached_property
    def core(self) -> LanguageModel:
        return self.held


class Change(NamedTuple):
    token: str
    before: float  # its probability of coming next
    after: float


def hold_of(given: Any) -> Hold:
    """From (layer, quantity, unit), which may be followed by a value."""
    if not isinstance(given, tuple | list) or len(given) not in (3, 4):
        raise StudioError(
            tr("{given!r:.80} is not a part.", given=given),
            tr("Give its layer, its quantity and its unit, and perhaps a value."),
        )
    return Hold(Part(*given[:3]), *given[3:])


def why_not_held(model: TextModel, hold: Hold) -> str:
    """Empty if the model has that part."""
    if not isinstance(model.core, CanHold):
        return tr("This model has no gates, state or heads to hold.")
    parts, (layer, quantity, unit) = model.core.holdable(), hold.part
    if not isinstance(layer, int | np.integer) or layer not in parts:
        return tr("The layers are {layers}.", layers=listed(list(map(str, parts))))
    if not isinstance(quantity, str) or quantity not in parts[layer]:
        return tr("Only these can be held: {names}.", names=listed(list(parts[layer])))
    if unit is not None and not (
        isinstance(unit, int | np.integer) and 0 <= unit < parts[layer][quantity]
    ):
        return tr("The units are 0 to {last}.", last=parts[layer][quantity] - 1)
    return ""


def with_holds(model: TextModel, holds: Iterable[Hold]) -> TextModel:
    if not (holds := [Hold(part, HoldSettings(value).value) for part, value in holds]):
        return model
    for hold in holds:
        if problem := why_not_held(model, hold):
            raise StudioError(tr("{part} cannot be held.", part=tuple(hold.part)), problem)
    assert isinstance(model.core, CanHold)
    held = model.core.holding(holds)
    return HeldModel(model.architecture, model.weights, model.tokenizer, model.vocabulary, held)


def reading_of(inspection: Inspection) -> Task[Reading]:
    """A recurrent network's trace has all its states, so the text need not be read again."""
    model, ids, core = inspection.model, inspection.ids, inspection.model.core
    if not (isinstance(core, Unrolls) and isinstance(core, HasHidden)):
        return (yield from reread(model, ids))
    states = [inspection.state_before(n) for n in range(len(ids) + 1)]
    hidden, scores = np.array([core.hidden(state) for state in states]), []
    for part in chunks(len(ids), STRIDE):
        scores.append(np.take_along_axis(core.decode(hidden[part]), ids[part, None], 1)[:, 0])
        yield Progress(tr("Reading the text"), part.stop / len(ids))
    return Reading(model, ids, np.hstack(scores), tuple(states[::STRIDE]), core.predict(states[-1]))


def changes(model: TextModel, before: Floats, after: Floats, count: int) -> list[Change]:
    """The tokens that either prediction finds likeliest, in the order of the first."""
    chances = np.nan_to_num(np.exp([before, after]))
    likeliest = np.argsort(-chances.max(axis=0), kind="stable")[:count]
    ranked = sorted(likeliest.tolist(), key=lambda token: -before[token])
    return [Change(model.vocabulary.tokens[n], *chances[:, n].tolist()) for n in ranked]


def text_perplexity(log_probs: Floats) -> float:
    """A state that has overflowed predicts nothing."""
    loss = -float(log_probs.mean()) if len(log_probs) else 0.0
    return perplexity(loss) if math.isfinite(loss) else math.inf


def sample_after(reading: Reading, count: int, prefix: str, settings: SampleSettings) -> Task[str]:
    """From the first `count` tokens. It is exact, so that two models differ only by their holds."""
    model, written = reading.model, []
    tokens = draw(model, reading.state_before(count), prefix, settings, exact=True)
    for token in itertools.islice(tokens, settings.length):
        written.append(token.text)
        if len(written) % model.architecture.tokens_per_report == 0:
            yield Progress(tr("Writing"), len(written) / settings.length)
    return "".join(written)


def short_sample(model: TextModel, seed: int) -> SampleSettings:
    """A few lines. A Chinese character takes the room of two letters."""
    if model.tokenizer.unit == "char":
        length = 160 if len(model.vocabulary) < 300 else 80
    else:
        length = 24 if model.architecture.pretrained else 40
    return SampleSettings(length=length, seed=seed)


def held_out_part(model: TextModel, dataset: Dataset) -> list[Ints]:
    """Evenly spread stretches, few enough to be scored in a moment."""
    valid, count = dataset.valid, 1 if model.architecture.pretrained else _STRETCHES
    if not len(valid) or dataset.scored_tokens != len(valid):  # of pairs, only the replies count
        return []
    return [
        each[:_STRETCH] for each in np.array_split(valid, min(-(-len(valid) // _STRETCH), count))
    ]


def part_perplexity(model: TextModel, stretches: list[Ints]) -> Task[float]:
    scores = []
    for ids in stretches:
        scores.append((yield from score_tokens(model, ids)))
    return text_perplexity(np.concatenate(scores))


def before_and_after(
    model: TextModel, text: str, holds: Iterable[Hold], settings: SampleSettings
) -> Task[dict[str, Any]]:
    """What `Model.take_away` gives."""
    held, ids = with_holds(model, holds), model.encode(text, closed=False)
    if not len(ids):
        raise StudioError(tr("Type some text to see what the network does with it."))
    settings, found = replace(settings, seed=1 if settings.seed is None else settings.seed), {}
    for name, each in (("before", model), ("after", held)):
        reading = yield from reread(each, ids)
        likeliest = changes(model, reading.following, reading.following, 10)
        found[name] = {
            "perplexity": text_perplexity(reading.log_probs),
            "next_tokens": [(token, chance) for token, chance, _ in likeliest],
            "sample": (yield from sample_after(reading, len(ids), text, settings)),
        }
    return found
