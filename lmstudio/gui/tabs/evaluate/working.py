"""A count model's working for one token."""

from lmstudio.base.arrays import Ints
from lmstudio.base.display import figure, visible
from lmstudio.base.language import tr
from lmstudio.gui.widgets.layout import label, panel, quiet_text
from lmstudio.gui.widgets.panels import View
from lmstudio.gui.widgets.table import Column, Table, number
from lmstudio.inference.model import TextModel
from lmstudio.inference.working import Follower, working_of
from lmstudio.models.protocol import HasCounts


class WorkingView(View):
    def __init__(self) -> None:
        super().__init__()
        self.formulas, self._context = label(wrap=True), quiet_text()
        change = tr("Smoothing takes from common tokens and inflates rare ones.")
        self.followers = Table(
            tr("Counts after the context"),
            Column(tr("Token"), visible),
            number(tr("Count"), width=6),
            number(tr("Unsmoothed"), figure, 7),
            number(tr("Smoothed"), figure, 7),
            number(tr("Change"), str, 6, change),
        )
        self.followers.spare = (4, 2)
        self.arrange(
            panel(self.formulas, self._context, self.followers), self.followers.export_button()
        )

    def show_token(self, model: TextModel, ids: Ints, position: int) -> None:
        if not isinstance(model.core, HasCounts):
            self.show_message(
                tr(
                    "A network has no counts to show. Train or choose an n-gram model to see "
                    "a probability worked out."
                )
            )
            return
        working = working_of(model, ids, position)
        self.formulas.setText("\n".join(working.formulas))
        self._context.setText(
            tr("What followed “{context}” in training:", context=working.context)
            if working.context
            else tr("With no context:")
        )
        rows = [(f.token, f.count, f.unsmoothed, f.smoothed, _change(f)) for f in working.followers]
        self.followers.show_rows(rows)
        self.show_content()


def _change(follower: Follower) -> str:
    if follower.count:
        return f"×{follower.smoothed / follower.unsmoothed:,.2f}"
    return tr("from 0") if follower.smoothed else ""
