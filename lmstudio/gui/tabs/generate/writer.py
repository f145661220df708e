"""The editor and the bars: streaming, choosing a token, and branching."""

import time
from collections.abc import Generator
from functools import partial

from PySide6.QtCore import QTimer, Signal

from lmstudio.base.display import counted
from lmstudio.base.errors import StudioError
from lmstudio.base.language import sentences, tr
from lmstudio.base.tasks import Progress
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.tabs.generate.annotated import Annotated, annotate, copies_in, describe_copies
from lmstudio.gui.tabs.generate.bars import MOST_BARS, Bars, describe_cut
from lmstudio.gui.tabs.generate.controls import Controls
from lmstudio.gui.tabs.generate.editor import SCALE, Editor
from lmstudio.gui.tabs.generate.fragments import Fragments
from lmstudio.gui.tabs.generate.why import Why
from lmstudio.gui.theme import scaled_font
from lmstudio.gui.widgets.errors import worded
from lmstudio.gui.widgets.layout import beside, label, panel, quiet_text
from lmstudio.gui.widgets.panels import View, debounced
from lmstudio.gui.widgets.token_text import text_before
from lmstudio.inference.copying import Copy
from lmstudio.inference.next_token import Reading, cut_off, next_bars, reread, whole_text
from lmstudio.inference.sampling import Token, continue_text
from lmstudio.project.project import Sample
from lmstudio.runs.saved import SavedModel
from lmstudio.runs.texts import why_no_text
from lmstudio.text.tokenizers.pretrained import is_fragment

_FRAME = 0.05  # seconds
_READ_SHARE = 1 / 40  # while writing, the share of the text that must be new to read it again


