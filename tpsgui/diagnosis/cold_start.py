"""The first request against later ones, which no cache can help either."""

from dataclasses import dataclass
from statistics import median

from tpsgui.diagnosis.probes import Reading, end_s, readings_of, wait_s
from tpsgui.diagnosis.reasoning import hidden_s
from tpsgui.diagnosis.verdict import CauseCheck, standing_of
from tpsgui.measure.delays import is_large_part, load_s
from tpsgui.model.probe import Probe


@dataclass(frozen=True)
class ColdStartCheck(CauseCheck):
    cause = "cold_start"
    waits_s: tuple[float, ...] = ()
    """Of each try of the user's request."""
    later_load_s: float = 0.0
    """What the server says that loading still took after the first."""
    recurs: bool = False
    """The model is loaded again for every request."""


def check_cold_start(readings: list[Reading], tokens_per_s: float | None) -> ColdStartCheck:
    own = readings_of(readings, Probe.OWN)
    waits_s = tuple(wait_s(each.sample) for each in own)
    first, *later = own
    later_load_s = median(load_s(each.tally) for each in later) if later else 0.0
    recurs = bool(later) and is_large_part(later_load_s, median(end_s(e.sample) for e in later))
    if recurs or is_large_part(load_s(first.tally), end_s(first.sample)):
        time_s = later_load_s if recurs else load_s(first.tally)
        return ColdStartCheck("measured", time_s, waits_s, later_load_s, recurs)
    if first.sample.round or len(later) < 2:
        return ColdStartCheck(waits_s=waits_s)
    first_s, *later_s = (wait_s(e.sample) - hidden_s(e, tokens_per_s) for e in own)
    short_s = [wait_s(each.sample) for each in readings_of(readings, Probe.SHORT)]
    spread_s = max(max(times_s) - min(times_s) for times_s in (later_s, short_s) if times_s)
    extra_s = max(0.0, first_s - median(later_s))
    holds = is_large_part(extra_s, end_s(first.sample)) and first_s > max(later_s) + spread_s
    # One slow request can also be bad luck.
    return ColdStartCheck(standing_of(holds, is_measured=False), extra_s, waits_s, later_load_s)
