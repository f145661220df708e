"""Watching a model write, alone or in front of a room."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeySequence, QResizeEvent, QShortcut

from lmstudio.base.language import mark, tr
from lmstudio.gui.keys import hint
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.tabs.generate.chat.view import Chat
from lmstudio.gui.tabs.generate.controls import Controls
from lmstudio.gui.tabs.generate.history import History
from lmstudio.gui.tabs.generate.items import Items, has_items
from lmstudio.gui.tabs.generate.likeliest import Likeliest
from lmstudio.gui.tabs.generate.prefix_view import PrefixView
from lmstudio.gui.tabs.generate.replay import Replay
from lmstudio.gui.tabs.generate.side_by_side import SideBySide
from lmstudio.gui.tabs.generate.writer import Writer
from lmstudio.gui.theme import icon, scaled_font, theme
from lmstudio.gui.widgets.kept import keep
from lmstudio.gui.widgets.layout import (
    Action,
    above,
    button,
    labelled,
    panel,
    quiet_text,
    row,
    section,
)
from lmstudio.gui.widgets.model_picker import ModelPicker, ModelTicks
from lmstudio.gui.widgets.panels import Fold, Page, Switch
from lmstudio.project.project import Project, Sample

_KEYS = mark(
    "Ctrl+Enter write  ·  Ctrl+R again  ·  Alt+1…9 choose  ·  Alt+←→ branch  ·  Ctrl+↑↓ "
    "temperature {temperature:g}  ·  Ctrl+K colour  ·  Ctrl+M model  ·  Ctrl+B side by side  ·  "
    "Ctrl+L clear  ·  Esc leave"
)


class GenerateTab(Page):
    presentation_wanted = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._registry = workspace.registry
        self.presenting = False
        self.sampling = Controls()
        self.writer, self.history = Writer(workspace, self.sampling), History()
        self.others = ModelTicks(workspace.registry, "generate")
        self._others_panel = section(tr("Compare with"), self.others, gap=4)
        self.side_by_side = SideBySide(self.writer, self.others)
        self.others.setFixedHeight(96)  # so that a system prompt fits below it too
        self.chat = Chat(workspace, self.sampling, self.others)
        self.chat.tokens.explain_with(self.writer.why)
        self._system = section(tr("System prompt"), self.chat.system, gap=4)
        self._pace = panel(labelled(self.sampling.pace_choice))
        further = panel(self._pace, self.sampling.coloured, self._system)
        self.advanced = Fold("generate.advanced", tr("Advanced"), further)
        self.likeliest = Likeliest(self.writer)
        self.items, self.replay = Items(self.writer), Replay(self.writer)
        self.views = Switch(
            {
                "write": (tr("Write"), self.writer),
                "chat": (tr("Chat"), self.chat),
                "side_by_side": (tr("Side by side"), self.side_by_side),
                "likeliest": (tr("Likeliest"), self.likeliest),
                "items": (tr("Items"), self.items),
                "replay": (tr("Replay"), self.replay),
            }
        )
        self.keys = quiet_text()
        self.keys.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.keys.hide()
        self.write_button = button(
            tr("Write"),
            self.write,
            tr("Go on from the text, or stop (Ctrl+Enter)."),
            "play",
            primary=True,
        )
        again = button(
            tr("Again"),
            self.again,
            tr("Take the continuation back and write another (Ctrl+R)."),
            "again",
        )
        present = button(
            tr("Present"),
            self.presentation_wanted.emit,
            tr("Full screen, with only the text and the bars (F11)."),
            "present",
        )
        self._writing_panel = panel(self.write_button, row(again, present))
        below = (self.writer.why, 7), (self.history, 3), (self.chat.corrections, 3)
        self.arrange(
            [
                ModelPicker(workspace.registry),
                self.sampling,
                self._others_panel,
                self.advanced,
            ],
            [self._writing_panel, self.chat.new],
            panel(above((self.views, 11), *below), self.keys),
        )
        keep("generate", view=self.views, text=self.writer.editor, stage=self.replay.slider)
        keep("generate", temperatures=self.side_by_side.temperatures)
        keep("generate", beam_width=self.likeliest.width_choice, beam_length=self.likeliest.length)
        keep("generate", beam_step=self.likeliest.step)
        for name, view in self.views.views.items():
            if isinstance(view, PrefixView):
                keep(f"generate.{name}", prefix=view.prefix)
        shortcuts: dict[str, Action] = {
            "Ctrl+Return": self.write,
            "Ctrl+Enter": self.write,
            "Ctrl+R": self.again,
            "Ctrl+L": self._clear,
            "Ctrl+K": self.sampling.coloured.toggle,
            "Ctrl+M": self._next_model,
            "Ctrl+B": self._toggle_side_by_side,
            "Ctrl+Up": partial(self.sampling.change_temperature, 0.1),
            "Ctrl+Down": partial(self.sampling.change_temperature, -0.1),
            "Alt+Left": partial(self.writer.step_branch, -1),
            "Alt+Right": partial(self.writer.step_branch, 1),
            "Esc": self._escape,
            **{f"Alt+{n + 1}": partial(self.writer.choose, n) for n in range(9)},
        }
        for keys, action in shortcuts.items():
            QShortcut(QKeySequence(keys), self, action)
        self.writer.editor.left_to_shortcuts = [QKeySequence(keys) for keys in shortcuts]
        for source in (self.writer.state_changed, self.views.switched, self.sampling.changed):
            source.connect(self._show_state)
        self._registry.model_changed.connect(self._show_state)
        self.writer.why.changed.connect(self._show_state)
        self.views.switched.connect(self.writer.why.clear)
        self.chat.corrections.changed.connect(self._show_state)
        self.views.bar.tabBarClicked.connect(self._focus_chat, Qt.ConnectionType.QueuedConnection)
        workspace.chat_wanted.connect(partial(workspace.tab_wanted.emit, "generate"))
        workspace.chat_wanted.connect(self.talk)
        self.writer.written.connect(self.history.add)
        self.writer.failed.connect(self.notice.show_error)
        self.history.recalled.connect(self._recall)
        self._registry.model_changed.connect(self.invalidate)
        self._show_state()

    def project_fields(self, project: Project) -> dict[str, Any]:
        own = {"sampling": self.sampling.settings, "samples": self.history.samples}
        return own | self.others.project_fields(project) | self.chat.project_fields(project)

    def show_project(self, project: Project) -> None:
        self.sampling.show_settings(project.sampling)
        self.others.show_project(project)
        self.chat.show_project(project)
        if project.samples != self.history.samples:
            self.history.show_samples(project.samples)

    def refresh(self) -> None:
        if saved := self._registry.model:
            self.writer.editor.offer_example(saved.examples.prefix)
            self.views.offer(self.items, has_items(saved))

    def write(self) -> None:
        self.notice.hide()
        if isinstance(view := self.views.current, PrefixView):
            view.again()
        elif view is self.chat:
            self.chat.send_or_stop()
        elif self.writer.writing:
            self.writer.stop()
        else:
            self.writer.write()

    def again(self) -> None:
        own: dict[object, Action] = {self.writer: self.writer.rewrite, self.chat: self.chat.retry}
        own.get(self.views.current, self.write)()

    def talk(self) -> None:
        self.views.reveal(self.chat)
        self.chat.setFocus()

    def present(self, presenting: bool) -> None:
        self.presenting = presenting
        if self.views.current not in (self.side_by_side, self.likeliest):
            self.views.reveal(self.writer)
        self.views.header.setVisible(not presenting)
        self._show_state()
        self.keys.setVisible(presenting)
        self._fit_fonts()
        self._focus()

    def _clear(self) -> None:
        self.chat.clear() if self.views.current is self.chat else self.writer.editor.replace("")

    def _toggle_side_by_side(self) -> None:
        beside = self.views.current is self.side_by_side
        self.views.reveal(self.writer if beside else self.side_by_side)
        self._focus()

    def _focus(self) -> None:
        beside = self.views.current is self.side_by_side
        (self.side_by_side.prefix if beside else self.writer.editor).setFocus()

    def _focus_chat(self) -> None:
        if self.views.current is self.chat:
            self.chat.setFocus()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.presenting:
            self._fit_fonts()

    def _fit_fonts(self) -> None:
        height = self.height() / theme().zoom
        self.writer.enlarge(max(height / 370, 1.2) if self.presenting else 1)
        self.side_by_side.enlarge(max(height / 520, 1.05) if self.presenting else 1)
        self.keys.setFont(scaled_font(0.75))

    def _escape(self) -> None:
        if self.writer.writing:
            self.writer.stop()
        elif self.chat.writing:
            self.chat.stop()
        elif self.presenting:
            self.presentation_wanted.emit()

    def _next_model(self) -> None:
        paths = list(self._registry.entries)
        self._registry.choose(paths[(paths.index(self._registry.chosen) + 1) % len(paths)])

    def _recall(self, sample: Sample) -> None:
        self.views.reveal(self.writer)
        self.writer.editor.replace(sample.prefix, sample.text)

    def _show_state(self) -> None:
        in_editor = self.views.current is self.writer
        stopping = in_editor and self.writer.writing
        branching = in_editor and self.writer.branch is not None
        self.write_button.setText(
            tr("Stop") if stopping else tr("Branch from here") if branching else tr("Write")
        )
        self.write_button.setIcon(icon("stop" if stopping else "play", "white"))
        chatting = self.views.current is self.chat
        self._others_panel.setVisible(chatting or self.views.current is self.side_by_side)
        self.advanced.setVisible(chatting or in_editor)
        self._system.setVisible(chatting)
        self._pace.setVisible(in_editor)
        self.chat.new.setVisible(chatting)
        self.chat.corrections.setVisible(chatting and bool(self.chat.corrections.corrected))
        self._writing_panel.setVisible(not chatting)
        searching = self.views.current is self.likeliest  # it draws nothing at random
        asking = self.writer.why.place is not None
        self.history.setVisible(not (chatting or searching or asking or self.presenting))
        self.writer.why.setVisible(asking and not self.presenting)
        self.sampling.setVisible(not searching)
        self.sampling.coloured.setVisible(in_editor)
        model = self._registry.model.origin.name[:60] if self._registry.model else ""
        keys = hint(tr(_KEYS, temperature=self.sampling.settings.temperature))
        self.keys.setText(f"{model}\n{keys}")
