"""The window's conversation, in which several models may answer each message."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from lmstudio.inference.chat import Reply
from lmstudio.text.conversation import Conversation, Turn
from lmstudio.text.reading.formats.extracted import Example
from lmstudio.text.reading.formats.pairs.turns import as_json


@dataclass(frozen=True)
class Answer:
    model: str  # its name
    reply: Reply = Reply()
    corrected: bool = False


@dataclass(frozen=True)
class Exchange:
    message: str
    answers: tuple[Answer, ...]  # side by side

    def __post_init__(self) -> None:
        if not self.answers:
            raise ValueError("a message has no answers")

    def with_answer(self, column: int, **changes: object) -> "Exchange":
        answers = list(self.answers)
        answers[column] = replace(answers[column], **changes)  # type: ignore[arg-type]
        return replace(self, answers=tuple(answers))


def turns_of(exchanges: Sequence[Exchange], system: str, column: int) -> Conversation:
    """As the model of one of the last answers has had it. Where it took no part, it is given
    the reply of the model that was in use."""
    name, turns = (
        exchanges[-1].answers[column].model,
        [Turn("system", system)] * bool(system.strip()),
    )
    for exchange in exchanges:
        answers = (*exchange.answers[column : column + 1], *exchange.answers)
        own = next((each for each in answers if each.model == name), exchange.answers[0])
        turns += [Turn("user", exchange.message), Turn("assistant", own.reply.text)]
    return tuple(turns)


def with_correction(
    corrected: Sequence[Conversation], new: Conversation
) -> tuple[Conversation, ...]:
    """It takes the place of an earlier correction of the same reply."""
    return (*(each for each in corrected if each[:-1] != new[:-1]), new)


def as_json_lines(corrected: Sequence[Conversation]) -> str:
    """The earlier replies of each are only there to be read, not learnt."""
    examples = (Example(turns, frozenset(Example(turns).replies[:-1])) for turns in corrected)
    return "".join(as_json(example) + "\n" for example in examples)
