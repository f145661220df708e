"""What each token attends to, by the selected head."""

import numpy as np

from lmstudio.base.language import tr
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.tabs.inspect.transformer_view import (
    TransformerView,
    describe_share,
    is_held,
    selected,
)
from lmstudio.gui.tabs.inspect.view import Subject
from lmstudio.gui.widgets.heat_map import HeatMap
from lmstudio.gui.widgets.layout import label, panel, quiet_text
from lmstudio.inference.blocks import PAGE, Stretch, page_of

_COLUMNS = 48  # the most that keep their labels on a small screen


class AttentionView(TransformerView):
    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self._first_row = 0
        self.map, self.title = HeatMap(tr("Attention")), label(role="heading")
        about = tr(
            "Each row is a token, and its colours show how it shares out its attention among the "
            "tokens up to itself. The map follows the token that you click in the text."
        )
        body = panel(self.title, self.map, quiet_text(about), gap=4, stretch=self.map)
        self.arrange(body, *self.map.controls)
        self.map.picked.connect(lambda row: self.pick(self._first_row + row))

    def draw(self, subject: Subject, stretch: Stretch) -> None:
        (layer, _, head), position = selected(subject), subject.position
        rows = page_of(position, stretch.positions.stop)
        if (heads := stretch.attention(layer, rows)) is None:
            self.show_message(
                f"{tr('This layer has no attention to show.')} {tr('Choose another.')}"
            )
            return
        width = min(max(self.width() // self.fontMetrics().height() - 6, PAGE), _COLUMNS)
        columns = range(max(rows.stop - width, 0), rows.stop)
        shares = (heads.mean(axis=0) if head is None else heads[head])[:, columns]
        down, across = ([subject.inspection.spans[n].token for n in ns] for ns in (rows, columns))
        which = tr("Mean of heads") if head is None else tr("Head {n}", n=head + 1)
        title = [tr("Layer {n}", n=layer + 1), which]
        if head is not None and is_held(subject, layer, head):
            title.append(tr("held, so it brings nothing from where it looks"))
        self.title.setText(" · ".join(title))
        self._first_row = rows.start
        self.map.chosen = (position - rows.start, position - columns.start)
        scale = float(np.quantile(shares.max(axis=1), 0.8)) or 1.0
        self.map.show_values(
            shares,
            scale,
            down,
            across,
            lambda y, x: describe_share(down[y], across[x], shares[y, x]),
        )
        self.show_content()
