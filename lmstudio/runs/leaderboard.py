"""Saved models side by side on one text, ranked only where that is fair."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lmstudio.base.display import percent
from lmstudio.base.language import mark, sentences, tr
from lmstudio.base.tasks import Task
from lmstudio.inference.copying import copied_share, find_copies
from lmstudio.inference.model import TextModel
from lmstudio.inference.scoring import (
    Score,
    read_as,
    reading_note,
    score_files,
    sliding_note,
    total,
)
from lmstudio.runs.saved import SavedModel
from lmstudio.runs.texts import training_text
from lmstudio.text.corpus import Corpus
from lmstudio.text.reading import Library

_SEEN_SHARE = 0.25  # below this, shared stretches are ordinary phrases
_CHECKED_TOKENS = 1_000_000


@dataclass(frozen=True, eq=False)
class Standing:
    saved: SavedModel
    score: Score
    fair_bits: float  # per character, with every unknown token spelled out
    seen: str  # says so if the model was trained on this text


@dataclass(frozen=True, eq=False)
class Leaderboard:
    places: list[tuple[int, Standing]]
    by_perplexity: bool
    explanation: str


def leaderboard(models: Sequence[SavedModel], library: Library) -> Task[Leaderboard]:
    standings = []
    for saved in models:
        standings.append((yield from standing_of(saved, library)))
    return ranked(standings)


def standing_of(saved: SavedModel, library: Library) -> Task[Standing]:
    corpus = yield from read_as(saved.model, library)
    score = total(list((yield from score_files(saved.model, corpus)).values()))
    spelling = _spelling_bits(saved.model, corpus) / max(score.characters, 1)
    seen = yield from trained_on(saved, corpus)
    return Standing(saved, score, score.bits_per_character + spelling, seen)


def ranked(standings: Sequence[Standing]) -> Leaderboard:
    models = [standing.saved for standing in standings]
    differences = _differences([saved.model for saved in models])
    places: list[tuple[int, Standing]] = []
    for cleaning in dict.fromkeys(_cleaning(saved.model) for saved in models):
        group = [s for s in standings if _cleaning(s.saved.model) == cleaning]
        places += enumerate(
            sorted(group, key=lambda s: s.fair_bits if differences else s.score.loss), 1
        )
    explanation = tr(
        "These models share unit, cleaning and vocabulary, so they are ranked by perplexity."
    )
    if differences:
        wording = tr(
            "These models differ in {differences}, so their perplexities cannot be compared. They "
            "are ranked by bits per character with unknown tokens spelled out."
        )
        if "cleaning" in differences:
            wording = tr(
                "These models differ in {differences}, so their perplexities cannot be compared. "
                "They are ranked by bits per character with unknown tokens spelled out, and only "
                "within one cleaning."
            )
        explanation = wording.format(differences=tr(" and ").join(map(tr, differences)))
    notes = dict.fromkeys(
        note(saved.model.architecture) for note in (reading_note, sliding_note) for saved in models
    )
    return Leaderboard(places, not differences, sentences(explanation, *notes))


def trained_on(saved: SavedModel, corpus: Corpus) -> Task[str]:
    """A warning if a text, read the model's way, was part of its training."""
    dataset = yield from training_text(saved)
    if dataset:
        ids = np.concatenate(corpus.streams(saved.model.vocabulary))[:_CHECKED_TOKENS]
        share = copied_share((yield from find_copies(ids, dataset)), len(ids))
        if share >= _SEEN_SHARE:
            return tr("trained on {share} of this text", share=percent(share))
    known = sum(document.sha256 in saved.origin.hashes for document in corpus.library.files)
    return tr("trained on this text") if known else ""


def _cleaning(model: TextModel) -> tuple[object, ...]:
    """All that drops something from a text, and so leaves a model less to predict."""
    own = model.tokenizer
    return own.cleaning, own.fold_case, own.words_only, own.lemmas


def _differences(models: list[TextModel]) -> list[str]:
    aspects: dict[str, set[object]] = {
        mark("unit"): {
            (m.tokenizer.unit, m.tokenizer.lines, m.tokenizer.rows, m.tokenizer.merges)
            for m in models
        },
        mark("cleaning"): set(map(_cleaning, models)),
        mark("vocabulary"): {frozenset(m.vocabulary.tokens) for m in models},
    }
    return [name for name, values in aspects.items() if len(values) > 1]


def _spelling_bits(model: TextModel, corpus: Corpus) -> float:
    """<unk> hides which token it was. Charge for naming it, letter by letter, with no model."""
    tokens = corpus.types.tokens
    ids = model.vocabulary.encode(tokens[1:])  # a literal <unk> is named
    unknown = 1 + np.flatnonzero(model.vocabulary.are_unknown(ids))
    alphabet = len(set("".join(tokens[corpus.types.specials :]))) + 1
    end_mark = model.tokenizer.unit != "char"
    letters = sum((len(tokens[n]) + end_mark) * int(corpus.counts[n]) for n in unknown)
    return letters * math.log2(alphabet)
