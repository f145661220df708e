"""The map of the embeddings, its replay, and the list of the nearest tokens."""

from functools import partial
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QLineEdit

from lmstudio.base.arrays import Floats, Ints
from lmstudio.base.display import visible
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.tabs.inspect.view import Colouring, InspectView, Subject
from lmstudio.gui.tabs.inspect.word_map import WordMap
from lmstudio.gui.theme import icon
from lmstudio.gui.widgets.errors import worded
from lmstudio.gui.widgets.kept import Kept, keep
from lmstudio.gui.widgets.layout import (
    Choice,
    beside,
    holding,
    label,
    named,
    panel,
    quiet_text,
    row,
    slider,
    tool,
)
from lmstudio.gui.widgets.table import Column, Table, number
from lmstudio.inference.embedding_map import (
    AROUND,
    EmbeddingMap,
    commonest,
    embedding_map,
    find_token,
    nearest,
)
from lmstudio.models.protocol import HasEmbeddings
from lmstudio.runs.saved import SavedModel

_LINKED = 6  # nearest tokens that the map joins to the chosen one
_END, _PACE = 1000, 4  # the slider's places, and how many the replay moves in a tick


class _Found(NamedTuple):
    map: EmbeddingMap
    token: int
    near: Ints
    cosines: Floats
    problem: StudioError | None  # with what was typed


def _find(saved: SavedModel, token: int, typed: str, around: bool) -> _Found:
    model, problem = saved.model, None
    try:
        token = find_token(model, typed) if typed else token
    except StudioError as error:
        problem = error
    near, cosines = nearest(model, token, AROUND)
    own = np.append(token, near)
    ids = own if around else commonest(model)
    found = embedding_map(model, ids, own[: _LINKED + 1], saved.snapshots)
    return _Found(found, token, near, cosines, problem)


class NeighboursView(InspectView):
    needs, shows_part = HasEmbeddings, False

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._picked, self._last_step = "", 0
        self.query = named(
            QLineEdit(placeholderText=tr("Find a token"), clearButtonEnabled=True),
            tr("Token"),
            tr("Type a token, or click one in the text or on the map."),
        )
        self.scope = Choice(
            tr("Map of"),
            tr("Which tokens the map is drawn for. The mouse wheel magnifies it."),
            {"commonest": tr("The commonest tokens"), "around": tr("Around this token")},
        )
        self.map, self.title, self.note = WordMap(), quiet_text(), quiet_text()
        cosine = tr("1 is the same direction, 0 unrelated.")
        columns = [Column(tr("Token"), visible), number(tr("Cosine"), "{:.3f}".format, 4, cosine)]
        self.table = Table(tr("Nearest tokens"), *columns)
        self.play = tool("play", self._toggle, tr("Replay how the map formed during training"))
        self.slider = slider(
            tr("Stage of training"), tr("Move through the stages of this run's training."), 0, _END
        )
        self.slider.setValue(_END)
        self.slider.setSingleStep(_END // 40)
        self.slider.setPageStep(_END // 10)
        self.step = label(role="heading")
        widest = tr("Step {step:,}", step=8_888_888)
        self.step.setMinimumWidth(self.fontMetrics().horizontalAdvance(widest))
        self.replay = holding(row(self.play, self.slider, self.step, stretch=self.slider))
        self._timer = QTimer(self, interval=33)
        picture = panel(self.map, self.replay, self.note, gap=4, stretch=self.map)
        heading = row(self.title, self.table.export_button(), stretch=self.title)
        side = panel(self.query, self.scope, heading, self.table, gap=6, stretch=self.table)
        self.arrange(beside((picture, 5), (side, 2)), *self.map.controls)
        self.query.textChanged.connect(self.redraw)
        self.scope.activated.connect(self.redraw)
        self.map.picked.connect(self._pick)
        self.table.followed.connect(lambda n: self._pick(self.table.rows[n][0]))
        self.slider.valueChanged.connect(self._show_stage)
        self.slider.sliderPressed.connect(self._pause)
        self._timer.timeout.connect(self._tick)
        keep("inspect", token=self.query)
        keep("inspect.map", scope=self.scope)
        Kept("inspect.map.stage.view", self.slider)

    def follow(self, subject: Subject) -> None:
        saved, token = subject.saved, int(subject.inspection.ids[subject.position])
        if (typed := self.query.text()) == self._picked:  # typed, “ing” would mean the word “␣ing”
            token, typed = saved.model.vocabulary.index.get(typed, token), ""
        find = partial(_find, saved, token, typed, self.scope.value == "around")
        self._jobs.call(self, find, partial(self._adopt, saved), self.show_message)

    def present(self, subject: Subject | None) -> None:
        moved = self.subject and subject and self.subject.position != subject.position
        if moved and self.query.text() == self._picked:  # the latest click counts
            self.query.clear()
        super().present(subject)

    def colouring(self, subject: Subject) -> Colouring | None:
        return None

    def hideEvent(self, event: QHideEvent) -> None:
        self._pause()

    def _pick(self, token: str) -> None:
        self._picked = token
        self.query.setText(token)

    def _adopt(self, saved: SavedModel, found: _Found) -> None:
        tokens, self._last_step = saved.model.vocabulary.tokens, saved.origin.step
        self.show_content()
        self.map.show_map(found.map, [found.token, *found.near[:_LINKED].tolist()])
        title = tr("Nearest to “{token}”", token=visible(tokens[found.token]))
        self.title.setText(f"{worded(found.problem)}\n{title}" if found.problem else title)
        rows = zip(found.near[:20].tolist(), found.cosines.tolist(), strict=False)
        self.table.show_rows([(tokens[n], cosine) for n, cosine in rows])
        about = tr(
            "{shown:,} of {count:,} tokens. Those that are used alike lie close, though a flat map "
            "shows only {share:.0%} of how they differ.",
            shown=len(found.map.ids),
            count=len(tokens),
            share=found.map.explained,
        )
        self.note.setText(about if found.map.steps else f"{about} {_why_no_replay(saved)}")
        self.replay.setVisible(bool(found.map.steps))
        self._show_stage()

    def _show_stage(self) -> None:
        if found := self.map.map:
            self.map.stage = self.slider.value() / _END * len(found.steps)
            step = [*found.steps, self._last_step][round(self.map.stage)]
            self.step.setText(tr("Step {step:,}", step=step))
            self.map.update()

    def _toggle(self) -> None:
        if self._timer.isActive():
            self._pause()
        else:
            self.slider.setValue(self.slider.value() % _END)
            self.play.setIcon(icon("pause"))
            self._timer.start()

    def _tick(self) -> None:
        self.slider.setValue(self.slider.value() + _PACE)
        if self.slider.value() == _END:
            self._pause()

    def _pause(self) -> None:
        self._timer.stop()
        self.play.setIcon(icon("play"))


def _why_no_replay(saved: SavedModel) -> str:
    if saved.model.architecture.pretrained:
        return tr("There is no replay, since these embeddings were trained elsewhere.")
    if not saved.run:
        return tr("A model file keeps no stages of training. Train a model to replay them.")
    if not saved.origin.step:
        return tr("There is no replay before the first step of training.")
    return tr("This run kept no stages of its embeddings. Train it again to replay them.")
