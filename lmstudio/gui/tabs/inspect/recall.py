"""Which earlier places a memory recalls after one token, and what followed there."""

import numpy as np

from lmstudio.base.display import percent, visible
from lmstudio.base.language import tr
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.tabs.inspect.view import Colouring, InspectView, Subject
from lmstudio.gui.widgets.layout import label, panel, quiet_text
from lmstudio.gui.widgets.table import Column, Table, number
from lmstudio.inference.inspection import recalled_places
from lmstudio.models.protocol import Recalls


class RecallView(InspectView):
    needs = Recalls

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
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

    def follow(self, subject: Subject) -> None:
        inspection, position = subject.inspection, subject.position
        assert inspection.recall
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

    def colouring(self, subject: Subject) -> Colouring:
        """A place is the token before the one that it votes for."""
        assert subject.inspection.recall
        spans, votes = subject.inspection.spans, subject.inspection.recall.votes[subject.position]
        places, most = np.append(votes[1:], 0), float(votes.max()) or 1.0

        def describe(n: int) -> str:
            if not places[n]:
                return ""
            token = visible(spans[n + 1].token)
            return tr("{share} of the votes, for “{token}”", share=percent(places[n]), token=token)

        return Colouring(
            tr("orange: recalled; underlined: what followed"),
            lambda n: (1, 0.7 * float(places[n]) / most),
            describe,
            lambda n: 0 if votes[n] > most / 4 else None,
        )
