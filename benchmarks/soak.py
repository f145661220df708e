"""A long random walk over the real window, watching for errors, threads and memory.

xvfb-run .venv/bin/python -m benchmarks.soak --actions 5000
"""

import argparse
import os
import sys
import tempfile
import threading
import traceback
from pathlib import Path

import psutil
import pytest
from PySide6.QtWidgets import QApplication

from lmstudio.base.errors import StudioError
from lmstudio.gui.shell.app import create_application
from lmstudio.gui.state.jobs import tidy_memory
from tests.gui.walker import Walker
from tests.pretrained import tiny


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--actions", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    failures = set()

    def record(_, error, __):
        details = "".join(traceback.format_exception(error))
        if not isinstance(error, StudioError) and details not in failures:
            failures.add(details)
            print(details, flush=True)

    sys.excepthook = record
    create_application()
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        os.environ["LMSTUDIO_HOME"] = folder
        walker = Walker(given.seed, folder, patch, tiny.make(Path(folder) / "tiny", "gpt2"))
        print("actions  resident MB  own MB  threads  widgets")
        for done in range(1, given.actions + 1):
            walker.step()
            if done % 500 == 0:
                walker.come_to_rest()
                tidy_memory()  # as the app does every half minute
                memory, widgets = psutil.Process().memory_info(), len(QApplication.allWidgets())
                own = memory.rss - memory.shared  # without the pages of libraries and fonts
                print(
                    f"{done:7}  {memory.rss / 1e6:11.0f}  {own / 1e6:6.0f}  "
                    f"{threading.active_count():7}  {widgets:7}",
                    flush=True,
                )
        walker.close()
    print(f"{len(failures)} unexpected exceptions")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
