"""The noisy sine, and what a small network predicts of it."""

from collections.abc import Mapping
from pathlib import Path

from lmstudio.base.errors import StudioError
from lmstudio.base.language import mark, tr, translated
from lmstudio.base.settings import describe
from lmstudio.gui.lessons.exhibits.exhibit import Exhibit
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.widgets.form import Form
from lmstudio.gui.widgets.kept import keep
from lmstudio.gui.widgets.layout import Choice, holding, row
from lmstudio.gui.widgets.plot import Plot, Series
from lmstudio.lessons.sine import (
    HORIZONS,
    LENGTH,
    TIMES,
    TRAINED,
    Forecaster,
    SineSettings,
    fit_sine,
)
from lmstudio.lessons.worksheet import Screen

_VIEWS = {
    "one_step": mark("One step ahead"),
    "unaided": mark("Its own predictions"),
    "horizons": mark("k steps"),
}


class Sine(Exhibit):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self.forms = {name: Form(SineSettings, [name]) for name in describe(SineSettings)}
        self.view = Choice(
            tr("Show"), tr("How far ahead the network predicts."), translated(_VIEWS)
        ).fitted()
        self.plot = Plot(tr("Predictions of a noisy sine"))
        self.plot.set_axes(tr("Time t"), tr("Value"))
        self.plot.bands = [(tr("Learnt from"), 0, TRAINED), (tr("Never seen"), TRAINED, LENGTH)]
        top = holding(row(*self.forms.values(), gap=24))
        self.arrange(tr("A noisy sine"), top, self.plot, self.view, *self.plot.controls)
        for name, form in self.forms.items():
            form.changed.connect(self.refresh)
            keep("lessons.sine", **{name: form.fields[name]})
        self.view.activated.connect(self.refresh)

    def present(self, screen: Screen, paths: Mapping[str, Path]) -> None:
        self.view.choose(screen.view)
        super().present(screen, paths)

    def refresh(self) -> None:
        try:
            settings = SineSettings(**{n: form.values()[n] for n, form in self.forms.items()})
        except StudioError:
            return  # the form is saying why
        self.work(fit_sine(settings), self._show)

    def _show(self, sine: Forecaster) -> None:
        self.forecaster = sine
        horizons = HORIZONS if self.view.value == "horizons" else (1,)
        series = [Series(tr("The data"), TIMES, sine.series, "disabled", "points")]
        for colour, k in enumerate(horizons):
            predicted = sine.ahead(k)
            name = tr("k = {k}: error {error:.3g}", k=k, error=sine.error(predicted))
            series.append(Series(name, TIMES, predicted, colour))
        if self.view.value == "unaided":
            name = tr("Fed its own predictions: error {error:.3g}", error=sine.error(sine.unaided))
            series.append(Series(name, TIMES, sine.unaided, 1))
        reach = float(abs(sine.series).max())  # a runaway prediction must not flatten the rest
        self.plot.draw(series, y_range=(-reach, reach))
