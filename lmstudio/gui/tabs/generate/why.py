"""Why it wrote the marked token: the earlier tokens that mattered, and like places in its text."""

import math
import time
from collections.abc import Generator
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QSizePolicy, QStyledItemDelegate, QStyleOptionViewItem

from lmstudio.base.arrays import Ints
from lmstudio.base.display import percent, visible
from lmstudio.base.language import sentences, tr
from lmstudio.base.tasks import Progress
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.layout import beside, label, named, panel, tool
from lmstudio.gui.widgets.panels import Card, view_of
from lmstudio.gui.widgets.table import Column, Index, Table, number
from lmstudio.gui.widgets.token_text import Marks
from lmstudio.inference import precedents
from lmstudio.inference.influence import Swap, swaps
from lmstudio.inference.next_token import Reading, reread
from lmstudio.runs.explaining import index_of
from lmstudio.runs.saved import SavedModel

_FRAME = 0.03  # seconds between early results


class _Passages(Table):
    """The token that came next is washed, in green if it is the one that was written."""

    def __init__(self) -> None:
        likeness = tr(
            "The cosine between a network's hidden vectors here and there. For other models, how "
            "many tokens before it are the same."
        )
        super().__init__(
            tr("Like passages"),
            number(tr("Likeness"), _likeness, 4, likeness),
            Column(tr("Passage"), _on_a_line, right=True),
            Column(tr("What followed"), _on_a_line),
            Column(tr("Document"), width=10),
        )
        self.setItemDelegate(_AroundTheToken(self))
        self.spare, self.written = [3], ""
        self.found: list[precedents.Precedent] = []

    def show_found(self, found: list[precedents.Precedent], written: str) -> None:
        self.found, self.written = found, written
        self.show_from_top(
            [(p.likeness, p.before, visible(p.token) + p.after, p.source) for p in found]
        )


class _AroundTheToken(QStyledItemDelegate):
    def initStyleOption(self, option: QStyleOptionViewItem, index: Index) -> None:
        super().initStyleOption(option, index)
        if index.column() == 1:
            option.textElideMode = Qt.TextElideMode.ElideLeft

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if index.column() == 2 and isinstance(table := self.parent(), _Passages):
            token, box = (
                table.found[table.order[index.row()]].token,
                option.rect.adjusted(5, 2, 0, -2),
            )
            box.setWidth(
                min(table.fontMetrics().horizontalAdvance(visible(token)) + 3, box.width())
            )
            painter.fillRect(box, theme().colour(2 if token == table.written else "disabled", 0.35))


