"""From a click to its picture, in each view of Inspect that a model offers, and for “why”.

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
from lmstudio.models.protocol import CanHold, Hold, Part


def timed(window, click, until=None):
    """Milliseconds until the picture, and the longest stall."""
    loop, timer = QEventLoop(), QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    delays = [each for each in window.findChildren(QTimer) if each.isSingleShot()]
    ticks = [time.perf_counter()]

    def at_rest():
        return window.workspace.jobs.idle and not any(each.isActive() for each in delays)

    def tick():
        ticks.append(time.perf_counter())
        if (until or at_rest)():
            loop.quit()

    click()
    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    timer.stop()
    window.repaint()
    ticks.append(time.perf_counter())
    return 1000 * (ticks[-1] - ticks[0]), 1000 * max(map(float.__sub__, ticks[1:], ticks))


def rest(window):
    return timed(window, lambda: None)


def report(what, times):
    delays, stalls = zip(*times, strict=True)
    print(f"  {what}: {statistics.median(delays):.0f} ms, stall {max(stalls):.0f} ms", flush=True)


def measure(window, views):
    tab = window.inspect
    timed(window, partial(window.show_tab, "inspect"), lambda: window.workspace.queue.devices)
    rest(window)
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
        if parts and isinstance(tab.inspection.model.core, CanHold):
            report(f"{key}, silencing", [timed(window, partial(tab.holds.hold, Hold(parts[-1])))])
            timed(window, tab.holds.release.click)
    if "take_away" in tab.views.offered and (not views or "take_away" in views):
        view, times = tab.view["take_away"], []
        timed(window, partial(tab.views.restore, "take_away"))
        for part in parts[-3:]:
            old, click = view.changes, partial(tab.holds.hold, Hold(part))
            times.append(timed(window, click, lambda old=old: view.changes is not old))
            timed(window, tab.holds.release.click)
        report("take_away, silencing, until the bars", times)
    if tab.inspection.trace and not views:
        report("finding units", [timed(window, tab.finder.search)])


def measure_why(window):
    tab, writer = window.generate, window.generate.writer
    timed(window, partial(window.show_tab, "generate"))
    timed(window, partial(writer.editor.replace, "", window.inspect.editor.text))
    click = partial(writer.step_branch, -1)
    report("why, the first click, with reading the text", [timed(window, click)])
    first, whole = [], []
    for _ in range(3):
        first.append(timed(window, click, lambda: writer.why.swaps))
        whole.append((first[-1][0] + (more := rest(window))[0], more[1]))
    report("why, until the nearest tokens", first)
    report("why, until all", whole)
    timed(window, partial(tab.writer.editor.replace, ""))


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
            if not given.views or "why" in given.views:
                measure_why(window)
        window.close()


if __name__ == "__main__":
    main()
