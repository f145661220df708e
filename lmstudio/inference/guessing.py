"""Shannon's guessing game: a room guesses a text one character at a time.

A guess is no probability, so each is taken as a bet at the odds of the room's own record. If r
of its n first guesses have been right, the next has the chance (r + ½) / (n + 1); later guesses
have a record of their own. A character that is found at the third guess thus had the probability
miss × miss × hit. Giving up shares what is left among the other characters, by how common they
are. These add up to at most 1 and never look at the answer, so the room's bits are earned in the
same way as a model's.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

_ALIKE = (" \n\t", '"“”「」', "'‘’", ",，", ".。", "?？", "!！", ":：", ";；", "-–—", "(（", ")）")


def forms(character: str) -> str:
    """All that count as the same guess, for the room and the models alike. The first names them."""
    cases = dict.fromkeys([character.lower(), character.upper(), character])
    own = "".join(case for case in cases if len(case) == 1)
    return next((alike for alike in _ALIKE if character in alike), own)


def folded(chances: Mapping[str, float]) -> dict[str, float]:
    """Summed over the forms of each character, the likeliest first."""
    sums: dict[str, float] = {}
    for character, chance in chances.items():
        name = forms(character)[0]
        sums[name] = sums.get(name, 0) + chance
    return dict(sorted(sums.items(), key=lambda item: -item[1]))


class Turn(NamedTuple):
    """How a player did at one character."""

    factors: tuple[float, ...]  # their product is the probability that it gave to the character
    guesses: int | None  # that it needed; None if it gave up

    @property
    def bits(self) -> float:
        """Not a number for a character that the player does not know."""
        return -sum(map(math.log2, self.factors)) if all(self.factors) else math.nan


@dataclass(frozen=True)
class Game:
    opening: str  # shown from the start
    hidden: str
    tried: tuple[str, ...] = ("",)  # the guesses at each character, the last still going on

    def __post_init__(self) -> None:
        if not 0 < len(self.tried) <= len(self.hidden) + 1:
            raise ValueError("the guesses do not fit the text")

    @property
    def place(self) -> int:
        return len(self.tried) - 1

    @property
    def is_over(self) -> bool:
        return self.place >= len(self.hidden)

    def guess(self, typed: str) -> "Game":
        """Several characters are a guess at a word, which goes on for as long as it is right."""
        game = self
        for name in (forms(character)[0] for character in typed):
            if game.is_over or name in game.tried[-1]:
                break
            game = replace(game, tried=(*game.tried[:-1], game.tried[-1] + name))
            if name != forms(game.hidden[game.place])[0]:
                break
            game = game.move_on()
        return game

    def move_on(self) -> "Game":
        """Without a right guess, this is giving up."""
        return self if self.is_over else replace(self, tried=(*self.tried, ""))

    def take_back(self) -> "Game":
        *before, now = self.tried
        if not now and before:
            now = before.pop()
            if not now.endswith(forms(self.hidden[len(before)])[0]):  # it was given up
                return replace(self, tried=(*before, now))
        return replace(self, tried=(*before, now[:-1]))

    def turns(self, common: Mapping[str, float]) -> list[Turn]:
        """The room's, for the characters that are done. `common` is a `folded` unigram."""
        turns, hits, bets = [], [0, 0], [0, 0]  # for first guesses, and for later ones
        for character, tried in zip(self.hidden, self.tried[:-1], strict=False):
            answer, factors = forms(character)[0], []
            for number, guess in enumerate(tried):
                later = min(number, 1)
                chance = (hits[later] + 0.5) / (bets[later] + 1)
                factors.append(chance if guess == answer else 1 - chance)
                hits[later] += guess == answer
                bets[later] += 1
            if not (found := answer in tried):
                left = sum(chance for name, chance in common.items() if name not in tried)
                factors.append(common.get(answer, 0) / (left or 1))
            turns.append(Turn(tuple(factors), len(tried) if found else None))
        return turns
