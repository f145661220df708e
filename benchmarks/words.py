"""`stats` of a large English text, beside another checkout of this project.

    .venv/bin/python -m benchmarks.words LARGE.txt OTHER_CHECKOUT [--make-from NOVEL.txt ...]

`--make-from` first writes LARGE.txt, 100 MB, as benchmarks.scale makes it.
"""

import argparse
import contextlib
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.scale import make_text, measure

OPTIONS = ("--clean=none", "--clean=letters", "--clean=textbook --ngram=3")


def stats_in(checkout, text, options):
    with contextlib.chdir(checkout):
        seconds, megabytes, _ = measure("-m", "lmstudio", "stats", text, *options.split(), "--json")
    return seconds, megabytes


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("other", type=Path)
    parser.add_argument("--make-from", nargs="+")
    given = parser.parse_args()
    if given.make_from:
        with ProcessPoolExecutor(1) as apart:  # a child's peak includes its parent's
            apart.submit(make_text, given.make_from, 100, given.text).result()
    for options in OPTIONS:
        ours, theirs = (stats_in(at, given.text.resolve(), options) for at in (".", given.other))
        print(
            f"{options}: {ours[0]:.1f} s and {ours[1]:,.0f} MB against {theirs[0]:.1f} s and "
            f"{theirs[1]:,.0f} MB; {theirs[0] / ours[0]:.2f} times as fast",
            flush=True,
        )


if __name__ == "__main__":
    main()
