"""Which earlier places a memory recalls after one token, and what followed there."""

from lmstudio.base.display import percent, visible
from lmstudio.base.language import tr
from lmstudio.gui.widgets.layout import label, panel, quiet_text
from lmstudio.gui.widgets.panels import View
from lmstudio.gui.widgets.table import Column, Table, number
from lmstudio.inference.inspection import Inspection, recalled_places


class RecallView(View):
    def __init__(self) -> None:
        super().__init__()
        about = tr(
            "Click a token above. Earlier places that look like it to the network vote for what "
            "followed there."
        )
        self.shares = label(wrap=True)
        self.table = Table(
            tr("Recalled places"),
            number(tr("Vote"), percent, 7, tr("Its share of all the memory's votes.")),
            Column(tr("Earlier place"), right=True),
            Column(tr("What followed"), visible),
        )
        body = panel(quiet_text(about), self.shares, self.table, stretch=self.table)
        self.arrange(body, self.table.export_button())

    def show_token(self, inspection: Inspection, position: int) -> None:
        if not inspection.recall:
            return
        network, counts, memory = map(percent, inspection.recall.weights[position])
        self.shares.setText(
            tr(
                "After “{token}” the next token is decided by the network {network}, counts "
                "{counts} and the memory {memory}.",
                token=visible(inspection.spans[position].token),
                network=network,
                counts=counts,
                memory=memory,
            )
        )
        self.table.show_rows(recalled_places(inspection, position))
