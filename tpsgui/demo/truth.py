"""When the demo server really sent a reply, for checking the instrument against."""

import msgspec

TRUTH_PATH = "/truth"
"""DELETE lists and forgets the finished replies whose pace set `log`."""


class Truth(msgspec.Struct):
    model: str
    prompt: str
    """Its first 200 characters."""
    received_s: float
    """On the `perf_counter` clock. The other times count from here."""
    ttft_s: float
    last_token_s: float
    tokens_per_s: float | None
