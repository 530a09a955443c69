"""When a part of a request's time is large enough to be named as a cause of slowness."""

from tpsgui.measure.tally import Tally

_LEAST_S, _LEAST_SHARE = 0.2, 0.2


def is_large_part(part_s: float, whole_s: float) -> bool:
    return part_s > max(_LEAST_S, _LEAST_SHARE * whole_s)


def load_s(tally: Tally) -> float:
    """What the server says that loading the model took. Only Ollama does."""
    return tally.detail.timings.get("load_s", 0.0)
