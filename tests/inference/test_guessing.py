import itertools
import math

import numpy as np
import pytest

from lmstudio.base.errors import StudioError
from lmstudio.base.places import bundled
from lmstudio.base.tasks import finish
from lmstudio.inference.guessing import Game
from lmstudio.inference.next_character import CharacterReader
from lmstudio.inference.scoring import score_tokens
from lmstudio.runs.game import counted_bits, gather_players, play
from lmstudio.runs.saved import open_model
from lmstudio.runs.texts import training_text
from tests.support import count_model, random_network


def chance_to_begin_with(model, data, ids=()):
    """By brute force: every row of tokens that spells `data`, whose last may run on past it."""
    following, total = (
        np.exp(model.core.predict(model.core.advance(model.start(), np.array(ids, int)))),
        0,
    )
    for number, token in enumerate(model.vocabulary.tokens):
        spelt = model.tokenizer.spelling(token) * (number >= model.vocabulary.specials)
        if spelt.startswith(data):
            total += following[number]
        elif spelt and data.startswith(spelt):
            total += following[number] * chance_to_begin_with(
                model, data[len(spelt) :], (*ids, number)
            )
    return total


def check_against_brute_force(model, text):
    reader, so_far = CharacterReader(model, "", least=0), 1.0
    for place, character in enumerate(text):
        so_far *= reader.following([character])[character]
        expected = chance_to_begin_with(model, text[: place + 1].encode())
        assert so_far == pytest.approx(expected, rel=1e-3, abs=0)
        reader.read(character)


def test_a_character_has_the_sum_over_every_way_to_cut_the_text():
    model = random_network("gru", "abab aab b a ba 月亮 月 亮 " * 9, options={"tokens": "subword"})
    assert max(map(len, model.vocabulary.tokens[1:])) > 2
    check_against_brute_force(model, " a ba 月亮 ab")


def test_the_likeliest_characters_are_found_among_many_of_three_bytes():
    text = "".join(chr(0x4E00 + 37 * n) * (n % 50 + 1) for n in range(300))
    model = count_model(text, 1, "none")
    found = CharacterReader(model, "").following()
    assert sorted(found.values())[-10:] == pytest.approx(np.array([49] * 4 + [50] * 6) / len(text))


def test_the_rooms_bits_are_those_worked_by_hand():
    game = Game("", "Hi, x").guess("h").guess("e").guess("e").guess("a").guess("i，").guess("!")
    turns = game.move_on().turns({"!": 0.2, " ": 0.4, "x": 0.4})
    assert [turn.guesses for turn in turns] == [1, 3, 1, None]
    chances = [1 / 2, 1 / 4 * 1 / 2 * 1 / 4, 1 / 2, 3 / 8 * 1 / 2]
    assert [turn.bits for turn in turns] == pytest.approx(-np.log2(chances))


def test_any_way_of_guessing_gives_probabilities_that_add_up_to_one():
    common, total = {"a": 0.5, "b": 0.2, "c": 0.2, "d": 0.1}, 0
    for hidden in itertools.product(common, repeat=3):
        game = Game("", "".join(hidden))
        while not game.is_over:
            place = game.place
            for guess in "ba" if game.hidden[:place].endswith("a") else "c":
                game = game.guess(guess) if game.place == place else game
            game = game.move_on() if game.place == place else game
        total += 2 ** -sum(turn.bits for turn in game.turns(common))
    assert total == pytest.approx(1)


def test_each_move_can_be_taken_back():
    games = [Game("", "abc")]
    for move in ("x", "a", None, "y", None):
        games.append(games[-1].guess(move) if move else games[-1].move_on())
    assert games[-1].is_over
    assert [game.take_back() for game in games] == [games[0], *games[:-1]]


@pytest.fixture(scope="module", params=["stories", "chinese-stories"])
def players(request):
    saved = open_model(bundled(f"data/{request.param}.safetensors"))
    return finish(gather_players(saved, finish(training_text(saved))))


def test_a_game_is_held_out_and_a_learnt_text_is_refused(players):
    corpus, dataset = players.dataset.corpus, players.dataset
    learnt = "".join(dataset.vocabulary.decode(dataset.train))
    held = "".join(corpus.types.decode(corpus.gather(dataset.valid_ranges)))
    games = {players.game_of(number) for number in range(5)}
    assert len(games) > 3
    for game in games:
        assert len(game.hidden.encode()) > 50
        assert game.opening + game.hidden in held
        assert game.hidden not in learnt
    with pytest.raises(StudioError, match="not be fair"):
        players.game_of(learnt[1000:1100])
    with pytest.raises(StudioError, match="too few"):
        players.game_of("Добрый\nвечер")


def test_a_model_of_characters_plays_with_its_own_probabilities():
    model, game = random_network("lstm", "abcdefg hij"), Game("a big ", "cab?hid")
    own = -finish(score_tokens(model, model.encode(game.opening + game.hidden)))[6:] / math.log(2)
    bits = counted_bits({"model": finish(play(model, game))}, 7)["model"]
    assert np.isnan(bits[3])
    assert np.delete(bits, 3) == pytest.approx(np.delete(own, 3), abs=1e-4)
