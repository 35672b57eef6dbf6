"""Numbers and users' text, as people should read them."""

import math
import unicodedata
from decimal import Decimal

_SMALLEST_SHOWN = 1e-6


def chance(probability: float, *beside: float) -> str:
    """A probability that is never rounded to 0% or 100%, nor onto or across those `beside` it."""
    nearest_end = min(probability, 1 - probability)
    limit = min([_SMALLEST_SHOWN, *(min(each, 1 - each) for each in beside)])
    if nearest_end < limit:
        decimals = max(4, math.ceil(-math.log10(limit) - 2 - 1e-3))
        if probability < 0.5:
            return f"under {10.0**-decimals:.{decimals}f}%"
        return f"over 99.{'9' * decimals}%"
    decimals = max(1, -2 - math.floor(math.log10(nearest_end) + 0.02))
    while decimals < 15 and any(
        _sign(round(100 * probability, decimals) - round(100 * each, 15))
        != _sign(probability - each)
        and abs(probability - each) > 1e-15
        for each in beside
    ):
        decimals += 1
    # A half goes to even, so that a chance and its complement add up.
    return f"{Decimal(f'{100 * probability:.{decimals + 6}f}'):.{decimals}f}%"


def share(probability: float) -> str:
    """A probability that may truly be 0 or 1, such as a plan's chance at a true rate of 0."""
    return f"{probability:.0%}" if probability in (0, 1) else chance(probability)


def setting(probability: float) -> str:
    """A level or threshold that the user chose: 90%, not 90.0%."""
    digits = 4 - math.floor(math.log10(min(max(1 - probability, 1e-11), 0.1)))
    return f"{significant(100 * probability, digits)}%"


def rate(value: float, width: float = 1.0) -> str:
    """A rate, with enough digits to tell apart two that lie `width` apart."""
    size = abs(value)
    if size in (0, 1):
        return f"{value + 0.0:.0%}"
    step = max(min(size / 100, (1 - size) / 10, width / 10 or 1), size * 1e-15, 1e-320)
    decimals = -math.floor(math.log10(step) + 1e-9)
    if size >= _SMALLEST_SHOWN:
        return f"{100 * value:.{max(decimals - 2, 1)}f}%"
    power, name = (9, "billion") if size >= 1e-9 else (12, "trillion")
    if size < 1e-18:
        return "almost 0%"
    return f"{10**power * value:.{max(decimals - power, 0)}f} per {name}"


def span(low: float, high: float) -> str:
    if 0 < low < _SMALLEST_SHOWN <= high:
        start = "almost 0%" if low < high / 1e4 else f"{significant(100 * low, 2)}%"
        return f"{start} to {rate(high, high - low)}"
    return f"{rate(low, high - low)} to {rate(high, high - low)}"


def points(difference: float, width: float = 1.0) -> str:
    """A difference of rates in percentage points, with its sign."""
    size = width if width > 0 else abs(difference) or 1.0
    return f"{100 * difference:+.{min(max(-math.floor(math.log10(size)), 1), 15)}f}"


def number(value: float) -> str:
    """Three digits or the whole number, whichever says more."""
    return f"{value:,.0f}" if 999.5 <= abs(value) < 1e18 else significant(value, 3)


def significant(value: float, digits: int) -> str:
    """So many digits, with no exponent unless it would take over fifteen zeros."""
    short = f"{value:.{digits}g}"
    return f"{Decimal(short):,f}" if 1e-15 <= abs(value) < 1e18 else short


def from_log(log_value: float) -> str:
    """A number given by its logarithm, which may be past what a float can hold."""
    if abs(log_value) > math.log(1e6):
        return "over a million" if log_value > 0 else "under 1/1,000,000"
    value = math.exp(log_value)
    return number(value) if value >= 0.001 else f"1/{significant(1 / value, 3)}"


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def shortened(text: str, most: int) -> str:
    """Cut in the middle, since names often differ only at their ends."""
    head = (most - 3) * 2 // 3
    return text if len(text) <= most else f"{text[:head]}...{text[head + 3 - most :]}"


def printed_length(text: str) -> int:
    """The length in Latin characters: a Chinese one takes the room of two."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def printable(text: str) -> str:
    """`text` with control characters spelled out, so that it cannot steer a terminal."""
    if text.isprintable():
        return text
    return "".join(
        repr(char)[1:-1]
        if unicodedata.category(char) in ("Cc", "Cs", "Zl", "Zp")
        or unicodedata.bidirectional(char) in ("LRO", "RLO", "LRE", "RLE", "LRI", "RLI", "FSI")
        or char in "\ufffe\uffff"
        else char
        for char in text
    )


def _sign(value: float) -> int:
    return int(value > 1e-14) - int(value < -1e-14)
