"""Checking the work in the background, and saving what comes of the marks."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Signal

from lmstudio.base.language import listed, sentences, tr, tr_count
from lmstudio.base.tasks import Task
from lmstudio.classroom.checking import check_work
from lmstudio.classroom.gradebook import read_marks, write_marks
from lmstudio.classroom.pages import write_pages
from lmstudio.classroom.papers import Papers
from lmstudio.gui import dialogs
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.tabs.evaluate.comparing import Comparison, Gathering
from lmstudio.gui.tabs.evaluate.marking.book import Book
from lmstudio.gui.tabs.evaluate.marking.desk import Desk
from lmstudio.gui.tabs.evaluate.marking.overview import Overview
from lmstudio.gui.widgets.job_view import JobView
from lmstudio.gui.widgets.kept import keep
from lmstudio.gui.widgets.layout import allow, button, panel, tool
from lmstudio.gui.widgets.panels import Switch
from lmstudio.lessons.runs import Material
from lmstudio.text.reading.fields.about import ENDINGS


class Marking(JobView):
    if_cancelled = Comparison.if_cancelled
    cleared = Signal()

    def __init__(self, jobs: Jobs, text: Callable[[], Gathering | None]) -> None:
        """`text` gives what the models read, or None for the text that they held out."""
        super().__init__(jobs)
        self._text = text
        self.paths: tuple[str, ...] = ()
        self._draft: Material | None = None
        book = self.book = Book(self)
        self.overview = Overview(book)
        self.questions, self.students = Desk(book, by_question=True), Desk(book, by_question=False)
        self.views = Switch(
            {
                "overview": (tr("Overview"), self.overview),
                "questions": (tr("By question"), self.questions),
                "students": (tr("By student"), self.students),
            }
        )
        self.views.setObjectName("clear")
        self.views.layout().setContentsMargins(0, 0, 0, 0)  # type: ignore[union-attr]
        help = tr("Take the marks and comments from a spreadsheet that you saved here and edited.")
        read = button(tr("Read edited marks…"), self.read_marks, help)
        help = tr("A spreadsheet with a row to each student.")
        save = button(tr("Save the marks…"), self.save_marks, help, "export")
        help = tr("A web page for each student, with only their own answers, marks and comments.")
        pages = button(tr("Save pages to return…"), self.save_pages, help, primary=True)
        self.saving = panel(read, save, pages)
        self.arrange(self.views, tool("close", self.cleared.emit, tr("Put this class's work away")))
        self.overview.student_wanted.connect(self._show_student)
        keep("evaluate.class", view=self.views)
        keep("evaluate.class.question", view=self.questions)
        keep("evaluate.class.student", view=self.students)

    def use_keys(self, draft: Material | None) -> None:
        if draft != self._draft:
            self._draft = draft
            self.invalidate()

    def refresh(self) -> None:
        allow(self.saving, tr("Scoring…"))
        self.show_message(tr("Scoring…"))
        self.work(_checked(self.paths, self._text(), self._draft), self.present)

    def present(self, papers: Papers) -> None:
        names = [name for name, _ in papers.refused]
        warning = tr(
            "⚠ Files that were left out ({count}): {names}.",
            count=len(names),
            names=listed(names[:5]),
        )
        self.overview.explanation.setText(sentences(papers.explanation, warning * bool(names)))
        self.overview.plot.heading = tr("The class's models on {text}", text=papers.text)
        self.views.title.setText("  " + papers.sheet.title)
        allow(self.saving, "" if papers.papers else warning)
        self.book.papers = papers
        self.book.replaced.emit()

    def save_marks(self) -> None:
        if papers := self.book.papers:
            name, kinds = f"{papers.sheet.title} {tr('Marks')}", {".csv": tr("CSV table")}
            dialogs.save_as(self, name, kinds, lambda to: write_marks(to, papers, self.book.marks))

    def read_marks(self) -> None:
        book = self.book
        for path in dialogs.choose_files(self, tr("Open files"), ENDINGS) if book.papers else ():
            book.take(read_marks(Path(path), book.papers, book.marks))  # type: ignore[arg-type]

    def save_pages(self) -> None:
        if not (papers := self.book.papers):
            return
        left = sum(papers.unmarked(paper, self.book.marks) for paper in papers.papers)
        early = tr_count(
            "{count} answer is not marked yet.", "{count} answers are not marked yet.", left
        )
        if left and not dialogs.confirm(self, early, tr("Save it anyway")):
            return
        for folder in map(Path, dialogs.choose_folder(self, tr("Folder for the students' pages"))):
            task, saved = (
                write_pages(folder, papers, self.book.marks),
                tr("Saved {path}", path=folder),
            )
            self._jobs.start(folder, task, lambda _, saved=saved: dialogs.announce(self, saved))  # type: ignore[misc]

    def _show_student(self, id: str) -> None:
        self.students.restore(id)
        self.views.reveal(self.students)


def _checked(
    paths: tuple[str, ...], text: Gathering | None, draft: Material | None
) -> Task[Papers]:
    library = (yield from text)[1] if text else None
    return (yield from check_work(paths, library, draft))
