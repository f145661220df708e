"""A look inside a network as it reads. A view is offered if the model has what it shows."""

from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QSizePolicy

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.tabs.inspect.chooser import PartChooser
from lmstudio.gui.tabs.inspect.finder import Finder
from lmstudio.gui.tabs.inspect.holds import Holds
from lmstudio.gui.tabs.inspect.view import Subject
from lmstudio.gui.tabs.inspect.views import VIEWS
from lmstudio.gui.widgets.errors import worded
from lmstudio.gui.widgets.grouped_switch import GroupedSwitch
from lmstudio.gui.widgets.kept import Kept, keep
from lmstudio.gui.widgets.layout import RIGHT, above, allow, label, panel, row, section, tool
from lmstudio.gui.widgets.model_picker import ModelPicker, ModelTicks
from lmstudio.gui.widgets.panels import Card, Fold, Page, debounced, view_of
from lmstudio.gui.widgets.token_text import Marks, TokenText, span_places
from lmstudio.inference.holding import with_holds
from lmstudio.inference.inspection import TOKEN_LIMIT, Inspection, inspect_text, parts_of
from lmstudio.inference.tracking import Match
from lmstudio.models.protocol import CanHold, Hold
from lmstudio.runs.saved import SavedModel


class InspectTab(Page):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._registry, self._jobs = workspace.registry, workspace.jobs
        self._with_holds = lru_cache(1)(with_holds)  # so that what it has read is kept
        self.subject: Subject | None = None
        self.position = 10
        self.editor = TokenText(tr("Text to inspect"), 1.3)
        self.chooser, self.finder = PartChooser(), Finder(self._jobs, self.editor)
        self.search = Fold("inspect.find", tr("Find units that track"), self.finder)
        self.holds = Holds()
        self.others = ModelTicks(self._registry, "inspect")
        self._rivals = section(tr("Compare with"), self.others, gap=4)
        self._inside = section(tr("Selected part"), self.chooser, self.search)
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
        self._key.setWordWrap(True)  # beside a lesson, it has room for half a line
        self._text_card = Card(
            tr("Text: the first {count:,} tokens", count=TOKEN_LIMIT), self.editor
        )
        top = row(self.views.groups, self._key, self.back, self.forward, stretch=self._key)
        cards = above((self._text_card, 1), (self.body, 5))
        settings = (ModelPicker(self._registry), self._inside, self._rivals)
        picture = panel(top, self.holds, cards, gap=6, stretch=cards)
        self.arrange([*settings], [self.holds.actions_panel], picture)
        self._text_card.header.hide()
        self._rivals.hide()
        self._connect()

    def _connect(self) -> None:
        self.editor.textChanged.connect(debounced(self, 120, self.invalidate).start)
        self._registry.model_changed.connect(self.invalidate)
        self.editor.token_clicked.connect(self.go_to)
        self.finder.found.connect(self._show_match)
        self.holds.changed.connect(self.notice.hide)
        self.holds.changed.connect(self.invalidate)
        self.holds.failed.connect(self.notice.show_error)
        self.holds.compare.clicked.connect(lambda: self.views.restore("take_away"))
        self.chooser.changed.connect(lambda: self._present())
        self.others.changed.connect(
            lambda: self._present(rivals=self.others.entries, colours=self.others.colours())
        )
        self.views.switched.connect(self._dress)
        for view in self.view.values():
            view.token_picked.connect(self._reveal)
            view.part_picked.connect(self.chooser.choose)
            view.view_wanted.connect(self.views.restore)
            view.hold_wanted.connect(self.holds.hold)
            view.recoloured.connect(self._dress)
        keep("inspect", view=self.views, text=self.editor)
        Kept("inspect.position.view", self.editor, lambda: self.position, self._start_at)
        QShortcut(QKeySequence("Alt+Left"), self, partial(self.step, -1))
        QShortcut(QKeySequence("Alt+Right"), self, partial(self.step, 1))

    @property
    def inspection(self) -> Inspection | None:
        return self.subject.inspection if self.subject else None

    def refresh(self) -> None:
        if saved := self._registry.model:
            self.editor.offer_example(saved.examples.passage)
            text, holds = self.editor.text, self.holds.of(saved)

            def inspect() -> Inspection:
                return inspect_text(self._with_holds(saved.model, holds), text)

            self._jobs.call(self, inspect, partial(self._adopt, saved, holds), self._refuse)

    def step(self, by: int) -> None:
        self._reveal(self.position + by)

    def go_to(self, position: int) -> None:
        if self.subject:
            self.position = position
            self._present()

    def _reveal(self, position: int) -> None:
        self.go_to(position)
        self.editor.scroll_to_token(self.position)

    def _start_at(self, position: int) -> None:
        self.position = int(position)
        self.invalidate()

    def _show_match(self, match: Match) -> None:
        self.chooser.choose(match.part)
        self.holds.value.choose(round(match.value, 2))

    def _refuse(self, error: StudioError) -> None:
        self.subject = None
        self.body.show_message(error)
        self.views.groups.hide()
        for view in self.view.values():
            view.present(None)
        for control in (self.back, self.forward):
            allow(control, worded(error))
        self._dress()

    def _adopt(self, saved: SavedModel, holds: tuple[Hold, ...], inspection: Inspection) -> None:
        core, text_of = inspection.model.core, self._registry.training_text
        rivals, colours = self.others.entries, self.others.colours()
        self.subject = Subject(saved, inspection, holds, rivals, 0, None, text_of, colours)
        self._text_card.header.setVisible(inspection.cut)
        self.views.groups.show()
        for control in (self.back, self.forward):
            allow(control)
        self.chooser.offer(parts_of(inspection))
        self.search.setVisible(bool(inspection.trace))
        self._present()
        self.views.offer_only([key for key, v in self.view.items() if isinstance(core, v.needs)])
        self.body.show_content()

    def _present(self, **changes: Any) -> None:
        if not self.subject:
            return
        inspection, part = self.subject.inspection, self.chooser.part
        self.position = min(max(self.position, 0), len(inspection.ids) - 1)
        subject = self.subject = replace(self.subject, position=self.position, part=part, **changes)
        self.editor.outline(self.position)
        self.finder.follow(subject)
        self.holds.select(part)
        for view in self.view.values():
            view.present(subject if isinstance(inspection.model.core, view.needs) else None)
        self._dress()

    def _dress(self) -> None:
        """The sidebar and the colours of the text, as the view on show wants them."""
        view = self.view[self.views.key]
        subject = view.subject
        self._rivals.setVisible(bool(subject and view.shows_rivals))
        by_part = bool(subject and subject.part and view.shows_part)
        self._inside.setVisible(by_part)
        can_hold = bool(subject and isinstance(subject.saved.model.core, CanHold))
        self.holds.actions_panel.setVisible(by_part and can_hold)
        self.holds.compare.setVisible(bool(subject) and self.views.key != "take_away")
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
