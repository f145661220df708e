"""The conversation as each model reads it: one text, token by token."""

import itertools
from collections.abc import Sequence
from functools import partial

from PySide6.QtWidgets import QWidget

from lmstudio.base.display import counted, visible
from lmstudio.base.language import tr
from lmstudio.gui.tabs.generate.chat.bubbles import SCALE
from lmstudio.gui.tabs.generate.why import Why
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
            "tokens are the replies, and underlined ones are marks. Click one of a reply to see "
            "why."
        )
        self.setLayout(column(row(*self._sides, gap=14), quiet_text(key)))
        self._found: Sequence[tuple[SavedModel, Transcript]] = []
        self._why: Why | None = None
        self._asked: tuple[TokenText, Marks, int] | None = None  # with its own marks, and its lead
        self.show_tokens([])

    def explain_with(self, why: Why) -> None:
        self._why = why
        why.changed.connect(self._tint)
        for side, page in enumerate(self.pages):
            page.token_clicked.connect(partial(self._click, why, side))

    def show_tokens(self, found: Sequence[tuple[SavedModel, Transcript]]) -> None:
        self._found = found
        if self._why and self._asked:
            self._why.clear()
        for place, side in enumerate(self._sides):
            side.setVisible(place < len(found))
        for title, page, (saved, read) in zip(self.titles, self.pages, found, strict=False):
            title.setText(f"{saved.origin.name}  ·  {counted(len(read.tokens), 'token')}")
            _show(page, saved, read)

    def _click(self, why: Why, side: int, token: int) -> None:
        why.clear()
        (saved, read), page = self._found[side], self.pages[side]
        lead = len(saved.model.tokenizer.opening) + len(saved.model.opening)
        if read.replies[token] and page.marks:
            self._asked = page, page.marks, lead
            page.outline(token)
            why.explain(
                saved, saved.model.vocabulary.encode(read.tokens[lead:]), token - lead, None
            )

    def _tint(self) -> None:
        if self._why and self._asked:
            page, marks, lead = self._asked
            page.set_marks(self._why.tint(marks, lead))
            if self._why.place is None:
                page.outline(None)
                self._asked = None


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
