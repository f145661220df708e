"""Talking to the model in use, and to those that are ticked beside it."""

from collections.abc import Callable, Generator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QStackedWidget

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress
from lmstudio.gui import dialogs
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.tabs.generate.chat.bubbles import Bubbles
from lmstudio.gui.tabs.generate.chat.composer import Composer
from lmstudio.gui.tabs.generate.chat.corrections import Corrections
from lmstudio.gui.tabs.generate.chat.invitation import Invitation
from lmstudio.gui.tabs.generate.chat.tokens import MOST_SIDES, Tokens
from lmstudio.gui.tabs.generate.controls import Controls
from lmstudio.gui.theme import icon
from lmstudio.gui.widgets.kept import keep
from lmstudio.gui.widgets.layout import allow, button, column, named, row, tick
from lmstudio.gui.widgets.model_picker import ModelTicks
from lmstudio.gui.widgets.panels import Lazy, Notice, debounced
from lmstudio.gui.widgets.token_text import TokenText
from lmstudio.inference.chat import Reply, reply, tokens_of
from lmstudio.inference.sampling import SampleSettings
from lmstudio.project.exchanges import Answer, Exchange, turns_of
from lmstudio.project.project import Project
from lmstudio.runs.saved import SavedModel
from lmstudio.text.conversation import Conversation, Transcript

_Load = Callable[[], SavedModel]
_Asked = tuple[int, _Load, Conversation]  # a side, its model, and the turns that it replies to


