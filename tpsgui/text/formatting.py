"""Figures as text, the same everywhere: a dash for unknown, ≈ for an estimate."""

import math
import re
from datetime import datetime

from tpsgui.measure.timeline import Cost, Price

DASH = "–"


def _marked(text: str, estimate: bool) -> str:
    return f"≈ {text}" if estimate else text


def duration(seconds: float | None, estimate: bool = False) -> str:
    if seconds is None:
        return DASH
    if seconds < 0.00995:
        text = f"{seconds * 1000:.1f} ms"
    elif seconds < 0.9995:
        text = f"{seconds * 1000:.0f} ms"
    elif seconds < 99.95:
        text = f"{seconds:.{2 if seconds < 9.995 else 1}f} s"
    else:
        text = f"{round(seconds) // 60} min {round(seconds) % 60} s"
    return _marked(text, estimate)


def rough_duration(seconds: float) -> str:
    """No more digits than a forecast deserves."""
    if seconds < 120:
        return f"{seconds:.{1 if seconds < 9.95 else 0}f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def rough_range(low_s: float, high_s: float) -> str:
    low, high = rough_duration(low_s), rough_duration(high_s)
    number, unit = low.split()
    return f"{number if high.endswith(' ' + unit) else low} to {high}"


def rate(per_s: float | None, estimate: bool = False) -> str:
    if per_s is None:
        return DASH
    return _marked(f"{per_s:,.{1 if 0 < per_s < 99.95 else 0}f}", estimate)


def request_rate(per_s: float) -> str:
    return f"{float(f'{per_s:.4g}'):,g}"


def count(number: float | None, estimate: bool = False) -> str:
    return DASH if number is None else _marked(f"{number:,.0f}", estimate)


def usd(amount: float | None, estimate: bool = False, digits: int = 2) -> str:
    """That many significant digits at least, so that a small cost never reads as nothing."""
    if amount is None:
        return DASH
    decimals = max(2, digits - 1 - math.floor(math.log10(amount))) if amount else 0
    return _marked(f"${amount:,.{decimals}f}", estimate)


def spending(amount: float, some_unpriced: bool) -> str:
    return f"at least {usd(amount)}" if some_unpriced else usd(amount, estimate=True)


def cost(known: Cost | None) -> str:
    return usd(known.usd, known.estimate) if known else DASH


def price(known: Price) -> str:
    """For a million tokens."""

    def exact(amount: float) -> str:
        return re.sub(r"0{1,4}$", "", f"${amount:,.6f}")

    rates = {
        "in": known.input_usd_per_million,
        "cached": known.cached_input_usd_per_million,
        "cache write": known.cache_write_usd_per_million,
        "out": known.output_usd_per_million,
    }
    return ", ".join(f"{exact(rate)} {name}" for name, rate in rates.items() if rate is not None)


def disk_space(size_bytes: float) -> str:
    megabytes = size_bytes / 1e6
    if megabytes < 1000:
        return f"{max(0.1, megabytes):.{1 if megabytes < 10 else 0}f} MB"
    return f"{megabytes / 1000:.1f} GB"


def day_and_time(when: datetime) -> str:
    return f"{when.day} {when:%b %Y, %H:%M}"


def lane_letter(index: int) -> str:
    return chr(ord("A") + index)


def percent(share: float | None) -> str:
    """Never rounds to all or nothing."""
    if share is None:
        return DASH
    if 0 < share < 0.001 or 0.999 < share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{round(100 * share, 1) + 0.0:g}%"


def in_millions(number: float, form: str = ",.9g") -> str | None:
    """Such as "5.6 million" or "2 billion". None for less than a million."""
    for size, name in ((1e9, "billion"), (1e6, "million")):
        if number >= size:
            return f"{number / size:{form}} {name}"
    return None
