"""Chat is writing: the model goes on from the conversation so far, until its turn ends."""

import itertools
from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

import numpy as np
import regex

from lmstudio.base.arrays import Ints, common_prefix
from lmstudio.base.display import counted
from lmstudio.base.errors import StudioError
from lmstudio.base.language import sentences, tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.inference.model import TextModel
from lmstudio.inference.sampling import SampleSettings, draw, read_ids
from lmstudio.models.neural.sliding import SlidingArchitecture
from lmstudio.models.protocol import State
from lmstudio.text.conversation import PROSE, Transcript, Turn, form_of, transcribe
from lmstudio.text.vocabulary import EOS

_AFTER_A_SENTENCE = r"(?<=[.!?…。！？][\"'”’」』]?)(?<!\b(?i:mrs?|ms|dr|st|prof)\.)"
_SENTENCE_END = regex.compile(_AFTER_A_SENTENCE + r"(?:\s|(?<=[。！？”」』])\w)|\n\n")
_last_read: WeakKeyDictionary[TextModel, tuple[Ints, State]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Reply:
    text: str = ""
    dropped: int = 0  # the oldest turns, for which there was no room
    unknown: int = 0  # tokens of the last message
    cut: bool = False  # by the length, before the model had ended it

    @property
    def remark(self) -> str:
        remarks = []
        if self.dropped:
            remarks.append(
                tr(
                    "The conversation has outgrown the model, which no longer sees the first "
                    "{count:,} turns.",
                    count=self.dropped,
                )
            )
        if self.unknown:
            tokens = counted(self.unknown, "token")
            remarks.append(tr("The model does not know {tokens} of the message.", tokens=tokens))
        if self.cut:
            remarks.append(tr("The reply was cut off at the length that is set."))
        return sentences(*remarks)


def reply(
    model: TextModel, turns: Sequence[Turn], settings: SampleSettings
) -> Generator[Progress | str, None, Reply]:
    """Yields the text in pieces of whole characters, which add up to the reply's."""
    yield Progress(tr("Reading the conversation"))
    asked, dropped = prompt_for(model, turns, settings.length)
    state = yield from _read(model, model.vocabulary.encode(asked.tokens))
    stop, marks, names = _stop_of(model), model.tokenizer.marks, model.vocabulary.tokens
    shown, held, ended = "", "", True
    tokens = itertools.islice(draw(model, state, "", settings), settings.length)
    for count, token in enumerate(tokens):
        if names[token.id] in marks:
            ended = True
            break
        if count == settings.length // 2 and form_of(model.tokenizer) == PROSE:
            stop = _SENTENCE_END  # a paragraph may well be longer than the room that is left
        held, ended = held + token.text, count + 1 < settings.length
        held = held if shown else held.lstrip()
        # What may yet turn out to be the end of the turn is held back, and so are spaces.
        before = shown[-6:]
        found = stop and stop.search(before + held, pos=len(before), partial=True)
        piece = held[: found.start() - len(before) if found else None].rstrip()
        shown, held = shown + piece, held[len(piece) :]
        yield piece or Progress(tr("Replying"))
        if found and not found.partial:
            held, ended = "", True
            break
    if rest := held.rstrip():
        yield rest
    unknown = model.vocabulary.are_unknown(model.encode(turns[-1].text, closed=False))
    return Reply(shown + rest, dropped, int(unknown.sum()), not ended)


def prompt_for(model: TextModel, turns: Sequence[Turn], length: int) -> tuple[Transcript, int]:
    """What the model reads before it replies, and how many of the oldest turns that leaves out.

    When its context is full, enough turns go to halve it. If only one went at a time, every
    later turn would begin differently from the last, and all would have to be read again.
    """
    system, said = _as_read(model, turns)

    def read(start: int, stop: int | None = None) -> Transcript:
        return transcribe(system + said[start:stop], model.tokenizer)

    architecture, whole = model.architecture.as_trained, read(0)
    if not isinstance(architecture, SlidingArchitecture):
        return whole, 0
    room = architecture.context - min(length, architecture.context // 4)
    if len(whole.tokens) <= room:
        return whole, 0
    start = 0
    for last in range(0, len(said), 2):  # the user's turns, as they came
        if len(read(start, last + 1).tokens) > room:
            while start < last and len(read(start, last + 1).tokens) > room // 2:
                start += 2
    kept = read(start)
    if architecture.pretrained and len(kept.tokens) >= architecture.context:
        raise StudioError(
            tr(
                "This message makes {count:,} tokens with what stands around it, and the model "
                "sees at most {context:,}.",
                count=len(kept.tokens),
                context=architecture.context,
            ),
            tr("Shorten it, or the system prompt."),
        )
    return kept, start


def tokens_of(
    model: TextModel, turns: Sequence[Turn], length: int, ended: bool = True
) -> Transcript:
    """All that the model has read for the last turn, which is its reply, and then that reply."""
    (asked, dropped), (system, said) = prompt_for(model, turns[:-1], length), _as_read(model, turns)
    tokens, replies = transcribe(system + said[dropped:], model.tokenizer)
    if not ended:  # what closes its turn has not been written yet
        own = (n for n in np.flatnonzero(replies) if tokens[n] not in model.tokenizer.marks)
        tokens = tokens[: max(len(asked.tokens), max(own, default=0) + 1)]
    opening = [*model.tokenizer.opening, *model.vocabulary.decode(model.opening)]
    known = model.vocabulary.decode(model.vocabulary.encode(tokens))
    return Transcript(
        opening + known, np.append(np.zeros(len(opening), bool), replies[: len(known)])
    )


def _as_read(model: TextModel, turns: Sequence[Turn]) -> tuple[list[Turn], list[Turn]]:
    """The system prompt, and the rest."""
    turns = [replace(turn, text=model.respell(turn.text)) for turn in turns]
    system = [turn for turn in turns if turn.role == "system"]
    return system, [turn for turn in turns if turn.role != "system"]


def _read(model: TextModel, ids: Ints) -> Task[State]:
    """A later turn goes on from the last. A pretrained model keeps its own keys and values."""
    earlier, state = _last_read.get(model, (ids[:0], None))
    if not len(earlier) or common_prefix(earlier, ids) < len(earlier):
        earlier, state = ids[:0], model.start()
    state = yield from read_ids(model, state, ids[len(earlier) :])
    _last_read[model] = ids, state
    return state


def _stop_of(model: TextModel) -> regex.Pattern[str] | None:
    """The text that ends a turn, for a model that has learnt no mark for that."""
    form = form_of(model.tokenizer)
    if not form or form.assistant_end == EOS:
        return None
    if not any("\n" in token for token in model.vocabulary.tokens):
        return _SENTENCE_END
    if form == PROSE:  # a line end within a sentence is only the edge of the page
        return regex.compile(_AFTER_A_SENTENCE + r"\n|\n\n")
    labels = ["\n" + label.strip() for label in (form.user, form.assistant)]
    return regex.compile("|".join(map(regex.escape, [form.assistant_end, *labels])))
