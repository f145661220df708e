"""Progress bars, JSON and Ctrl+C."""

import json
import math
import re
import signal
import sys
import threading
from collections.abc import Generator, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from tqdm import tqdm

from lmstudio.base.display import figure, perplexity
from lmstudio.base.tasks import Progress, finish
from lmstudio.runs.experiment import quote
from lmstudio.runs.store.manifest import Manifest
from lmstudio.runs.train import Update

T = TypeVar("T")


def with_progress(task: Generator[Any, None, T]) -> T:
    """Run a task under a bar on standard error. Ctrl+C or SIGTERM stops it at its next yield."""
    bar = tqdm(
        total=1, bar_format="{desc} {bar:24}{postfix}", leave=False, disable=None, miniters=0
    )
    saved, answered = None, 0

    def show(event: object) -> None:
        nonlocal saved, answered
        if isinstance(event, Progress):
            bar.set_description_str(event.label, refresh=False)
            bar.update((event.fraction or 0) - bar.n)
        elif isinstance(event, Update):
            if saved is None:
                note(*event.remarks())
            saved = event.folder.path
            note(str(event.unsaved or ""))
            if answered != (answered := len(event.manifest.moments)):
                note(*answer_lines(event.manifest))
            if event.model and (loss := event.manifest.best.valid_loss) is not None:
                bar.set_postfix_str(
                    f"held-out perplexity {figure(perplexity(loss))}", refresh=False
                )
        if interrupted.is_set():
            raise KeyboardInterrupt(
                f"Stopped and saved. Go on with: lmstudio train --resume {quote(str(saved))}"
                if saved
                else ""
            )

    with bar, _deferred_interrupt() as interrupted:
        return finish(task, show)


def answer_lines(manifest: Manifest) -> list[str]:
    """What a run on pairs says to a few questions."""
    if not (answers := manifest.answers()):
        return []
    step, kind = manifest.moments[-1].step, "Held-out" if manifest.corpus.valid_tokens else "Taught"
    lines = [f"{kind} questions at step {step:,}:"]
    for each in answers:
        question, before, now = (visible_line(each[key]) for key in ("question", "before", "now"))
        lines += [f"  {question}", f"    before: {before}", *[f"    now:    {now}"] * bool(step)]
    return lines


def visible_line(text: str) -> str:
    """What others wrote must not steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]+", " ", text)


@contextmanager
def _deferred_interrupt() -> Iterator[threading.Event]:
    """Ctrl+C in the middle of an update would leave the weights half changed."""
    interrupted = threading.Event()

    def defer(*_: object) -> None:
        interrupted.set()
        signal.signal(signal.SIGINT, before[signal.SIGINT])  # a second press does not wait

    before = {each: signal.signal(each, defer) for each in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield interrupted
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


def print_json(values: dict[str, Any]) -> None:
    print(_json(values))


def _json(value: Any) -> str:
    """Strict JSON has no word for infinity, but every parser reads 1e999 as that."""
    with suppress(ValueError):
        return json.dumps(value, allow_nan=False)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{json.dumps(k)}: {_json(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_json, value)) + "]"
    return "1e999" if value == math.inf else json.dumps(value, allow_nan=False)


def note(*messages: str) -> None:
    for message in filter(None, messages):
        tqdm.write(message, file=sys.stderr)
