"""What training reports and remembers."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from lmstudio.base.errors import StudioError
from lmstudio.base.language import tr

_PACE_STEPS, _PACE_SECONDS = 10, 8  # the least that the pace is measured over


@dataclass(frozen=True)
class Point:
    """One point of the curves. Losses are nats per token under the full softmax."""

    step: int
    seconds: float
    epoch: float
    train_loss: float | None = None  # mean since the last point, with dropout on
    valid_loss: float | None = None  # on the fixed part of the held-out text
    gradient_norm: float | None = None  # mean since the last point, before clipping
    learning_rate: float | None = None
    tokens_per_second: float | None = None


@dataclass
class Position:
    """Where training stands. With the tensors of `Trainer.state`, enough to go on exactly."""

    step: int = 0
    seconds: float = 0.0
    next_validation: float = 0.0  # as a fraction of the budget
    rate_scale: float = 1.0  # lowered by the plateau schedule
    best_epoch_loss: float | None = None
    judged_step: int = 0  # the last end of an epoch that the plateau schedule has seen
    absurd_steps: int = 0  # how many losses in a row have been far worse than a blind guess
    timed_tokens: int = 0  # these two leave out validation and the first five steps
    timed_seconds: float = 0.0


class Diverged(StudioError):
    def __init__(self, step: int) -> None:
        super().__init__(
            tr(
                "Training diverged at step {step:,}: the loss or its gradient exploded, so the "
                "last good weights were kept.",
                step=step,
            ),
            tr("Lower the learning rate or turn clipping on."),
            lr=None,
            clip=1,
        )


class Stopwatch:
    """Training time, which stands still while the run is paused."""

    def __init__(self, seconds: float = 0.0) -> None:
        self._zero = time.perf_counter() - seconds

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._zero

    @contextmanager
    def paused(self) -> Iterator[None]:
        before = time.perf_counter()
        try:
            yield
        finally:
            self._zero += time.perf_counter() - before


class Countdown:
    """The time that is left at the recent pace, which changes as other programs come and go."""

    def __init__(self) -> None:
        self._marks: deque[tuple[float, float]] = deque()  # a fraction done, and when

    def left(self, fraction: float, seconds: float) -> float | None:
        """None until there is a pace to go by."""
        marks = self._marks
        if not marks or fraction > marks[-1][0]:
            marks.append((fraction, seconds))
        while len(marks) > _PACE_STEPS and seconds - marks[1][1] > max(_PACE_SECONDS, seconds / 10):
            marks.popleft()
        gained, took = marks[-1][0] - marks[0][0], marks[-1][1] - marks[0][1]
        return (1 - fraction) * took / gained if gained and took >= 1 else None
