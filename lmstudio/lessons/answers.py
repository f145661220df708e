"""A student's answers, and the one function that checks them."""

import math
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import msgspec

from lmstudio.base.display import figure
from lmstudio.lessons.evidence import Evidence, Facts, measure_of, unmeasurable
from lmstudio.lessons.worksheet import Data, Question


class Answer(Data, frozen=True):
    text: str = ""  # as typed: a number, a few sentences, or the equations of a cell
    choice: int | None = None  # counted from 1
    run: str = ""  # its path
    figure: bytes = b""  # a PNG
    final: bool = False  # a prediction whose result was shown, or an answer whose key was

    def answers(self, question: Question) -> bool:
        given = {"choice": self.choice, "run": self.run, "figure": self.figure}
        return bool(given.get(question.kind, self.text.strip()))


class Attempt(Data, frozen=True):
    """A student's work on one worksheet."""

    step: str = ""  # the id of the one that they have reached
    answers: dict[str, Answer] = msgspec.field(default_factory=dict)  # by the question's id

    def to(self, question: Question) -> Answer:
        return self.answers.get(question.id, Answer())

    def with_paths(self, change: Callable[[str], str]) -> "Attempt":
        moved = {
            id: each.but(run=each.run and change(each.run)) for id, each in self.answers.items()
        }
        return self.but(answers=moved)


@dataclass(frozen=True)
class Verdict:
    right: bool | None  # None where only a person can tell
    expected: str  # the right choice or number, as it is shown
    explanation: str  # the model answer, with its figures filled in
    facts: Facts


def check(question: Question, answer: Answer, seen: Evidence) -> Verdict:
    """It may take long, and raises StudioError if the question's measure cannot be taken."""
    facts = _facts(question, seen) if question.measure else {}
    wanted = facts[question.fact or next(iter(facts))] if facts else question.value
    right, expected = None, ""
    if question.kind == "choice" and question.right:
        right, expected = answer.choice == question.right, question.choices[question.right - 1]
    elif question.kind == "number" and wanted is not None:
        close = (math.isclose(n, wanted, rel_tol=question.tolerance) for n in readings(answer.text))
        right, expected = any(close), _shown(wanted) if facts else f"{wanted:,.12g}"
    shown = {name: _shown(value) for name, value in facts.items()}
    explanation = re.sub(r"\{(\w+)\}", lambda found: shown.get(found[1], found[0]), question.answer)
    return Verdict(right, expected, explanation, facts)


def readings(typed: str) -> list[float]:
    """A comma may part thousands or decimals, and the student is right if either is."""
    bare = re.sub(r"[\s%×]", "", unicodedata.normalize("NFKC", typed))
    bare = bare.replace("∞", "inf").replace("。", ".").replace("−", "-")
    found = []
    for comma in ("", "."):
        with suppress(ValueError):
            found.append(float(bare.replace(",", comma)))
    return found


def _facts(question: Question, seen: Evidence) -> Facts:
    take = measure_of(question)
    try:  # a measure takes its own screen for granted, and a teacher may have changed that
        facts = take(seen)
        facts[question.fact or next(iter(facts))]
    except (AssertionError, AttributeError, LookupError, StopIteration, TypeError, ValueError) as e:
        raise unmeasurable() from e
    return facts


def _shown(value: float) -> str:
    return f"{value:,}" if isinstance(value, int) else figure(value)
