"""Worksheets as data, and the checking of answers."""

import json
import math

import pytest

from lmstudio.base.errors import StudioError
from lmstudio.lessons.answers import Answer, check
from lmstudio.lessons.course import course
from lmstudio.lessons.evidence import Evidence
from lmstudio.lessons.reading import as_data, read_worksheet
from lmstudio.lessons.worksheet import OWN, Question
from lmstudio.runs.saved import SavedModel
from lmstudio.runs.store.model_file import Origin
from tests.support import count_model

NOTHING = Evidence({})


def sheet_with(screen=None, runs=None, **question):
    asked = {"id": "q", "kind": "number", "prompt": "?"} | question
    step = {"id": "s", "screen": screen and {"tab": "train"} | screen, "questions": [asked]}
    return {"id": "w", "title": "", "steps": [step], "runs": runs or {}}


def test_every_lesson_comes_back_from_json():
    for lesson in (*course("en"), *course("zh")):
        assert read_worksheet(json.loads(json.dumps(as_data(lesson)))) == lesson


def test_what_is_handed_out_has_no_key():
    data = sheet_with(kind="choice", choices=["a", "b"], right=2, value=7.25, answer="Since")
    data["steps"][0]["questions"][0] |= {"measure": "parameters", "model": OWN, "tolerance": 0.5}
    assert as_data(read_worksheet(data).without_keys())["steps"][0]["questions"] == (
        {"id": "q", "kind": "choice", "prompt": "?", "choices": ("a", "b")},
    )


@pytest.mark.parametrize(
    "data",
    [
        [],
        sheet_with() | {"steps": []},
        sheet_with() | {"steps": sheet_with()["steps"] * 2},
        sheet_with(id="../x"),
        sheet_with(code="print(1)"),
        sheet_with(measure="finish"),
        sheet_with(measure="parameters", args={"other": 1}),
        sheet_with(measure="parameters", args={"model": [1]}),
        sheet_with(model="absent"),
        sheet_with(marks=math.nan),
        sheet_with(kind="choice", choices=["a", "b"], right=3),
        sheet_with({"source": "notes.txt"}),
        sheet_with({"source": "book:../notes.txt"}),
        sheet_with({"source": "book:absent.txt"}),
        sheet_with({"models": ["my/run"]}),
        sheet_with({"models": ["hf:some/stranger"]}),
        sheet_with({"training": {"hidden": -1}}),
        sheet_with({"options": {"out": "x"}}),
        sheet_with(runs={"a": {"name": "", "source": "notes.txt"}}),
        sheet_with(runs={"a": {"name": "", "source": "sample:names", "settings": {"steps": "x"}}}),
    ],
)
def test_a_hostile_worksheet_is_refused(data):
    read_worksheet(sheet_with({"source": "sample:names"}))
    with pytest.raises(StudioError):
        read_worksheet(data)


@pytest.mark.parametrize(
    ("typed", "wanted", "right"),
    [
        ("4.2", 4.25, True),
        ("4,2", 4.25, True),
        ("４．２", 4.25, True),
        ("2,925", 2925, True),
        ("86 %", 86.4, True),
        ("−3", -3, True),
        ("∞", math.inf, True),
        ("5", 4.25, False),
        ("nan", 4.25, False),
        ("", 0, False),
    ],
)
def test_a_number_is_read_as_people_type_it(typed, wanted, right):
    assert check(Question("q", "number", value=wanted), Answer(typed), NOTHING).right is right


def test_a_choice_is_checked_and_sentences_are_left_to_a_person():
    choice = Question("q", "choice", choices=("a", "b"), right=2)
    assert [check(choice, Answer(choice=n), NOTHING).right for n in (1, 2)] == [False, True]
    assert check(choice.but(right=None), Answer(choice=1), NOTHING).right is None
    assert check(Question("q", "text", answer="So"), Answer("So"), NOTHING).right is None


def test_a_number_is_checked_against_the_students_own_model():
    own = SavedModel(count_model("aab", 1, "none"), Origin(valid_loss=math.log(5)))
    question = Question("q", "number", model=OWN, measure="held_out_perplexity")
    question = question.but(answer="{value} {value.__class__} {other}")
    verdict = check(question, Answer("5.1"), Evidence({OWN: own}))
    assert (verdict.right, verdict.facts) == (True, {"value": pytest.approx(5)})
    assert verdict.explanation == f"{verdict.expected} {{value.__class__}} {{other}}"
    with pytest.raises(StudioError, match="your own"):
        check(question, Answer("5.1"), NOTHING)
    with pytest.raises(StudioError, match="measured"):
        check(question.but(fact="absent"), Answer("5.1"), Evidence({OWN: own}))
