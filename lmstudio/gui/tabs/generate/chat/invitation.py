"""What the view shows before the first message: something to ask, or a model that can answer."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QProgressBar

from lmstudio.base.language import mark, tr
from lmstudio.gui.state.jobs import Job
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.theme import scaled_font
from lmstudio.gui.widgets.catalogue import Catalogue
from lmstudio.gui.widgets.layout import button, column, holding, label, named, quiet_text, row
from lmstudio.gui.widgets.panels import Lazy
from lmstudio.models.pretrained.catalogue import FIRST_TO_TALK_TO
from lmstudio.runs.saved import SavedModel
from lmstudio.text.conversation import answers_questions

_QUESTIONS = (  # in English, which every such model knows
    "What is the capital of France?",
    "Write a short poem about rain.",
    "Why is the sky blue?",
)
_CANNOT = mark(
    "{name} has only learnt to go on from a text, so it will not really answer you. {offered} "
    "answers in English. It runs on this computer, and nothing that you type is sent anywhere."
)


def _questions_for(saved: SavedModel) -> list[str]:
    """A model that was taught answers is asked about those."""
    if watched := saved.run and saved.run.manifest.corpus.watched:
        asked = (turns[-2].text for turns in watched)
        return [each for each in asked if len(each) <= 70 and each.isprintable()]
    return list(_QUESTIONS) if saved.model.architecture.pretrained else []


class Invitation(Lazy):
    asked = Signal(str)
    failed = Signal(object)

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._registry = workspace.registry
        self._job: Job | None = None
        self.title, self.words = label(role="heading", wrap=True), quiet_text()
        self.title.setFont(scaled_font(1.6))
        for line in (self.title, self.words):
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.get = button(
            "", self._get, tr("Use it, after downloading it if need be."), primary=True
        )
        others = button(
            tr("Other models…"),
            partial(Catalogue.show_for, self, self._registry),
            tr("Larger ones, and one that speaks Chinese and Japanese."),
        )
        self._offer = holding(row(None, self.get, others, None))
        self._offered: list[str] = []
        self.questions = [
            button("", partial(self._ask, place), tr("Ask this."))
            for place in range(len(_QUESTIONS))
        ]
        questions = holding(row(None, column(*self.questions, gap=6), None))
        self._bar = named(QProgressBar(textVisible=False), tr("Progress"))
        self.cancel = button(tr("Cancel"), self._cancel, tr("Stop downloading."))
        self._progress = holding(row(self._bar, self.cancel))
        middle = column(self.title, self.words, self._offer, questions, self._progress, gap=14)
        across = row(None, None)
        across.insertLayout(1, middle, stretch=3)
        for side in (0, 2):
            across.setStretch(side, 1)
        self.setLayout(column(None, across, None))
        self._registry.model_changed.connect(self.invalidate)
        self._registry.listed.connect(self.invalidate)
        workspace.jobs.ticked.connect(self._show_progress)

    def refresh(self) -> None:
        saved, (base, _, size, _) = self._registry.model, FIRST_TO_TALK_TO
        name = saved.origin.name[:60] if saved else tr("This model")
        answers = bool(saved and answers_questions(saved.model.tokenizer) and not self._job)
        self.title.setText(tr("Talk to {name}", name=name) if answers else tr("Talk to a model"))
        self.words.setText(
            tr("It runs on this computer. A model this small often says things that are false.")
            if answers
            else tr(_CANNOT, name=name, offered=base.title)
        )
        self.get.setText(
            tr("Talk to {name}", name=base.title)
            if base.snapshot()
            else tr("Download {name} ({size:.0f} MB)", name=base.title, size=size / 1e6)
        )
        self._offer.setVisible(not answers and not self._job)
        self._offered = _questions_for(saved) if saved and answers else []
        for place, choice in enumerate(self.questions):
            question = "".join(self._offered[place : place + 1])
            choice.setText(question.replace("&", "&&"))
            choice.setVisible(bool(question))
        self._progress.setVisible(bool(self._job))

    def _ask(self, place: int) -> None:
        self.asked.emit(self._offered[place])

    def _get(self) -> None:
        path = Path(FIRST_TO_TALK_TO.base.address)
        self._job = self._registry.open(path, failed=self.failed.emit, ended=self._ended)
        self.invalidate()

    def _cancel(self) -> None:
        if self._job:
            self._job.cancel()

    def _ended(self) -> None:
        self._job = None
        self.invalidate()

    def _show_progress(self) -> None:
        if self._job and (progress := self._job.progress):
            self.words.setText(progress.label)
            self._bar.setMaximum(0 if progress.fraction is None else 200)
            self._bar.setValue(round(200 * (progress.fraction or 0)))
