"""The training loop. What happens within one step is in step.py."""

import time
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import partial

from lmstudio.base.arrays import Weights
from lmstudio.text.dataset import Dataset
from lmstudio.text.pairs import Pairs
from lmstudio.training.hardware import distributed
from lmstudio.training.hardware.threads import cpu_threads, thread_count
from lmstudio.training.initialisation import initial_weights
from lmstudio.training.learner import Learner
from lmstudio.training.monitor import Monitor
from lmstudio.training.plan import Plan
from lmstudio.training.records import Point, Position, Stopwatch
from lmstudio.training.schedule import learning_rate, next_validation, reduce_on_plateau
from lmstudio.training.step import train_step
from lmstudio.training.teaching import PairLearner, PairValidation
from lmstudio.training.validation import Validation

# Seconds between points. They thin out after the steep start, since drawing them costs a core.
_FIRST_GAP, _LAST_GAP = 0.25, 0.75
_UNTIMED_STEPS = 5  # the first steps also compile kernels and claim memory


class Trainer:
    def __init__(self, plan: Plan, dataset: Dataset, weights: Weights | None = None) -> None:
        self.plan, self.dataset, self.position = plan, dataset, Position()
        self._threads = thread_count(plan)
        with cpu_threads(self._threads):
            weights = weights or initial_weights(plan, dataset.counts)
            self._validation: Validation | PairValidation
            if isinstance(dataset, Pairs):
                self.learner: Learner = (learner := PairLearner(plan, dataset, weights))
                self._validation = PairValidation(learner, dataset, plan.validation_tokens)
                self._step, self._step_tokens = learner.step, learner.step_tokens
            else:
                self.learner = Learner(plan, dataset.train, weights)
                self._validation = Validation(self.learner, dataset, plan.validation_tokens)
                self._step = partial(train_step, self.learner)
                self._step_tokens = plan.batch * plan.bptt
        self._monitor = Monitor(plan.architecture.vocabulary)
        self.validation_tokens = self._validation.tokens
        self.weights, self.state = self.learner.weights, self.learner.state

    def restore(self, state: Weights, position: Position) -> None:
        self.learner.restore(state)
        self.position = position

    def run(self, clock: Stopwatch) -> Generator[Point | None, None, None]:
        """Yields between any two steps. A run that is stopped at a yield can go on exactly."""
        plan, at, learner = self.plan, self.position, self.learner
        if distributed.world_size() > 1:
            with clock.paused():
                text = {"text": self.dataset.train}
                distributed.send_start(plan, text, self.weights(), self.state())
        plateau = plan.schedule == "plateau" and self.validation_tokens
        lr, reported = None, clock.seconds
        while True:
            at.seconds = clock.seconds
            fraction = plan.budget.fraction(at.step, at.seconds)
            epoch_ended = at.step % learner.epoch_steps == 0 and at.step > at.judged_step
            if plateau and epoch_ended and fraction < 1:
                whole = Validation(learner, self.dataset, len(self.dataset.valid))
                reduce_on_plateau(at, (yield from whole.loss(self._threads)))

            validate = fraction >= min(at.next_validation, 1)
            gap = min(_FIRST_GAP + at.seconds / 10, _LAST_GAP)
            if validate or at.seconds - reported >= gap:
                yield (yield from self._point(clock, lr, validate))
                reported = at.seconds
            else:
                yield None
            if fraction >= 1:
                return

            lr = learning_rate(plan, at, fraction)
            with self._timed(self._step_tokens), cpu_threads(self._threads):
                distributed.broadcast(at.step, lr)
                self._monitor.add(self._step(at.step, lr), at)
                learner.average_weights(at.step)
            at.step += 1

    def _point(
        self, clock: Stopwatch, lr: float | None, validate: bool
    ) -> Generator[None, None, Point]:
        at, budget, valid_loss = self.position, self.plan.budget, None
        with self._timed(0):  # a GPU may still be working on the last steps
            self._monitor.catch_up(at)
        if validate:
            began = clock.seconds
            valid_loss = yield from self._validation.loss(self._threads)
            fraction = budget.fraction(at.step, at.seconds)
            due = next_validation(budget, fraction, clock.seconds - began)
            at.next_validation = max(due, fraction + self.plan.validation_gap)
        loss, norm = self._monitor.take_means()
        epoch = at.step / self.learner.epoch_steps
        speed = at.timed_tokens / at.timed_seconds if at.timed_tokens else None
        return Point(at.step, at.seconds, epoch, loss, valid_loss, norm, lr, speed)

    @contextmanager
    def _timed(self, tokens: int) -> Iterator[None]:
        began = time.perf_counter()
        yield
        at, took = self.position, time.perf_counter() - began
        if at.step >= _UNTIMED_STEPS:
            at.timed_tokens += tokens
            at.timed_seconds += took


def follow() -> None:
    """The loop of torchrun's other processes: they take each step that rank 0 takes."""
    if (length := distributed.broadcast()[0]) == distributed.STOP:
        return
    plan, (text, weights, state) = distributed.receive_start(length)
    with cpu_threads(thread_count(plan)):
        learner = Learner(plan, text["text"], weights)
        learner.restore(state)
        while (message := distributed.broadcast())[0] != distributed.STOP:
            train_step(learner, *message)
