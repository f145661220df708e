"""A bigram model as a Markov chain: its transition matrix, and where k steps lead."""

import numpy as np
from PySide6.QtWidgets import QLineEdit

from lmstudio.base.display import counted, percent, visible
from lmstudio.base.language import tr
from lmstudio.gui.widgets.heat_map import HeatMap
from lmstudio.gui.widgets.layout import (
    Offer,
    beside,
    fields,
    label,
    named,
    panel,
    quiet_text,
    slider,
)
from lmstudio.gui.widgets.panels import View
from lmstudio.gui.widgets.table import Column, Table, number
from lmstudio.inference.model import TextModel
from lmstudio.inference.working import transition_matrix
from lmstudio.models.protocol import HasCounts


class Chain(View):
    def __init__(self, make_one: Offer) -> None:
        super().__init__()
        self._make_one = make_one
        self._model: TextModel | None = None
        self._tokens: list[str] = []
        self.matrix = HeatMap(tr("Transition matrix"))
        self.token = named(QLineEdit(placeholderText=tr("or click a row")), tr("Starting token"))
        self.steps = slider(
            tr("Steps ahead"),
            tr("How many tokens ahead. Every path in between is summed, so the answer is exact."),
            1,
            20,
        )
        self.steps.setValue(2)
        self.steps.setPageStep(1)
        overall = tr("With no context. The chain settles here as k grows.")
        self.table = Table(
            tr("Distribution k tokens on"),
            Column(tr("Token"), visible),
            number(tr("After k"), percent, 6),
            number(tr("Overall"), percent, 6, overall),
        )
        self._title = label(role="heading", wrap=True)
        about = quiet_text(tr("Each row is a token, and its colours show what comes next."))
        left = panel(about, self.matrix, stretch=self.matrix)
        form = fields((tr("Start at"), self.token), (tr("Steps, k"), self.steps))
        body = beside((left, 4), (panel(form, self._title, self.table), 3))
        self.arrange(body, *self.matrix.controls, self.table.export_button())
        self.matrix.picked.connect(lambda row, _: self.token.setText(visible(self._tokens[row])))
        self.token.textChanged.connect(self._follow)
        self.steps.valueChanged.connect(self._follow)

    def set_model(self, model: TextModel) -> None:
        self._model = model
        self.invalidate()

    def refresh(self) -> None:
        model = self._model
        if not model or not isinstance(model.core, HasCounts) or model.core.order != 2:
            self._tokens = []
            self.show_message(
                tr(
                    "A bigram model is a Markov chain, whose future can be worked out "
                    "exactly. Choose an n-gram model of order 2."
                ),
                self._make_one,
            )
            return
        self.show_content()
        tokens, values = transition_matrix(model)
        self._tokens = tokens

        def describe(a: int, b: int) -> str:
            return f"P({visible(tokens[b])} | {visible(tokens[a])}) = {percent(values[a, b])}"

        scale = float(np.quantile(values, 0.98)) or 1
        self.matrix.show_values(values, scale, tokens, tokens, describe)
        self._follow()

    def _follow(self) -> None:
        model, typed = self._model, self.token.text()
        if not model or not self._tokens or not isinstance(model.core, HasCounts):
            return
        shown = {visible(token): token for token in self._tokens}
        ids = (
            model.vocabulary.encode([shown.get(typed, self._tokens[0])])
            if typed in shown or not typed
            else model.encode(typed, closed=False)
        )
        start, k = int(ids[-1]) if len(ids) else 0, self.steps.value()
        after, names = model.core.after_steps(start, k), model.vocabulary.tokens
        steps, token = counted(k, "token"), visible(names[start])
        self._title.setText(tr("Exactly {tokens} after {start}", tokens=steps, start=token))
        likeliest, overall = np.argsort(-after)[:100], model.core.unigram
        self.table.show_rows([(names[n], float(after[n]), float(overall[n])) for n in likeliest])