class Writer(View):
    state_changed = Signal()
    written = Signal(object)  # a sample
    failed = Signal(object)

    def __init__(self, workspace: Workspace, sampling: Controls) -> None:
        super().__init__()
        self.workspace, self.sampling = workspace, sampling
        self._registry, self._jobs = workspace.registry, workspace.jobs
        self.annotated: Annotated | None = None
        self.copies: list[Copy] = []
        self.branch: int | None = None  # the token from which the text will be replaced
        self._reading: Reading | None = None
        self._in_bars: Reading | None = None  # what the bars follow: the text, or it up to a branch
        self._sample: Sample | None = None  # the one that is streaming in
        self._outdated = False
        self.editor, self.bars, self.why = Editor(), Bars(), Why(workspace)
        self.remarks, self._bars_title = quiet_text(), label(tr("Next token"), "heading")
        page = panel(self.editor, self.remarks, gap=2)
        self._fragments = Fragments(self._jobs, self.bars)
        self.cut_note = quiet_text()
        bars = panel(self._bars_title, self.bars, self.cut_note, self._fragments, gap=4)
        self.arrange(beside((page, 5), (bars, 2)))
        self._settled = debounced(self, 250, self._look_for_copies)
        self.editor.edited.connect(self.stop)
        self.editor.textChanged.connect(self._text_changed)
        self.editor.cursorPositionChanged.connect(lambda: self._set_branch(None))
        self.editor.token_clicked.connect(self._click)
        self.why.changed.connect(self._mark)
        self.bars.chosen.connect(self.choose)
        self._registry.model_changed.connect(self._text_changed)
        sampling.changed.connect(self._repaint)

    @property
    def writing(self) -> bool:
        return self._sample is not None

    @property
    def prefix(self) -> str:
        """The text that the next token follows."""
        cut = self._cut()
        return self.editor.text if cut is None else text_before(self.editor.text, cut)

    def write(self, replacing_from: int | None = None) -> None:
        self.stop()
        if not (saved := self._registry.model):
            return
        try:
            settings = self.sampling.seeded()
        except StudioError as error:
            self.failed.emit(error)
            return
        cut = self._cut() if replacing_from is None else replacing_from
        if cut is not None:
            self.editor.write("", cut)
        if (space := self._trailing_space()) is not None:
            self.editor.write("", space, same_step=cut is not None)
            cut = space
        sample = self._sample = Sample(saved.origin.name, settings, self.editor.text)

        def append(text: str) -> None:
            self.editor.write(text, same_step=bool(sample.text) or cut is not None)
            sample.text += text

        def end() -> None:
            if self._sample is sample:
                self.stop()

        self._jobs.start(
            "write", self._paced(saved, sample), event=append, failed=self.failed.emit, ended=end
        )
        self.state_changed.emit()

    def rewrite(self) -> None:
        self.write(self.editor.generated_tail())

    def stop(self) -> None:
        sample, self._sample = self._sample, None
        if sample:
            self._jobs.cancel("write")
            if sample.text:
                self.written.emit(sample)
                self.invalidate()
            self.state_changed.emit()

    def choose(self, number: int) -> None:
        if not (saved := self._registry.model) or number >= len(self.bars.bars):
            return
        self.stop()
        token, text, cut = self.bars.bars[number].token, self.editor.text, self._cut()

        def add(written: str) -> None:
            if self.editor.text == text:
                self.editor.write(written, cut)

        if is_fragment(token) and (shown := self._in_bars):
            self._jobs.call("choose", partial(whole_text, shown.model, shown.ids, token), add)
        else:
            add(saved.model.tokenizer.decode([token], self.prefix))

    def step_branch(self, by: int) -> None:
        """Move the branching point by keyboard, token by token, starting from the end."""
        if self.annotated and (count := len(self.annotated.starts)):
            token = (count if self.branch is None else self.branch) + by
            while by > 0 and token < count and self._within_character(token):
                token += 1
            if token >= count:
                self._set_branch(None)
            elif token >= 0:
                self._click(token)

    def enlarge(self, factor: float) -> None:
        self.editor.setFont(scaled_font(SCALE * factor))
        self.editor.document().setDocumentMargin(4 * factor**2)
        self.bars.setFont(scaled_font(1.1 * factor))
        self.bars.setMinimumWidth(self.bars.fontMetrics().horizontalAdvance("0" * 24))
        for small in (self.remarks, self._bars_title, self.cut_note, self._fragments):
            small.setFont(scaled_font(max(0.7 * factor, 1)))
        QTimer.singleShot(0, self.editor, self.editor.ensureCursorVisible)  # once it is laid out

    def refresh(self) -> None:
        """Read the text again. Changes that come meanwhile wait, so that they cannot pile up."""
        self._outdated = self._jobs.busy("read")
        if (saved := self._registry.model) and not self._outdated:
            task = annotate(saved, self._read_text(), self._reading)
            self._jobs.start(
                "read", task, self._adopt, event=self._take_reading, ended=self._catch_up
            )

    def _paced(self, saved: SavedModel, sample: Sample) -> Generator[Progress | str, None, None]:
        """Quick text comes a frame at a time, since each piece lays the paragraph out anew."""
        due, shown, held = time.monotonic(), 0.0, ""
        for event in continue_text(saved.model, sample.prefix, sample.settings):
            if not isinstance(event, Token):
                yield event
                continue
            held, now = held + event.text, time.monotonic()
            due = max(due, now - 0.1) + min(len(event.text), 6) / self.sampling.pace
            if max(due, now) - shown >= _FRAME:
                yield held
                held, shown = "", max(due, now)
                time.sleep(min(max(due - time.monotonic(), 0), 0.5))
        if held:
            yield held

    def _text_changed(self) -> None:
        self._set_branch(None)
        read = len(self.annotated.text) if self.annotated else 0
        grown = self.editor.document().characterCount() - read
        least, saved = _READ_SHARE * read, self._registry.model
        if saved and saved.model.architecture.pretrained:
            # Its exact pass for the bars costs as much as writing several tokens.
            least = max(least, min(self.sampling.pace / 3, 80))
        if not (self.writing and 0 <= grown < least):
            self.invalidate()

    def _catch_up(self) -> None:
        if self._outdated:
            self.invalidate()

    def _take_reading(self, reading: Reading) -> None:
        self._reading = reading
        if self.branch is None:
            self._show_bars(reading)

    def _adopt(self, annotated: Annotated) -> None:
        before = self.annotated
        same_model = before and annotated.reading.model is before.reading.model
        if not (before and same_model and annotated.text.startswith(before.text)):
            self.copies = []
        self._set_branch(None)  # its number was a place among the previous tokens
        self.annotated, self._in_bars = annotated, annotated.reading
        self._repaint()
        self._settled.start()

    def _mark(self) -> None:
        if self.annotated:
            marks = self.annotated.marks(
                self.sampling.coloured.isChecked(), self.copies, self.branch
            )
            self.editor.set_marks(marks if self.branch is None else self.why.tint(marks))

    def _repaint(self) -> None:
        self._mark()
        self.editor.outline(self.branch)
        self._show_bars(self._in_bars)

    def _show_bars(self, reading: Reading | None) -> None:
        self._in_bars = reading
        if reading:
            prediction = reading.model, reading.following, self.sampling.settings
            try:
                self.bars.show_bars(next_bars(*prediction, MOST_BARS))
                self.cut_note.setText(describe_cut(*cut_off(*prediction)))
            except StudioError as error:
                self.bars.show_bars([])
                self.cut_note.clear()
                self.remarks.setText(worded(error))
            self._fragments.follow(reading, self.writing)

    def _look_for_copies(self) -> None:
        saved, annotated = self._registry.model, self.annotated
        if not saved or not annotated or annotated.reading.model is not saved.model:
            return
        ids = annotated.reading.ids

        def show(copies: list[Copy] | None) -> None:
            if self.annotated is not annotated:
                return
            self.copies, unknown = copies or [], int(saved.model.vocabulary.are_unknown(ids).sum())
            remarks = []
            if unknown:
                tokens = counted(unknown, "token")
                remarks.append(
                    tr("Red line: {tokens} that the model does not know.", tokens=tokens)
                )
            if copies is None:
                remarks += [why_no_text(saved), tr("Copied spans cannot be marked.")]
            else:
                remarks.append(describe_copies(copies, len(ids)))
            self.remarks.setText(sentences(*remarks) if len(ids) else "")
            self._repaint()

        self._jobs.start("copies", copies_in(self._registry, saved, ids), show)

    def _click(self, token: int) -> None:
        self.stop()
        annotated = self.annotated
        if not annotated or annotated.text != self._read_text():
            return
        if self.editor.is_generated(int(annotated.starts[token])):
            while self._within_character(token):
                token -= 1  # a branch cannot begin within a character
            self._set_branch(token)
            saved, reading = self._registry.model, annotated.reading
            if saved and saved.model is reading.model:
                self.why.explain(saved, reading.ids, token, reading)
                QTimer.singleShot(0, self.editor, self.editor.ensureCursorVisible)  # it has shrunk

    def _set_branch(self, token: int | None) -> None:
        if token == self.branch or not self.annotated:
            return
        self.branch, reading = token, self.annotated.reading
        self._bars_title.setText(
            tr("Next token") if token is None else tr("Instead of the marked token")
        )
        self._in_bars = reading if token is None and reading is self._reading else None
        if token is None:
            self._jobs.cancel("branch")
            self.why.clear()
        else:
            task = reread(reading.model, reading.ids[:token], reading)
            self._jobs.start("branch", task, self._show_bars)
        self._repaint()
        self.state_changed.emit()

    def _within_character(self, token: int) -> bool:
        marked = self.annotated
        return bool(marked and token and marked.starts[token] < marked.stops[token - 1])

    def _trailing_space(self) -> int | None:
        """The place of a typed space at the end that the model would rather write itself."""
        saved, text = self._registry.model, self.editor.text
        last = self.editor.document().characterCount() - 2
        trimmed = saved and saved.model.tokenizer.trimmed(text) != text
        return last if trimmed and not self.editor.is_generated(last) else None

    def _read_text(self) -> str:
        return self.editor.text if self._trailing_space() is None else self.editor.text[:-1]

    def _cut(self) -> int | None:
        """Where the next token goes, if not at the end: at a branch, with the space before it."""
        if self.branch is None or not self.annotated:
            return self._trailing_space()
        spaced = self.branch and not self.annotated.reading.model.tokenizer.keeps_spaces
        return int(
            self.annotated.stops[self.branch - 1] if spaced else self.annotated.starts[self.branch]
        )
