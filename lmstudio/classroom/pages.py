"""A page to return to each student. It holds no key, and nothing of anyone else."""

import base64
from collections import Counter
from pathlib import Path

from lmstudio.base.files import write_bytes, writing
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.classroom.assignment import harmless
from lmstudio.classroom.papers import Paper, Papers, shown_points
from lmstudio.classroom.records import Marks
from lmstudio.export.page import page, tag
from lmstudio.lessons.worksheet import Question


def write_pages(folder: Path, papers: Papers, marks: Marks) -> Task[list[Path]]:
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    titles = (" ".join(p.title.replace("/", " ").replace("\\", " ").split()) for p in papers.papers)
    names = [harmless(title[:40]) for title in titles]
    uses, written = Counter(name.casefold() for name in names), []
    for name, paper in zip(names, papers.papers, strict=True):
        written.append(folder / (name + f" {paper.id}" * (uses[name.casefold()] > 1) + ".html"))
        yield Progress(tr("Writing {name}", name=written[-1].name), len(written) / len(names))
        write_bytes(written[-1], page_of(paper, papers, marks).encode(errors="replace"))
    return written


def page_of(paper: Paper, papers: Papers, marks: Marks) -> str:
    total = f"{papers.total(paper, marks):g} / {papers.sheet.marks:g}"
    so_far = tag("p", tr("Some answers are not marked yet."), "quiet")
    whole = tag("p", total, "total") + so_far * bool(papers.unmarked(paper, marks))
    sections = [(tr("Total"), whole + _comment(paper, None, marks))]
    for number, question in enumerate(papers.sheet.questions, 1):
        points = f"{shown_points(paper.points(question, marks)) or '–'} / {question.marks:g}"
        title = tr("Question {number}", number=number) + f"  ·  {points}" * bool(question.marks)
        body = tag("p", papers.prompt(question), "prompt") + _answer(paper, question)
        sections.append((title, body + _comment(paper, question, marks)))
    return page(papers.sheet.title or tr("Assignment"), paper.title, sections)


def _answer(paper: Paper, question: Question) -> str:
    answer = paper.answers[question.id]
    if answer.figure:
        data = base64.b64encode(answer.figure).decode()
        return f'<figure><img alt="" src="data:image/png;base64,{data}"></figure>'
    if words := answer.words or answer.about_model():
        return tag("blockquote", words, question.kind)
    return tag("p", tr("It could not be read.") if answer.given else tr("No answer"), "quiet")


def _comment(paper: Paper, question: Question | None, marks: Marks) -> str:
    comment = paper.mark(question, marks).comment
    return tag("p", comment, "notes") if comment.strip() else ""
