"""The curves of the ticked runs."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from PySide6.QtWidgets import QWidget

from lmstudio.base.arrays import Floats
from lmstudio.base.display import figure
from lmstudio.base.language import mark, tr, translated
from lmstudio.base.settings import describe
from lmstudio.gui.widgets.layout import Choice, Offer, panel
from lmstudio.gui.widgets.panels import View
from lmstudio.gui.widgets.plot import Mark, Plot, Series
from lmstudio.runs.comparisons import Trend, trend_of
from lmstudio.runs.saved import Run
from lmstudio.training.settings import TrainSettings

_POINTS = 150  # drawing more would take processor time from the training
AXES = {"seconds": mark("Seconds"), "step": mark("Steps"), "epoch": mark("Epochs")}
_SCALES: dict[str, Callable[[Any], Any]] = {
    "perplexity": lambda loss: np.exp(np.minimum(loss, 100)),
    "loss": lambda loss: loss,
    "bits": lambda loss: loss / math.log(2),
}
_TITLES = {
    "perplexity": mark("Perplexity"),
    "loss": mark("Loss, nats per token"),
    "bits": mark("Bits per token"),
}
_OTHERS = {
    "gradient_norm": mark("Gradient norm"),
    "learning_rate": mark("Learning rate"),
    "tokens_per_second": mark("Tokens per second"),
}


def _column(run: Run, axis: str, field: str) -> tuple[Floats, Floats]:
    pairs = [
        (getattr(p, axis), value) for p in run.history() if (value := getattr(p, field)) is not None
    ]
    x, y = np.array(pairs, float).reshape(-1, 2).T
    if len(x) <= _POINTS:
        return x, y
    # Average the points in bins, which are narrower early on, where the curve falls fastest.
    edges = np.unique((np.linspace(0, 1, _POINTS, endpoint=False) ** 1.5 * len(x)).astype(int))
    sizes = np.diff(edges, append=len(x))
    if field == "gradient_norm":  # a mean would hide its spikes
        return np.add.reduceat(x, edges) / sizes, np.maximum.reduceat(y, edges)
    return np.add.reduceat(x, edges) / sizes, np.add.reduceat(y, edges) / sizes


class Curves(View):
    def __init__(self, start: Offer, below: QWidget) -> None:
        super().__init__()
        self._start = start
        self._runs: Sequence[tuple[Run, int]] = ()
        self._focus: Run | None = None
        self.plot = Plot(tr("Training curves"))
        quantities = {"perplexity": tr("Perplexity"), "loss": tr("Loss"), "bits": tr("Bits")}
        self.quantity = Choice(
            tr("Quantity"),
            tr("Perplexity, loss and bits are one measure on three scales; lower is better."),
            quantities | translated(_OTHERS),
        ).fitted()
        self.axis = Choice(
            tr("Horizontal axis"),
            tr("What runs along the bottom. By setting is for runs that differ in one setting."),
            {"seconds": tr("by seconds"), "step": tr("by steps"), "epoch": tr("by epochs")}
            | {"setting": tr("by setting")},
        ).fitted()
        body = panel(self.plot, below, gap=4, stretch=self.plot)
        self.arrange(body, self.quantity, self.axis, *self.plot.controls)
        self.quantity.currentIndexChanged.connect(self.invalidate)
        self.axis.currentIndexChanged.connect(self.invalidate)

    def show_runs(self, runs: Sequence[tuple[Run, int]], focus: Run | None) -> None:
        """Runs with their colours. The level lines and the mark belong to `focus`."""
        self._runs, self._focus = runs, focus
        self.invalidate()

    def refresh(self) -> None:
        if not self._runs or not self._focus:
            words = tr(
                "Train a model on the open text and watch its perplexity fall, or tick an "
                "earlier run below."
            )
            self.show_message(words, self._start)
            return
        self.show_content()
        by_setting = self.axis.value == "setting"
        axis, focus = "step" if by_setting else self.axis.value, self._focus
        across, self.plot.note = self.plot.across, ""
        across.names, across.only, across.picture = None, (), None
        if by_setting and self.quantity.value in _SCALES:
            if trend := trend_of([run for run, _ in self._runs]):
                self._draw_trend(trend)
                return
            self.plot.note = tr("By steps, until two runs that differ in one setting have ended.")
        budget = focus.manifest.plan.budget
        ends = [
            getattr(run.manifest.history[-1], axis) for run, _ in self._runs if run.manifest.history
        ]
        if focus.manifest.status == "training" and budget.unit.startswith(axis):
            ends.append(budget.end)
        x_range = (0, max(ends, default=0) or 1)
        across.whole = axis == "step"
        if self.quantity.value in _SCALES:
            self._draw_losses(focus, axis, x_range)
        else:
            field, clip = self.quantity.value, focus.manifest.plan.clip
            self.plot.set_axes(tr(AXES[axis]), tr(_OTHERS[field]), log_y=field == "gradient_norm")
            series = [
                Series(run.name, *_column(run, axis, field), colour) for run, colour in self._runs
            ]
            if field == "gradient_norm":
                limit = tr("clipped above {clip:g}", clip=clip)
                if any(run.manifest.plan.clip != clip for run, _ in self._runs):
                    limit = tr("limit of “{name}” only: {clip:g}", name=focus.name, clip=clip)
                self.plot.draw(series, [(limit, clip)] if clip else [], x_range=x_range)
            else:
                top = max((each.y.max() for each in series if len(each.y)), default=1)
                self.plot.draw(series, x_range=x_range, y_range=(0, top))

    def _draw_trend(self, trend: Trend) -> None:
        declared, quantity = describe(TrainSettings)[trend.setting], self.quantity.value
        plot, x, x_range = self.plot, np.array(trend.values), None
        if trend.is_quantity:
            plot.across.only = trend.values
        else:
            values = list(dict.fromkeys(trend.values))
            plot.across.names = [str(declared.shown(value)) for value in values]
            x, x_range = np.array(list(map(values.index, trend.values))), (-0.5, len(values) - 0.5)
        style = "dots" if trend.is_quantity else "spots"
        held_out, training = (
            _SCALES[quantity](np.array(losses, float))
            for losses in (trend.held_out, trend.training)
        )
        series = [Series(tr("Held-out text"), x, held_out, 0, style)]
        if np.isfinite(training).any():  # a count model has none
            series.append(Series(tr("Training text, at the end"), x, training, 1, style))
        best = int(np.nan_to_num(held_out, nan=np.inf).argmin())
        marks = [Mark(x[n], held_out[n], figure(held_out[n]), n == best) for n in range(len(x))]
        marks.sort(key=lambda mark: not mark.ringed)
        log_y = quantity == "perplexity"
        plot.set_axes(declared.label, tr(_TITLES[quantity]), trend.is_geometric, log_y)
        plot.draw(series, marks=marks, x_range=x_range)

    def _draw_losses(self, focus: Run, axis: str, x_range: tuple[float, float]) -> None:
        scale, alone = _SCALES[self.quantity.value], len(self._runs) == 1
        series, losses, settled = [], [], []
        for run, colour in self._runs:
            manifest = run.manifest
            train_x, train = _column(run, axis, "train_loss")
            valid_x, valid = _column(run, axis, "valid_loss")
            if not manifest.plan.architecture.trainable and manifest.best.valid_loss is not None:
                valid_x, valid = np.array(x_range, float), np.full(2, manifest.best.valid_loss)
            if len(train):
                name = tr("Training text") if alone else ""
                series.append(Series(name, train_x, scale(train), 1 if alone else colour, "faint"))
            name = tr("Held-out text") if alone and manifest.history else run.name
            if len(valid) or not alone:
                series.append(Series(name, valid_x, scale(valid), 0 if alone else colour))
            losses += [*train, *valid]
            settled += [*valid[valid_x >= 0.08 * x_range[1]], *valid[-1:]]
        if not alone:
            series.append(Series(tr("thin: training text"), [], [], "quiet", "faint"))
        # A pretrained model starts far below the counting lines, which would flatten its fall.
        lines = () if focus.manifest.plan.architecture.pretrained else focus.baselines
        baselines = [focus.baseline_loss(baseline) for baseline in lines]
        # The axis ends just above a uniform guess, so that a diverged run does not flatten the
        # rest. With several runs it leaves out the first steps too, where they all look alike.
        ceiling = math.log(focus.manifest.plan.architecture.vocabulary) + 1
        in_view = losses + baselines if alone else settled or losses
        high = min(max(in_view, default=ceiling), ceiling)
        low = min([*losses, *baselines * alone, high])
        best, marks = focus.manifest.best, []
        loss = focus.on_all(best.step, best.valid_loss)
        if loss is not None and best.step and focus.manifest.history:
            name = tr("best {value}", value=figure(scale(loss)))
            name = figure(scale(loss)) if focus.manifest.plan.keeps_last else name
            marks.append(Mark(getattr(best, axis), scale(loss), name, True))
        heights = [(line.title, scale(loss)) for line, loss in zip(lines, baselines, strict=True)]
        levels = [(f"{name}  {figure(height)}", height) for name, height in heights]
        in_part = focus.manifest.validation_tokens < focus.manifest.corpus.valid_tokens
        if in_part and not focus.is_scored:
            self.plot.note = tr("Until the run ends, scored on a part of the held-out text.")
        quantity = self.quantity.value
        self.plot.set_axes(tr(AXES[axis]), tr(_TITLES[quantity]), log_y=quantity == "perplexity")
        self.plot.draw(series, levels, marks, x_range, (scale(low), scale(high)))