class Chat(Lazy):
    def __init__(self, workspace: Workspace, sampling: Controls, others: ModelTicks) -> None:
        super().__init__()
        self._registry, self._jobs = workspace.registry, workspace.jobs
        self._sampling, self._others = sampling, others
        self.exchanges: tuple[Exchange, ...] = ()
        self.system = named(
            TokenText(tr("System prompt")),
            tr("System prompt"),
            tr("What the model reads before the conversation, such as who it is to be."),
        )
        self.system.setObjectName("boxed")
        self.system.setPlaceholderText(tr("Optional: how it should behave"))
        self.system.setFixedHeight(2 * self.fontMetrics().lineSpacing() + 12)
        self.raw = tick(tr("Show tokens"), tr("Show the one text that the model really reads."))
        self.controls = [self.raw]
        self.new = button(
            tr("New conversation"), self.clear, tr("Start again, with nothing said (Ctrl+L).")
        )
        self.corrections, self.notice = Corrections(workspace), Notice()
        self.invitation, self.bubbles, self.tokens = Invitation(workspace), Bubbles(), Tokens()
        self._pages = QStackedWidget()
        for page in (self.invitation, self.bubbles, self.tokens):
            self._pages.addWidget(page)
        self.composer = Composer()
        self.send_button = button(
            "", self.send_or_stop, tr("Send the message, or stop the reply (Esc)."), primary=True
        )
        self.send_button.setMinimumWidth(96)
        foot = row(self.composer, self.send_button, gap=8)
        foot.setAlignment(self.send_button, Qt.AlignmentFlag.AlignVCenter)
        self.setLayout(column(self.notice, self._pages, foot, stretch=self._pages))
        self.setFocusProxy(self.composer)
        keep("generate.chat", system=self.system, message=self.composer, tokens=self.raw)
        self._soon = debounced(self, 40, self.invalidate)
        self.composer.entered.connect(self.send)
        self.raw.toggled.connect(self.invalidate)
        self.system.textChanged.connect(self._soon.start)
        self.invitation.asked.connect(self.say)
        self.invitation.failed.connect(self.notice.show_error)
        self.bubbles.edited.connect(self._edit)
        self.bubbles.corrected.connect(self._correct)
        self.bubbles.retried.connect(self.retry)
        self._registry.model_changed.connect(self._soon.start)

    @property
    def writing(self) -> bool:
        return self._jobs.busy(self)

    def project_fields(self, project: Project) -> dict[str, Any]:
        return {"chat": self.exchanges, "corrected": self.corrections.corrected}

    def show_project(self, project: Project) -> None:
        if project.chat != self.exchanges:
            self._replace(project.chat)
        if project.corrected != self.corrections.corrected:
            self.corrections.show_corrected(project.corrected)

    def send(self) -> None:
        if self.composer.text.strip() and not self.writing and self.say(self.composer.text):
            self.composer.restore("")

    def send_or_stop(self) -> None:
        self.stop() if self.writing else self.send()
        self.composer.setFocus()

    def stop(self) -> None:
        self._jobs.cancel(self)
        self.invalidate()

    def say(self, message: str, after: int | None = None) -> bool:
        """With `after`, only so many exchanges stay before it. Gives whether it was sent."""
        answers = tuple(Answer(name) for name, _ in self._models())
        return self._ask((*self.exchanges[:after], Exchange(message.strip(), answers)))

    def retry(self, side: int | None = None) -> None:
        """Of one side, if the same models are still chosen."""
        if not self.exchanges:
            return
        *earlier, last = self.exchanges
        if side is None or [each.model for each in last.answers] != [n for n, _ in self._models()]:
            self.say(last.message, len(earlier))
        else:
            self._ask((*earlier, last.with_answer(side, reply=Reply(), corrected=False)), side)

    def clear(self) -> None:
        if before := self.exchanges:
            self._replace(())
            self._offer_back(before, tr("This is a new conversation."))
        self.composer.setFocus()

    def refresh(self) -> None:
        writing, raw = self.writing, self.raw.isChecked()
        self.send_button.setText(tr("Stop") if writing else tr("Send"))
        self.send_button.setIcon(icon("stop" if writing else "play", "white"))
        allow(self.new, "" if self.exchanges else tr("Nothing has been said yet."))
        shown = self.tokens if raw else self.bubbles
        self._pages.setCurrentWidget(shown if self.exchanges else self.invitation)
        self.bubbles.show_exchanges(self.exchanges, writing)
        if raw and self._jobs.busy(self.tokens):
            self._soon.start()
        elif raw and self.exchanges:
            sides = self._sides(self.exchanges)
            read = partial(_read, sides, self._sampling.settings.length, writing)
            self._jobs.call(self.tokens, read, self.tokens.show_tokens, self.notice.show_error)

    def _models(self) -> list[tuple[str, _Load]]:
        registry = self._registry
        chosen, others = registry.entries[registry.chosen], self._others.entries[: MOST_SIDES - 1]
        first = chosen.name, partial(chosen.load, registry.checkpoint)
        return [first, *((entry.name, entry.load) for entry in others)]

    def _sides(self, exchanges: Sequence[Exchange]) -> list[_Asked]:
        """For as many of the last answers as there are models now."""
        loads = [load for _, load in self._models()][: len(exchanges[-1].answers)]
        return [(n, load, turns_of(exchanges, self.system.text, n)) for n, load in enumerate(loads)]

    def _ask(self, exchanges: tuple[Exchange, ...], only: int | None = None) -> bool:
        try:
            settings = self._sampling.seeded()
        except StudioError as error:
            self.notice.show_error(error)
            return False
        self._replace(exchanges)
        asked = [(n, load, turns[:-1]) for n, load, turns in self._sides(exchanges)]
        task = _replies(asked if only is None else [asked[only]], settings)
        self._jobs.start(
            self, task, event=self._take, failed=self.notice.show_error, ended=self.invalidate
        )
        self.invalidate()
        return True

    def _take(self, news: tuple[int, Reply]) -> None:
        *earlier, last = self.exchanges
        self.exchanges = (*earlier, last.with_answer(news[0], reply=news[1]))
        if not self._soon.isActive():  # a frame at a time, however quickly it writes
            self._soon.start()

    def _replace(self, exchanges: tuple[Exchange, ...]) -> None:
        self.notice.hide()
        self.exchanges = exchanges
        self.stop()

    def _offer_back(self, before: tuple[Exchange, ...], words: str) -> None:
        self.notice.show_hint(
            words, (tr("Bring the earlier one back"), partial(self._replace, before))
        )

    def _edit(self, place: int) -> None:
        before, prompt = self.exchanges, tr("The conversation goes on from this message.")
        text = dialogs.ask_text(self, tr("Change this message"), prompt, before[place].message)
        if text and text.strip() and self.say(text, place) and place + 1 < len(before):
            self._offer_back(before, tr("The conversation now goes on from the changed message."))

    def _correct(self, place: int, side: int) -> None:
        exchanges = list(self.exchanges)
        exchange = exchanges[place]
        prompt = tr("What should it have replied to “{message}”?", message=exchange.message[:200])
        text = dialogs.ask_text(
            self, tr("Correct the reply"), prompt, exchange.answers[side].reply.text
        )
        if text and text.strip():
            exchanges[place] = exchange.with_answer(side, reply=Reply(text.strip()), corrected=True)
            self._replace(tuple(exchanges))
            self.corrections.add(turns_of(exchanges[: place + 1], self.system.text, side))


def _replies(
    asked: Sequence[_Asked], settings: SampleSettings
) -> Generator[Progress | tuple[int, Reply], None, None]:
    """Yields each side's reply as it grows. They take turns, since they share the processor."""
    for side, load, turns in asked:
        yield Progress(tr("Loading the models"))
        so_far, events = Reply(), reply(load().model, turns, settings)
        try:
            while True:
                if isinstance(event := next(events), str):
                    yield side, (so_far := replace(so_far, text=so_far.text + event))
                else:
                    yield event
        except StopIteration as end:
            yield side, end.value


def _read(
    sides: Sequence[_Asked], length: int, writing: bool
) -> list[tuple[SavedModel, Transcript]]:
    loaded = [(load(), turns) for _, load, turns in sides]
    return [(saved, tokens_of(saved.model, turns, length, not writing)) for saved, turns in loaded]
