"""A class's checked work, and what it comes to with the teacher's marks."""

import math
import re
from dataclasses import dataclass, field
from typing import Any

from lmstudio.base.display import figure
from lmstudio.base.errors import StudioError
from lmstudio.base.language import listed, tr
from lmstudio.base.settings import describe, half_width
from lmstudio.classroom.records import Mark, Marks
from lmstudio.lessons.worksheet import Question, Worksheet
from lmstudio.runs.leaderboard import FIGURES
from lmstudio.training.settings import TrainSettings


@dataclass(eq=False)
class Checked:
    """One answer."""

    given: bool = False
    words: str = ""  # the choice, or what was typed
    figure: bytes = b""  # a PNG
    model: dict[str, Any] = field(default_factory=dict)  # as in `rank --json`, with `settings`
    digest: str = ""  # it changes when another answer is handed in
    right: bool | None = None  # None where only a person can tell
    expected: str = ""
    notes: list[str] = field(default_factory=list)  # for the teacher alone

    def about_model(self) -> str:
        own = self.model
        if own.get("perplexity") is None:
            return own.get("model") or ""
        return tr(
            "{model}: perplexity {perplexity}, {bits} bits per character",
            model=own["model"],
            perplexity=figure(own["perplexity"]),
            bits=figure(own["bits_per_character"]),
        )


@dataclass(eq=False)
class Paper:
    """One student's."""

    id: str
    name: str
    number: str
    file: str
    answers: dict[str, Checked] = field(default_factory=dict)  # by the question's id
    notes: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        return f"{self.name}  {self.number}".strip()

    def key(self, question: Question | None) -> str:
        return f"{self.id}/{question.id if question else ''}"

    def mark(self, question: Question | None, marks: Marks) -> Mark:
        return marks.get(self.key(question), Mark())

    def marked(self, question: Question | None, marks: Marks, points: str, comment: str) -> Marks:
        answer = self.answers[question.id].digest if question else ""
        changed = marks | {self.key(question): Mark(points, comment, answer)}
        return {key: mark for key, mark in changed.items() if mark.points or mark.comment}

    def automatic(self, question: Question) -> float | None:
        answer = self.answers[question.id]
        if not (answer.given and question.marks):
            return 0.0
        return None if answer.right is None else question.marks * answer.right

    def points(self, question: Question, marks: Marks) -> float | None:
        """None until it is marked."""
        typed = self.mark(question, marks).points
        return read_points(typed, question) if typed.strip() else self.automatic(question)

    def notes_on(self, question: Question, marks: Marks) -> list[str]:
        answer, marked = self.answers[question.id], self.mark(question, marks).answer
        changed = [tr("the answer has changed since you marked it")]
        return changed * (marked not in ("", answer.digest)) + answer.notes


@dataclass(eq=False)
class Papers:
    sheet: Worksheet  # with its keys, if they were found
    papers: list[Paper]
    refused: list[tuple[str, StudioError]]  # files that cannot be read, or are for another task
    text: str = ""  # the name of the one that the models were scored on
    explanation: str = ""
    by_perplexity: bool = False

    def prompt(self, question: Question) -> str:
        return re.sub(r"\*\*|`", "", question.prompt) if self.sheet.markup else question.prompt

    def ranked(self, paper: Paper) -> dict[str, Any]:
        """The model that ranks a student is that of the last question to ask for a run."""
        asked = [question for question in self.sheet.questions if question.kind == "run"]
        nothing: dict[str, Any] = {"rank": None, **dict.fromkeys(FIGURES), "settings": {}}
        return nothing | (paper.answers[asked[-1].id].model if asked else {})

    def settings(self, paper: Paper, question: Question) -> str:
        """Those of a student's model in which the class differs, the seed aside."""
        every = [each.answers[question.id].model.get("settings") for each in self.papers]
        own, declared = (
            paper.answers[question.id].model.get("settings", {}),
            describe(TrainSettings),
        )
        return listed(
            f"{declared[name].label} {declared[name].shown(value)}"
            for name, value in own.items()
            if name in declared.keys() - {"seed"}
            and any(other and other.get(name) != value for other in every)
        )

    def total(self, paper: Paper, marks: Marks) -> float:
        return round(sum(paper.points(each, marks) or 0 for each in self.sheet.questions), 6)

    def unmarked(self, paper: Paper, marks: Marks) -> int:
        return sum(paper.points(each, marks) is None for each in self.sheet.questions)

    def student(self, paper: Paper, marks: Marks) -> dict[str, Any]:
        questions = self.sheet.questions
        notes = [note for each in questions for note in paper.notes_on(each, marks)]
        return self.ranked(paper) | {
            "name": paper.name,
            "number": paper.number,
            "id": paper.id,
            "file": paper.file,
            "answers": [each.words for each in paper.answers.values() if each.words],
            "notes": list(dict.fromkeys([*paper.notes, *notes])),
            "total": self.total(paper, marks),
            "unmarked": self.unmarked(paper, marks),
            "comment": paper.mark(None, marks).comment,
            "questions": [
                {"id": each.id, "answer": answer.words, "right": answer.right}
                | {"expected": answer.expected, "model": answer.model or None}
                | {"mark": paper.points(each, marks), "comment": paper.mark(each, marks).comment}
                for each, answer in zip(questions, paper.answers.values(), strict=True)
            ],
        }

    def summary(self, marks: Marks) -> dict[str, Any]:
        """What `mark --json` prints: best first, and then those without a rank."""
        students = [self.student(paper, marks) for paper in self.papers]
        students.sort(key=lambda each: (each["rank"] or math.inf, each["perplexity"] is None))
        return {
            "students": students,
            "refused": [{"file": name, "cause": str(error)} for name, error in self.refused],
            "explanation": self.explanation,
            "title": self.sheet.title,
            "out_of": self.sheet.marks,
        }


def read_points(typed: str, question: Question) -> float | None:
    """None unless it is a number from nothing to the question's marks."""
    try:
        points = float(half_width(typed).replace(",", "."))
    except ValueError:
        return None
    return points if 0 <= points <= question.marks else None


def shown_points(points: float | None) -> str:
    return "" if points is None else f"{points:g}"
