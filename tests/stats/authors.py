"""Made-up authors, who draw on one vocabulary with habits of their own."""

import itertools

import numpy as np

SYLLABLES = [a + b for a in "bdfgklmnprstvz" for b in "aeiou"]
WORDS = np.array([*SYLLABLES, *map("".join, itertools.product(SYLLABLES, repeat=2))])


def prose(author, length, seed=0, habit=0.5, subject=0.0):
    """`habit` is how far authors differ, and `subject` how far one text differs from the next."""
    own, random = np.random.default_rng([author]), np.random.default_rng([author, seed, 1])
    leaning = habit * own.normal(size=len(WORDS)) + subject * random.normal(size=len(WORDS))
    weights = np.exp(leaning) / np.arange(1, len(WORDS) + 1)
    words = WORDS[random.choice(len(WORDS), length, p=weights / weights.sum())].tolist()
    return "\n".join(" ".join(words[n : n + 12]).capitalize() + "." for n in range(0, length, 12))


def shelf(folder, counts, length=1200, **style):
    """Files such as author0_1.txt, so many by each author."""
    folder.mkdir(exist_ok=True)
    for author, count in enumerate(counts):
        for n in range(count):
            text = prose(author, length, n, **style)
            (folder / f"author{author}_{n}.txt").write_text(text, "utf-8")
    return folder
