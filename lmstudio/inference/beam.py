"""Beam search for the likeliest continuation."""

from typing import NamedTuple

import numpy as np

from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import Progress, Task
from lmstudio.inference.model import TextModel
from lmstudio.inference.sampling import Sampler, SampleSettings, read_prefix
from lmstudio.models.protocol import State

WIDEST = 1000


class Continuation(NamedTuple):
    text: str
    log_prob: float


class _Path(NamedTuple):
    log_prob: float
    ids: tuple[int, ...]
    state: State


def beam_search(model: TextModel, prefix: str, length: int, width: int) -> Task[list[Continuation]]:
    """The `width` best paths found, best first. A path of a list model ends with its line."""
    if not 1 <= width <= WIDEST:
        raise StudioError(f"A beam cannot have {width} paths. Give a number from 1 to {WIDEST:,}.")
    barred = Sampler(model, SampleSettings()).barred
    beam = [_Path(0.0, (), (yield from read_prefix(model, prefix)))]
    for step in range(length):
        ended = [path for path in beam if path.ids[-1:] == (model.architecture.eos,)]
        growing = [path for path in beam if path.ids[-1:] != (model.architecture.eos,)]
        options = []
        for path in growing:
            scores = path.log_prob + model.core.predict(path.state) + barred
            for token in np.argsort(-scores, kind="stable")[:width].tolist():
                if np.isfinite(scores[token]):
                    options.append((float(scores[token]), token, path))
        if not options:
            break
        options.sort(key=lambda option: -option[0])
        grown = [
            _Path(score, (*path.ids, token), model.core.advance(path.state, np.array([token])))
            for score, token, path in options[:width]
        ]
        beam = sorted(ended + grown, key=lambda path: -path.log_prob)[:width]
        yield Progress("Searching for the likeliest text", step / length)
    return [
        Continuation(
            model.tokenizer.decode(model.vocabulary.decode(path.ids), prefix), path.log_prob
        )
        for path in beam
    ]
