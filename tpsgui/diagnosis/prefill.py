"""The wait against the prompt's length, and whether an exact repeat removes it."""

from dataclasses import dataclass
from itertools import combinations
from statistics import median

from tpsgui.diagnosis.probes import Reading, readings_of, wait_s
from tpsgui.diagnosis.verdict import CauseCheck, standing_of
from tpsgui.measure.delays import is_large_part
from tpsgui.model.probe import Probe

_LEAST_RISE_S = 0.03
_RISE_IN_RESIDUALS = 4
"""A rise counts if it is this many times the waits' median distance from the line."""


@dataclass(frozen=True)
class PrefillCheck(CauseCheck):
    cause = "prefill"
    prompt_tokens: int = 0
    """Of the user's request."""
    tokens_per_s: float | None = None
    """None if longer prompts made no difference that could be told from chance."""
    caches: bool | None = None
    waits_s: tuple[tuple[int, float], ...] = ()
    """The median at each length, in tokens."""
    repeat_wait_s: float | None = None
    repeat_tokens: int = 0


def _tokens(reading: Reading, all_readings: list[Reading]) -> int:
    """The server's count. A stream that we closed has none, so another of its size lends one."""
    sent = reading.tally.prompt_tokens
    alike = (each for each in (reading, *all_readings) if each.tally.prompt_tokens == sent)
    return next(filter(None, (each.sample.figures.input_tokens for each in alike)), sent)


def _slope_s_per_token(by_length: list[list[tuple[int, float]]]) -> float:
    """Theil and Sen's, which a stray slow request does not tilt. 0 if it may be chance."""
    slopes = [
        (b_s - a_s) / (b - a)
        for one, other in combinations(by_length, 2)
        for a, a_s in one
        for b, b_s in other
        if abs(b - a) > 0.1 * max(a, b)
    ]
    if not slopes:
        return 0.0
    slope, points = median(slopes), [point for each in by_length for point in each]
    base_s = median(time_s - slope * tokens for tokens, time_s in points)
    residual_s = median(abs(time_s - base_s - slope * tokens) for tokens, time_s in points)
    short, long = by_length[0], by_length[-1]
    rise_s = slope * (long[0][0] - short[0][0])
    stands_out = min(time_s for _, time_s in long) > median(time_s for _, time_s in short)
    is_clear = stands_out and rise_s > max(_LEAST_RISE_S, _RISE_IN_RESIDUALS * residual_s)
    return slope if is_clear else 0.0


def check_prefill(readings: list[Reading], total_s: float) -> PrefillCheck:
    own = readings_of(readings, Probe.OWN)
    own_tokens = _tokens(own[0], readings)
    by_probe = [readings_of(readings, each) for each in (Probe.SHORT, Probe.MEDIUM, Probe.LONG)]
    by_length = [[(_tokens(e, readings), wait_s(e.sample)) for e in group] for group in by_probe]
    by_length = sorted(filter(None, by_length))
    by_length = [each for each in by_length if len(each) > 1]
    if len(by_length) < 2:
        return PrefillCheck(prompt_tokens=own_tokens)
    slope = _slope_s_per_token(by_length)
    waits_s = tuple((each[0][0], median(time_s for _, time_s in each)) for each in by_length)
    repeats, caches = readings_of(readings, Probe.REPEAT)[1:], None  # the first fills a cache
    repeat_s = median(wait_s(each.sample) for each in repeats) if repeats else None
    if slope and repeat_s is not None:
        caches = repeat_s < (waits_s[0][1] + waits_s[-1][1]) / 2
    elif any(2 * (e.sample.figures.cached_tokens or 0) > waits_s[-1][0] for e in repeats):
        caches = True
    time_s = min(slope * own_tokens, median(wait_s(each.sample) for each in own[1:] or own))
    standing = standing_of(is_large_part(time_s, total_s))
    speed = 1 / slope if slope else None
    repeated = _tokens(repeats[0], readings) if repeats else 0
    return PrefillCheck(standing, time_s, own_tokens, speed, caches, waits_s, repeat_s, repeated)
