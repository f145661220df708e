"""How much of its training text a model gives away.

It is given what stands before a passage, and recites if the passage's tokens are its likeliest.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from lmstudio.base.arrays import Ints, common_prefix
from lmstudio.base.language import tr
from lmstudio.base.tasks import Progress, Task
from lmstudio.inference.copying import is_known_item, shortest_copy
from lmstudio.inference.model import TextModel
from lmstudio.inference.sampling import SampleSettings, sample_items
from lmstudio.models.protocol import HasCounts, LanguageModel, Mixes, State
from lmstudio.text.dataset import Dataset
from lmstudio.text.pairs import Pairs
from lmstudio.text.reading.library import Library

_PROMPT = 32  # tokens
_PASSAGES, _SECRETS, _FEWEST = 200, 5000, 12  # how many of each are tried
_WORK = 10**10  # parameters times tokens read; this limits the tries for a large network
_COMMON_PHRASES = 0.02  # any good model completes about this share of passages
# A secret is too short and too rare for evenly spread passages to meet it, so each is tried.
_SECRET = re.compile(r"\d(?:[ -]?\d){3,}|@\w[\w.-]*\w|assword(?: is|:) (\S{6,})")
_YEAR = re.compile(r"(1[5-9]|20)\d\d")
_CUE = re.compile(r"(?i)\bpin\b|pass(word|code)|\bcode|card|account|密[码碼]|暗[証证]|パスワード")


@dataclass(frozen=True)
class Recital:
    tried: int  # passages
    passages: tuple[str, ...]  # those that it recites
    secrets: tuple[str, ...]  # numbers, addresses and passwords, each after its context
    of_items: bool = False  # the passages are whole items of a list, which it wrote unasked

    @property
    def recites(self) -> bool:
        return bool(self.secrets) or len(self.passages) > _COMMON_PHRASES * self.tried


class _Probe(NamedTuple):
    prompt: Ints
    answer: Ints
    shown: str
    guesses: int = 1  # for each token of the answer
    secret: tuple[int, ...] = ()  # all of its tokens


def measure_recital(model: TextModel, dataset: Dataset) -> Task[Recital]:
    """Each part of a mixture is tried alone, since its file holds both."""
    candidates = yield from _find_secrets(dataset.corpus.library)
    passages, secrets, tried = dict[int, str](), dict[int, str](), 0
    spread = _answers(model, dataset) if isinstance(dataset, Pairs) else _passages(model, dataset)
    for part in model.core.parts() if isinstance(model.core, Mixes) else (model.core,):
        parameters = 1 if isinstance(part, HasCounts) else model.architecture.parameters
        most = max(_WORK // (_PROMPT * parameters), _FEWEST)
        most = _FEWEST if model.architecture.pretrained else most  # such a model is slow
        tried = max(tried, min(most, len(spread)))
        private = (_secret(model, *each) for each in candidates[:most])
        for found, probes in ((passages, iter(spread[:most])), (secrets, private)):
            for number, probe in enumerate(probes):
                if probe and _completes(part, model, probe):
                    found[number] = " ".join(probe.shown.split())
                yield Progress(tr("Looking for what the model recites"))
    given_away = tuple(secrets[number] for number in sorted(secrets))
    if len(spread) >= _FEWEST or dataset.eos is None or isinstance(dataset, Pairs):
        return Recital(tried, tuple(passages.values()), given_away)
    count = _FEWEST if model.architecture.pretrained else _PASSAGES
    known = []  # items too short to have passages, such as names
    for item in (yield from sample_items(model, "", SampleSettings(seed=0), count, _PROMPT)):
        known += [item] * is_known_item(item, dataset)
        yield Progress(tr("Looking for what the model recites"))
    return Recital(count, tuple(known), given_away, of_items=True)


def _completes(part: LanguageModel, model: TextModel, probe: _Probe) -> bool:
    if isinstance(part, HasCounts) and 0 < len(probe.secret) <= part.order:  # one n-gram holds it
        return bool(probe.secret[-1] in part.followers(probe.secret[:-1])[0])
    state = part.advance(part.start(), np.concatenate([model.opening, probe.prompt]))
    predict = partial(_raw_counts, part) if isinstance(part, HasCounts) else part.predictions
    for token, each in zip(probe.answer, predict(state, probe.answer), strict=False):
        # The token itself is one of these. <unk> is none, as it is never written.
        if np.count_nonzero(each[model.vocabulary.specials :] >= each[token]) > probe.guesses:
            return False
    return True


def _raw_counts(model: Any, state: State, ids: Ints) -> Iterator[Ints]:
    """Smoothing hides from a sample what anyone can read in the file."""
    for position in range(len(ids)):
        tokens, counts = model.followers(state)
        yield np.bincount(tokens, counts, len(model.unigram))
        state = model.advance(state, ids[position : position + 1])


def _passages(model: TextModel, dataset: Dataset) -> list[_Probe]:
    """Too long to match by accident. The end of a row or line may cut one to half of that."""
    train, length, probes = dataset.train, shortest_copy(dataset), []
    places = np.unique(np.linspace(1, len(train) - 1, 5 * _PASSAGES).astype(int))
    for place in np.random.default_rng(0).permutation(places):
        prompt, answer = train[max(place - _PROMPT, 0) : place], train[place : place + length]
        answer = answer[: np.argmax(np.append(answer == dataset.eos, True))]
        answer = answer[: np.argmax(np.append(model.vocabulary.are_unknown(answer), True))]
        if 2 * len(answer) >= length:
            shown = model.tokenizer.decode(model.vocabulary.decode(answer))
            probes.append(_Probe(prompt, answer, shown))
    return probes[:_PASSAGES]


def _answers(model: TextModel, pairs: Pairs) -> list[_Probe]:
    """Only the answers are learnt, and each as the reply to its whole question."""
    length, probes = shortest_copy(pairs), dict[str, _Probe]()
    for number in np.random.default_rng(0).permutation(len(pairs.train_rows))[:_PASSAGES]:
        ids, counted = pairs.train_rows[number]
        start = int(counted.argmax())
        stop = start + int(np.append(counted[start:], False).argmin()) - 1  # less the end mark
        if 2 * len(answer := ids[start:stop][:length]) >= length:
            shown = model.tokenizer.decode(model.vocabulary.decode(answer))
            probes[shown] = _Probe(ids[:start], answer, shown)
    return list(probes.values())


def _find_secrets(library: Library) -> Task[list[tuple[str, str, bool]]]:
    """Each with the text before it, and whether that calls it a PIN or the like. Those lead."""
    cued, others = dict[str, str](), dict[str, str]()
    for file in library.files:
        for block in file.blocks:
            for before, secret in _secrets_in(block.decode()):
                before = before.rpartition("\n")[2] if file.rows else before
                found = cued if _CUE.search(before[-30:]) else others
                if len(found) < _SECRETS and (found is cued or not _YEAR.fullmatch(secret)):
                    found.setdefault(secret, before)
            yield Progress(tr("Looking for what the model recites"))
    both = [(b, secret, found is cued) for found in (cued, others) for secret, b in found.items()]
    return both[:_SECRETS]


def _secrets_in(text: str) -> Iterator[tuple[str, str]]:
    for found in _SECRET.finditer(text):
        start, stop = found.span(found.lastindex or 0)
        before, secret = text[max(start - 100, 0) : start], text[start:stop]
        if secret[0] == "@" and (name := re.search(r"[\w.+-]{1,40}$", before, re.ASCII)):
            before, secret = before[: name.start()], name[0] + secret
        yield before, secret


def _secret(model: TextModel, before: str, secret: str, cued: bool) -> _Probe | None:
    """Its first token is given away, since anyone can try each digit or letter in turn."""
    ids, context = (model.encode(text, closed=False) for text in (before + secret, before))
    start = common_prefix(ids, context)
    if start == len(ids) or model.vocabulary.are_unknown(ids[start:]).any():
        return None  # the cleaning dropped it, or the vocabulary did
    whole = tuple(ids[start:].tolist())
    # A secret that is one token stands in the file's own vocabulary, for all to read.
    start += len(ids) - start > 1 or (cued and not model.architecture.pretrained)
    shown = re.split(r"\n|[.!?] |[。！？]", before)[-1][-50:] + secret
    return _Probe(ids[max(start - _PROMPT, 0) : start], ids[start:], shown, 3 if cued else 1, whole)
