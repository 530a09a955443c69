"""How fast the model writes: against a floor, and against its own usual speed."""

from dataclasses import dataclass
from statistics import median

from tpsgui.diagnosis.probes import Reading, end_s, readings_of
from tpsgui.diagnosis.verdict import CauseCheck, standing_of
from tpsgui.measure.figures import Unit
from tpsgui.measure.lumps import lumps_of
from tpsgui.model.probe import Probe

SLOW_TOKENS_PER_S = 20
_SHARE_OF_USUAL = 0.5
_FEWEST_ARRIVALS = 8
_FEWEST_TOKENS_IN_ONE_LUMP = 40
"""With fewer, the wait for the first token would pass for slow writing."""


@dataclass(frozen=True)
class DecodingCheck(CauseCheck):
    cause = "decoding"
    tokens_per_s: float | None = None
    usual_tokens_per_s: float | None = None
    """In the same unit, from the lane's earlier runs."""
    is_below_usual: bool = False
    speeds: tuple[float, ...] = ()
    """Of each reply that has one."""


def _paced(reading: Reading) -> float | None:
    """In standard tokens, for a reply too short or in too few lumps to have a speed of its own."""
    text = reading.tally.answer or reading.tally.text
    if lumps := lumps_of(text):
        later = sum(each.standard_tokens for each in lumps[1:])
        return later / (lumps[-1].from_s - lumps[0].from_s) if later else None
    return text.rate() if len(text) >= _FEWEST_ARRIVALS and not text.is_buffered() else None


def _speeds(readings: list[Reading], unit: Unit = "tokens") -> list[float]:
    """Of the user's request, or of the probes where its answer is too short to have one."""
    for is_exact in (True, False):
        for probe in (Probe.OWN, Probe.CROWD):
            replies = readings_of(readings, probe)
            found = (e.sample.figures.rate(unit) if is_exact else _paced(e) for e in replies)
            if speeds := [*filter(None, found)]:
                return speeds
    return []


def writing_speed(readings: list[Reading]) -> float | None:
    """Where every reply comes whole, the extra time that longer ones take still shows it."""
    if speeds := _speeds(readings):
        return median(speeds)
    brief, longer = (
        [(e.sample.figures.output_tokens or 0, end_s(e.sample)) for e in readings_of(readings, p)]
        for p in (Probe.SHORT, Probe.CROWD)
    )
    if not (brief and longer):
        return None
    (few, few_s), (more, more_s) = (map(median, zip(*e, strict=True)) for e in (brief, longer))
    is_clear = more >= 2 * few and min(s for _, s in longer) > max(s for _, s in brief)
    return (more - few) / (more_s - few_s) if is_clear else None


def check_decoding(
    readings: list[Reading],
    tokens_per_s: float | None,
    answer_tokens: int,
    unexplained_s: float,
    seen_s: float,
) -> DecodingCheck:
    """`unexplained_s` is the request's time less its other known parts, so writing took no more.

    `seen_s` is the time for which its answer streamed or was held back.
    """
    if tokens_per_s is None:
        if answer_tokens >= SLOW_TOKENS_PER_S * unexplained_s > 0:
            return DecodingCheck("ruled_out")
        if answer_tokens < _FEWEST_TOKENS_IN_ONE_LUMP or not unexplained_s:
            return DecodingCheck()
        return DecodingCheck("suspected", unexplained_s, answer_tokens / unexplained_s)
    standard = median(_speeds(readings, "standard_tokens") or [tokens_per_s])
    usual = readings[0].usual_tokens_per_s
    usual = usual and usual * tokens_per_s / standard
    is_below_usual = bool(usual and tokens_per_s < _SHARE_OF_USUAL * usual)
    standing = standing_of(tokens_per_s < SLOW_TOKENS_PER_S or is_below_usual)
    time_s = seen_s or min(unexplained_s, answer_tokens / tokens_per_s)
    return DecodingCheck(
        standing, time_s, tokens_per_s, usual, is_below_usual, tuple(_speeds(readings))
    )
