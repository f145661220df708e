"""One sentence, word by word, under several models."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from lmstudio.base.arrays import Floats
from lmstudio.base.language import mark, tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.gui.lessons.exhibits.exhibit import Exhibit
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.widgets.layout import beside
from lmstudio.gui.widgets.plot import Plot, Series
from lmstudio.gui.widgets.table import Column, Table, number
from lmstudio.lessons.surprise import bits_by_word, words_of
from lmstudio.runs.saved import open_model

LADDER = {
    "trigram": mark("Trigram"),
    "tanh": mark("RNN"),
    "lstm": mark("LSTM"),
    "transformer": mark("Transformer"),
    "pretrained": mark("Pretrained"),
}


class OneSentence(Exhibit):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        columns = [number(tr(name), "{:.1f}".format, 4) for name in LADDER.values()]
        self.table = Table(tr("Bits for each word"), Column(tr("Word")), *columns)
        self.plot = Plot(tr("Bits so far"))
        self.plot.set_axes(tr("Words read"), tr("Bits so far"))
        self.plot.across.whole = True
        body = beside((self.table, 3), (self.plot, 2))
        controls = (self.table.export_button(), *self.plot.controls)
        self.arrange(tr("Bits of surprise at each word"), self.text_line(), body, *controls)

    def refresh(self) -> None:
        text = self.text
        self.work(_bits(self._paths, text), lambda found: self._show(words_of(text), found))

    def _show(self, words: list[str], found: dict[str, Floats]) -> None:
        columns = []
        for place, key in enumerate(LADDER, 1):
            self.table.setColumnHidden(place, key not in found)
            own = found[key].tolist() if key in found else []
            columns.append([*own, sum(own)] if own else [None] * (len(words) + 1))
        names = [*map(str.strip, words), tr("In all")]
        self.table.show_rows(list(zip(names, *columns, strict=True)), selected=len(words))
        read = np.arange(len(words) + 1)
        series = [
            Series(tr(LADDER[key]), read, np.r_[0, bits.cumsum()], colour)
            for colour, (key, bits) in enumerate(found.items())
        ]
        self.plot.draw(series)


def _bits(paths: Mapping[str, Path], text: str) -> Task[dict[str, Floats]]:
    found = {}
    for key, path in paths.items():
        yield Progress(tr("Scoring"))
        found[key] = yield from bits_by_word(open_model(path).model, text)
    return found
