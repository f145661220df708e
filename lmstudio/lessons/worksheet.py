"""A worksheet, whether it is a teacher's or a built-in lesson. It is data, and never code."""

from typing import Annotated, Any, Literal, Self

import msgspec
from msgspec import Meta

# The models that need no training. A published model stands as hf:OWNER/NAME.
BUNDLED, BUNDLED_CHINESE, PRETRAINED = "bundled", "bundled_chinese", "pretrained"
ASSIGNED, OWN = "assignment", "own"  # what came with the assignment, and the student's own run
BOOK = "book:"  # before the file name of a download

Id = Annotated[str, Meta(pattern=r"\A[\w.-]{1,64}\Z")]
Text = Annotated[str, Meta(pattern=r"\A(|assignment|(sample|book):[\w.-]{1,64})\Z")]  # no path
Kind = Literal["choice", "number", "text", "run", "cell", "figure"]
Role = Literal["", "prediction", "explanation"]


class Data(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    def but(self, **changes: Any) -> Self:
        return msgspec.structs.replace(self, **changes)


class Request(Data, frozen=True):
    """A run that is trained when a screen needs it."""

    name: str
    source: Text
    settings: dict[str, Any] = {}  # of the text and of training, named as in the Python API


class Screen(Data, frozen=True):
    """The part of a project that is on show. See project/screens.py."""

    tab: Id  # or an exhibit, which only the lessons have
    view: str = ""
    typed: str = ""
    models: tuple[str, ...] = ()  # the last one is in use
    checkpoint: Literal["best", "latest"] | None = None
    source: Text = ""  # the text to open, if any
    options: dict[str, Any] = {}  # how that is read
    training: dict[str, Any] | None = None  # the Train tab's form, if it is to change
    sampling: dict[str, Any] = {}
    stats: dict[str, Any] = {}
    queries: tuple[str, ...] = ()
    controls: dict[str, Any] = {}  # the tab's others, by the names that `keep` gives them


class Question(Data, frozen=True):
    id: Id
    kind: Kind
    prompt: str = ""
    marks: Annotated[float, Meta(ge=0, le=1000)] = 1.0
    role: Role = ""  # a prediction comes before the screen, and an explanation after all else
    choices: tuple[str, ...] = ()
    model: str = ""  # the one that a number is about: OWN, or one of the screen's
    # The key
    right: Annotated[int, Meta(ge=1)] | None = None  # the choice, counted from 1
    value: float | None = None  # a fixed number
    measure: str = ""  # or a function in measures/, which gives facts
    args: dict[str, Any] = {}
    fact: str = ""  # the one that is asked for, unless that is the first
    tolerance: Annotated[float, Meta(ge=0, le=1)] = 0.03  # as a share of the right number
    answer: str = ""  # the model answer, with a {placeholder} for any of the facts

    @property
    def has_key(self) -> bool:
        return bool(self.right or self.value is not None or self.measure or self.answer)

    def without_key(self) -> "Question":
        """Nor with what a teacher typed for it while it was of another kind."""
        choices, model = (
            self.choices * (self.kind == "choice"),
            self.model * (self.kind == "number"),
        )
        return Question(self.id, self.kind, self.prompt, self.marks, self.role, choices, model)


class Step(Data, frozen=True):
    id: Id
    title: str = ""
    text: str = ""
    screen: Screen | None = None
    look_for: str = ""  # it may give the result away, so it waits for the predictions
    questions: tuple[Question, ...] = ()

    @property
    def predictions(self) -> list[Question]:
        return [question for question in self.questions if question.role == "prediction"]


class Worksheet(Data, frozen=True):
    id: Id  # answers are kept under it
    title: str
    steps: Annotated[tuple[Step, ...], Meta(min_length=1)]
    runs: dict[Id, Request] = {}  # by the keys that screens name them by
    markup: bool = False  # **a control**, `a piece of text`, a_subscript and a^superscript

    @property
    def questions(self) -> list[Question]:
        return [question for step in self.steps for question in step.questions]

    @property
    def marks(self) -> float:
        return sum(question.marks for question in self.questions)

    def step_of(self, question: Question) -> Step:
        return next(s for s in self.steps if any(q.id == question.id for q in s.questions))

    def run_question(self, question: Question) -> Question:
        """Whose answer holds the student's run: the last to ask for a run, or else this one."""
        so_far = self.questions[: [each.id for each in self.questions].index(question.id) + 1]
        return next((each for each in reversed(so_far) if each.kind == "run"), question)

    def without_keys(self) -> "Worksheet":
        """As it is handed out."""
        steps = (s.but(questions=tuple(q.without_key() for q in s.questions)) for s in self.steps)
        return self.but(steps=tuple(steps))
