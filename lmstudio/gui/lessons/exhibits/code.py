"""A run's script, to read and to save."""

import keyword
import re
from pathlib import Path

from PySide6.QtGui import QFontDatabase, QSyntaxHighlighter
from PySide6.QtWidgets import QPlainTextEdit

from lmstudio.base.language import tr
from lmstudio.base.tasks import as_task
from lmstudio.export.script import script_source
from lmstudio.gui import actions
from lmstudio.gui.lessons.exhibits.exhibit import Exhibit
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.theme import theme
from lmstudio.gui.widgets.layout import button, label, named
from lmstudio.runs.saved import open_run

_COLOURS = {rf"\b({'|'.join(keyword.kwlist)})\b": "link", r'""".*|#.*': "quiet"}


class _Colouring(QSyntaxHighlighter):
    def highlightBlock(self, text: str) -> None:
        was_quoted = self.previousBlockState() == 1
        self.setCurrentBlockState((text.count('"""') + was_quoted) % 2)
        for pattern, colour in ({".*": "quiet"} if was_quoted else _COLOURS).items():
            for found in re.finditer(pattern, text):
                self.setFormat(found.start(), len(found[0]), theme().colour(colour))


class Code(Exhibit):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self.source = named(QPlainTextEdit(readOnly=True, tabChangesFocus=True), tr("The script"))
        self.source.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        font = QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont)
        font.setPointSizeF(self.font().pointSizeF())
        self.source.setFont(font)
        theme().changed.connect(_Colouring(self.source.document()).rehighlight)
        self._length = label(role="quiet")
        save = button(
            tr("Save the script…"), self.save, tr("Write the script and its text."), "export"
        )
        self.arrange(tr("The run as plain PyTorch"), self._length, self.source, save)

    def refresh(self) -> None:
        path = self._path
        self.work(
            as_task(lambda: script_source(open_run(path).manifest, Path("train.py"))), self._show
        )

    def save(self) -> None:
        actions.export_model(self, self._path, ".py")

    def _show(self, source: str) -> None:
        self.source.setPlainText(source)
        self._length.setText(tr("{count} lines", count=len(source.splitlines())))
        skipped = source[: source.find(self.asked.view)]  # the step names the code to start at
        self.source.verticalScrollBar().setValue(skipped.count("\n"))
