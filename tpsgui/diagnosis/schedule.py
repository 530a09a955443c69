"""How many probes of each kind a lane gets, and what they are forecast to take."""

from dataclasses import dataclass

from tpsgui.diagnosis.probes import MOST_AT_ONCE
from tpsgui.diagnosis.queueing import MOST_BATCHES, RAMP
from tpsgui.diagnosis.sharing import TOGETHER_ROUNDS
from tpsgui.model.probe import Probe

ROUNDS = {
    Probe.OWN: 6,
    Probe.SHORT: 4,
    Probe.MEDIUM: 2,
    Probe.LONG: 4,
    Probe.REPEAT: 4,
    Probe.CROWD: 3,
}
"""Sent one at a time. A slow lane gets fewer."""
FEWEST_TRIES, FEWEST_ROUNDS = 3, 2
STAGE_S = 20.0
"""After this long, a stage ends as soon as it has its fewest requests."""


def probe_counts(lanes: int, at_most: bool = False) -> dict[Probe, int]:
    """For each lane: the usual numbers, or the most."""
    crowded = sum(RAMP) + ((MOST_BATCHES - len(RAMP)) * MOST_AT_ONCE if at_most else 0)
    together = TOGETHER_ROUNDS if lanes > 1 else 0
    return ROUNDS | {Probe.CROWD: ROUNDS[Probe.CROWD] + crowded, Probe.TOGETHER: together}


@dataclass(frozen=True)
class DiagnosisForecast:
    lanes: int
    requests: int
    most_requests: int
    long_prompt_tokens: int
    duration_s: float
    is_free: bool
    likely_usd: float | None
    """None if a price is not known."""
    most_usd: float | None
    """None as well if neither a token limit nor a cap bounds the cost."""
    cap_usd: float | None
    proposed_cap_usd: float | None
    """A cap under which it should finish."""
    unpriced: list[str]
    """The labels of lanes that may charge, at a price that is not known."""
