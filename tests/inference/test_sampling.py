import itertools
from collections import Counter

import numpy as np
import pytest

import lmstudio
from lmstudio.base.tasks import finish
from lmstudio.inference.beam import beam_search, beam_tree
from lmstudio.inference.next_token import cut_off, next_bars, reread
from lmstudio.inference.sampling import Sampler, SampleSettings, sample_items, sample_text
from tests.support import count_model, random_network

TEN = count_model("aaaaabbbcd", 1, "none")  # 0.5, 0.3, 0.1 and 0.1, whatever came before


def chances(**settings):
    weights = Sampler(TEN, SampleSettings(**{"temperature": 1, "top_p": 1} | settings)).weights(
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
        ({"top_k": 3, "top_p": 0.85}, [5 / 8, 3 / 8, 0, 0]),
        ({"temperature": 0}, [1, 0, 0, 0]),
        ({"temperature": 1e-6}, [1, 0, 0, 0]),
        ({"temperature": 100}, [0.25] * 4),
        ({"top_k": 999}, [0.5, 0.3, 0.1, 0.1]),
        ({"top_p": 0}, [1, 0, 0, 0]),
    ],
)
def test_temperature_and_cuts_give_the_chances_worked_by_hand(settings, expected):
    assert chances(**settings) == pytest.approx(expected, abs=0.003)


def test_the_default_cuts_the_tail_and_says_how_much():
    default, whole = SampleSettings(seed=0), SampleSettings(seed=0, top_p=1)
    assert set(sample_text(TEN, "", default)) == set("ab")
    assert set(sample_text(TEN, "", whole)) == set("abcd")
    assert cut_off(TEN, TEN.core.predict(()), default) == (2, pytest.approx(0.2))
    assert cut_off(TEN, TEN.core.predict(()), whole) == (0, 0)


@pytest.mark.parametrize("top_p", [0.1, 0.8, 0.999])
def test_the_cut_is_that_of_sorting_every_token(top_p):
    model = count_model("".join(map(chr, range(0x4E00, 0x5200))) * 2, 1, "none")
    log_probs = np.random.RandomState(0).normal(size=len(model.vocabulary)) * 3
    order = 1 + np.argsort(-log_probs[1:])
    shares = np.exp(log_probs[order]) / np.exp(log_probs[order]).sum()
    weights = Sampler(model, SampleSettings(temperature=1, top_p=top_p)).weights(log_probs)
    assert set(weights.nonzero()[0]) == set(order[shares.cumsum() - shares < top_p])


def test_the_first_row_begins_as_the_others_do(tmp_path):
    words = ["eager poets", "brave twins", "polite sailors", "young judges"]
    rows = [" ".join(each).capitalize() + "." for each in itertools.product(words, repeat=3)]
    (table := tmp_path / "rows.csv").write_text("\n".join(["id,text", *map("0,{}".format, rows)]))
    sizes = {"hidden": 48, "layers": 1, "batch": 8, "bptt": 32, "steps": 250, "device": "cpu"}
    model = lmstudio.train(table, column="text", out=tmp_path / "run", **sizes)
    firsts = model.generate(count=100, length=1, seed=0, temperature=1, top_p=1)
    assert sum(first in "EBPY" for first in firsts) >= 90
    assert set("EBPY") <= set(firsts)


def test_sampled_frequencies_match_the_bars():
    settings = SampleSettings(temperature=1.5, top_k=3, top_p=1, length=6000, seed=0)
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


@pytest.mark.parametrize("width", [1, 2, 3, 81])
def test_each_level_of_the_tree_is_the_best_of_all_that_could_follow_the_last(width):
    model = random_network("lstm", "abc", seed=3)

    def score(text):
        return model.core.score(model.start(), model.encode("a" + text))[0][1:].sum()

    beam, greedy = [""], ""
    for level in finish(beam_tree(model, "a", 4, width)):
        ranked = sorted((text + more for text in beam for more in "abc"), key=score, reverse=True)
        beam, greedy = ranked[:width], max((greedy + more for more in "abc"), key=score)
        assert [each.text for each in level.kept] == beam
        assert [each.text for each in level.pruned] == ranked[width : width + 2]
        assert level.greedy.text == greedy
        for each in (*level.kept, *level.pruned):
            assert each.log_prob == pytest.approx(score(each.text), abs=1e-4)


def test_a_path_that_has_ended_keeps_its_place_in_the_beam():
    model = count_model("ab\n" * 3 + "acd\n" * 2 + "ace\n" * 2, 5, "none", lines=True)
    kept, _, greedy = finish(beam_tree(model, "a", 9, 2))[-1]
    assert [each.text for each in (*kept, greedy)] == ["b\n", "cd\n", "cd\n"]
    assert np.exp([each.log_prob for each in kept]) == pytest.approx([3 / 7, 2 / 7])


@pytest.mark.parametrize("edit_at", [0, 63, 64, 130, 200])
def test_rereading_after_an_edit_matches_reading_afresh(edit_at):
    model, text = random_network("lstm"), "a big cab " * 20
    edited = model.encode(text[:edit_at] + "j" + text[edit_at:150])
    again = finish(reread(model, edited, finish(reread(model, model.encode(text)))))
    scores, state = model.core.score(model.start(), edited)
    assert again.log_probs == pytest.approx(scores, abs=1e-5)
    assert again.following == pytest.approx(model.core.predict(state), abs=1e-5)
