"""The marks as a spreadsheet, which can be edited and read again in any language."""

import itertools
from pathlib import Path

from lmstudio.base.errors import StudioError
from lmstudio.base.files import read_file
from lmstudio.base.language import in_every_language, listed, mark, tr
from lmstudio.base.spreadsheet import write_csv
from lmstudio.base.tasks import Task
from lmstudio.classroom.papers import Paper, Papers, read_points, shown_points
from lmstudio.classroom.records import Marks
from lmstudio.lessons.worksheet import Question
from lmstudio.text.reading.fields.about import readings
from lmstudio.text.reading.sources import Unreadable

_POINTS, _COMMENT = mark("Q{number} mark"), mark("Q{number} comment")
_ON_THE_WHOLE, _ID = mark("Overall comment"), "ID"


def write_marks(path: Path, papers: Papers, marks: Marks) -> Task[None]:
    """A row to a student. The marks come first, and the answers after them."""
    questions, ranks = papers.sheet.questions, any(papers.ranked(p)["model"] for p in papers.papers)
    numbers = range(1, len(questions) + 1)
    header = [
        tr("Student"),
        tr("Student number"),
        tr("Total of {marks:g}", marks=papers.sheet.marks),
    ]
    header += [tr(_POINTS, number=n) for n in numbers]
    header += [tr("Rank"), tr("Bits/char"), tr("Perplexity")] * ranks + [tr(_ON_THE_WHOLE)]
    for n in numbers:
        header += [tr("Q{number} answer", number=n), tr(_COMMENT, number=n)]
    rows = []
    for paper in papers.papers:
        own = papers.student(paper, marks)
        row = [paper.name, paper.number, None if own["unmarked"] else own["total"]]
        row += [each["mark"] for each in own["questions"]]
        row += [own["rank"], own["bits_per_character"], own["perplexity"]] * ranks + [
            own["comment"]
        ]
        for question in questions:
            answer = paper.answers[question.id]
            row += [answer.words or answer.about_model(), paper.mark(question, marks).comment]
        rows.append([*map(_rounded, row), listed(own["notes"]), paper.file, paper.id])
    return write_csv(path, [*header, tr("Note"), tr("File"), _ID], rows)


def _rounded(cell: object) -> object:
    if not isinstance(cell, float):
        return cell
    return int(cell) if cell.is_integer() else round(cell, 4)


def read_marks(path: Path, papers: Papers, marks: Marks) -> Marks:
    """`marks` with what was changed in the spreadsheet. Rows go by their ID, columns by title."""
    rows = _rows_by_id(path)
    if not any(paper.id in rows for paper in papers.papers):
        raise StudioError(
            tr("{name} has the marks of none of these students.", name=path.name),
            tr("Edit a spreadsheet that was saved from this work, and keep its column ID."),
        )
    for paper in (paper for paper in papers.papers if paper.id in rows):
        row, whole = rows[paper.id], paper.mark(None, marks).comment
        marks = paper.marked(None, marks, "", _cell(row, _ON_THE_WHOLE, 0, whole))
        for number, question in enumerate(papers.sheet.questions, 1):
            before = paper.mark(question, marks)
            points = _points(_cell(row, _POINTS, number, before.points), paper, question, number)
            comment = _cell(row, _COMMENT, number, before.comment)
            if (points, comment) != (before.points, before.comment):
                marks = paper.marked(question, marks, points, comment)
    return marks


def _rows_by_id(path: Path) -> dict[str, dict[str, str]]:
    """As a spreadsheet program saves it: a workbook, or text in any encoding."""
    titles = {t.format(number=1) for t in in_every_language(_POINTS) | in_every_language(_COMMENT)}
    try:
        for grid in readings(read_file(path)):
            rows = itertools.dropwhile(lambda row: _ID not in row, grid)
            if titles & set(header := [title.strip() for title in next(rows, [])]):
                named = (dict(itertools.zip_longest(header, row, fillvalue="")) for row in rows)
                return {row[_ID].strip(): row for row in named}
    except Unreadable as error:
        raise StudioError(tr("Cannot read {name}.", name=path.name), error.cause) from error
    return {}


def _cell(row: dict[str, str], title: str, number: int, otherwise: str) -> str:
    titles = (each.format(number=number) for each in in_every_language(title))
    return next((row[each] for each in titles if each in row), otherwise)


def _points(typed: str, paper: Paper, question: Question, number: int) -> str:
    """Nothing, where it is what the check gives anyway."""
    if not typed.strip():
        return ""
    if (points := read_points(typed, question)) is None:
        cause = tr(
            "The mark of {name} for question {number} cannot be “{value}”.",
            name=paper.title,
            number=number,
            value=typed,
        )
        high = shown_points(question.marks)
        raise StudioError(cause, tr("Give a number from {low} to {high}.", low=0, high=high))
    return "" if points == paper.automatic(question) else shown_points(points)
