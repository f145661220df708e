"""Regrouping and filtering a text that is already open, and finding its chapters.

.venv/bin/python -m benchmarks.fields [MEGABYTES] [ROWS]

Each change is timed as the window makes it: for the characters of the Corpus tab and then for the
words of the Vocabulary tab. The target is a second for 100 MB, or for a million rows.
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from lmstudio.base.tasks import finish
from lmstudio.stats.along import scale_of
from lmstudio.stats.groups import groups_of
from lmstudio.text.corpus import load_corpus
from lmstudio.text.options import TextOptions
from lmstudio.text.reading.files import read_library
from lmstudio.text.reading.sources import Source


def timed(title, work):
    began = time.process_time()
    result = work()
    print(f"{title:<58}{time.process_time() - began:6.2f} s")
    return result


def measure(source, changes, along):
    corpora = [finish(load_corpus(source, TextOptions("char")))]
    corpora.append(finish(load_corpus(source, TextOptions("word"), loaded=corpora[0])))

    def change(values):
        for n, known in enumerate(corpora):
            options = replace(known.options.unselected(), **values)
            corpora[n] = finish(load_corpus(source, options, loaded=known, keep_whole=True))
        groups_of(corpora[1])

    for values in changes:
        timed(f"  {values}", lambda values=values: change(values))
    change({})
    timed(f"  a trend along {along[0]}", lambda: finish(scale_of(corpora[1], *along)))


def main(megabytes=100, rows=1_000_000):
    stories = b"".join(finish(read_library(Source.of("sample:stories"), TextOptions())).blocks)
    text = stories.decode()
    with tempfile.TemporaryDirectory() as name:
        books, table = Path(name, "books"), Path(name, "posts.csv")
        books.mkdir()
        book = "".join(f"Chapter {n + 1}\n\n{text}\n\n" for n in range(1_000_000 // len(text)))
        for n in range(round(megabytes * 1e6 / len(book))):
            (books / f"Author{n % 10}_Book_{1850 + n}.txt").write_text(book, "utf-8")
        print(f"{megabytes} MB of books")
        files = finish(read_library(Source.of(books), TextOptions())).files
        timed("  finding every chapter", lambda: [file.outline for file in files])
        changes = [{"group": "name1"}, {"where": "name1=author3"}, {"where": "year=1851.."}]
        measure(Source.of(books), changes, ["chapter"])

        words, random = text.replace(",", "").replace('"', "").split(), np.random.RandomState(0)
        moments = np.datetime64("2020-01-01T00:00:00") + random.randint(0, 10**8, rows)
        with table.open("w", encoding="utf-8") as file:
            file.write("date,user,stars,text\n")
            for n, at in enumerate(random.randint(0, len(words) - 12, rows).tolist()):
                file.write(f"{moments[n]},u{at % 5000},{at % 5},{' '.join(words[at : at + 12])}\n")
        print(f"{rows:,} rows")
        changes = [{"group": "user"}, {"where": "stars=1..4"}, {"where": "date=2021"}]
        measure(Source.of(table), [*changes, {"where": "date=2022"}], ["date", "month"])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
