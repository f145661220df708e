"""`stats --clean textbook --ngram 3` beside the textbook's lists and Counter.

    .venv/bin/python -m benchmarks.scale NOVEL.txt [MORE.txt ...] [--megabytes 10 100]

The large text is made by a walk over the given files' word pairs, so that new trigrams keep
coming, as in a real library. `--repeat` repeats the files instead. Each side has its own process.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

TEXTBOOK = """
import collections, json, re, sys
with open(sys.argv[1], encoding="utf-8") as file:
    lines = [re.sub("[^A-Za-z]+", " ", line).strip().lower() for line in file]
words = [word for line in lines for word in line.split()]
trigrams = collections.Counter(zip(words[:-2], words[1:-1], words[2:]))
top = [[" ".join(gram), count] for gram, count in trigrams.most_common(10)]
print(json.dumps({"tokens": len(words), "types": len(trigrams), "top": top}))
"""


def make_text(paths, megabytes, out, repeat=False):
    text = "\n".join(Path(path).read_text(encoding="utf-8-sig") for path in paths)
    words, ids = np.unique(text.split(), return_inverse=True)
    by_word = np.argsort(ids[:-1], kind="stable")
    starts = np.searchsorted(ids[by_word], np.arange(len(words) + 1))
    random = np.random.default_rng(0)
    with Path(out).open("wb") as file:
        while file.tell() < megabytes * 1e6:
            if not repeat:
                rows = [random.choice(ids, 10_000)]
                for _ in range(11):  # each line goes on with words that followed in the files
                    picks = starts[rows[-1]] + random.random(10_000) * np.diff(starts)[rows[-1]]
                    rows.append(ids[by_word[np.minimum(picks.astype(int), len(by_word) - 1)] + 1])
                text = "".join(" ".join(line) + "\n" for line in words[np.array(rows).T].tolist())
            file.write(text.encode())


def measure(*arguments):
    """Seconds, peak megabytes and the JSON output of one Python process (POSIX only)."""
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.PIPE) as child:
        output = child.stdout.read()
        peak = os.wait4(child.pid, 0)[2].ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return time.perf_counter() - began, peak, json.loads(output)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+")
    parser.add_argument("--megabytes", nargs="+", type=int, default=[10, 100])
    parser.add_argument("--repeat", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "large.txt"
        for size in given.megabytes:
            with ProcessPoolExecutor(1) as apart:  # a child's peak includes its parent's
                apart.submit(make_text, given.files, size, path, given.repeat).result()
            ours = measure(
                "-m", "lmstudio", "stats", path, "--clean=textbook", "--ngram=3", "--json"
            )
            theirs = measure("-c", TEXTBOOK, path)
            assert {key: ours[2][key] for key in theirs[2]} == theirs[2], "the counts differ"
            print(
                f"{size} MB, {ours[2]['types']:,} distinct trigrams: {ours[0]:.1f} s and "
                f"{ours[1]:,.0f} MB against {theirs[0]:.1f} s and {theirs[1]:,.0f} MB; "
                f"{theirs[0] / ours[0]:.1f} times as fast in {ours[1] / theirs[1]:.0%} of the "
                "memory"
            )


if __name__ == "__main__":
    main()
