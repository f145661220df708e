"""A conversation as one text, which is all that a model ever sees. Chat and training share it."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from lmstudio.base.arrays import Bools
from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr
from lmstudio.text.cleaning import normalise
from lmstudio.text.tokenizers.protocol import Form, Tokenizer
from lmstudio.text.vocabulary import EOS

Role = Literal["system", "user", "assistant"]

PAIRS = Form("Question: ", "\n", "Answer: ", EOS)  # what a model without a template is taught
ROWS = Form("", EOS, "", EOS)
PROSE = Form("", "\n", "", "\n")
# To a pretrained model that was never taught, an end mark would begin an unrelated text.
_UNTAUGHT = Form("Question: ", "\n", "Answer: ", "\n\n")


@dataclass(frozen=True)
class Turn:
    role: Role
    text: str


Conversation = tuple[Turn, ...]


class Transcript(NamedTuple):
    """`Vocabulary.encode` gives the ids. As with any text, the model's opening mark is left out."""

    tokens: list[str]
    replies: Bools  # [tokens] whether each belongs to a reply, or is the mark that ends one


class _Part(NamedTuple):
    text: str
    role: Role | None = None  # None for what the template or the form puts around the turns


def form_of(tokenizer: Tokenizer) -> Form | None:
    """None for a model that has a chat template."""
    if tokenizer.chat_template:
        return None
    if tokenizer.form:
        return tokenizer.form
    return ROWS if tokenizer.has_end else _UNTAUGHT if tokenizer.pretrained else PROSE


def answers_questions(tokenizer: Tokenizer) -> bool:
    """Whether its model was trained to, and does not merely go on from any text."""
    return bool(tokenizer.chat_template) or tokenizer.form == PAIRS


def is_in_form(text: str, tokenizer: Tokenizer) -> bool:
    """Whether someone has written out by hand what `transcribe` would put around a turn."""
    marked = tokenizer.pretrained and not tokenizer.marks.isdisjoint(tokenizer.split(text))
    return marked or text.startswith(PAIRS.user.strip())


def transcribe(turns: Sequence[Turn], tokenizer: Tokenizer) -> Transcript:
    """Unless the last turn is a reply, the tokens end where the model is to begin one."""
    said = [_Part(normalise(turn.text).strip(), turn.role) for turn in turns]
    said = [part for part in said if part.text or part.role != "system"]
    is_open = not said or said[-1].role != "assistant"
    if form := form_of(tokenizer):
        tokens, replies = _in_form(said, form, tokenizer, is_open)
    else:
        tokens, replies = _in_template(said, tokenizer, is_open)
    return Transcript(tokens, np.array(replies, bool))


def _in_form(
    said: list[_Part], form: Form, tokenizer: Tokenizer, is_open: bool
) -> tuple[list[str], list[bool]]:
    tokens: list[str] = []
    replies: list[bool] = []
    parts: list[_Part] = []
    for text, role in said:
        is_reply = role == "assistant"
        label = {"system": "", "user": form.user, "assistant": form.assistant}[role or "system"]
        end = form.assistant_end if is_reply else form.user_end
        text = " ".join(text.split()) if tokenizer.lines else text
        parts += [_Part(label), _Part(text, role)]
        if end != EOS:
            parts.append(_Part(end))
            continue
        own, counted = _cut(parts, tokenizer)
        tokens += [*own, tokenizer.end_mark]
        replies += [*counted, is_reply]
        parts = []
    own, counted = _cut([*parts, _Part(tokenizer.trimmed(form.assistant) * is_open)], tokenizer)
    return tokens + own, replies + counted


def _in_template(
    said: list[_Part], tokenizer: Tokenizer, is_open: bool
) -> tuple[list[str], list[bool]]:
    """The template sees only numbered blanks, so what it wrote is told from what was typed."""
    blanks = [{"role": part.role, "content": f"\ufdd0{n}\ufdd0"} for n, part in enumerate(said)]
    has_system = any(part.role == "system" for part in said)
    try:
        pieces = re.split("\ufdd0([0-9]+)\ufdd0", tokenizer.fill_template(blanks, is_open))
        if set(map(int, pieces[1::2])) != set(range(len(said))):
            raise ValueError(tr("a turn is left out"))
    except Exception as error:  # a template can raise anything
        if not has_system:
            raise StudioError(
                tr("This model's chat template fails: {reason}.", reason=str(error).rstrip(".")),
                tr("Let the user and the model take turns, or choose another model."),
            ) from error
        _in_template([part for part in said if part.role != "system"], tokenizer, is_open)
        raise StudioError(
            tr("This model's chat template takes no system prompt."),
            tr("Put it at the start of your first message instead."),
            system=None,
        ) from error
    parts = [said[int(piece)] if n % 2 else _Part(piece) for n, piece in enumerate(pieces)]
    parts[-1] = _Part(tokenizer.trimmed(parts[-1].text))
    tokens, replies = _cut(parts, tokenizer)
    last = max((n for n, counts in enumerate(replies) if counts), default=len(tokens) - 1)
    if not is_open and tokens[last] not in tokenizer.marks:  # it must still learn to stop
        tokens, replies = [*tokens[: last + 1], tokenizer.end_mark], [*replies[: last + 1], True]
    opening = list(tokenizer.opening)
    skipped = len(opening) if tokens[: len(opening)] == opening else 0
    return tokens[skipped:], replies[skipped:]


def _cut(parts: list[_Part], tokenizer: Tokenizer) -> tuple[list[str], list[bool]]:
    """The parts are cut as one text, since a token may reach over a seam."""
    text, marks = "".join(part.text for part in parts), tokenizer.marks
    stops = np.cumsum([len(part.text) for part in parts])
    for n, (before, part) in enumerate(itertools.pairwise(parts)):
        if part.role == "assistant":  # a space that the model is left to write is in its reply
            stops[n] -= len(before.text) - len(tokenizer.trimmed(before.text))
    tokens: list[str] = []
    replies: list[bool] = []
    for token, start, stop in tokenizer.spans(text, closed=False):
        at = min(int(stops.searchsorted(stop)), len(parts) - 1)
        role, own = parts[at].role, [token]
        if token in marks and role:  # a mark that was typed stays text
            own = [letter for letter in tokenizer.letters(text[start:stop]) if letter not in marks]
        elif token in marks and at and not text[stops[at - 1] : start].strip():
            role = parts[at - 1].role  # the mark that ends a turn
        tokens += own
        replies += [role == "assistant"] * len(own)
    return tokens, replies
