"""The lessons' source and arithmetic, without the window."""

import math
import runpy
import tomllib
from pathlib import Path

import numpy as np
import pytest
import torch

from lmstudio.base.tasks import finish
from lmstudio.lessons.course import course, lesson_files
from lmstudio.lessons.product import last_step
from lmstudio.lessons.sine import LENGTH, TRAINED, Forecaster, SineSettings, fit_sine
from lmstudio.lessons.surprise import bits_by_word, cases_of, words_of
from tests.support import count_model, random_network

ROOT = Path(__file__).resolve().parents[2]
STEPS = [step for lesson in course("en") for step in lesson.steps]


def test_the_manual_has_the_panels_words():
    script = runpy.run_path(str(ROOT / "scripts/lessons_page.py"))
    for code, name in script["PAGES"].items():
        assert (ROOT / "docs" / name).read_text("utf-8") == script["manual_page"](code)


@pytest.mark.parametrize("path", lesson_files(), ids=lambda path: path.stem)
def test_all_words_of_a_lesson_are_in_both_languages(path):
    def lacking(value, is_words=False):
        if isinstance(value, list):
            return [found for each in value for found in lacking(each, is_words)]
        if not isinstance(value, dict):
            return [value] * is_words
        if value.keys() & {"en", "zh"}:
            return [value] * (value.keys() != {"en", "zh"} or (is_words and not value["zh"]))
        inner = (key for key in value if key not in ("settings", "options", "args"))
        return [found for key in inner for found in lacking(value[key], key in words)]

    words = ("title", "text", "look_for", "prompt", "choices", "answer", "name")
    assert lacking(tomllib.loads(path.read_text("utf-8"))) == []


def test_answers_and_places_mean_the_same_in_both_languages():
    def shape(code):
        return [
            (lesson.id, step.id, [(q.id, q.kind, q.role, len(q.choices)) for q in step.questions])
            for lesson in course(code)
            for step in lesson.steps
        ]

    assert shape("en") == shape("zh")
    assert len({step.id for step in STEPS}) == len(STEPS)


@pytest.mark.parametrize("code", ["en", "zh"])
def test_every_step_that_measures_has_a_claim(code):
    claims = runpy.run_path(str(ROOT / "scripts/check_lessons.py"))["claims"](code)
    measuring = [step.id for step in STEPS if any(each.measure for each in step.questions)]
    assert [id for id in measuring if not claims[id]] == []


def test_k_steps_ahead_feeds_the_network_its_own_predictions():
    halving = (np.array([[0.0], [0.5]]), np.zeros(1), np.ones(1), np.zeros(()))  # of the last value
    series = np.arange(1.0, LENGTH + 1)
    sine = Forecaster(SineSettings(tau=2), series, halving)
    np.testing.assert_array_equal(sine.ahead(1)[:4], [np.nan, np.nan, 1, 1.5])
    np.testing.assert_array_equal(sine.ahead(3)[3:6], [np.nan, 2 / 8, 3 / 8])
    np.testing.assert_array_equal(sine.unaided[TRAINED - 1 :][:3], [np.nan, 300, 150])
    assert sine.error(series + 2) == 2


@pytest.mark.parametrize("draw", range(3))
def test_the_sine_is_followed_one_step_ahead_and_lost_when_unaided(draw):
    sine = finish(fit_sine(SineSettings(draw=draw)))
    assert np.std(sine.series - np.sin(0.01 * np.arange(1, 1001))) == pytest.approx(0.2, abs=0.02)
    assert 0.18 < sine.error(sine.ahead(1)) < 0.3 < 0.5 < sine.error(sine.unaided)


def test_the_single_product_gives_the_state_of_torchs_own_cell():
    model = random_network("rnn-tanh", embedding=3, hidden=4)
    cell, state = torch.nn.RNNCell(3, 4), None
    cell.load_state_dict(
        {name: torch.tensor(model.weights[f"layers.0.{name}_l0"]) for name in cell.state_dict()}
    )
    for token in model.encode("bad"):
        state = cell(torch.tensor(model.weights["embedding.weight"][token]), state)
    step = last_step(model, "bad")
    np.testing.assert_allclose(np.tanh(step.one_product + step.b_h), state.detach(), atol=1e-6)
    np.testing.assert_allclose(step.two_products, step.one_product, atol=1e-6)


def test_the_best_uniform_and_worst_cases_stand_around_the_model():
    cases = finish(cases_of(count_model("aaab", 1, "none"), "ab"))
    assert cases["model"].nats == pytest.approx([-math.log(3 / 4), -math.log(1 / 4)])
    assert [case.perplexity for case in cases.values()] == pytest.approx(
        [(3 / 16) ** -0.5, 1, 3, math.inf]
    )


def test_a_word_is_charged_for_its_characters_and_the_space_before_it():
    assert words_of("ab  a ") == ["ab", "  a "]
    bits = finish(bits_by_word(count_model("aab ", 1, "none"), "ab a"))
    assert bits == pytest.approx([1 + 2, 2 + 1])
