"""Properties that every model has."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support import count_model, random_network

quick = settings(derandomize=True, deadline=None, max_examples=40)


def check(model, text, cut):
    ids, state, one_by_one = model.encode(text), model.start(), []
    for position, token in enumerate(ids):
        log_probs = model.core.predict(state)
        assert np.exp(log_probs).sum() == pytest.approx(1, abs=1e-5)
        one_by_one.append(log_probs[token])
        state = model.core.advance(state, ids[position : position + 1])
    first, middle = model.core.score(model.start(), ids[:cut])
    second, end = model.core.score(middle, ids[cut:])
    assert np.exp([*first, *second]) == pytest.approx(np.exp(one_by_one), abs=1e-4)
    assert np.exp(model.core.predict(end)) == pytest.approx(
        np.exp(model.core.predict(state)), abs=1e-4
    )


@pytest.mark.parametrize("smoothing", ["none", "laplace", "kneser-ney"])
@quick
@given(
    training=st.text("abc\n", max_size=80),
    text=st.text("abcd\n", max_size=25),
    order=st.integers(1, 7),
    options=st.fixed_dictionaries({"lines": st.booleans(), "min_freq": st.integers(1, 4)}),
    cut=st.integers(0, 9),
)
def test_count_models_sum_to_one_and_score_alike_both_ways(
    smoothing, training, text, order, options, cut
):
    check(count_model("a" + training, order, smoothing, **options), text, cut)


@pytest.mark.parametrize(
    "kind", ["lstm", "gru", "rnn-tanh", "rnn-relu", "cell", "window", "transformer"]
)
@quick
@given(
    text=st.text("abcz ", max_size=25),
    sizes=st.fixed_dictionaries({"layers": st.integers(1, 2), "tied": st.booleans()}),
    cut=st.integers(0, 9),
)
def test_networks_sum_to_one_and_score_alike_both_ways(kind, text, sizes, cut):
    check(random_network(kind, **sizes), text, cut)
