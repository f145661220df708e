"""The sampling settings, which every view of the tab shares."""

import dataclasses
import secrets

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from lmstudio.base.errors import StudioError
from lmstudio.base.language import mark, tr, translated
from lmstudio.base.settings import describe
from lmstudio.gui.widgets.form import Form
from lmstudio.gui.widgets.kept import keep
from lmstudio.gui.widgets.layout import Choice, column, label, tick
from lmstudio.inference.sampling import SampleSettings

# In characters a second.
PACES = {6: mark("Slow"), 30: mark("Reading speed"), 120: mark("Quick"), 5000: mark("At once")}


class Controls(QWidget):
    changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.settings = SampleSettings()  # the last valid ones
        sliders = {"temperature": (0, 2, 0.05), "top_k": (0, 40, 1), "top_p": (0, 1, 0.01)}
        self.form = Form(SampleSettings, list(describe(SampleSettings)), sliders=sliders)
        self.pace_choice = Choice(tr("Pace"), tr("How fast the text appears."), translated(PACES))
        self.pace_choice.choose(120)
        self.pace: int = self.pace_choice.value  # a plain number, which the writing thread reads
        self.coloured = tick(
            tr("Colour by probability"),
            tr("The less likely the model found a token, the deeper its orange."),
        )
        self.setLayout(column(label(tr("Sampling"), "heading"), self.form, gap=6))
        keep("generate", pace=self.pace_choice, coloured=self.coloured)
        self.form.keep("generate", "sampling").changed.connect(self._adopt)
        self.pace_choice.currentIndexChanged.connect(self._adopt)
        self.coloured.toggled.connect(self.changed)

    def show_settings(self, settings: SampleSettings) -> None:
        if settings != self.settings:
            self.form.set_values(vars(settings))
            self._adopt()

    def seeded(self) -> SampleSettings:
        """With a seed filled in, so that any sample can be written again."""
        settings = SampleSettings(**self.form.values())
        if settings.seed is not None:
            return settings
        return dataclasses.replace(settings, seed=secrets.randbelow(100_000))

    def change_temperature(self, by: float) -> None:
        temperature = round(self.settings.temperature + by, 2)
        self.form.fields["temperature"].choose(min(max(temperature, 0), 100))

    def _adopt(self) -> None:
        self.pace = self.pace_choice.value
        try:
            self.settings = SampleSettings(**self.form.values())
        except StudioError:
            return  # the form is saying why
        self.changed.emit()


def describe_sampling(settings: SampleSettings) -> str:
    cuts = f", top-k {settings.top_k}" if settings.top_k else ""
    cuts += f", top-p {settings.top_p:g}" if settings.top_p < 1 else ""
    return tr("temperature {temperature:g}{cuts}, seed {seed}", cuts=cuts, **vars(settings))
