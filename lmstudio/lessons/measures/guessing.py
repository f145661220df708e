"""A model's best guesses: over several tokens by beam search, and in the guessing game."""

import math

from lmstudio.base.tasks import finish
from lmstudio.inference.beam import beam_search
from lmstudio.lessons.evidence import Evidence, Facts, measure
from lmstudio.lessons.measures.general import held_out_perplexity
from lmstudio.lessons.worksheet import PRETRAINED
from lmstudio.runs.game import gather_players, play
from lmstudio.runs.texts import training_text


@measure
def beams(seen: Evidence) -> Facts:
    """The percentage that the best path has: in the screen's beam, a greedy one and one of ten."""
    given = seen.screen.controls
    widths = {"best": given["generate.beam_width"], "greedy": 1, "ten": 10}
    prefix, length = given["generate.likeliest.prefix"], given["generate.beam_length"]
    searches = {name: beam_search(seen.model(), prefix, length, n) for name, n in widths.items()}
    return {name: 100 * math.exp(finish(each)[0].log_prob) for name, each in searches.items()}


@measure
def searched_text(seen: Evidence) -> Facts:
    """The perplexity of the best path, and of text that an author wrote."""
    given = seen.screen.controls
    share = beams(seen)["best"] / 100
    searched = share ** (-1 / given["generate.beam_length"])
    return {"searched": searched, "real": held_out_perplexity(seen)["value"]}


@measure
def game_bits(seen: Evidence) -> Facts:
    """Each model's bits per character when the game is over, and the first one's share."""
    saved = seen.saved()
    players = finish(gather_players(saved, finish(training_text(saved))))
    game = players.game_of(seen.screen.controls["evaluate.game"])
    models = {"network": players.network, "trigram": players.trigram, "unigram": players.unigram}
    models |= {PRETRAINED: seen.model(PRETRAINED)} if PRETRAINED in seen.models else {}
    facts: Facts = {}
    for name, model in models.items():
        bits = [turn.bits for turn in finish(play(model, game))]
        facts |= {name: sum(bits) / len(bits), f"{name}_first": bits[0] / sum(bits)}
    return facts
