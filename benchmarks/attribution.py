"""Who wrote this, on 75 made-up novels by 25 authors: time and memory, from the files on.

.venv/bin/python -m benchmarks.attribution [--megabytes 60] [--methods delta model]
"""

import argparse
import tempfile
import time
from pathlib import Path

import lmstudio
from benchmarks.apart import apart
from tests.stats.authors import prose, shelf

AUTHORS, BOOKS = 25, 3
STYLE = {"habit": 0.1, "subject": 0.15}


def attributed(folder, method):
    began = time.perf_counter()
    found = lmstudio.attribute(folder, group="name1", method=method)
    return found | {"seconds": time.perf_counter() - began}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--megabytes", type=float, default=60)
    parser.add_argument("--methods", nargs="+", default=["delta", "model"])
    given = parser.parse_args()
    words = int(given.megabytes * 1e6 / AUTHORS / BOOKS / (len(prose(0, 10_000)) / 10_000))
    with tempfile.TemporaryDirectory() as folder:
        shelf(Path(folder), [BOOKS] * AUTHORS, words, **STYLE)
        for method in given.methods:
            found = apart("attribution.attributed", folder, method)
            print(
                f"{given.megabytes:g} MB by {method}: {found['seconds']:.1f} s, "
                f"{found['memory'] / 1e6:,.0f} MB, "
                f"{found['accuracy']:.0%} of {found['tested']} right"
            )


if __name__ == "__main__":
    main()
