"""The only place that starts threads.

A job drives a generator on a thread of its own. What it yields and returns reaches the window
through a queue that a timer drains, so every callback runs on the window's thread.
"""

import functools
import gc
import queue
import sys
import threading
import time
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy  # noqa: F401 (its threads can be limited only once it is loaded)
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget
from threadpoolctl import threadpool_limits

from lmstudio.base.allocator import return_freed_memory, share_one_heap
from lmstudio.base.errors import StudioError, out_of_memory
from lmstudio.base.tasks import Progress

T = TypeVar("T")
# Milliseconds between looks at the queue. Each look takes a core from training for a moment.
_EAGER, _PATIENT = 10, 50


@dataclass(eq=False)
class Job:
    """It ends exactly once: done, failed or cancelled. `ended` follows in every case."""

    done: Callable[[Any], object] | None
    event: Callable[[Any], object] | None
    failed: Callable[[StudioError], object]
    ended: Callable[[], object] | None
    started: float = field(default_factory=time.monotonic)
    progress: Progress | None = None
    patient: bool = False  # its news may wait a moment
    cancelled: bool = False
    running: threading.Event = field(default_factory=threading.Event)  # clear while paused

    def cancel(self) -> None:
        self.cancelled = True
        self.running.set()


class Jobs(QObject):
    ticked = Signal()  # progress may have changed
    failed = Signal(object)  # an error that no job's owner asked to hear of

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._current: dict[object, Job] = {}
        self._threads: dict[Job, threading.Thread] = {}
        self._mail: queue.SimpleQueue[tuple[Job, str, Any]] = queue.SimpleQueue()
        self._closed = False
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._deliver)

    @staticmethod
    def of(widget: QWidget) -> "Jobs":
        jobs = widget.window().findChild(Jobs)
        assert jobs
        return jobs

    @property
    def active(self) -> list[Job]:
        return [job for job in self._current.values() if not job.cancelled]

    @property
    def idle(self) -> bool:
        return not self._threads

    def busy(self, key: object) -> bool:
        return key in self._current and not self._current[key].cancelled

    def start(
        self,
        key: object,
        task: Generator[Any, None, T],
        done: Callable[[T], object] | None = None,
        *,
        event: Callable[[Any], object] | None = None,
        failed: Callable[[StudioError], object] | None = None,
        ended: Callable[[], object] | None = None,
    ) -> Job:
        """Replaces the job with the same key, whose results are then dropped."""
        self.cancel(key)
        job = Job(done, event, failed or self.failed.emit, ended)
        if not self._closed:
            job.running.set()
            self._current[key] = job
            self._threads[job] = threading.Thread(target=self._work, args=(job, task), name="job")
            self._threads[job].start()
            self._timer.start(_EAGER)
        return job

    def call(
        self,
        key: object,
        function: Callable[[], T],
        done: Callable[[T], object] | None = None,
        failed: Callable[[StudioError], object] | None = None,
    ) -> Job:
        def task() -> Generator[None, None, T]:
            yield
            return function()

        return self.start(key, task(), done, failed=failed)

    def cancel(self, key: object) -> None:
        if key in self._current:
            self._current[key].cancel()

    def shut_down(self) -> list[BaseException]:
        """Ask every job to stop, and wait while they save. Gives what went wrong meanwhile."""
        self._closed = True
        self._timer.stop()
        for job in self._threads:
            job.cancel()
        for thread in self._threads.values():
            thread.join()
        self._threads.clear()
        self._current.clear()
        mail = [self._mail.get() for _ in range(self._mail.qsize())]
        return [content for _, kind, content in mail if kind == "unsaved"]

    def _work(self, job: Job, task: Generator[Any, None, Any]) -> None:
        outcome: tuple[str, Any] = ("cancelled", None)
        try:
            while job.running.wait() and not job.cancelled:
                item = next(task)
                if isinstance(item, Progress):
                    job.progress = item
                    # A run of short numpy calls retakes the interpreter before the window wakes.
                    time.sleep(1e-5)
                elif item is not None:
                    self._mail.put((job, "event", item))
        except StopIteration as end:
            outcome = ("done", end.value)
        except MemoryError:
            outcome = ("failed", out_of_memory())
        except BaseException as error:
            outcome = ("failed", error)
        try:
            task.close()  # a run saves itself here
        except Exception as error:
            outcome = ("unsaved", error)
        self._mail.put((job, *outcome))

    def _deliver(self) -> None:
        for _ in range(self._mail.qsize()):
            if self._mail.empty():  # a callback opened a dialog or closed the window
                break
            job, kind, content = self._mail.get()
            if kind != "event":
                self._finish(job, kind, content)
            elif job.event and not job.cancelled:
                job.event(content)
        if not self._threads:
            self._timer.stop()
        elif all(job.patient for job in self._threads):
            self._timer.setInterval(_PATIENT)
        self.ticked.emit()

    def _finish(self, job: Job, kind: str, content: Any) -> None:
        self._threads.pop(job).join()
        self._current = {key: other for key, other in self._current.items() if other is not job}
        try:
            if isinstance(content, BaseException) and not isinstance(content, StudioError):
                raise content
            if kind == "unsaved" or (kind == "failed" and not job.cancelled):
                job.failed(content)
            elif kind == "done" and job.done and not job.cancelled:
                job.done(content)
        finally:
            if job.ended:
                job.ended()


def share_interpreter(owner: QObject) -> None:
    """Make Python's threads kind to a window."""
    # Each call from Qt into Python may have to wait this long. Windows waits in whole milliseconds,
    # and would spin for anything less.
    sys.setswitchinterval(0.001 if sys.platform == "win32" else 0.0005)
    # numpy's spare threads would spin on the cores that training needs.
    threadpool_limits(1, "blas")
    share_one_heap()
    # A collection on a worker would destroy Qt objects there, so only this thread collects.
    gc.disable()
    ticks = iter(range(sys.maxsize))
    timer = QTimer(owner, interval=500)
    timer.timeout.connect(lambda: gc.collect(1) if next(ticks) % 60 else tidy_memory())
    timer.start()


def tidy_memory() -> None:
    gc.collect()
    return_freed_memory()  # or the heap stays as large as the last job made it


@functools.cache
def freeze_once(library: str) -> None:
    """A large library's objects never die, and walking them takes a third of a second."""
    gc.freeze()


def collect_frozen() -> None:
    """Freezing keeps all that was alive then, so a window that has gone needs this."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()
