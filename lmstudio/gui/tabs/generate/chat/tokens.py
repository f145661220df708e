"""The conversation as each model reads it: one text, token by token."""

import itertools
from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from lmstudio.base.display import counted, visible
from lmstudio.base.language import tr
from lmstudio.gui.tabs.generate.chat.bubbles import SCALE
from lmstudio.gui.widgets.layout import column, panel, quiet_text, row
from lmstudio.gui.widgets.token_text import Marks, TokenText, editor_places
from lmstudio.runs.saved import SavedModel
from lmstudio.text.conversation import Transcript

MOST_SIDES = 4


class Tokens(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.titles = [quiet_text() for _ in range(MOST_SIDES)]
        self.pages = [TokenText(tr("Tokens"), SCALE, read_only=True) for _ in self.titles]
        self._sides = list(map(panel, self.titles, self.pages))
        key = tr(
            "All of it is one text, and each token is predicted from those before it. Orange "
            "tokens are the replies, and underlined ones are marks."
        )
        self.setLayout(column(row(*self._sides, gap=14), quiet_text(key)))
        self.show_tokens([])

    def show_tokens(self, found: Sequence[tuple[SavedModel, Transcript]]) -> None:
        for place, side in enumerate(self._sides):
            side.setVisible(place < len(found))
        for title, page, (saved, read) in zip(self.titles, self.pages, found, strict=False):
            title.setText(f"{saved.origin.name}  ·  {counted(len(read.tokens), 'token')}")
            _show(page, saved, read)


def _show(page: TokenText, saved: SavedModel, read: Transcript) -> None:
    tokenizer, (tokens, replies) = saved.model.tokenizer, read
    gap = "" if tokenizer.keeps_spaces else " "
    shown = [token.replace("\r", "␍").replace("\n", "↵\n") + gap for token in tokens]
    text, bar = "".join(shown), page.verticalScrollBar()
    ends = itertools.pairwise(itertools.accumulate(map(len, shown), initial=0))
    if text != page.text:
        place, at_end = bar.value(), bar.value() == bar.maximum()
        page.setPlainText(text)
        page.move_to_end() if at_end else bar.setValue(place)
    marks, index = tokenizer.marks, saved.model.vocabulary.index
    page.set_marks(
        Marks(
            *editor_places(text, [(start, stop - len(gap)) for start, stop in ends]),
            lambda n: (int(replies[n]), 0.12 + 0.16 * (n % 2)),
            lambda n: f"{visible(tokens[n])}  #{index[tokens[n]]}",
            lambda n: "link" if tokens[n] in marks else None,
        )
    )
