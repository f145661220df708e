"""What a model replies to a few questions while it is being taught."""

import itertools
from collections.abc import Sequence

from lmstudio.base.errors import StudioError
from lmstudio.inference.model import TextModel
from lmstudio.inference.sampling import SampleSettings, draw, glimpse
from lmstudio.text.conversation import Conversation, transcribe


def glimpse_of(
    model: TextModel, excerpt: str, watched: Sequence[Conversation]
) -> tuple[str, tuple[str, ...]]:
    """A sample to show, and its answers to the questions that are watched, if any are."""
    answers = tuple(first_words(model, turns) for turns in watched)
    return f"{watched[0][-2].text}\n{answers[0]}" if watched else glimpse(model, excerpt), answers


def first_words(model: TextModel, turns: Conversation) -> str:
    """Its likeliest reply in place of the last turn, cut short where it runs far past that."""
    tokenizer = model.tokenizer
    asked, whole = (transcribe(each, tokenizer).tokens for each in (turns[:-1], turns))
    limit = min(len(whole) - len(asked) + 4, 32 if model.architecture.pretrained else 240)
    state = model.core.advance(model.start(), model.vocabulary.encode(asked))
    written = draw(model, state, tokenizer.decode(asked), SampleSettings(temperature=0))
    try:
        own = itertools.takewhile(lambda token: token.id != model.architecture.eos, written)
        tokens = list(itertools.islice(own, limit))
    except StudioError:
        return ""
    return "".join(token.text for token in tokens).strip() + "…" * (len(tokens) == limit)
