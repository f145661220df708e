"""From a click to its picture, in each view of Inspect that a model offers.

    xvfb-run .venv/bin/python -m benchmarks.inspecting [MODEL ...] [--views ID ...]

A model is a run's folder, a model file or a pretrained model's folder; with none, the bundled one.
A click lasts until its jobs have ended and the window is painted. A stall is the longest gap
between the ticks of a 2 ms timer on the window's thread, the click itself included.
"""

import argparse
import os
import statistics
import tempfile
import time
from functools import partial

from PySide6.QtCore import QEventLoop, Qt, QTimer

from lmstudio.gui.shell.app import create_application
from lmstudio.gui.shell.window import MainWindow
from lmstudio.inference.inspection import parts_of
from lmstudio.models.protocol import Part


def timed(window, click, done=lambda: True):
    """Milliseconds until the picture, and the longest stall."""
    loop, timer = QEventLoop(), QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    delays = [each for each in window.findChildren(QTimer) if each.isSingleShot()]
    ticks = [time.perf_counter()]

    def tick():
        ticks.append(time.perf_counter())
        if window.workspace.jobs.idle and done() and not any(each.isActive() for each in delays):
            loop.quit()

    click()
    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    timer.stop()
    window.repaint()
    ticks.append(time.perf_counter())
    return 1000 * (ticks[-1] - ticks[0]), 1000 * max(map(float.__sub__, ticks[1:], ticks))


def report(what, times):
    delays, stalls = zip(*times, strict=True)
    print(f"  {what}: {statistics.median(delays):.0f} ms, stall {max(stalls):.0f} ms", flush=True)


def measure(window, views):
    tab = window.inspect
    timed(window, partial(window.show_tab, "inspect"), lambda: window.workspace.queue.devices)
    print(tab.subject.saved.model.architecture.summary, f"on {len(tab.inspection.ids)} tokens")
    last = len(tab.inspection.ids) - 1
    parts = [
        Part(layer, name, 0) for layer, sizes in parts_of(tab.inspection).items() for name in sizes
    ]
    for key in (key for key in tab.views.offered if not views or key in views):
        report(f"{key}, opening", [timed(window, partial(tab.views.restore, key))])
        clicks = [partial(tab.go_to, last * n // 5) for n in range(1, 6)]
        report(f"{key}, a token", [timed(window, click) for click in clicks])
        if clicks := [partial(tab.chooser.choose, part) for part in parts[-3:]]:
            report(f"{key}, a part", [timed(window, click) for click in clicks])
        if key == "neighbours":
            view = tab.view[key]
            for what, change, values in (
                ("a search", view.query.setText, ["e", "the", "river", ""]),
                ("a frame of the replay", view.slider.setValue, [0, 250, 500, 1000]),
            ):
                report(f"{key}, {what}", [timed(window, partial(change, n)) for n in values])
        if key == "step":
            report("step, a line", [timed(window, tab.view[key].back.click) for _ in range(6)])
        if key == "gradients":
            animation = tab.view[key].animation
            frames = [partial(animation.setCurrentTime, n * 200) for n in range(1, 8)]
            report("gradients, a frame", [timed(window, frame) for frame in frames])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*")
    parser.add_argument("--views", nargs="*")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LMSTUDIO_HOME"] = folder
        create_application()
        window = MainWindow()
        window.resize(1280, 720)
        window.show()
        for model in given.models or [None]:
            timed(window, partial(window.open, [model]) if model else lambda: None)
            measure(window, given.views)
        window.close()


if __name__ == "__main__":
    main()
