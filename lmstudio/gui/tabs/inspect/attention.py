"""What each token attends to, for one layer and head."""

from functools import partial

import numpy as np

from lmstudio.base.display import percent, visible
from lmstudio.base.language import tr
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.tabs.inspect.view import Colouring, InspectView, Subject
from lmstudio.gui.widgets.heat_map import HeatMap
from lmstudio.gui.widgets.kept import keep
from lmstudio.gui.widgets.layout import Choice, panel, quiet_text
from lmstudio.inference.inspection import Attention, attention_of
from lmstudio.models.protocol import HasAttention

_ROWS, _COLUMNS = 16, 48  # of the map: as many as keep their labels on a small screen


class AttentionView(InspectView):
    needs, shows_part = HasAttention, False

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self.attention: Attention | None = None
        self._first_row = 0
        self.layer = Choice(tr("Layer"), tr("Which of the stacked layers to look at.")).fitted()
        self.head = Choice(tr("Head"), tr("Each head of a layer attends in its own way.")).fitted()
        self.map = HeatMap(tr("Attention"))
        about = tr(
            "Each row is a token, and its colours show how it shares out its attention among the "
            "tokens up to itself. The map follows the token that you click in the text."
        )
        body = panel(quiet_text(about), self.map, stretch=self.map)
        self.arrange(body, self.layer, self.head, *self.map.controls)
        self.layer.activated.connect(self.invalidate)
        self.head.activated.connect(self.redraw)
        self.map.picked.connect(self._pick)
        keep("inspect.attention", layer=self.layer, head=self.head)

    def read(self, subject: Subject) -> None:
        core, self.attention = subject.inspection.model.core, None
        assert isinstance(core, HasAttention)
        self.layer.offer({n: tr("Layer {n}", n=n + 1) for n in core.attention_layers})
        attend = partial(attention_of, subject.inspection, self.layer.value)
        self._jobs.call(self, attend, self._adopt)

    def colouring(self, subject: Subject) -> Colouring | None:
        if not (attention := self.attention) or attention.inspection is not subject.inspection:
            return None
        spans, lead = subject.inspection.spans, attention.lead
        shares = attention.of_head(self.head.value, lead + subject.position)[lead:]
        token, most = spans[subject.position].token, float(shares.max()) or 1.0
        return Colouring(
            tr("orange: what “{token}” attends to", token=visible(token)),
            lambda n: (1, 0.7 * float(shares[n]) / most),
            lambda n: describe_share(token, spans[n].token, shares[n]),
        )

    def follow(self, subject: Subject) -> None:
        if not (attention := self.attention):
            return
        tokens, row = attention.tokens, attention.lead + subject.position
        stop = min((row // _ROWS + 1) * _ROWS, len(tokens))
        width = min(max(self.width() // self.fontMetrics().height() - 6, _ROWS), _COLUMNS)
        rows, columns = slice(max(stop - _ROWS, 0), stop), slice(max(stop - width, 0), stop)
        shares = attention.of_head(self.head.value, rows)[:, columns]
        self._first_row = rows.start

        def describe(down: int, across: int) -> str:
            return describe_share(tokens[rows][down], tokens[columns][across], shares[down, across])

        self.map.chosen = (row - rows.start, row - columns.start)
        scale = float(np.quantile(shares.max(axis=1), 0.8)) or 1.0
        self.map.show_values(shares, scale, tokens[rows], tokens[columns], describe)

    def _adopt(self, attention: Attention) -> None:
        if attention.inspection is (self.subject and self.subject.inspection):
            self.attention = attention
            heads = {n: tr("Head {n}", n=n + 1) for n in range(len(attention.shares))}
            self.head.offer({None: tr("Mean of heads")} | heads)
            self.redraw()

    def _pick(self, row: int) -> None:
        if self.attention:
            self.token_picked.emit(self._first_row + row - self.attention.lead)


def describe_share(token: str, other: str, share: float) -> str:
    return tr(
        "“{token}” gives {share} of its attention to “{other}”",
        token=visible(token),
        share=percent(share),
        other=visible(other),
    )
