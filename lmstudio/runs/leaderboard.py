"""Saved models side by side on one text, ranked only where that is fair."""

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lmstudio.base.display import percent, visible
from lmstudio.base.errors import StudioError
from lmstudio.base.language import mark, sentences, tr
from lmstudio.base.tasks import Task
from lmstudio.inference.copying import copied_share, find_copies
from lmstudio.inference.model import TextModel
from lmstudio.inference.scoring import Score, read_as, score_files, sliding_note, total
from lmstudio.runs.saved import SavedModel
from lmstudio.runs.texts import training_text
from lmstudio.text.corpus import Corpus
from lmstudio.text.options import CLEANINGS
from lmstudio.text.reading.library import Library

FIGURES = ("model", "bits_per_character", "perplexity", "unknown_rate", "size", "seconds")
_SEEN_SHARE = 0.25  # below this, shared stretches are ordinary phrases
_CHECKED_TOKENS = 1_000_000


@dataclass(frozen=True, eq=False)
class Standing:
    saved: SavedModel
    score: Score
    fair_bits: float  # per character, with every unknown token spelled out
    seen: str  # says so if the model was trained on this text
    apart: str = ""  # why it has no place

    def notes(self) -> list[str]:
        token = self.score.impossible
        infinite = tr("∞ at “{token}”", token=visible(token)) if token else ""
        return list(filter(None, [self.apart, self.seen, infinite]))

    def summary(self) -> dict[str, Any]:
        """Under the names of `rank --json`."""
        saved = self.saved
        seconds = saved.run.manifest.latest.seconds if saved.run else saved.origin.seconds
        return {
            "name": saved.origin.name,
            "model": saved.model.architecture.summary,
            "bits_per_character": self.fair_bits,
            "perplexity": self.score.perplexity,
            "unknown_rate": self.score.unknown_rate,
            "size": saved.model.size,
            "seconds": seconds if saved.model.weights else None,
            "notes": self.notes(),
        }


def unscored(name: str, error: StudioError) -> dict[str, Any]:
    """In place of a standing's summary."""
    return {"name": name, **dict.fromkeys(FIGURES), "notes": [error.cause]}


@dataclass(frozen=True, eq=False)
class Leaderboard:
    places: list[tuple[int | None, Standing]]  # best first, and then those that stand apart
    by_perplexity: bool
    explanation: str
    failed: tuple[tuple[str, StudioError], ...] = ()  # by the model's name

    def summary(self) -> dict[str, Any]:
        """What `rank --json` prints."""
        models = [{"rank": place} | standing.summary() for place, standing in self.places]
        models += [{"rank": None} | unscored(*each) for each in self.failed]
        return {"models": models, "explanation": self.explanation}


def leaderboard(
    models: Sequence[SavedModel], library: Library, held_out: bool = False
) -> Task[Leaderboard]:
    """A model that cannot read the text stops no other. See `ranked` for `held_out`."""
    standings, failed = [], []
    for saved in models:
        try:
            standings.append((yield from standing_of(saved, library)))
        except StudioError as error:
            failed.append((saved.origin.name, error))
    if failed and not standings:
        raise failed[0][1]
    return replace(ranked(standings, held_out), failed=tuple(failed))


def standing_of(saved: SavedModel, library: Library) -> Task[Standing]:
    corpus = yield from read_as(saved.model, library)
    score = total((yield from score_files(saved.model, corpus)).values())
    spelling = _spelling_bits(saved.model, corpus) / max(score.characters, 1)
    seen = yield from trained_on(saved, corpus)
    return Standing(saved, score, score.bits_per_character + spelling, seen)


def ranked(standings: Sequence[Standing], held_out: bool = False) -> Leaderboard:
    """A cleaning changes the text, so only the models of the commonest one have a place. On a
    text that is meant to be `held_out`, neither has a model that was trained on it."""
    by_bits = sorted(standings, key=lambda standing: standing.fair_bits)
    unseen = [each for each in by_bits if not (held_out and each.seen)] or by_bits
    groups = defaultdict[object, list[Standing]](list)
    for each in unseen:
        groups[_cleaning(each.saved.model)].append(each)
    rivals = max(groups.values(), key=_priority, default=[])
    bits = [round(each.fair_bits, 9) for each in rivals]  # equal figures share a place
    places: list[tuple[int | None, Standing]] = [
        (bisect_left(bits, own) + 1, each) for own, each in zip(bits, rivals, strict=True)
    ]
    other_text = tr("another cleaning, and so another text")
    places += [
        (None, replace(each, apart=other_text if each in unseen else tr("not held out from it")))
        for each in by_bits
        if each not in rivals
    ]
    explanation = tr(
        "The ranked models share unit, cleaning and vocabulary, so they go by perplexity."
    )
    if differences := _differences([each.saved.model for each in rivals]):
        explanation = tr(
            "These models differ in {differences}, so their perplexities cannot be compared. They "
            "are ranked by bits per character with unknown tokens spelled out.",
            differences=tr(" and ").join(map(tr, differences)),
        )
    kinds = [each.saved.model.architecture for each in standings]
    notes = dict.fromkeys([*(kind.caveat for kind in kinds), *map(sliding_note, kinds)])
    apart = tr("Only figures of the same text are ranked; the others have no place.")
    said = (explanation * (len(rivals) > 1), apart * (len(rivals) < len(places)), *notes)
    return Leaderboard(places, not differences, sentences(*said))


def _priority(group: list[Standing]) -> tuple[int, ...]:
    """Of two groups of one size, that whose text is nearer to what was written is ranked."""
    cleaning, *dropped = _cleaning(group[0].saved.model)
    return len(group), -list(CLEANINGS).index(str(cleaning)), -sum(map(bool, dropped))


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
    counted_as = tuple(entry for entry in (own.words or "").splitlines() if "=" in entry)
    return own.cleaning, own.fold_case, own.words_only, own.lemmas, counted_as


def _differences(models: list[TextModel]) -> list[str]:
    aspects: dict[str, set[object]] = {
        mark("unit"): {
            (m.tokenizer.unit, m.tokenizer.lines, m.tokenizer.rows, m.tokenizer.merges)
            for m in models
        },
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
