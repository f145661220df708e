"""How the real window answers: starting, training, typing, and a very large text.

    xvfb-run .venv/bin/python -m benchmarks.window NOVEL.txt [--parts training typing large]

A stall is the longest gap between the ticks of a 5 ms timer on the window's thread.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtTest import QTest

from benchmarks.scale import make_text
from lmstudio.gui.shell.app import create_application
from lmstudio.gui.shell.window import MainWindow
from lmstudio.training.settings import TrainSettings


class Bench:
    def __init__(self, novel, folder, born):
        self.novel, self.folder = novel, Path(folder)
        self.window = MainWindow()
        self.window.show()
        self.jobs, self.longest = self.window.workspace.jobs, 0.0
        self.wait(lambda: self.window.windowHandle().isExposed())
        shown = time.time() - born
        self.window.pursue("explore")
        self.wait(lambda: self.window.vocabulary.plots["zipf"].series)
        print(f"Shown after {shown:.2f} s, Zipf plot after {time.time() - born:.2f} s")
        with self.watching("Loading torch"):
            self.wait(lambda: self.window.workspace.queue.devices)

    def wait(self, condition=None, seconds=0.0):
        loop, timer = QEventLoop(), QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
        began = last = time.perf_counter()

        def tick():
            nonlocal last
            now = time.perf_counter()
            self.longest, last = max(self.longest, now - last), now
            if now - began >= seconds and (condition() if condition else self.jobs.idle):
                loop.quit()

        timer.timeout.connect(tick)
        timer.start()
        loop.exec()
        timer.stop()

    @contextmanager
    def watching(self, what):
        self.longest, began = 0.0, time.perf_counter()
        yield
        print(
            f"{what}: {time.perf_counter() - began:.2f} s, longest stall "
            f"{self.longest * 1000:.0f} ms",
            flush=True,
        )

    def training(self, seconds=15):
        window, ratios = self.window, []
        window.open([self.novel])
        self.wait()
        same = {"seconds": seconds, "hidden": 192, "batch": 32}  # so that steps can be compared
        window.train.setup.set_settings(TrainSettings(**same))
        command = [sys.executable, "-m", "lmstudio", "train", self.novel]
        command += [f"--{name}={value}" for name, value in same.items()]
        for _ in range(3):
            output = subprocess.check_output([*command, "--json"], stderr=subprocess.DEVNULL)
            in_terminal = json.loads(output)["steps"]
            with self.watching("Training with live curves"):
                window.start_training()
                self.wait()
            ratios.append(window.train.runs.focus.manifest.result.steps / in_terminal)
        print("Steps in the window over steps in the terminal:", *(f"{r:.0%}" for r in ratios))
        with self.watching("Training while writing, inspecting and evaluating"):
            window.start_training()
            self.wait(lambda: window.workspace.queue.path, 1)
            window.generate.write()
            for name in ("generate", "inspect", "evaluate"):
                window.show_tab(name)
                self.wait(lambda: True, 3)
        with self.watching("Stopping"):
            window.workspace.queue.stop()
            self.wait(lambda: not window.workspace.queue.job)

    def typing(self):
        self.window.show_tab("generate")
        writer, delays = self.window.generate.writer, []
        writer.editor.replace(Path(self.novel).read_text(encoding="utf-8")[:3000])
        self.wait(seconds=0.5)
        for letter in "and then she said that it was late":
            before, began = writer._reading, time.perf_counter()
            QTest.keyClicks(writer.editor, letter)
            self.wait(lambda before=before: writer._reading is not before)
            delays.append(1000 * (time.perf_counter() - began))
            self.wait(seconds=0.08)
        print(
            f"Bars after a key: median {statistics.median(delays):.0f} ms, worst "
            f"{max(delays):.0f} ms"
        )

    def large(self):
        window, tab, path = self.window, self.window.vocabulary, self.folder / "large.txt"
        make_text([self.novel], 100, path)
        window.show_tab("vocabulary")
        window.workspace.tab_wanted.disconnect()  # a remark on the file must not stop the counting
        window.open([str(path)])
        self.wait(lambda: window.status.cancel.isVisible(), 2)
        with self.watching("Cancelling 100 MB"):
            window.status.cancel.click()
            self.wait()
        with self.watching("Opening and counting 100 MB"):
            window.open([str(path)])
            self.wait()
        path.write_text(" ".join(f"w{n * 7919 % 1_000_003:x}" for n in range(1_000_000)))
        with self.watching("Opening a million distinct words"):
            window.open([str(path)])
            self.wait()
        for column, name in ((1, "token"), (2, "count")):
            with self.watching(f"Sorting {len(tab.frequencies.table.rows):,} rows by {name}"):
                tab.frequencies.table.sort_by(column)
                self.wait()
        with self.watching("Filtering them"):
            QTest.keyClicks(tab.look_up.field, "w*a?")
            self.wait(lambda: len(tab.frequencies.table.rows) < 1_000_000)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("novel")
    parser.add_argument("--parts", nargs="*", default=["training", "typing", "large"])
    parser.add_argument("--born", type=float, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if not given.born:  # start again, so that the interpreter's start and the imports are timed
        again = [sys.executable, "-m", "benchmarks.window", f"--born={time.time()}"]
        sys.exit(subprocess.run(again + sys.argv[1:]).returncode)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LMSTUDIO_HOME"] = folder
        create_application()
        bench = Bench(given.novel, folder, given.born)
        for part in given.parts:
            getattr(bench, part)()
        bench.window.close()


if __name__ == "__main__":
    main()
