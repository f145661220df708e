"""A Kneser-Ney model in the ARPA text format, which KenLM and SRILM read.

Each n-gram has its interpolated log10 probability. Each context has its leftover weight as the
back-off, which gives unseen n-grams exactly the probability that our model gives them.
"""

import re
from pathlib import Path

import numpy as np

from lmstudio.base.arrays import Ints, chunks, find_sorted
from lmstudio.base.files import replacing
from lmstudio.base.tasks import Progress, Task
from lmstudio.inference.model import TextModel
from lmstudio.models.ngram import NgramModel

_NEVER = -99


def arpa_word(token: str) -> str:
    """ARPA separates words by white space, so that is spelled out: a space is <U+0020>."""
    if token in ("<s>", "</s>"):
        return "<U+003C>" + token[1:]
    return re.sub(r"[\s\x00]|<(?=U\+)", lambda match: f"<U+{ord(match[0]):04X}>", token)


def write_arpa(path: Path, model: TextModel) -> Task[None]:
    core, size, eos = model.core, len(model.vocabulary), model.architecture.eos
    assert isinstance(core, NgramModel)
    words = np.array([arpa_word(token) for token in model.vocabulary.tokens], object)
    openers = words.copy()  # <eos> is <s> where it begins an n-gram, and </s> where it ends one
    if eos is not None:
        words[eos], openers[eos] = "</s>", "<s>"
    with replacing(path) as file:
        sizes = [len(level.keys) for level in core.levels]
        sizes[0] += 2 if eos is None else 1
        file.write(
            (
                "\\data\\\n" + "".join(f"ngram {n}={count}\n" for n, count in enumerate(sizes, 1))
            ).encode()
        )
        probabilities = core.unigram
        suffixes: Ints = np.zeros(size, int)  # each n-gram without its first token, one level down
        grams = np.arange(size)[:, None]
        for length, level in enumerate(core.levels):
            if length:
                contexts, tokens = np.divmod(level.keys, size)
                suffixes = find_sorted(
                    core.levels[length - 1].keys, suffixes[contexts] * size + tokens
                )
                smoothed = core.smoothed[length]
                probabilities = (
                    smoothed.share[:-1] + smoothed.leftover[contexts] * probabilities[suffixes]
                )
                grams = np.column_stack([grams[contexts], tokens])
            last = length == len(core.levels) - 1
            backoffs = (
                np.zeros(len(grams)) if last else np.log10(core.smoothed[length + 1].leftover[:-1])
            )
            file.write(f"\n\\{length + 1}-grams:\n".encode())
            if not length:
                start = "" if last else f"\t{0 if eos is None else backoffs[eos]:.7g}"
                file.write(
                    (f"{_NEVER}\t<s>{start}\n" + f"{_NEVER}\t</s>\n" * (eos is None)).encode()
                )
                if eos is not None:
                    backoffs[eos] = 0
            for part in chunks(len(grams), 10_000):
                spelled = words[grams[part]]
                if length:
                    spelled[:, 0] = openers[grams[part, 0]]
                rows = zip(
                    np.log10(probabilities[part]).tolist(),
                    spelled.tolist(),
                    backoffs[part].tolist(),
                    strict=True,
                )
                lines = (
                    f"{p:.7g}\t{' '.join(gram)}" + ("\n" if last else f"\t{back:.7g}\n")
                    for p, gram, back in rows
                )
                file.write("".join(lines).encode())
                yield Progress(f"Writing {length + 1}-grams", part.stop / len(grams))
        file.write(b"\n\\end\\\n")
