"""Views over whole texts: a perplexity for each file, the leaderboard, and the k-step chart."""

from collections.abc import Callable
from itertools import zip_longest
from operator import itemgetter
from typing import Any

import numpy as np

from lmstudio.base.display import duration, figure, percent
from lmstudio.base.language import mark, sentences, tr
from lmstudio.base.tasks import Task
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.widgets.job_view import JobView
from lmstudio.gui.widgets.layout import label, panel, quiet_text
from lmstudio.gui.widgets.plot import Plot, Series
from lmstudio.gui.widgets.table import Column, Table, number
from lmstudio.runs.judging import FileScore, Horizons, horizons, score_each_file
from lmstudio.runs.leaderboard import Leaderboard, leaderboard
from lmstudio.runs.saved import SavedModel
from lmstudio.text.reading.library import Library

# Gives a task that loads the models, the one in use first, and the chosen text.
Gathering = Task[tuple[list[SavedModel], Library]]
Gather = Callable[[], Gathering]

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


def marked_notes(notes: list[str]) -> str:
    return "; ".join(f"⚠ {note}" for note in notes)


class Comparison(JobView):
    if_cancelled = mark("Scoring was cancelled."), mark("Score again")

    def __init__(self, jobs: Jobs, gather: Gather) -> None:
        super().__init__(jobs)
        self._gather = gather

    def refresh(self) -> None:
        gathering = self._gather()

        def task() -> Task[Any]:
            models, library = yield from gathering
            return (yield from self.score(models, library))

        self.show_message(tr("Scoring…"))
        self.work(task(), self.present)

    def score(self, models: list[SavedModel], library: Library) -> Task[Any]:
        """Runs on a worker thread."""
        raise NotImplementedError

    def present(self, found: Any) -> None:
        raise NotImplementedError


class Files(Comparison):
    def __init__(self, jobs: Jobs, gather: Gather) -> None:
        super().__init__(jobs, gather)
        self.table = Table(
            tr("Perplexity of each file"),
            Column(tr("File")),
            number(tr("Perplexity"), figure),
            _bits(),
            _unknown(),
            number(tr("Tokens")),
            Column(tr("Note"), width=26),
        )
        about = tr(
            "The lower a file's perplexity, the more it is like the text that the model "
            "was trained on."
        )
        self.arrange(panel(quiet_text(about), self.table), self.table.export_button())
        self.table.sort_by(1)

    def score(self, models: list[SavedModel], library: Library) -> Task[list[FileScore]]:
        return score_each_file(models[0], library)

    def present(self, found: list[FileScore]) -> None:
        figures = ("perplexity", "bits_per_character", "unknown_rate", "tokens")
        rows = [
            (name, *(score and getattr(score, each) for each in figures), note)
            for name, score, note in found
        ]
        self.table.show_rows(rows)


class Board(Comparison):
    def __init__(self, jobs: Jobs, gather: Gather) -> None:
        super().__init__(jobs, gather)
        self.held_out = True  # whether the text is one that no model should have seen
        spelled_out = tr(
            "Bits per character when each unknown token is also spelled out, so that a "
            "small vocabulary gains nothing."
        )
        self.table = Table(
            tr("Leaderboard"),
            number("#", width=2),
            Column(tr("Model")),
            number(tr("Perplexity"), figure, 7),
            _bits(),
            number(tr("Spelled out"), figure, 7, spelled_out),
            _unknown(),
            number(tr("Size"), help=tr("Parameters, or n-grams kept.")),
            number(tr("Training"), duration, 6),
            Column(tr("Note")),
        )
        self.table.spare = (7, 6, 3)
        self.explanation = label(wrap=True)
        self.arrange(panel(self.explanation, self.table), self.table.export_button())

    def score(self, models: list[SavedModel], library: Library) -> Task[Leaderboard]:
        return leaderboard(models, library, self.held_out)

    def present(self, found: Leaderboard) -> None:
        models = found.summary()["models"]
        alone = tr("Tick models on the left to set them beside this one.") * (len(models) == 1)
        self.explanation.setText(sentences(alone, found.explanation))
        bits = [each.score.bits_per_character for _, each in found.places]
        rows = []
        for model, unspelled in zip_longest(models, bits):
            before = itemgetter("rank", "name", "perplexity")(model)
            after = itemgetter("bits_per_character", "unknown_rate", "size", "seconds")(model)
            rows.append((*before, unspelled, *after, marked_notes(model["notes"])))
        self.table.show_rows(rows)


class Horizon(Comparison):
    def __init__(self, jobs: Jobs, gather: Gather, colours: Callable[[], list[int]]) -> None:
        super().__init__(jobs, gather)
        self._colours = colours
        self.plot = Plot(tr("k-step accuracy"))
        self.plot.across.whole, self.plot.up.suffix = True, "%"
        self.plot.set_axes(tr("k, tokens ahead"), tr("Accuracy"))
        about = tr(
            "Each model is fed its own guesses for k − 1 steps. Errors add up, so it "
            "soon does no better than a blind guess."
        )
        self.arrange(panel(quiet_text(about), self.plot), *self.plot.controls)

    def score(self, models: list[SavedModel], library: Library) -> Task[Horizons]:
        return horizons(models, library)

    def present(self, found: Horizons) -> None:
        curves, blind = found
        series = [
            Series(name, np.arange(1, len(hits) + 1), 100 * hits, colour, "dots")
            for colour, (name, hits) in zip(self._colours(), curves, strict=False)
        ]
        levels = [
            (tr(_BLIND[noun]) if len(blind) > 1 else tr("blind guess"), 100 * share)
            for noun, share in blind.items()
        ]
        highest = max(*(each.y.max() for each in series), *(level for _, level in levels))
        self.plot.draw(series, levels, y_range=(0, highest))
