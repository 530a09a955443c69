"""How long a server that turned a request down asks to be left alone."""

import math
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC
from email.utils import parsedate_to_datetime


def retry_after_s(headers: Mapping[str, str], now_s: float) -> float:
    for name, unit_s in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        with suppress(KeyError, ValueError):
            if 0 <= (wait_s := float(headers[name]) * unit_s) < math.inf:
                return wait_s
    if (until_s := _unix_time(headers.get("retry-after", ""))) is None:
        return 0.0
    # The date is by the server's clock, which may differ from ours.
    return max(0.0, until_s - (_unix_time(headers.get("date", "")) or now_s))


def _unix_time(text: str) -> float | None:
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
