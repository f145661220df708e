"""The stored model beside the one with parts held: bars, perplexity and a sample."""

from collections.abc import Generator
from functools import partial
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from lmstudio.base.display import figure, percent, visible
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.tasks import Task
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.tabs.inspect.changes import draw_changes
from lmstudio.gui.tabs.inspect.view import Colouring, InspectView, Subject, colour_by_part
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.diagram import Diagram
from lmstudio.gui.widgets.errors import worded
from lmstudio.gui.widgets.layout import beside, column, label, named, panel, row, tool
from lmstudio.gui.widgets.panels import view_of
from lmstudio.gui.widgets.token_text import Marks, TokenText, editor_places
from lmstudio.inference import holding
from lmstudio.inference.inspection import part_name
from lmstudio.inference.model import TextModel
from lmstudio.inference.next_token import Reading, reread
from lmstudio.models.protocol import CanHold, Hold

_BARS, _PREFIX = 7, 24  # and the characters that are shown before a sample


class Side(QWidget):
    """One model's figures and sample, beside a stripe in the colour of its bars."""

    def __init__(self, title: str, colour: int) -> None:
        super().__init__()
        self._colour = colour
        self.here, self.held_out = label(role="figure"), label(role="figure")
        self.about = label(tr("on held-out text"), "quiet")
        self.sample = TokenText(title, 1.15, read_only=True)
        here = label(tr("perplexity here"), "quiet")
        named(self.here, tr("Perplexity"), tr("Of the text above. Lower is better."))
        figures = row(self.here, here, None, self.held_out, self.about, None)
        self.setLayout(column(label(title, "heading"), figures, self.sample, gap=3))
        self.setContentsMargins(14, 0, 0, 0)

    def show_held_out(self, perplexity: float | None, tokens: int = 0) -> None:
        self.held_out.setText("" if perplexity is None else figure(perplexity))
        self.about.setVisible(perplexity is not None)
        about = tr("Of {count:,} tokens that it was not trained on.", count=tokens)
        named(self.held_out, tr("Perplexity"), about)

    def show_sample(self, prefix: str, text: str) -> None:
        prefix = "…" * (len(prefix) > _PREFIX) + prefix[-_PREFIX:].replace("\n", visible("\n"))
        self.sample.setPlainText(prefix + text.replace("\n", visible("\n")))
        places = editor_places(prefix, [(0, len(prefix))])
        self.sample.set_marks(Marks(*places, lambda _: ("disabled", 0.25), lambda _: ""))

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(0, 2, 5, self.height() - 4, theme().colour(self._colour))


