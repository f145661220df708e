"""The tokens whose embeddings are nearest to one token's."""

from PySide6.QtWidgets import QLineEdit

from lmstudio.base.display import visible
from lmstudio.base.language import tr
from lmstudio.gui.state.jobs import Jobs
from lmstudio.gui.tabs.inspect.view import InspectView, Subject
from lmstudio.gui.widgets.kept import keep
from lmstudio.gui.widgets.layout import named, panel, quiet_text
from lmstudio.gui.widgets.table import Column, Table, number
from lmstudio.inference.inspection import nearest_tokens
from lmstudio.models.protocol import HasEmbeddings


class NeighboursView(InspectView):
    needs, shows_part = HasEmbeddings, False

    def __init__(self, jobs: Jobs) -> None:
        super().__init__(jobs)
        self.query = named(
            QLineEdit(placeholderText=tr("Click a token above, or type one here")), tr("Token")
        )
        cosine = tr("1 is the same direction, 0 unrelated.")
        columns = [Column(tr("Token"), visible), number(tr("Cosine"), "{:.3f}".format, help=cosine)]
        self.table = Table(tr("Nearest tokens"), *columns)
        self.title = quiet_text()
        self.table.setMaximumWidth(420)
        self.arrange(panel(self.query, self.title, self.table), self.table.export_button())
        self.query.textEdited.connect(self.invalidate)
        keep("inspect", token=self.query)

    def follow(self, subject: Subject) -> None:
        model = subject.inspection.model
        typed = model.encode(self.query.text(), closed=False)
        token = int(typed[-1] if len(typed) else subject.inspection.ids[subject.position])
        self.title.setText(
            tr(
                "Nearest to “{token}” by embedding. Tokens that are used alike end up "
                "close together.",
                token=visible(model.vocabulary.tokens[token]),
            )
        )
        self.table.show_rows(nearest_tokens(model, token))
