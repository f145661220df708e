"""The guessing game: a room against a unigram, a trigram, the network and a pretrained model."""

import math
import random
from collections.abc import Callable, Generator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QLineEdit, QSizePolicy

from lmstudio.base.display import figure, percent, visible
from lmstudio.base.language import listed, mark, tr
from lmstudio.base.places import bundled
from lmstudio.base.tasks import Progress
from lmstudio.gui import dialogs
from lmstudio.gui.state.workspace import Workspace
from lmstudio.gui.tabs.evaluate.guessed_text import paint_game
from lmstudio.gui.theme import scaled_font
from lmstudio.gui.widgets.diagram import Diagram
from lmstudio.gui.widgets.job_view import JobView
from lmstudio.gui.widgets.kept import Kept
from lmstudio.gui.widgets.layout import (
    Offer,
    above,
    allow,
    beside,
    button,
    label,
    named,
    panel,
    quiet_text,
    row,
    text_tool,
)
from lmstudio.gui.widgets.model_picker import ModelTicks
from lmstudio.gui.widgets.plot import Plot, Series
from lmstudio.gui.widgets.table import Column, Table, number
from lmstudio.inference.guessing import Game, Turn, forms
from lmstudio.inference.next_character import RANKED
from lmstudio.runs.game import (
    KEYS,
    Players,
    Wanted,
    counted_bits,
    gather_players,
    may_join,
    play,
    pretrained_for,
    require_playable,
)
from lmstudio.text.reading.samples import first_sample

_RULES = mark(
    "Each guess is a bet at the odds of the room's own record so far. Giving up shares the chance "
    "that is left among the other characters, by how common they are. A guess says less than a "
    "probability, so the room knows more than its bits show."
)


class _Round(NamedTuple):
    wanted: Wanted
    players: Players
    game: Game  # before any guess
    turns: dict[str, list[Turn]]  # of the models that have finished
    left_out: list[str]