class TakingAwayView(InspectView):
    needs = CanHold

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._readings: list[Reading] = []  # by the stored model, and by the held one if any
        self._ready, self._seed = False, 1
        self._shown: object = None
        self._held_out: WeakKeyDictionary[TextModel, float] = WeakKeyDictionary()
        self.title, self.bars = label(role="heading"), Diagram(tr("Next token"))
        self.changes: list[holding.Change] = []
        self.sides = Side(tr("Before: the whole model"), 0), Side(tr("After: with parts held"), 1)
        self.after = view_of(self.sides[1])
        sides = column(gap=10)
        for side in (self.sides[0], self.after):
            sides.addWidget(side, stretch=1)
        again = tool("again", self._reseed, tr("Write two other samples, with one seed"))
        bars = panel(self.title, self.bars, stretch=self.bars, gap=2)
        self.arrange(beside((bars, 1), (panel(sides), 1)), again, *self.bars.controls)

    def read(self, subject: Subject) -> None:
        self._ready, self._shown = False, None
        self._jobs.cancel(self.bars)
        self._jobs.cancel(self.sides)
        self.work(_read(subject, self._readings), partial(self._adopt, subject))

    def follow(self, subject: Subject) -> None:
        if not subject.holds:
            self._invite(subject)
        if self._ready and self._shown != (subject.position, self._seed):
            self._shown = subject.position, self._seed
            task = _go_on(subject, self._readings, self._seed)
            self._jobs.start(self.bars, task, event=self._take, failed=self.show_message)

    def colouring(self, subject: Subject) -> Colouring | None:
        if not (self._ready and len(self._readings) == 2):
            return colour_by_part(subject)
        before, after = (np.exp(np.nan_to_num(each.log_probs, nan=-99)) for each in self._readings)
        lost = (before - after) / np.maximum(before, after).clip(1e-30)
        if len(lost) != len(spans := subject.inspection.spans):
            return None
        return Colouring(
            tr("orange: now less likely"),
            lambda n: (int(lost[n] > 0), 0.65 * abs(float(lost[n]))),
            lambda n: f"{visible(spans[n].token)}  {percent(before[n])} → {percent(after[n])}",
        )

    def _invite(self, subject: Subject) -> None:
        words = tr("Click a unit, a gate or a head in any picture to select it.")
        part, model = subject.part, subject.saved.model
        if part and not holding.why_not_held(model, Hold(part)):
            name = tr("Silence {part}", part=part_name(part, len(subject.inspection.trace) != 1))
            self.after.show_message(words, (name, partial(self.hold_wanted.emit, Hold(part))))
        else:
            self.after.show_message(words)

    def _adopt(self, subject: Subject, readings: list[Reading]) -> None:
        self._readings, self._ready = readings, True
        for side, reading in zip(self.sides, readings, strict=False):
            side.here.setText(figure(holding.text_perplexity(reading.log_probs)))
            if reading.model not in self._held_out:
                side.show_held_out(None)
        if subject.holds:
            self.after.show_content()
        self.redraw()
        self._jobs.start(self.sides, self._score(subject, readings), event=self._take)

    def _take(self, news: tuple[Any, ...]) -> None:
        match news:
            case "bars", token, rows:
                self.changes = rows
                title = tr("Next token after “{token}”", token=visible(token))
                self.title.setText(title)
                draw = partial(draw_changes, rows, len(self._readings) == 2)
                header = tr("Token"), *(side.sample.accessibleName() for side in self.sides)
                self.bars.show_picture(title, draw, lambda: (header, rows))
                for side in self.sides:
                    side.sample.clear()
            case "sample", side, prefix, text:
                self.sides[side].show_sample(prefix, text)
            case "held out", side, perplexity, tokens:
                self.sides[side].show_held_out(perplexity, tokens)

    def _reseed(self) -> None:
        self._seed += 1
        self.redraw()

    def _score(self, subject: Subject, readings: list[Reading]) -> Generator[Any, None, None]:
        dataset = yield from subject.text_of(subject.saved)
        stretches = holding.held_out_part(subject.saved.model, dataset) if dataset else []
        for side, model in enumerate(reading.model for reading in readings if stretches):
            if model not in self._held_out:
                self._held_out[model] = yield from holding.part_perplexity(model, stretches)
            yield "held out", side, self._held_out[model], sum(map(len, stretches))


def _read(subject: Subject, earlier: list[Reading]) -> Task[list[Reading]]:
    model, ids = subject.saved.model, subject.inspection.ids
    own = yield from holding.reading_of(subject.inspection)
    if not subject.holds:
        return [own]
    if earlier and earlier[0].model is model and np.array_equal(earlier[0].ids, ids):
        return [earlier[0], own]
    return [(yield from reread(model, ids)), own]


def _go_on(subject: Subject, readings: list[Reading], seed: int) -> Generator[Any, None, None]:
    model, count = subject.saved.model, subject.position + 1
    span = subject.inspection.spans[subject.position]
    following = [each.model.core.predict(each.state_before(count)) for each in readings]
    yield "bars", span.token, holding.changes(model, following[0], following[-1], _BARS)
    prefix, settings = subject.inspection.text[: span.stop], holding.short_sample(model, seed)
    for side, reading in enumerate(readings):
        try:
            text = yield from holding.sample_after(reading, count, prefix, settings)
        except StudioError as error:  # a held state may overflow
            text = " " + worded(error)
        yield "sample", side, prefix, text
