"""One recurrent step with all its numbers: as two products, and as one."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from PySide6.QtWidgets import QTextBrowser

from lmstudio.base.arrays import Floats
from lmstudio.base.display import visible
from lmstudio.base.language import tr
from lmstudio.base.tasks import as_task
from lmstudio.gui.lessons.exhibits.exhibit import Exhibit
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.theme import scaled_font, theme
from lmstudio.gui.widgets.layout import named, subscripted
from lmstudio.lessons.product import WorkedStep, last_step
from lmstudio.runs.saved import open_model

_TOKEN, _STATE, _BOTH = -0.3, 0.3, 0.0  # the heat of what comes from each: blue, orange, neither


class Product(Exhibit):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self.page = named(QTextBrowser(), tr("The numbers of one step"))
        self.page.setFont(scaled_font(1.1))
        self.arrange(tr("The step that reads the last character"), self.text_line(), self.page)
        theme().changed.connect(self.refresh)

    def refresh(self) -> None:
        path, text = self._path, self.text
        self.work(as_task(lambda: last_step(open_model(path).model, text)), self._show)

    def _show(self, step: WorkedStep) -> None:
        colours = [_TOKEN] * len(step.x) + [_STATE] * len(step.h)
        lines = [
            _product(
                _matrix(f"X_t (“{visible(step.token)}”)", step.x, _TOKEN),
                _matrix("W_xh", step.w_xh, _TOKEN),
                _matrix("X_t W_xh", step.x @ step.w_xh, _TOKEN),
            ),
            _product(
                _matrix("H_t−1", step.h, _STATE),
                _matrix("W_hh", step.w_hh, _STATE),
                _matrix("H_t−1 W_hh", step.h @ step.w_hh, _STATE),
            ),
            ["", "", "", "", _matrix(tr("The sum of the two"), step.two_products, _BOTH)],
        ]
        if self.asked.view == "one":
            lines.append(
                _product(
                    _matrix(tr("X_t beside H_t−1"), np.r_[step.x, step.h], [colours]),
                    _matrix(tr("W_xh on top of W_hh"), np.r_[step.w_xh, step.w_hh], np.c_[colours]),
                    _matrix(tr("The single product"), step.one_product, _BOTH),
                )
            )
        else:
            lines.append(["", "", "", "", _matrix("b_h", step.b_h, _BOTH)])
            lines.append(["", "", "", "", _matrix(tr("H_t = tanh(sum + b_h)"), step.new_h, _STATE)])
        cells = ("".join(f"<td valign=middle align=right>{c}</td>" for c in line) for line in lines)
        rows = "".join(f"<tr>{line}</tr>" for line in cells)
        self.page.setHtml(f"<table align=center cellpadding=3>{rows}</table>")


def _product(left: str, right: str, result: str) -> list[str]:
    return [left, "<br>×", right, "<br>=", result]


def _matrix(name: str, values: Floats, colours: ArrayLike) -> str:
    """`colours` is one for all the cells, or one for each row or column."""
    grid = np.atleast_2d(values)
    washes = np.broadcast_to(colours, grid.shape)
    rows = "".join(_row(*each) for each in zip(grid.tolist(), washes.tolist(), strict=True))
    title = f"<tr><td colspan={grid.shape[1]} align=center>{subscripted(name)}</td></tr>"
    return f"<table align=right cellspacing=1 cellpadding=1>{title}{rows}</table>"


def _row(values: Sequence[float], colours: Sequence[float]) -> str:
    cells = ""
    for value, colour in zip(values, colours, strict=True):
        heat = f"#{theme().heat(np.array(colour)).tobytes().hex()}"
        background = heat if colour else theme().colours.border
        cells += f"<td width=54 align=right bgcolor='{background}'>{value:z.2f}&nbsp;</td>"
    return f"<tr>{cells}</tr>"
