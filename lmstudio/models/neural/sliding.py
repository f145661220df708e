"""Networks with a bounded context, and the windows through which they read a long text."""

import math
from collections.abc import Iterator

from lmstudio.models.neural.architecture import NetworkArchitecture


class SlidingArchitecture(NetworkArchitecture, frozen=True, kw_only=True):
    context: int  # the most tokens of the text that it sees at once

    @property
    def stride(self) -> int:
        return max(self.context // 2, 1)

    def window_start(self, length: int) -> int:
        """Where the window begins once this many tokens have been read."""
        return max(math.ceil((length - self.context) / self.stride), 0) * self.stride

    def windows(self, known: int, length: int) -> Iterator[tuple[slice, int]]:
        """The windows that read a text on from its first `known` tokens, each with the number of
        its tokens that were read before."""
        while known < length:
            start = self.window_start(known + 1)
            stop = min(start + self.context, length)
            yield slice(start, stop), known - start
            known = stop
