import itertools
from collections import Counter

import numpy as np
import pytest

from lmstudio.base.tasks import finish
from lmstudio.inference.beam import beam_search
from lmstudio.inference.next_token import next_bars, reread
from lmstudio.inference.sampling import Sampler, SampleSettings, sample_items, sample_text
from tests.support import count_model, random_network

TEN = count_model("aaaaabbbcd", 1, "none")  # 0.5, 0.3, 0.1 and 0.1, whatever came before


def chances(**settings):
    weights = Sampler(TEN, SampleSettings(**{"temperature": 1} | settings)).weights(
        TEN.core.predict(())
    )
    return (weights / weights.sum())[1:]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [0.5, 0.3, 0.1, 0.1]),
        ({"temperature": 0.5}, np.array([25, 9, 1, 1]) / 36),
        ({"top_k": 2}, [5 / 8, 3 / 8, 0, 0]),
        ({"top_p": 0.85}, [5 / 9, 3 / 9, 1 / 9, 0]),
        ({"temperature": 0}, [1, 0, 0, 0]),
        ({"temperature": 1e-6}, [1, 0, 0, 0]),
        ({"temperature": 100}, [0.25] * 4),
        ({"top_k": 999}, [0.5, 0.3, 0.1, 0.1]),
        ({"top_p": 0}, [1, 0, 0, 0]),
    ],
)
def test_temperature_and_cuts_give_the_chances_worked_by_hand(settings, expected):
    assert chances(**settings) == pytest.approx(expected, abs=0.003)


def test_sampled_frequencies_match_the_bars():
    settings = SampleSettings(temperature=1.5, top_k=3, length=6000, seed=0)
    drawn = Counter(sample_text(TEN, "", settings))
    for bar in next_bars(TEN, TEN.core.predict(()), settings, 5):
        assert drawn[bar.token] / 6000 == pytest.approx(bar.chance, abs=0.02)
    assert drawn["d"] == 0


@pytest.mark.parametrize("prefix", ["", " ", "é🙂", "ab " * 34_000], ids=len)
def test_any_prefix_generates(prefix):
    assert len(sample_text(random_network("gru"), prefix, SampleSettings(length=9))) == 9


def test_a_seed_repeats_and_unk_is_never_written():
    model = count_model("a b c d e f a b " * 3, 1, tokens="word", max_vocab=3)
    texts = [sample_text(model, "", SampleSettings(seed=seed)) for seed in (1, 1, 2)]
    assert texts[0] == texts[1] != texts[2]
    assert set(texts[0].split()) == {"a", "b"}


@pytest.mark.parametrize(
    ("sentence", "prefix"), [('He said, "Go (now)." ', "He"), ("我们喜欢语言。", "我们")]
)
def test_greedy_words_keep_their_spacing(sentence, prefix):
    model = count_model(sentence * 20, 4, tokens="word")
    assert (
        prefix + sample_text(model, prefix, SampleSettings(temperature=0, length=30))
    ).startswith(sentence * 2)


def test_items_are_whole_lines_that_begin_with_the_prefix():
    model = count_model("ann\nanna\nbob\n", 5, "none", lines=True)
    assert set(finish(sample_items(model, "a", SampleSettings(seed=0), 30))) == {"ann", "anna"}


def test_a_wide_beam_finds_what_enumeration_finds():
    model = random_network("lstm", "abc", seed=3)
    texts = ["".join(letters) for letters in itertools.product("abc", repeat=4)]
    scores = {
        text: model.core.score(model.start(), model.encode("a" + text))[0][1:].sum()
        for text in texts
    }
    found = finish(beam_search(model, "a", 4, 81))
    assert [each.text for each in found[:5]] == sorted(scores, key=scores.get, reverse=True)[:5]
    assert found[0].log_prob == pytest.approx(max(scores.values()), abs=1e-4)


@pytest.mark.parametrize("edit_at", [0, 63, 64, 130, 200])
def test_rereading_after_an_edit_matches_reading_afresh(edit_at):
    model, text = random_network("lstm"), "a big cab " * 20
    edited = model.encode(text[:edit_at] + "j" + text[edit_at:150])
    again = finish(reread(model, edited, finish(reread(model, model.encode(text)))))
    scores, state = model.core.score(model.start(), edited)
    assert again.log_probs == pytest.approx(scores, abs=1e-5)
    assert again.following == pytest.approx(model.core.predict(state), abs=1e-5)
