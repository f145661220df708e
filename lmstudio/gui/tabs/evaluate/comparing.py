"""Views over whole texts: a perplexity for each file, the leaderboard, and the k-step chart."""

from collections.abc import Callable
from typing import Any

import numpy as np

from lmstudio.base.arrays import Floats
from lmstudio.base.display import counted, duration, figure, percent, visible
from lmstudio.base.language import mark, sentences, tr
from lmstudio.base.tasks import Task
from lmstudio.gui.jobs import Jobs
from lmstudio.gui.widgets.layout import column, holding, label
from lmstudio.gui.widgets.panels import View
from lmstudio.gui.widgets.plot import Plot, Series
from lmstudio.gui.widgets.table import Column, Table, number
from lmstudio.inference.horizon import blind_accuracy, k_step_accuracy
from lmstudio.inference.scoring import Score, read_as, reading_note, score_files
from lmstudio.runs.leaderboard import Leaderboard, leaderboard
from lmstudio.runs.saved import SavedModel
from lmstudio.text.options import CLEANINGS
from lmstudio.text.reading import Library

# Gives a task that loads the models, the one in use first, and the chosen text.
Gather = Callable[[], Task[tuple[list[SavedModel], Library]]]

_BLIND = {
    "character": mark("blind guess of a character"),
    "word": mark("blind guess of a word"),
    "subword": mark("blind guess of a subword"),
    "token": mark("blind guess of a token"),
}


def _bits() -> Column:
    return number(tr("Bits/char"), figure, 7, tr("Bits per character of the cleaned text."))


def _unknown() -> Column:
    return number(
        tr("Unknown"), percent, 7, tr("The share of tokens that the model does not know.")
    )


def _perplexity(score: Score) -> str:
    return tr("∞ at “{token}”", token=visible(score.impossible)) if score.impossible else ""


class Comparison(View):
    def __init__(self, jobs: Jobs, gather: Gather) -> None:
        super().__init__()
        self._jobs, self._gather = jobs, gather

    def refresh(self) -> None:
        gathering = self._gather()

        def task() -> Task[Any]:
            return (yield from self.work(*(yield from gathering)))

        def ended() -> None:
            if job.cancelled and not self._jobs.busy(self):
                self.show_message(
                    tr("Scoring was cancelled."), (tr("Score again"), self.invalidate)
                )

        def done(found: Any) -> None:
            self.present(found)
            self.show_content()

        self.show_message(tr("Scoring…"))
        job = self._jobs.start(self, task(), done, failed=self.show_message, ended=ended)

    def work(self, models: list[SavedModel], library: Library) -> Task[Any]:
        """Runs on a worker thread."""
        raise NotImplementedError

    def present(self, found: Any) -> None:
        raise NotImplementedError


class Files(Comparison):
    def __init__(self, jobs: Jobs, gather: Gather) -> None:
        super().__init__(jobs, gather)
        self.table = Table(
            tr("Perplexity of each file"),
            [
                Column(tr("File")),
                number(tr("Perplexity"), figure),
                _bits(),
                _unknown(),
                number(tr("Tokens")),
                Column(tr("Note"), width=26),
            ],
        )
        about = label(
            tr(
                "The lower a file's perplexity, the more it is like the text that the model "
                "was trained on."
            ),
            "quiet",
            wrap=True,
        )
        self.arrange(holding(column(about, self.table)), self.table.export_button())
        self.table.sort_by(1)

    def work(self, models: list[SavedModel], library: Library) -> Task[list[tuple[Any, ...]]]:
        saved = models[0]
        scores = yield from score_files(saved.model, (yield from read_as(saved.model, library)))
        rows: list[tuple[Any, ...]] = [
            (s.name, None, None, None, None, sentences(tr("Skipped."), s.reason))
            for s in library.skipped
        ]
        for n, score in scores.items():
            document = library.files[n]
            note = _perplexity(score) or tr("⚠ trained on this file") * (
                document.sha256 in saved.origin.hashes
            )
            note = note or tr("It may have read this before.") * saved.model.architecture.borrowed
            rows.append(
                (
                    document.name,
                    score.perplexity,
                    score.bits_per_character,
                    score.unknown_rate,
                    score.tokens,
                    note,
                )
            )
        return rows

    def present(self, found: list[tuple[Any, ...]]) -> None:
        self.table.show_rows(found)


