"""From a pile of files to checked papers. A damaged file or part stops nothing else."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path

from lmstudio.base.errors import StudioError
from lmstudio.base.language import listed, sentences, tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.classroom import keys
from lmstudio.classroom.assignment import digest, is_plain, plain_sheet
from lmstudio.classroom.papers import Checked, Paper, Papers
from lmstudio.classroom.ranking import Pile, rank_runs
from lmstudio.classroom.work import Work, files_of_work, open_work
from lmstudio.lessons.answers import Answer, check
from lmstudio.lessons.evidence import Evidence
from lmstudio.lessons.runs import Material
from lmstudio.lessons.worksheet import OWN, Question
from lmstudio.models.cells.reading import read_cell
from lmstudio.text.reading.library import Library
from lmstudio.text.reading.sources import natural, printable

Refused = list[tuple[str, StudioError]]


def check_work(
    paths: Sequence[str], library: Library | None, draft: Material | None = None
) -> Task[Papers]:
    """See `rank_runs` for `library`, and `find_keys` for `draft`, the teacher's worksheet."""
    works, refused = yield from _open_all(paths)
    works = _of_one_assignment(works, refused)
    sheets = [work.sheet for work in works]
    theirs = max(sheets, key=sheets.count, default=plain_sheet(""))
    found = keys.find_keys(theirs, draft)
    material, pile = found or Material(theirs), _one_each(works)
    papers = Papers(material.sheet, [paper for _, paper in pile], refused)
    questions = []
    for question in material.sheet.questions:
        yield Progress(tr("Checking the answers"))
        questions.append((yield from _check(question, pile, material)))
        if question.kind == "run":
            yield from rank_runs(question, pile, material, library, papers)
    by_id = {question.id: question for question in questions}
    steps = (s.but(questions=tuple(by_id[q.id] for q in s.questions)) for s in papers.sheet.steps)
    papers.sheet = papers.sheet.but(steps=tuple(steps))
    if not found and any(question.kind in ("choice", "number") for question in questions):
        lacking = tr(
            "⚠ This worksheet's answer keys are not on this computer, so choices and numbers are "
            "not checked. Use the project in which it was written."
        )
        papers.explanation = sentences(lacking, papers.explanation)
    return papers


def _open_all(paths: Sequence[str]) -> Task[tuple[list[Work], Refused]]:
    works, refused = [], []
    for path in map(Path, paths):
        try:
            if not (files := list(files_of_work(path))):
                cause = tr("There is no handed-in work at {path}.", path=printable(str(path)))
                raise StudioError(cause, tr("Name .lmwork files, their folder or a zip of them."))
        except StudioError as error:
            refused.append((printable(path.name), error))
            continue
        for name, read in files:
            yield Progress(tr("Reading {name}", name=name))
            try:
                works.append(open_work(name, read))
            except StudioError as error:
                refused.append((name, error))
    return works, refused


def _of_one_assignment(works: list[Work], refused: Refused) -> list[Work]:
    """The commonest. Those without a worksheet count as one, whatever their titles."""
    ids = ["" if is_plain(work.sheet) else work.sheet.id for work in works]
    wanted = max(ids, key=Counter(ids).__getitem__, default="")
    for id, work in zip(ids, works, strict=True):
        if id != wanted:
            cause = tr("It is for another assignment, “{title}”.", title=work.sheet.title)
            refused.append((work.file, StudioError(cause, tr("Mark it by itself."))))
    return [work for id, work in zip(ids, works, strict=True) if id == wanted]


def _one_each(works: list[Work]) -> Pile:
    """Of a student who handed in again, the latest. They stand by number, and then by name."""
    versions = defaultdict[str, dict[str, Work]](dict)
    for work in works:
        versions[work.id].setdefault(work.cover.written, work)  # a copy is no new version
    pile = []
    for own in versions.values():
        *earlier, work = (own[written] for written in sorted(own))
        paper = Paper(work.id, work.cover.student, work.cover.number, work.file)
        if earlier:
            files = listed(each.file for each in earlier)
            paper.notes.append(tr("handed in again, in place of {files}", files=files))
        pile.append((work, paper))
    titles = Counter(paper.title for _, paper in pile)
    for _, paper in pile:
        paper.notes += [tr("another file has this name too")] * (titles[paper.title] > 1)
    return sorted(pile, key=lambda pair: (natural(pair[1].number), natural(pair[1].name)))


def _check(question: Question, pile: Pile, material: Material) -> Task[Question]:
    """Gives the question with its right number, if that is the same for all."""
    is_own, unsettled = keys.is_about_own_run(material.sheet, question), []
    screen = material.sheet.step_of(question).screen
    # A student may have typed another text, or set the sine another way.
    may_differ = bool(question.measure and screen and (screen.typed or screen.tab == "sine"))
    if question.measure and not is_own:
        try:
            question = yield from keys.settled(question, material)
        except StudioError as error:
            question, unsettled = question.but(measure="", value=None), [error.cause]
    for number, (work, paper) in enumerate(pile):
        yield Progress(tr("Checking {name}", name=work.file), number / len(pile))
        checked = paper.answers[question.id] = Checked(notes=list(unsettled))
        try:
            answer = _read_answer(question, work, checked)
            seen = Evidence({})
            if is_own and checked.given:
                seen = yield from _own_run(question, work, material, checked)
            if checked.given and (answer.choice or answer.text):
                verdict = check(question, answer, seen)
                checked.right, checked.expected = verdict.right, verdict.expected
                checked.right = (checked.right or None) if may_differ else checked.right
            if checked.given and question.kind == "cell":
                read_cell(answer.text, 24, 40)  # of unlike widths, so that a mix-up shows
        except StudioError as error:
            checked.notes.append(error.cause)
    return question


def _read_answer(question: Question, work: Work, checked: Checked) -> Answer:
    """A choice goes by its words, since the student's copy may list them in another order."""
    answer = work.cover.answers.get(question.id, Answer())
    if question.kind == "choice":
        theirs = next((q.choices for q in work.sheet.questions if q.id == question.id), ())
        checked.words = dict(enumerate(theirs, 1)).get(answer.choice or 0, "")
        places = {words: place for place, words in enumerate(question.choices, 1)}
        answer = Answer(choice=places.get(checked.words))
    elif question.kind in ("number", "text", "cell"):
        checked.words = answer.text if answer.text.strip() else ""
    has_part = answer.run if question.kind == "run" else question.id in work.cover.figures
    checked.given = bool(checked.words or has_part)
    checked.figure = work.figure(question)
    checked.digest = digest(checked.words, hashlib.sha256(checked.figure).hexdigest())
    return answer


def _own_run(
    question: Question, work: Work, material: Material, checked: Checked
) -> Task[Evidence]:
    part = work.cover.answers.get(material.sheet.run_question(question).id, Answer()).run
    if not part:
        raise StudioError(tr("No run was handed in to check it against."))
    saved, measured = yield from keys.with_its_run(work.model(part), work.run(part), material)
    checked.notes += keys.as_claimed(question, measured)
    return Evidence({OWN: saved})
