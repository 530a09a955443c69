"""How many measuring processes a load takes."""

import math
import os

from tpsgui.system.errors import UserError

MOST_PROCESSES = 32
# Each of these takes about half of a core, at 100 tokens a second in each stream.
_STREAMS_FOR_A_PROCESS = 128
_RATE_FOR_A_PROCESS = 50


def chosen_processes() -> int | None:
    """The number that the user has set, if any."""
    if not (text := os.environ.get("TPSGUI_PROCESSES", "").strip()):
        return None
    if text not in map(str, range(1, MOST_PROCESSES + 1)):
        raise UserError(f"TPSGUI_PROCESSES must be a whole number from 1 to {MOST_PROCESSES}.")
    return int(text)


def processes_for(streams: int = 0, rate: float = 0.0) -> int:
    """For so many workers, or so many requests a second. One core is left to the main process."""
    needed = math.ceil(max(streams / _STREAMS_FOR_A_PROCESS, rate / _RATE_FOR_A_PROCESS))
    return chosen_processes() or max(1, min(needed, _cores() - 1, MOST_PROCESSES))


def _cores() -> int:
    allowed = getattr(os, "sched_getaffinity", None)  # a container may have only some
    return len(allowed(0)) if allowed else os.cpu_count() or 1
