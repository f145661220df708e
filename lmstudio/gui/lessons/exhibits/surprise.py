"""A sentence's −log p token by token, and the perplexity that they come to."""

import math
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from lmstudio.base.display import figure, visible
from lmstudio.base.language import tr
from lmstudio.base.tasks import Task
from lmstudio.gui.lessons.exhibits.exhibit import Exhibit
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.widgets.layout import above, beside, label, panel
from lmstudio.gui.widgets.plot import Mark, Plot, Series
from lmstudio.gui.widgets.table import Column, Table, number
from lmstudio.lessons.surprise import CASES, Surprises, cases_of
from lmstudio.lessons.worksheet import Screen
from lmstudio.runs.saved import open_model


class Surprise(Exhibit):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._cases: dict[str, Surprises] = {}
        self._case = 0
        self.plot = Plot(tr("Surprise at each token"))
        self.plot.set_axes(tr("Token"), "−log p")
        self.plot.across.whole = True
        self.tokens = Table(
            tr("Surprise at each token"),
            Column(tr("Token"), visible),
            number("p", figure, 8),
            number("−log p", figure, 7),
        )
        self.tokens.spare = (1,)
        self.models = Table(
            tr("Four models"),
            Column(tr("Model")),
            number(tr("Cross-entropy"), figure),
            number(tr("Perplexity"), figure),
        )
        self.sum = label(role="heading", wrap=True)
        left = above((panel(self.plot, self.sum), 9), (self.models, 4))
        body = beside((left, 5), (self.tokens, 2))
        self.arrange(tr("From −log p to perplexity"), self.text_line(), body, *self.plot.controls)
        self.models.chosen.connect(self._choose)

    def present(self, screen: Screen, paths: Mapping[str, Path]) -> None:
        self._case = list(CASES).index(screen.view)
        self.models.setVisible(screen.view != "model")  # it would give a prediction away
        super().present(screen, paths)

    def refresh(self) -> None:
        self.work(_cases(self._path, self.text), self._show)

    def _show(self, cases: dict[str, Surprises]) -> None:
        self._cases = cases
        rows = [(tr(CASES[case]), own.cross_entropy, own.perplexity) for case, own in cases.items()]
        self.models.show_rows(rows, self._case)
        self._choose(self._case)

    def _choose(self, case: int) -> None:
        self._case, own = case, list(self._cases.values())[case]
        tokens, nats = own.tokens, own.nats.tolist()
        self.tokens.show_rows([(t, math.exp(-n), n) for t, n in zip(tokens, nats, strict=True)])
        mean, total = figure(own.cross_entropy), figure(sum(nats))
        self.sum.setText(
            tr(
                "Cross-entropy = {total} / {count} = {mean}.   Perplexity = exp({mean}) = "
                "{perplexity}.",
                total=total,
                count=len(tokens),
                mean=mean,
                perplexity=figure(own.perplexity),
            )
        )
        finite = np.r_[self._cases["model"].nats, self._cases["uniform"].nats]
        top, places = finite[np.isfinite(finite)].max(), np.arange(1, len(tokens) + 1)
        marks = [
            Mark(x, top, f"{visible(token)} ∞", True)
            if math.isinf(y)
            else Mark(x, y, visible(token))
            for x, y, token in zip(places.tolist(), nats, tokens, strict=True)
        ]
        level = (tr("mean {mean}", mean=mean), own.cross_entropy)
        levels = [level] if math.isfinite(own.cross_entropy) else []
        self.plot.draw([Series("", places, nats, 1, "dots")], levels, marks, y_range=(0, top))


def _cases(path: Path, text: str) -> Task[dict[str, Surprises]]:
    return (yield from cases_of(open_model(path).model, text))
