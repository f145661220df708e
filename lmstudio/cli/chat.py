"""A conversation in the terminal."""

import io
import re
import sys
from collections.abc import Iterator

from lmstudio.base.display import visible
from lmstudio.base.errors import StudioError
from lmstudio.base.tasks import finish
from lmstudio.cli.terminal import note
from lmstudio.inference.chat import reply, tokens_of
from lmstudio.inference.model import TextModel
from lmstudio.inference.sampling import SampleSettings
from lmstudio.text.conversation import Turn

_HELP = (
    "Enter sends, and Ctrl+C stops a reply. /retry answers again, /edit N TEXT changes your Nth "
    "message, /tokens shows what the model reads, /new starts afresh, and /quit leaves."
)


class Talk:
    def __init__(
        self, model: TextModel, settings: SampleSettings, system: str, quiet: bool
    ) -> None:
        self._model, self._settings, self._quiet = model, settings, quiet
        self._system = Turn("system", system)
        self._turns: list[Turn] = []

    @property
    def replies(self) -> list[str]:
        return [turn.text for turn in self._turns[1::2]]

    def say(self, text: str, after: int | None = None) -> None:
        """With `after`, only so many messages and their replies are kept before it."""
        if not text.strip():
            raise StudioError("The message is empty.", "Give it some text.", say=None)
        turns = [*self._turns[: None if after is None else 2 * after], Turn("user", text)]
        pieces: list[str] = []

        def show(event: object) -> None:
            if isinstance(event, str):
                pieces.append(event)
                self._turns = [*turns, Turn("assistant", "".join(pieces))]
                self._print(event)

        whole = finish(reply(self._model, [self._system, *turns], self._settings), show)
        self._turns = [*turns, Turn("assistant", whole.text)]
        self._print("\n")
        note(whole.remark)

    def converse(self) -> None:
        for line in _typed():
            try:
                self._obey(line)
            except StudioError as error:
                if not sys.stdin.isatty():
                    raise
                note(str(error))
            except KeyboardInterrupt:
                if not sys.stdin.isatty():
                    raise
                self._print("\n")

    def _obey(self, line: str) -> None:
        count = len(self._turns) // 2
        if line == "/new":
            self._turns = []
        elif line == "/retry" and count:
            self.say(self._turns[-2].text, count - 1)
        elif line == "/tokens" and count:
            read = tokens_of(self._model, [self._system, *self._turns], self._settings.length)
            note("|".join(map(visible, read.tokens)))
        elif (edit := re.fullmatch(r"/edit ([0-9]{1,9}) (.+)", line)) and 0 < int(edit[1]) <= count:
            self.say(edit[2], int(edit[1]) - 1)
        elif line.split()[0] in ("/retry", "/tokens", "/edit", "/help"):
            note(_HELP)
        else:
            self.say(line)

    def _print(self, text: str) -> None:
        if not self._quiet:  # what a model writes must not steer the terminal
            print(re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", " ", text), end="", flush=True)


def _typed() -> Iterator[str]:
    if asking := sys.stdin.isatty():
        note(_HELP)
    elif isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")
    while True:
        print("\n> " * asking, end="", file=sys.stderr, flush=True)
        if not (line := sys.stdin.readline()) or line.strip() == "/quit":
            return
        if line.strip():
            yield line.strip()
