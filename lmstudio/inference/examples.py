"""A text to start with, in a language that the model can read."""

from lmstudio.inference.model import TextModel
from lmstudio.text.corpus import Corpus

_READABLE = 0.2  # the share of tokens that may be unknown
_LINES, _WIDTH = 3, 80


def example_for(model: TextModel, usual: str, corpus: Corpus | None) -> str:
    """The usual example, unless the model cannot read it and does better on the open text."""

    def unknown_share(text: str) -> float:
        ids = model.encode(text)
        return float((ids == 0).mean()) if len(ids) else 1.0

    if not corpus or unknown_share(usual) <= _READABLE:
        return usual
    block = corpus.blocks[len(corpus.blocks) // 2].text
    lines = [line.strip()[:_WIDTH] for line in block.split("\n") if line.strip()]
    passage = "\n".join(lines[len(lines) // 2 :][:_LINES])
    return min(usual, passage, key=unknown_share)
