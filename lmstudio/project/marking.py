"""Marking from start to end, for the terminal and the Python API."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.tasks import Task
from lmstudio.classroom.checking import check_work
from lmstudio.classroom.gradebook import read_marks, write_marks
from lmstudio.classroom.pages import write_pages
from lmstudio.classroom.papers import Papers
from lmstudio.classroom.records import Marks
from lmstudio.project.carrying import open_project
from lmstudio.project.project import Project
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.files import read_library
from lmstudio.text.reading.sources import Source


def mark_class(
    work: Sequence[str],
    on: Source,
    options: TextOptions,
    project: Path | None = None,
    marks: Path | None = None,
    out: Path | None = None,
    pages: Path | None = None,
) -> Task[tuple[dict[str, Any], list[str]]]:
    """Gives what `mark --json` prints, and remarks. The marks of the spreadsheet `marks` win over
    those of the `project`. It is a mistake if there is no work at all."""
    if out and out.suffix.lower() != ".csv":
        cause = tr(
            "The marks are written as CSV, and {name} would not open as that.", name=out.name
        )
        raise StudioError(cause, tr("End it in {ending}.", ending=".csv"))
    teachers = open_project(project) if project else Project()
    library = (yield from read_library(on, options)) if on != Source() else None
    papers = yield from check_work(work, library, teachers.draft)
    if not papers.papers and papers.refused:
        raise papers.refused[0][1]
    given = read_marks(marks, papers, teachers.marks) if marks else teachers.marks
    if out and out != marks and _has_edits(out, papers, given):
        cause = tr("{name} has marks or comments that would be lost.", name=out.name)
        raise StudioError(cause, tr("Read the marks from it, or write another file."), marks=out)
    if out:
        yield from write_marks(out, papers, given)
    if pages:
        yield from write_pages(pages, papers, given)
    return papers.summary(given), library.remarks() if library else []


def _has_edits(path: Path, papers: Papers, marks: Marks) -> bool:
    with suppress(StudioError):  # it is not there, or is not about this work
        there = read_marks(path, papers, marks)
        return any(marks.get(key) != mark for key, mark in there.items())
    return False