class Board(Comparison):
    def __init__(self, jobs: Jobs, gather: Gather) -> None:
        super().__init__(jobs, gather)
        fair = number(
            tr("Spelled out"),
            figure,
            7,
            tr(
                "Bits per character when each unknown token is also spelled out, so that a "
                "small vocabulary gains nothing."
            ),
        )
        size = number(tr("Size"), help=tr("Parameters, or n-grams kept."))
        self.table = Table(
            tr("Leaderboard"),
            [
                number("#", width=2),
                Column(tr("Model")),
                number(tr("Perplexity"), figure, 7),
                _bits(),
                fair,
                _unknown(),
                size,
                number(tr("Training"), duration, 6),
                Column(tr("Note")),
            ],
        )
        self.explanation = label(wrap=True)
        self.arrange(holding(column(self.explanation, self.table)), self.table.export_button())

    def work(self, models: list[SavedModel], library: Library) -> Task[Leaderboard]:
        return leaderboard(models, library)

    def present(self, found: Leaderboard) -> None:
        alone = tr("Tick models on the left to set them beside this one.")
        self.explanation.setText(
            sentences(alone, reading_note(found.places[0][1].saved.model.architecture))
            if len(found.places) == 1
            else "⚠ " * (not found.by_perplexity) + found.explanation
        )
        rows = []
        for place, standing in found.places:
            saved, score = standing.saved, standing.score
            tokenizer = saved.model.tokenizer
            kind = tr(
                "{size}, cleaning {cleaning}",
                size=counted(len(saved.model.vocabulary), tokenizer.noun),
                cleaning=tr(CLEANINGS[tokenizer.cleaning]).lower(),
            ) * (not found.by_perplexity)
            note = "; ".join(
                filter(None, [standing.seen and f"⚠ {standing.seen}", _perplexity(score), kind])
            )
            seconds = saved.run.manifest.latest.seconds if saved.run else saved.origin.seconds
            rows.append(
                (
                    place,
                    saved.origin.name,
                    score.perplexity,
                    score.bits_per_character,
                    standing.fair_bits,
                    score.unknown_rate,
                    saved.model.size,
                    seconds if saved.model.weights else None,
                    note,
                )
            )
        self.table.show_rows(rows)


class Horizon(Comparison):
    def __init__(self, jobs: Jobs, gather: Gather) -> None:
        super().__init__(jobs, gather)
        self.plot = Plot(tr("k-step accuracy"))
        self.plot.across.whole, self.plot.up.suffix = True, "%"
        self.plot.set_axes(tr("k, tokens ahead"), tr("Accuracy"))
        about = label(
            tr(
                "Each model is fed its own guesses for k − 1 steps. Errors add up, so it "
                "soon does no better than a blind guess."
            ),
            "quiet",
            wrap=True,
        )
        self.arrange(holding(column(about, self.plot)), *self.plot.controls)

    def work(
        self, models: list[SavedModel], library: Library
    ) -> Task[tuple[list[tuple[str, Floats]], dict[str, float]]]:
        curves, blind = [], {}
        for saved in models:
            model = saved.model
            ids = np.concatenate((yield from read_as(model, library)).streams(model.vocabulary))
            curves.append((saved.origin.name, (yield from k_step_accuracy(model, ids))))
            blind[model.tokenizer.noun] = blind_accuracy(ids)
        return curves, blind

    def present(self, found: tuple[list[tuple[str, Floats]], dict[str, float]]) -> None:
        curves, blind = found
        series = [
            Series(name, np.arange(1, len(hits) + 1), 100 * hits, n, "dots")
            for n, (name, hits) in enumerate(curves)
        ]
        levels = [
            (tr(_BLIND[noun]) if len(blind) > 1 else tr("blind guess"), 100 * share)
            for noun, share in blind.items()
        ]
        self.plot.draw(
            series,
            levels,
            y_range=(0, max(*(each.y.max() for each in series), *(level for _, level in levels))),
        )
