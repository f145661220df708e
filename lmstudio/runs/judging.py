"""The text that saved models are compared on, and the comparisons beside the leaderboard."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from lmstudio.base.arrays import Floats
from lmstudio.base.display import visible
from lmstudio.base.errors import StudioError
from lmstudio.base.language import sentences, tr
from lmstudio.base.tasks import Task
from lmstudio.inference.horizon import blind_accuracy, k_step_accuracy
from lmstudio.inference.scoring import Score, read_as, score_files, score_library
from lmstudio.runs.leaderboard import Leaderboard, leaderboard
from lmstudio.runs.saved import SavedModel
from lmstudio.runs.texts import read_to_score, training_text, why_no_text
from lmstudio.text.dataset import Dataset
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.library import Library
from lmstudio.text.reading.sources import Source


class FileScore(NamedTuple):
    name: str
    score: Score | None  # None if the file was skipped
    note: str


class Horizons(NamedTuple):
    curves: list[tuple[str, Floats]]  # each model's accuracy 1, 2, … tokens ahead
    blind: dict[str, float]  # that of a blind guess, for each kind of token


def rank_models(
    models: Sequence[SavedModel], source: Source, options: TextOptions
) -> Task[tuple[Leaderboard, Library]]:
    """On `source`, or if that is empty on the first model's held-out text."""
    if not models:
        raise StudioError(tr("There is nothing to rank."), tr("Name a run."))
    if held_out := source == Source():
        library = yield from held_out_text(models)
    else:
        library = yield from read_to_score(models[0], source, options)
    return (yield from leaderboard(models, library, held_out)), library


def held_out_text(
    models: Sequence[SavedModel],
    text_of: Callable[[SavedModel], Task[Dataset | None]] = training_text,
) -> Task[Library]:
    """That of the first model that has one. A pretrained model has none."""
    trained = [m for m in models if m.origin.hashes or not m.model.architecture.pretrained]
    if not trained:
        raise StudioError(
            tr("A pretrained model has no held-out text of its own."),
            tr("Add a model of yours to use its text, or choose another text."),
        )
    if not (dataset := (yield from text_of(trained[0]))):
        raise StudioError(why_no_text(trained[0]), tr("Choose another text."))
    if not len(dataset.valid):
        raise StudioError(tr("This run has no held-out text."), tr("Choose another text."))
    return dataset.held_out_library(tr("held-out text"))


def held_out_loss(
    saved: SavedModel, text_of: Callable[[SavedModel], Task[Dataset | None]] = training_text
) -> Task[float]:
    library = yield from held_out_text([saved], text_of)
    return (yield from score_library(saved.model, library)).loss


def score_each_file(saved: SavedModel, library: Library) -> Task[list[FileScore]]:
    scores = yield from score_files(saved.model, (yield from read_as(saved.model, library)))
    rows = [FileScore(s.name, None, sentences(tr("Skipped."), s.reason)) for s in library.skipped]
    for number, score in scores.items():
        file, note = library.files[number], ""
        if score.impossible:
            note = tr("∞ at “{token}”", token=visible(score.impossible))
        elif file.sha256 in saved.origin.hashes:
            note = tr("⚠ trained on this file")
        elif saved.model.architecture.pretrained:
            note = tr("It may have read this before.")
        rows.append(FileScore(file.name, score, note))
    return rows


def horizons(models: Sequence[SavedModel], library: Library) -> Task[Horizons]:
    found = Horizons([], {})
    for saved in models:
        model = saved.model
        ids = np.concatenate((yield from read_as(model, library)).streams(model.vocabulary))
        found.curves.append((saved.origin.name, (yield from k_step_accuracy(model, ids))))
        found.blind[model.tokenizer.noun] = blind_accuracy(ids)
    return found
