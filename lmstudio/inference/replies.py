"""How a model does on examples: the probability of their replies, and the replies it gives."""

import itertools

from lmstudio.base.errors import StudioError
from lmstudio.inference.model import TextModel
from lmstudio.inference.sampling import SampleSettings, draw
from lmstudio.text.conversation import Conversation, transcribe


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