class Guessing(JobView):
    def __init__(self, workspace: Workspace, rivals: ModelTicks) -> None:
        super().__init__(workspace.jobs)
        self._registry, self._rivals = workspace.registry, rivals
        self._wanted: Wanted = 0  # from the first guess on, the game itself
        self._round: _Round | None = None
        self._offered: list[str] = []
        self.text = Diagram(tr("The text so far"))
        about = tr("Type a character, or a whole word. Capitals do not matter.")
        self.entry = named(QLineEdit(placeholderText=tr("Type a guess")), tr("Guess"), about)
        self.entry.setFont(scaled_font(1.3))
        self.entry.setFixedWidth(12 * self.entry.fontMetrics().horizontalAdvance("0"))
        self.entry.textEdited.connect(self._guess)
        self.said = label()
        self.said.setFont(scaled_font(1.3))
        self.said.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        about = tr("Show the character, at a price (Ctrl+Enter).")
        self.give_up = button(tr("Give up"), partial(self._change, Game.move_on), about)
        for keys in ("Ctrl+Return", "Ctrl+Enter"):
            QShortcut(QKeySequence(keys), self, self.give_up.click)
        about = tr("Undo a guess that was mistyped.")
        self.take_back = button(tr("Take back"), partial(self._change, Game.take_back), about)
        about = tr("Guess this. These are the trigram's likeliest, so the answer may be another.")
        self.keys = [text_tool("", partial(self._press, n), about) for n in range(KEYS)]
        for key in self.keys:
            key.setFont(scaled_font(1.5))
            key.hide()
            key.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            key.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.plot = Plot(tr("Surprise so far"))
        self.plot.set_axes(tr("Characters guessed"), tr("Bits so far"))
        self.plot.across.whole = True
        about = tr("How many guesses the last character took. A model has ten, likeliest first.")
        self.scores = Table(
            tr("Scores"),
            Column(tr("Player")),
            number(tr("Bits/char"), figure, 4, tr("The mean surprise. Less is better.")),
            number(tr("First try"), "{:.0%}".format, 4, tr("How often the first guess was right.")),
            number(tr("Guesses"), str, 4, about),
        )
        self.scores.spare = (2, 3)
        self.invite = button("", self._invite, tr("Use it, after downloading it if need be."))
        self.remark = quiet_text()
        moves = row(self.entry, self.said, self.take_back, self.give_up, stretch=self.said, gap=10)
        playing = panel(self.text, moves, row(*self.keys, gap=0), gap=4, stretch=self.text)
        scores = panel(self.scores, self.remark, self.invite, gap=4, stretch=self.scores)
        self.arrange(
            above((playing, 8), (beside((self.plot, 6), (scores, 5)), 7)), *self.plot.controls
        )
        self.rules = quiet_text(tr(_RULES))
        about = tr("Another passage of the model's held-out text.")
        self.new = button(tr("New text"), self._new_text, about, "again", primary=True)
        self.own = button(
            tr("My own text…"), self._own_text, tr("Hide a text of your own."), "paste"
        )
        self.texts = panel(self.new, self.own)
        self.setFocusProxy(self.entry)
        self.text.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.text.setFocusProxy(self.entry)
        Kept("evaluate.game", self.entry, self._stored, self._restore)

    @property
    def game(self) -> Game | None:
        """With its guesses, once the models are ready for it."""
        if not self._round or self._round.wanted != _unplayed(self._wanted):
            return None
        return self._wanted if isinstance(self._wanted, Game) else self._round.game

    def refresh(self) -> None:
        if not (saved := self._registry.model):
            return
        wanted, rivals, earlier = _unplayed(self._wanted), self._rivals.entries, self._round
        training_text = self._registry.training_text

        def task() -> Generator[Progress | _Round, None, _Round]:
            require_playable(saved)
            if earlier and earlier.players.network is saved.model:
                players = earlier.players
            else:
                players = yield from gather_players(saved, (yield from training_text(saved)))
            game, turns = players.game_of(wanted), {}
            for name, model in players.models.items():
                turns[name] = yield from play(model, game)
            now = _Round(wanted, players, game, turns, [])
            for entry in rivals:
                yield now  # the room need not wait
                yield Progress(tr("Loading {name}", name=entry.name))
                if may_join(rival := entry.load(), saved):
                    name = entry.name + "′" * (entry.name in now.turns)
                    own = yield from play(rival.model, game)
                    now = now._replace(turns=now.turns | {name: own})
                else:
                    now = now._replace(left_out=[*now.left_out, entry.name])
            return now

        self.work(task(), self._adopt)

    def show_message(self, text: object, offer: Offer | None = None) -> None:
        ready = bundled(f"data/{first_sample()}.safetensors")
        other = tr("Use the bundled model"), partial(self._registry.choose, ready)
        new = tr("New text"), self._new_text
        super().show_message(text, offer or (new if self._registry.chosen == ready else other))

    def _adopt(self, now: _Round) -> None:
        begun = isinstance(self._wanted, Game) and _unplayed(self._wanted) == now.game
        self._round = now._replace(wanted=now.game) if begun else now
        self._show()

    def _show(self) -> None:
        if not (self._round and (game := self.game)):
            return
        players, room = self._round.players, tr("The room")
        turns = {room: game.turns(players.common)} | self._round.turns
        self.text.show_picture("", partial(paint_game, game), lambda: ((), ()))
        self.said.setText(_commentary(game, turns[room]))
        self._show_scores(turns, game.place)
        self._offered = players.keys(game.opening + game.hidden[: game.place])
        for place, key in enumerate(self.keys):
            name = "".join(self._offered[place : place + 1])
            key.setText(visible(name).replace("&", "&&"))
            key.setVisible(bool(name) and not game.is_over)
            key.setEnabled(forms(name)[:1] not in game.tried[-1])
        allow(self.give_up, tr("The game is over.") * game.is_over)
        allow(self.take_back, tr("Nothing has been guessed yet.") * (game.tried == ("",)))
        left_out = listed(self._round.left_out)
        self.remark.setText(tr("Left out, as trained on other text: {names}", names=left_out))
        self.remark.setVisible(bool(left_out))
        base, _, size, _ = pretrained_for(game)
        self.invite.setText(
            tr("Let {name} play", name=base.title)
            if base.snapshot()
            else tr("Download {name} ({size:.0f} MB)", name=base.title, size=size / 1e6)
        )
        self.invite.setVisible(not any(entry.published for entry in self._rivals.entries))

    def _show_scores(self, turns: dict[str, list[Turn]], place: int) -> None:
        series, rows = [], []
        for colour, (name, bits) in enumerate(counted_bits(turns, place).items()):
            done, counted = turns[name][:place], np.count_nonzero(~np.isnan(bits))
            totals = np.append(0, np.nancumsum(bits))
            series.append(
                Series(name, np.arange(place + 1), totals, colour, "line" if colour else "dots")
            )
            first = sum(turn.guesses == 1 for turn in done) / place if place else None
            last = done[-1].guesses or (f">{RANKED}" if colour else "×") if done else None
            rows.append(
                (name, totals[-1] / counted if counted else None, first, last and str(last))
            )
        highest = max(20, *(each.y[-1] for each in series))
        self.plot.draw(series, x_range=(0, max(place, 5)), y_range=(0, highest))
        self.scores.show_rows(rows)

    def _guess(self, typed: str) -> None:
        self.entry.clear()
        self._change(lambda game: game.guess(typed))

    def _press(self, key: int) -> None:
        self._guess(self._offered[key])

    def _change(self, move: Callable[[Game], Game]) -> None:
        if self._round and (game := self.game) and move(game) != game:
            self._wanted = move(game)
            self._adopt(self._round)
        self.entry.setFocus()

    def _new_text(self) -> None:
        self._restore(random.randrange(1, 10**6))
        self.entry.setFocus()

    def _own_text(self) -> None:
        prompt = tr(
            "Paste it before the audience looks. Its first line is shown, and the rest is hidden. "
            "Take one that no model has read."
        )
        if (typed := dialogs.ask_text(self, tr("A text to guess"), prompt)) and typed.strip():
            self._restore(typed)
        self.entry.setFocus()

    def _invite(self) -> None:
        def join(path: Path) -> None:
            self._rivals.tick_only([*(entry.path for entry in self._rivals.entries), path])

        if self._round:
            self._registry.fetch(pretrained_for(self._round.game).base, join)

    def _stored(self) -> Any:
        return msgspec.json.decode(msgspec.json.encode(self._wanted))

    def _restore(self, stored: Any) -> None:
        self._wanted = msgspec.convert(stored, Wanted)
        self.start_again()


def _unplayed(wanted: Wanted) -> Wanted:
    return Game(wanted.opening, wanted.hidden) if isinstance(wanted, Game) else wanted


def _commentary(game: Game, turns: list[Turn]) -> str:
    if game.tried[-1]:
        return tr("Not {guesses}", guesses=" ".join(map(visible, game.tried[-1])))
    if not turns:
        return tr("What comes next?")
    factors, bits = turns[-1].factors, turns[-1].bits
    if math.isnan(bits):
        return tr("The models do not know that one, so it counts for nobody.")
    product = " × ".join(map(percent, factors if len(factors) < 5 else [math.prod(factors)]))
    return tr("{chance} is {bits:.1f} bits", chance=product, bits=bits)
