"""Why a saved model gave a token, and which of its units track what: both need its text."""

import math
from typing import Any

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.tasks import Task
from lmstudio.inference.influence import swaps
from lmstudio.inference.next_token import reread
from lmstudio.inference.precedents import Index, build_index, precedents
from lmstudio.runs.saved import SavedModel
from lmstudio.runs.texts import TextOf, training_text, why_no_text


def index_of(saved: SavedModel, text_of: TextOf = training_text) -> Task[Index | str]:
    """Or why there can be none."""
    dataset = yield from text_of(saved)
    if not dataset or dataset.notice:  # read in another way, a held-out part might slip in
        return why_no_text(saved)
    return (yield from build_index(saved.model, dataset))


def explain_last(saved: SavedModel, text: str, index: Index | str) -> Task[dict[str, Any]]:
    """What `Model.why` gives."""
    ids, names = saved.model.encode(text, closed=False), saved.model.vocabulary.tokens
    if not len(ids):
        raise StudioError(tr("There is no token to explain."), tr("Give a text that ends in it."))
    reading, last = (yield from reread(saved.model, ids)), len(ids) - 1
    passages = (yield from precedents(index, reading, last)) if isinstance(index, Index) else []
    return {
        "token": names[ids[last]],
        "probability": math.exp(reading.log_probs[last]),
        "swaps": [
            {
                "back": last - swap.place,
                "token": names[ids[swap.place]],
                "instead": names[swap.instead],
                "probability": swap.after,
            }
            for swap in swaps(reading, last)
        ],
        "passages": [passage._asdict() for passage in passages],
    }
