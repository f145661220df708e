import math

import pytest

from lmstudio.base.tasks import finish
from lmstudio.training.baselines import compute_baselines
from tests.support import dataset_of


@pytest.fixture(scope="module")
def dataset():
    """The held-out tenth begins like the training text, and then breaks its pattern."""
    return dataset_of("ab" * 4500 + "ab" * 100 + "a" * 800)


def test_the_level_lines_are_measured_on_the_same_part_as_the_curve(dataset):
    uniform, unigram, bigram, *_ = finish(compute_baselines(dataset, curve_tokens=128))
    assert uniform.curve_loss == pytest.approx(math.log(3))
    assert unigram.curve_loss == pytest.approx(math.log(2), abs=0.01)
    assert bigram.curve_loss == pytest.approx(0, abs=0.01)
    assert bigram.loss > 3


def test_a_curve_on_all_the_held_out_text_needs_no_second_figure(dataset):
    baselines = finish(compute_baselines(dataset, curve_tokens=1000))
    assert [baseline.part_loss for baseline in baselines] == [None] * 4
