"""A trained network's output layer, in numpy.

For one token at a time numpy is many times faster than torch. It also needs no device, draws no
random numbers, and lets a model write before torch has loaded.
"""

import numpy as np

from lmstudio.base.arrays import Floats, Ints, Weights, chunks

PIECE = 256  # tokens at a time, which bounds the memory of a long prefix


class Decoder:
    def __init__(self, weights: Weights) -> None:
        last = weights["decoder.weight" if "decoder.weight" in weights else "embedding.weight"]
        projection = weights.get("decoder.projection")
        self.matrices: list[Floats] = [last] if projection is None else [projection, last]
        self.bias = weights["decoder.bias"]

    def __call__(self, features: Floats) -> Floats:  # [..., hidden] -> [..., vocabulary]
        logits = self._logits(features)
        logits -= np.log(np.exp(logits).sum(axis=-1, keepdims=True))
        return logits

    def pick(self, features: Floats, ids: Ints) -> Floats:
        """The log probability of `ids[t]` given `features[t]`."""
        log_probs = np.empty(len(ids), np.float32)
        for part in chunks(len(ids), max(32, 1_000_000 // len(self.bias))):
            logits = self._logits(features[part])
            picked = logits[np.arange(len(logits)), ids[part]]
            log_probs[part] = picked - np.log(np.exp(logits, out=logits).sum(axis=-1))
        return log_probs

    def _logits(self, features: Floats) -> Floats:
        """Shifted so that the largest is zero, which keeps their exponentials finite."""
        for matrix in self.matrices:
            features = features @ matrix.T
        features += self.bias
        features -= features.max(axis=-1, keepdims=True)
        return features

    def gradient(self, features: Floats, target: int | None = None) -> Floats:
        """d −log P(target) / d features. The usual target is the likeliest token."""
        gradient: Floats = np.exp(self(features))
        target = int(gradient.argmax()) if target is None else target
        gradient[target] = 0
        gradient[target] = -gradient.sum()  # P − 1, which would round to 0 for a sure guess
        for matrix in reversed(self.matrices):
            gradient = gradient @ matrix
        return gradient
