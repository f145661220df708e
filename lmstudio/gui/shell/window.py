"""The main window: its parts put together, and whatever is opened or dropped on it."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QByteArray, QSize, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QWidget

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.classroom.assignment import is_assignment
from lmstudio.classroom.work import holds_work
from lmstudio.gui import dialogs
from lmstudio.gui.shell.classroom import Classroom
from lmstudio.gui.shell.frame import WELCOME, Frame
from lmstudio.gui.shell.locales import lacking_font, preferred_language, use_language
from lmstudio.gui.shell.manual import Manual
from lmstudio.gui.shell.menus import Commands, build_menus
from lmstudio.gui.shell.projects import ProjectFiles
from lmstudio.gui.shell.switching import LanguageSwitch
from lmstudio.gui.shell.zoom import Presenter
from lmstudio.gui.state.keeper import Keeper, Part
from lmstudio.gui.state.preferences import Preferences
from lmstudio.gui.theme import icon, theme
from lmstudio.gui.widgets.errors import worded
from lmstudio.gui.widgets.layout import button
from lmstudio.project.autosave import Autosave, resume_latest
from lmstudio.project.file import EXPERIMENT, PROJECT, ending_of, read_project, work_digest
from lmstudio.project.history import History
from lmstudio.project.project import Project
from lmstudio.project.requests import experiment_of
from lmstudio.runs.saved import is_saved_model
from lmstudio.text.corpus import Corpus
from lmstudio.text.reading import samples
from lmstudio.text.reading.sources import Source

if TYPE_CHECKING:
    from lmstudio.gui.lessons.editor import Editor
    from lmstudio.gui.lessons.panel import LessonPanel

TORCH_DELAY = 400  # milliseconds, so that the window is up first
_FRAME = QSize(16, 40)  # borders and a title bar, which are known only once the window shows


def first_size(screen: QSize) -> QSize:
    return QSize(1280, 760).boundedTo(screen - _FRAME)


@dataclass(frozen=True)
class Handover:
    """What a window gives the one that takes its place."""

    project: Project | None  # None at a first start, whose text depends on the language
    autosave: Autosave
    history: History | None = None
    corpus: Corpus | None = None


class MainWindow(Frame):
    replaced = Signal(object)  # by a window in another language, or of another project

    def __init__(
        self, paths: Sequence[str] = (), language: str | None = None, given: Handover | None = None
    ) -> None:
        preferences = Preferences()
        language = language or preferred_language(preferences)
        unreadable = lacking_font(language)
        use_language("en" if unreadable else language)
        theme().choose(preferences.get("theme", "system"))
        super().__init__()
        self.setAcceptDrops(True)
        self.setWindowIcon(icon("app"))
        self.manual: Manual | None = None
        self.lessons: LessonPanel | None = None
        self.editor: Editor | None = None
        help = tr("Learn how it works, step by step (F2).")
        self.lessons_button = button(tr("Lessons"), self.toggle_lessons, help, "book")
        self.lessons_button.setFlat(True)
        self.header.insertWidget(3, self.lessons_button)
        self.classroom, self.presenter = Classroom(self), Presenter(self)
        self.language = LanguageSwitch(self, self._reopen_translated)
        given = given or self._as_it_was_left()
        project = given.project or replace(preferences.first_project(), views={"tab.view": WELCOME})
        parts: list[Part] = [self.workspace, self.workspace.registry, self.vocabulary, self.train]
        parts += [self.generate, self.evaluate, self.inspect.others, self]
        self.keeper = Keeper(self, self.workspace, parts, given.autosave)
        self.files = ProjectFiles(self, self.keeper, lambda *new: self._reopen(Handover(*new)))
        acting = (self.keeper, self.files, self.classroom, self.presenter, self.language)
        build_menus(
            self, Commands(*acting, self.toggle_lessons, self.edit_worksheet, self.show_manual)
        )
        self._restyle()  # last, since moving a styled widget into a layout styles it again
        theme().changed.connect(self._restyle)
        self.open_wanted.connect(self.open)
        self.welcome.chosen.connect(self.pursue)

        self.resize(first_size(self.screen().availableSize()))
        self.restoreGeometry(QByteArray.fromHex(preferences.get("geometry", "").encode()))
        self.presenter.fit()
        self.workspace.spare = given.corpus
        self.keeper.begin(project, given.history)
        self.open(paths)
        if unreadable:
            self.notice.show_error(lacking_font(language))  # now worded in English
        QTimer.singleShot(TORCH_DELAY, self, self.workspace.queue.load_torch)

    def _as_it_was_left(self) -> Handover:
        autosave, project, error = resume_latest()
        if error:
            self.notice.show_error(error)
        return Handover(project, autosave)

    def project_fields(self, project: Project) -> dict[str, Any]:
        panel = self.lessons
        return {"in_lessons": not (panel.isHidden() or panel.preview)} if panel else {}

    def show_project(self, project: Project) -> None:
        self.lessons_button.setText(tr("Assignment") if project.assignment else tr("Lessons"))
        if self.lessons and self.lessons.preview and project.in_lessons:
            self.lessons.try_out(None)
        elif self.lessons:
            self.lessons.follow_project()
        if project.in_lessons and not (self.lessons and self.side_panel is self.lessons):
            self.toggle_lessons()
        elif project.editing and not self.side_panel:
            self.edit_worksheet()

    def open(self, paths: Sequence[str]) -> None:
        """Projects, texts, runs, models and class work, in any mix."""
        texts, work = list[str](), list[str]()
        for address in Source.of(*paths).paths:
            if ending_of(address) == PROJECT:
                self.files.open(Path(address))
            elif ending := ending_of(address):
                read = partial(read_project, Path(address))
                self.workspace.jobs.call(ending, read, partial(self._take_part, ending))
            elif is_saved_model(Path(address)):
                self.workspace.registry.open(Path(address))
                self.show_tab("generate")
            elif is_assignment(address):
                self.classroom.open(Path(address))
            else:
                (work if holds_work(address) else texts).append(address)
        if work:
            if self.editor and self.side_panel is self.editor:  # marking needs its room
                self._show_beside(None)
            self.evaluate.mark_work(work)
            self.show_tab("evaluate")
        if texts:
            self.workspace.open_dropped(Source(tuple(texts)))
            if self.place not in ("vocabulary", "train"):
                self._show_new_text()

    def _show_new_text(self) -> None:
        self.show_tab("vocabulary" if self.place == WELCOME else "corpus")

    def pursue(self, goal: str) -> None:
        """Goes to where one more click gives a result. It changes nothing but what is on show."""
        if goal == "learn":
            self.show_tab("train")
            self.train.pictures.reveal(self.train.curves)
            self.train.start_button.setFocus()
        elif goal == "explore":
            self.show_tab("vocabulary")
            if any(path.startswith(samples.PREFIX) for path in self.workspace.source.paths):
                self._offer_to_open()
        elif goal == "talk":
            self.show_tab("generate")
            self.generate.talk()
        elif self.lessons and not self.lessons.isHidden():
            self.show_tab(self.tab)
        else:
            self.toggle_lessons()

    def _offer_to_open(self) -> None:
        words = tr("This is a sample. Drop your own texts on the window, or open them.")
        files = partial(dialogs.choose_files, self, tr("Open files"))
        self.vocabulary.notice.show_hint(words, (tr("Open files…"), lambda: self.open(files())))

    def _take_part(self, ending: str, saved: Project) -> None:
        """An experiment or a saved corpus joins the project that is open."""
        if ending == EXPERIMENT:
            self.train.adopt(experiment_of(saved))
        else:
            self.keeper.show(self.keeper.current().with_study(saved.study()))
        self.show_tab("train" if ending == EXPERIMENT else "vocabulary")

    def toggle_lessons(self) -> None:
        panel = self._students_panel()
        if panel.preview:
            self.edit_worksheet()
            return
        self._show_beside(panel if panel.isHidden() else None)
        panel.take_focus()

    def edit_worksheet(self) -> None:
        from lmstudio.gui.lessons.editor import Editor

        panel = self._students_panel()
        if not self.editor:
            self.editor = Editor(panel.stage)
            self.editor.close_wanted.connect(partial(self._show_beside, None))
            self.editor.preview_wanted.connect(self._preview)
            self.editor.save_wanted.connect(self.classroom.hand_out)
            self.sides.addWidget(self.editor)
        panel.try_out(None)
        self.editor.go_to(self.keeper.project.editing)
        self._show_beside(self.editor)

    def _preview(self) -> None:
        project = self.keeper.project
        self._students_panel().try_out(project.draft, project.editing)
        self._show_beside(self.lessons)

    def _students_panel(self) -> "LessonPanel":
        if not self.lessons:
            from lmstudio.gui.lessons.panel import LessonPanel
            from lmstudio.gui.lessons.stage import Stage

            self.lessons = panel = LessonPanel(Stage(self, self.keeper))
            self.classroom.answered.connect(lambda: panel.go_to(panel.sheet.id))
            self.lessons.hand_in_wanted.connect(self.classroom.hand_in)
            self.lessons.close_wanted.connect(self.toggle_lessons)
            self.sides.addWidget(self.lessons)
            self.lessons.hide()
        return self.lessons

    def _show_beside(self, wanted: QWidget | None) -> None:
        """One panel at a time, so that there is always room."""
        before, self.side_panel = self.side_panel, wanted
        for panel in (before, wanted):
            if panel:
                panel.setVisible(panel is wanted)
        previewing = self.lessons and self.lessons.preview
        if self.editor and wanted is not self.editor and not previewing:
            self.editor.put_away()
        # A lesson sets the app up by itself. For a worksheet, people need the tabs' settings.
        is_lesson = wanted is self.lessons and not (previewing or self.keeper.project.assignment)
        self.presenter.settings.setChecked(bool(wanted) and not is_lesson)
        self.presenter.fit()
        self.lessons_button.setVisible(not wanted)
        if wanted:
            self.show_tab(self.tab)  # in place of the start page
        if before and before is not wanted:
            self._students_panel().stage.leave()

    def show_manual(self) -> None:
        self.manual = self.manual or Manual(self)
        self.manual.show()
        self.manual.raise_()

    def _reopen_translated(self) -> None:
        keeper = self.keeper
        project = keeper.own_work(keeper.current())
        untouched = self.place == WELCOME and work_digest(project) == work_digest(Project())
        history = keeper.history if project == keeper.project else None  # not a lesson's
        if history:  # another language opens with another model
            project = replace(project, model=str(self.workspace.registry.chosen))
        keeper.stop()
        given = Handover(project, keeper.autosave, history, self.workspace.corpus)
        self._reopen(Handover(None, keeper.autosave) if untouched else given)

    def _reopen(self, given: Handover) -> None:
        self.remember()
        theme().set_zoom(1.0)  # a window is built at the usual size, and then zooms itself
        new = type(self)(language=self.language.wanted, given=given)
        new.show()  # first, or the application would end with its last window
        self.replaced.emit(new)
        self.close()
        self.deleteLater()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if event.mimeData().hasUrls() or event.mimeData().hasText():
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        data = event.mimeData()
        if paths := [url.toLocalFile() for url in data.urls() if url.isLocalFile()]:
            self.open(paths)
        elif data.hasUrls():
            self.notice.show_error(
                tr("That is a link, not a file. Save the page first, then drop the file here.")
            )
        else:
            self.workspace.open(Source(pasted=data.text()))
            self._show_new_text()

    def remember(self) -> None:
        if self.presenter.presenting:
            self.presenter.toggle()
        preferences = self.workspace.preferences
        preferences.set("geometry", bytes(self.saveGeometry().toHex().data()).decode())
        preferences.set("theme", theme().mode)
        preferences.flush()

    def closeEvent(self, event: QCloseEvent) -> None:
        self.remember()
        try:
            self.keeper.close()
        except StudioError as refusal:
            if not dialogs.confirm(self, worded(refusal), tr("Quit without saving")):
                event.ignore()
                return
            self.keeper.stop()
        self.hide()
        for error in self.workspace.jobs.shut_down():
            print(error, file=sys.stderr)
        if self.lessons:
            self.lessons.stage.close()
        event.accept()

    def _restyle(self) -> None:
        self.setStyleSheet(theme().style_sheet())
