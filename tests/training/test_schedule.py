import pytest

from lmstudio.models.recurrent.architecture import LSTM
from lmstudio.training.plan import Budget, Plan
from lmstudio.training.records import Countdown, Position
from lmstudio.training.schedule import learning_rate, next_validation, reduce_on_plateau


def rates(budget, **recipe):
    model = LSTM(vocabulary=5, embedding=1, hidden=1)
    plan = Plan(model, budget, lr=1.0, schedule="linear", **recipe)
    steps = range(int(budget.start), int(budget.end))
    return [learning_rate(plan, Position(step), budget.fraction(step, 0)) for step in steps]


def test_the_rate_rises_holds_and_falls_to_nothing():
    curve = rates(Budget("steps", 1000))
    assert 0 < curve[0] < 0.1
    assert curve[20] == curve[250] == 1
    assert 0 < curve[-1] < 0.01
    assert rates(Budget("steps", 1000), final_rate=0.25)[-1] == 0.25


def test_training_for_longer_warms_up_again_to_half_the_rate():
    curve = rates(Budget("steps", 2000, start=1000))
    assert 0 < curve[0] < 0.1
    assert max(curve) == 0.5


def test_an_epoch_without_gain_quarters_the_rate():
    at, scales = Position(), []
    for loss in (5.0, 4.0, 4.5, 4.2, 3.9):
        reduce_on_plateau(at, loss)
        scales.append(at.rate_scale)
    assert scales == [1, 1, 1 / 4, 1 / 16, 1 / 16]


def test_only_a_budget_in_seconds_heeds_how_long_validation_takes():
    steps, seconds = Budget("steps", 1000), Budget("seconds", 30)
    assert next_validation(steps, 0.5, took=0.001) == next_validation(steps, 0.5, took=9)
    assert next_validation(seconds, 0.5, took=0.001) < next_validation(seconds, 0.5, took=0.3)
    slow = seconds.end / 10  # as with a pretrained model: it must get to train in between
    assert next_validation(seconds, 0, took=slow) > 0.5


def test_the_time_left_follows_a_change_of_pace():
    countdown, seconds = Countdown(), 0.0
    assert countdown.left(0, 0) is None
    for step in range(1, 601):  # of 1,000; from step 500 on, each takes three times as long
        seconds += 0.1 if step <= 500 else 0.3
        left = countdown.left(step / 1000, seconds)
        if step == 500:
            assert left == pytest.approx(50)
    assert left == pytest.approx(120)
