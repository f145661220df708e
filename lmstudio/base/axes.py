"""Tick marks and series colours, shared by the window's plots and the report's."""

import math
from collections.abc import Sequence

# Okabe and Ito's colours, which stay apart under the common kinds of colour blindness.
SERIES = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#8C6BB1", "#7F7F7F")
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def linear_ticks(low: float, high: float, most: int) -> list[float]:
    rough = (high - low) / max(most, 1)
    if not 0 < rough < math.inf:
        return []
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.999)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step) + 1)]


def log_ticks(low: float, high: float, most: int) -> list[float]:
    """Round values between 10**low and 10**high, at most about `most`, however far apart."""
    low, high = max(low, -300), min(high, 300)
    if high <= low:
        return []
    if high - low < 0.8:
        return linear_ticks(10**low, 10**high, max(most, 5))
    room = most / (high - low)  # ticks that one decade has room for
    factors = (1, 1.5, 2, 3, 5, 7) if room >= 7 else (1, 2, 5) if room >= 3 else (1,)
    stride = math.ceil(1 / min(room, 1))
    decades = range(math.floor(low / stride) * stride, math.floor(high) + 1, stride)
    ticks = (factor * 10.0**decade for decade in decades for factor in factors)
    shown = [tick for tick in ticks if low - 1e-9 <= math.log10(tick) <= high + 1e-9]
    return shown if len(shown) > 1 else log_ticks(low, high, most + 1)  # one gives no scale


def tick_label(value: float) -> str:
    if value == 0 or 1e-4 <= abs(value) < 1e8:
        return f"{value:,.8g}"
    digits, _, exponent = f"{value:.2e}".partition("e")
    return f"{float(digits):g}×10".removeprefix("1×") + str(int(exponent)).translate(_RAISED)


def spread(positions: Sequence[float], gap: float) -> list[float]:
    """Move labels up as little as needed to keep `gap` between them."""
    placed, floor = list(positions), -math.inf
    for n in sorted(range(len(placed)), key=placed.__getitem__):
        placed[n] = max(placed[n], floor)
        floor = placed[n] + gap
    return placed
