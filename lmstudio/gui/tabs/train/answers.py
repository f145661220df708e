"""A few questions, with what the model said to them before it was taught and what it says now."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel

from lmstudio.base.language import tr
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.theme import scaled_font
from lmstudio.gui.widgets.layout import button, column, label, quiet_text, scrolling, tooltip
from lmstudio.gui.widgets.panels import View
from lmstudio.runs.saved import Run
from lmstudio.text.pairs import WATCHED

_LONGEST = 300  # characters


class Answers(View):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._run: Run | None = None
        self._caption, grid = quiet_text(), QGridLayout()
        self._titles = [label(role="heading") for _ in range(3)]
        self.rows = [(_cell(""), _cell("quiet"), _cell("")) for _ in range(WATCHED)]
        for line, cells in enumerate([self._titles, *self.rows]):
            for place, cell in enumerate(cells):
                grid.addWidget(cell, line, place)
                grid.setColumnStretch(place, 1)
        grid.setSpacing(16)
        help = tr("Choose this model, and open the Chat view.")
        self.chat = button(tr("Chat with it"), self._talk, help, primary=True)
        self.arrange(scrolling(column(grid, None, self._caption, margin=6)), self.chat)

    def show_run(self, run: Run | None) -> bool:
        """Says whether it is a run on pairs."""
        self._run = run
        self.invalidate()
        return bool(run and run.manifest.corpus.watched)

    def refresh(self) -> None:
        if not self._run or not (answers := self._run.manifest.answers()):
            self.show_message(tr("Asking the model before it is taught…"))
            return
        manifest = self._run.manifest
        step, is_held_out = manifest.moments[-1].step, bool(manifest.corpus.valid_tokens)
        titles = [tr("Question"), tr("Before"), tr("Now, at step {step:,}", step=step)]
        for title, words in zip(self._titles, titles, strict=True):
            title.setText(words)
        for place, cells in enumerate(self.rows):
            texts = ["", "", ""]
            if place < len(answers):
                own = {key: text[:_LONGEST] for key, text in answers[place].items()}
                wanted = tr("Wanted: {answer}", answer=own["wanted"])
                now = f"✓ {own['now']}" if own["now"] == own["wanted"] else own["now"]
                texts = [own["question"], own["before"], now if step else "…"]
                cells[2].setToolTip(tooltip(wanted))
            for cell, text in zip(cells, texts, strict=True):
                cell.setText(text)
        self._caption.setText(
            tr("These questions are held out: the model is never taught them.")
            if is_held_out
            else tr("These questions are among those that it is taught, since none is held out.")
        )
        self.show_content()

    def _talk(self) -> None:
        if self._run:
            self._workspace.registry.choose(self._run.folder.path)
            self._workspace.chat_wanted.emit()


def _cell(role: str) -> QLabel:
    made = label(role=role, wrap=True)
    made.setFont(scaled_font(1.1))
    made.setAlignment(Qt.AlignmentFlag.AlignTop)
    made.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return made
