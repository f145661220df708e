"""A look inside a network as it reads. A view is offered if the model has what it shows."""

from functools import partial

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QSizePolicy

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.tabs.inspect.chooser import PartChooser
from lmstudio.gui.tabs.inspect.finder import Finder
from lmstudio.gui.tabs.inspect.view import Subject
from lmstudio.gui.tabs.inspect.views import VIEWS
from lmstudio.gui.widgets.errors import worded
from lmstudio.gui.widgets.grouped_switch import GroupedSwitch
from lmstudio.gui.widgets.kept import Kept, keep
from lmstudio.gui.widgets.layout import RIGHT, above, allow, label, panel, row, section, tool
from lmstudio.gui.widgets.model_picker import ModelPicker, ModelTicks
from lmstudio.gui.widgets.panels import Card, Page, debounced, view_of
from lmstudio.gui.widgets.token_text import Marks, TokenText, span_places
from lmstudio.inference.inspection import TOKEN_LIMIT, Inspection, inspect_text, parts_of
from lmstudio.runs.saved import SavedModel


class InspectTab(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._registry, self._jobs = workspace.registry, workspace.jobs
        self._saved: SavedModel | None = None
        self.inspection: Inspection | None = None
        self.subject: Subject | None = None
        self.position = 10
        self.editor = TokenText(tr("Text to inspect"), 1.3)
        self.chooser, self.finder = PartChooser(), Finder(self._jobs, self.editor)
        self.others = ModelTicks(self._registry, "inspect")
        self._ticked = self.others.entries
        self._rivals = section(tr("Compare with"), self.others, gap=4)
        self._inside = section(tr("Selected part"), self.chooser, self.finder)
        self.view = {key: kind(self._jobs) for g in VIEWS.values() for key, (_, kind) in g.items()}
        self.views = GroupedSwitch(
            {
                tr(group): {key: (tr(title), self.view[key]) for key, (title, _) in views.items()}
                for group, views in VIEWS.items()
            }
        )
        self.body = view_of(self.views)
        self.back = tool("left", partial(self.step, -1), tr("One token back (Alt+Left)"))
        self.forward = tool("right", partial(self.step, 1), tr("One token on (Alt+Right)"))
        self._key = label(role="quiet")
        self._key.setAlignment(RIGHT)
        self._key.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._text_card = Card(
            tr("Text: the first {count:,} tokens", count=TOKEN_LIMIT), self.editor
        )
        top = row(self.views.groups, self._key, self.back, self.forward, stretch=self._key)
        cards = above((self._text_card, 1), (self.body, 5))
        settings = (ModelPicker(self._registry), self._inside, self._rivals)
        self.arrange([*settings], [], panel(top, cards, gap=6, stretch=cards))
        self._text_card.header.hide()
        self._rivals.hide()
        self._connect()

    def _connect(self) -> None:
        self.editor.textChanged.connect(debounced(self, 120, self.invalidate).start)
        self._registry.model_changed.connect(self.invalidate)
        self.editor.token_clicked.connect(self.go_to)
        self.finder.found.connect(self.chooser.choose)
        self.chooser.changed.connect(self._present)
        self.others.changed.connect(self._take_rivals)
        self.views.switched.connect(self._dress)
        for view in self.view.values():
            view.token_picked.connect(self.go_to)
            view.part_picked.connect(self.chooser.choose)
            view.view_wanted.connect(self.views.restore)
            view.recoloured.connect(self._dress)
        keep("inspect", view=self.views, text=self.editor)
        Kept("inspect.position.view", self.editor, lambda: self.position, self._start_at)
        QShortcut(QKeySequence("Alt+Left"), self, partial(self.step, -1))
        QShortcut(QKeySequence("Alt+Right"), self, partial(self.step, 1))

    def refresh(self) -> None:
        if saved := self._registry.model:
            self.editor.offer_example(saved.examples.passage)
            inspect = partial(inspect_text, saved.model, self.editor.text)
            self._jobs.call(self, inspect, partial(self._adopt, saved), self._refuse)

    def step(self, by: int) -> None:
        self.go_to(self.position + by)

    def go_to(self, position: int) -> None:
        if self.inspection:
            self.position = position
            self._present()

    def _start_at(self, position: int) -> None:
        self.position = int(position)
        self.invalidate()

    def _take_rivals(self) -> None:
        self._ticked = self.others.entries
        self._present()

    def _refuse(self, error: StudioError) -> None:
        self.inspection = self.subject = None
        self.finder.set_inspection(None)
        self.body.show_message(error)
        self.views.groups.setEnabled(False)
        for view in self.view.values():
            view.present(None)
        for control in (self.back, self.forward):
            allow(control, worded(error))
        self._dress()

    def _adopt(self, saved: SavedModel, inspection: Inspection) -> None:
        self._saved, self.inspection, core = saved, inspection, inspection.model.core
        self._ticked = self.others.entries
        self._text_card.header.setVisible(inspection.cut)
        self.views.groups.setEnabled(True)
        for control in (self.back, self.forward):
            allow(control)
        self.chooser.offer(parts_of(inspection))
        self.finder.set_inspection(inspection)
        self._present()
        self.views.offer_only([key for key, v in self.view.items() if isinstance(core, v.needs)])
        self.body.show_content()

    def _present(self) -> None:
        if not (self._saved and (inspection := self.inspection)):
            return
        self.position = min(max(self.position, 0), len(inspection.ids) - 1)
        self.editor.outline(self.position)
        self.subject = Subject(
            self._saved, inspection, (), self._ticked, self.position, self.chooser.part
        )
        for view in self.view.values():
            view.present(self.subject if isinstance(inspection.model.core, view.needs) else None)
        self._dress()

    def _dress(self) -> None:
        """The sidebar and the colours of the text, as the view on show wants them."""
        view = self.view[self.views.key]
        subject = view.subject
        self._rivals.setVisible(bool(subject and view.shows_rivals))
        self._inside.setVisible(bool(subject and subject.part and view.shows_part))
        if not subject:
            self._key.clear()
            self.editor.set_marks(None)
            return
        inspection, colouring = subject.inspection, view.colouring(subject)
        key, wash, describe, underline = colouring or ("", lambda _: (0, 0.0), lambda _: "", None)
        unknown = inspection.model.vocabulary.are_unknown(inspection.ids)
        underline = underline or (lambda n: "error" if unknown[n] else None)
        self._key.setText(key)
        places = span_places(inspection.text, inspection.spans)
        self.editor.set_marks(Marks(*places, wash, describe, underline))
