"""Searching for the units that follow a property of the text."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from lmstudio.base.errors import StudioError
from lmstudio.base.language import sentences, tr, translated
from lmstudio.base.tasks import Task
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.tabs.inspect.view import Subject, identity
from lmstudio.gui.widgets.errors import worded
from lmstudio.gui.widgets.kept import keep
from lmstudio.gui.widgets.layout import Choice, button, column, quiet_text, row, set_style
from lmstudio.gui.widgets.table import Column, Table, number
from lmstudio.gui.widgets.token_text import TokenText, text_before
from lmstudio.inference.inspection import part_name
from lmstudio.inference.tracking import FEATURES, Search, feature_values, rank_units, search_units

_CLOSE = 0.5  # the least correlation that counts as tracking


class Finder(QWidget):
    found = Signal(object)  # a match

    def __init__(self, jobs: Jobs, editor: TokenText) -> None:
        super().__init__()
        self._jobs, self._editor = jobs, editor
        self._subject: Subject | None = None
        self._search = Search([], 0)
        self.feature = Choice(
            tr("Track"), tr("What a unit should rise and fall with."), translated(FEATURES)
        )
        self.button = button(
            tr("Find"),
            self.search,
            tr("Rank every unit by how well it tracks this in a long passage."),
            "inspect",
        )
        correlation = number("r", "{:+.2f}".format, 5, tr("Correlation: ±1 tracks it perfectly."))
        self.table = Table(tr("Units found"), Column(tr("Unit")), correlation)
        self.table.horizontalHeader().hide()
        self.table.setFixedHeight(4 * self.table.verticalHeader().defaultSectionSize() + 2)
        self.remark = quiet_text()
        choice = row(self.feature, self.button, stretch=self.feature)
        self.setLayout(column(choice, self.table, self.remark, gap=4))
        self.table.chosen.connect(lambda row: self.found.emit(self._search.matches[row]))
        self.feature.activated.connect(self.forget)
        keep("inspect", track=self.feature)
        self.forget()

    def follow(self, subject: Subject) -> None:
        if not self._subject or identity(subject.saved) != identity(self._subject.saved):
            self.forget()
        self._subject = subject

    def forget(self) -> None:
        self._jobs.cancel(self)
        self.table.hide()
        self.remark.hide()

    def search(self) -> None:
        if not (subject := self._subject):
            return
        inspection, cursor = subject.inspection, self._editor.textCursor()
        if (feature := self.feature.value) == "marked":
            ends = (cursor.selectionStart(), cursor.selectionEnd())
            start, stop = (len(text_before(inspection.text, at)) for at in ends)
            target = feature_values(inspection, feature, (start, stop))
            task = rank_units([(inspection.trace, target)])
        else:
            task = _search(subject, feature)
        self._jobs.start(self, task, self._show, failed=self._refuse)

    def _show(self, search: Search) -> None:
        self._search, (matches, tokens) = search, search
        deep = bool(self._subject and len(self._subject.inspection.trace) > 1)
        self.table.show_rows([(part_name(m.part, deep), m.correlation) for m in matches], 0)
        self.table.show()
        if tokens < 1000:
            verdict = tr("In so few, a unit may fit by chance.")
        elif abs(matches[0].correlation) < _CLOSE:
            verdict = tr("No one unit tracks this closely.")
        else:
            verdict = tr("Hold one to see whether the model relies on it.")
        self._say(sentences(tr("Correlation over {count:,} tokens.", count=tokens), verdict))
        self.found.emit(matches[0])

    def _refuse(self, error: StudioError) -> None:
        self.forget()
        self._say(worded(error), "error")

    def _say(self, words: str, role: str = "quiet") -> None:
        set_style(self.remark, "role", role)
        self.remark.setText(words)
        self.remark.show()


def _search(subject: Subject, feature: str) -> Task[Search]:
    dataset = yield from subject.text_of(subject.saved)
    corpus = dataset.corpus if dataset else None
    return (yield from search_units(subject.saved.model, feature, corpus))
