"""One prefix and seed, under several temperatures or models."""

import dataclasses
import math
import time
from collections.abc import Generator, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLineEdit

from lmstudio.base.language import tr
from lmstudio.base.settings import describe
from lmstudio.base.tasks import Progress
from lmstudio.gui.state.registry import Entry
from lmstudio.gui.tabs.generate.controls import describe_sampling
from lmstudio.gui.tabs.generate.prefix_view import PrefixView, read_only_page, show_sample
from lmstudio.gui.tabs.generate.writer import Writer
from lmstudio.gui.theme import scaled_font
from lmstudio.gui.widgets.layout import label, named, panel, quiet_text, row
from lmstudio.gui.widgets.model_picker import ModelTicks
from lmstudio.inference.sampling import SampleSettings, Token, continue_text
from lmstudio.runs.saved import SavedModel

_COLUMNS = 4
_UPDATE_EVERY = 0.1  # seconds; a pretrained model writes slowly enough to be watched
_Column = tuple[str, str, str]  # title, prefix and continuation


class SideBySide(PrefixView):
    def __init__(self, writer: Writer, others: ModelTicks) -> None:
        super().__init__(writer)
        self._others = others
        about = tr(
            "Up to four temperatures, with spaces between. Tick models on the left "
            "to compare those instead."
        )
        self.temperatures = named(QLineEdit("0.3 0.8 1.3"), tr("Temperatures"), about)
        self.temperatures.setMaximumWidth(130)
        self._temperatures_name = label(tr("Temperatures"))
        self.titles = [quiet_text() for _ in range(_COLUMNS)]
        self.pages = [read_only_page() for _ in range(_COLUMNS)]
        self._columns = [
            panel(title, page, gap=2) for title, page in zip(self.titles, self.pages, strict=True)
        ]
        for page in self.pages:
            page.setFont(scaled_font(1.15))
        top = row(self.prefix, self._temperatures_name, self.temperatures)
        self.arrange(panel(top, row(*self._columns, gap=14)))
        self.temperatures.editingFinished.connect(self.invalidate)
        others.changed.connect(self.invalidate)

    def refresh(self) -> None:
        if saved := self._registry.model:
            others, prefix = self._others.entries, self.prefix.text()
            for control in (self.temperatures, self._temperatures_name):
                control.setVisible(not others)
            task = _compare(saved, others, self.temperatures.text(), prefix, self.settings())
            self._jobs.start(self, task, event=self._show)

    def enlarge(self, factor: float) -> None:
        for title, page in zip(self.titles, self.pages, strict=True):
            title.setFont(scaled_font(factor))
            # Two lines each, so that the pages start level even where one title wraps.
            title.setMinimumHeight(2 * title.fontMetrics().lineSpacing() * (factor > 1))
            title.setAlignment(Qt.AlignmentFlag.AlignBottom)
            page.setFont(scaled_font(1.15 * factor))
        self.prefix.setFont(scaled_font(factor))

    def _show(self, found: list[_Column]) -> None:
        for place, holder in enumerate(self._columns):
            holder.setVisible(place < len(found))
        for title, page, (name, prefix, text) in zip(self.titles, self.pages, found, strict=False):
            title.setText(name)
            if page.text != prefix + text:
                show_sample(page, prefix, text)


def _compare(
    saved: SavedModel, others: Sequence[Entry], typed: str, prefix: str, settings: SampleSettings
) -> Generator[Progress | list[_Column], None, None]:
    """Yields the columns as they grow."""
    if others:
        yield Progress(tr("Loading the models"))
        models = [saved, *(entry.load() for entry in others[: _COLUMNS - 1])]
        cases = [(model.origin.name, model, settings) for model in models]
    else:
        values = describe(SampleSettings)["temperature"].parse_list(typed)[:_COLUMNS]
        varied = [dataclasses.replace(settings, temperature=value) for value in values]
        cases = [
            (describe_sampling(each).capitalize(), saved, each) for each in varied or [settings]
        ]
    found = [(name, each.model.tokenizer.trimmed(prefix), "") for name, each, _ in cases]
    updated = time.monotonic()
    for place in sorted(range(len(cases)), key=lambda n: cases[n][1].model.size):  # quickest first
        (_, each, own), (name, begun, text) = cases[place], found[place]
        # A pretrained model's tokens are longer, so it stops at the length of the other texts.
        enough = max(len(column[2]) for column in found) if others else 0
        for count, event in enumerate(continue_text(each.model, begun, own)):
            text += event.text if isinstance(event, Token) else ""
            found[place] = (name, begun, text)
            if each.model.architecture.pretrained and len(text) >= (enough or math.inf):
                break
            if time.monotonic() - updated > _UPDATE_EVERY:
                updated = time.monotonic()
                yield Progress(tr("Writing"), count / max(own.length, 1))
                yield found.copy()
    yield found