class Why(Card):
    changed = Signal()  # it has opened, closed or weighed more tokens

    def __init__(self, workspace: Workspace) -> None:
        swapped = tr("Each earlier token is swapped for the model's other best guess there.")
        weighed = Table(
            tr("Tokens that mattered"),
            Column(tr("Token"), visible),
            number(tr("Ago"), str, 2, tr("How many tokens before the marked one it stands.")),
            Column(tr("Swap"), visible, help=swapped),
            number(tr("Chance"), percent, 6, tr("That of the marked token, after the swap.")),
        )
        passages = _Passages()
        key, tally = label(tr("orange: helped; blue: hindered"), "quiet"), label(role="quiet")
        tally.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        found = view_of(panel(tally, passages, gap=0))
        body = beside((panel(key, weighed, gap=0), 2), (found, 5))
        super().__init__(
            "", body, passages.export_button(), tool("close", self.clear, tr("Dismiss"))
        )
        self.weighed, self.passages, self.tally, self.found = weighed, passages, tally, found
        self._registry, self._jobs = workspace.registry, workspace.jobs
        self.place: int | None = None
        self.swaps: dict[int, Swap] = {}
        self._reading: Reading | None = None
        self._indexed: SavedModel | None = None  # whose index is made or under way
        self._index: precedents.Index | str | None = None
        self._registry.model_changed.connect(self._forget)

    def explain(self, saved: SavedModel, ids: Ints, place: int, earlier: Reading | None) -> None:
        self.place, self.swaps, earlier = place, {}, earlier or self._reading
        self._reading, token = None, saved.model.vocabulary.tokens[ids[place]]
        self.title.setText(tr("Why “{token}”?", token=visible(token)))
        self._jobs.cancel(self.passages)
        self._jobs.start(self, _weigh(saved, ids, place, earlier), event=self._take)
        if saved is not self._indexed:
            self._indexed, self._index = saved, None
            self.found.show_message(tr("Reading the training text…"))
            task, ended = index_of(saved, self._registry.training_text), partial(self._end, saved)
            self._jobs.start(self.found, task, self._adopt, ended=ended).patient = True
        self.changed.emit()

    def clear(self) -> None:
        if self.place is not None:
            self.place, self.swaps = None, {}
            self._jobs.cancel(self)
            self._jobs.cancel(self.passages)
            self.changed.emit()

    def tint(self, marks: Marks, lead: int = 0) -> Marks:
        """`lead` tokens stand before the ones that it was given."""
        if self.place is None:
            return marks
        place = self.place + lead

        def wash(n: int) -> tuple[int | str, float]:
            weight = swap.weight if (swap := self.swaps.get(n - lead)) else 0
            return marks.wash(n) if n >= place else (int(weight > 0), 0.5 * abs(weight))

        def describe(n: int) -> str:
            if not (swap := self.swaps.get(n - lead)) or not self._reading:
                return marks.describe(n)
            return tr(
                "Had it been “{other}”, the marked token would have {after} and not {before}.",
                other=visible(self._reading.model.vocabulary.tokens[swap.instead]),
                after=percent(swap.after),
                before=percent(swap.before),
            )

        return replace(marks, wash=wash, describe=describe)

    def _take(self, news: Reading | list[Swap]) -> None:
        if isinstance(news, Reading):
            self._reading = news
            self._look_up()
            news = []
        assert self._reading and self.place is not None
        self.swaps |= {swap.place: swap for swap in news}
        ids, names = self._reading.ids, self._reading.model.vocabulary.tokens
        token, chance = names[ids[self.place]], math.exp(self._reading.log_probs[self.place])
        words = tr(
            "Why “{token}”? Its chance was {chance}", token=visible(token), chance=percent(chance)
        )
        self.title.setText(words)
        ranked = sorted(self.swaps.values(), key=lambda swap: -abs(swap.weight))
        rows = [(names[ids[n]], self.place - n, names[other], p) for n, other, _, p in ranked]
        self.weighed.show_from_top(rows)
        self.changed.emit()

    def _adopt(self, index: precedents.Index | str) -> None:
        self._index = index
        self._look_up()

    def _end(self, saved: SavedModel) -> None:
        """A text that was missing may be back by the next click."""
        if saved is self._indexed and not self._jobs.busy(self.found):
            if self._index is None:
                self.found.show_message(tr("This was cancelled."))
            if not isinstance(self._index, precedents.Index):
                self._indexed = None

    def _forget(self) -> None:
        self.clear()
        self._jobs.cancel(self.found)
        self._indexed = self._index = self._reading = None

    def _look_up(self) -> None:
        index, reading, place = self._index, self._reading, self.place
        if isinstance(index, str):
            self.found.show_message(sentences(index, tr("So there are no passages to compare.")))
        elif index and reading and place is not None:
            token = reading.model.vocabulary.tokens[reading.ids[place]]
            task = precedents.precedents(index, reading, place)
            self._jobs.start(self.passages, task, partial(self._show_passages, index, token))

    def _show_passages(
        self, index: precedents.Index, token: str, found: list[precedents.Precedent]
    ) -> None:
        words = tr(
            "“{token}” came next in {same} of the {count} training passages most like this.",
            token=visible(token),
            same=sum(each.token == token for each in found),
            count=len(found),
        )
        if 0 < index.share < 1:
            words = sentences(words, tr("{share:.0%} of it was searched.", share=index.share))
        named(self.tally, words, words).setText(words)
        self.passages.show_found(found, token)
        self.found.show_content_if(bool(found), tr("Nothing in the training text ends like this."))


def _likeness(value: float) -> str:
    return str(value) if isinstance(value, int) else f"{value:.2f}"


def _on_a_line(text: str) -> str:
    return text.replace("\n", visible("\n"))


def _weigh(
    saved: SavedModel, ids: Ints, place: int, earlier: Reading | None
) -> Generator[Any, None, None]:
    if not (earlier and earlier.model is saved.model and earlier.ids is ids):
        earlier = yield from reread(saved.model, ids[: place + 1], earlier)
    yield earlier
    found, shown = [], time.monotonic()
    for swap in swaps(earlier, place):
        found.append(swap)
        yield Progress(tr("Swapping earlier tokens"))
        if time.monotonic() - shown > _FRAME:
            yield found
            found, shown = [], time.monotonic()
    yield found
