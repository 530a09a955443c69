"""Text that arrives in lumps, and what the reply's headers say may be holding it."""

from dataclasses import dataclass
from statistics import median

from tpsgui.diagnosis.probes import Reading, readings_of
from tpsgui.diagnosis.verdict import CauseCheck
from tpsgui.measure.lumps import lump_gap_s, lumps_of
from tpsgui.model.probe import Probe

_FEWEST_EVENTS = 15
_MOST_POINTS = 200
_PROXIES = (
    *("nginx", "openresty", "cloudflare", "cloudfront", "envoy", "apache", "caddy", "haproxy"),
    *("traefik", "kong", "varnish", "squid", "microsoft-iis", "awselb"),
)


@dataclass(frozen=True)
class BufferingCheck(CauseCheck):
    cause = "buffering"
    lumps: int = 0
    gap_s: float = 0.0
    arrivals: tuple[tuple[float, int], ...] = ()
    """Of one reply: when each lump came, and the standard tokens until then."""
    proxy: str = ""
    """One that the headers name. That it is the one which buffers is only suspected."""


def check_buffering(readings: list[Reading], tokens_per_s: float | None) -> BufferingCheck:
    # A very short answer can show nothing, and then the probes' replies stand in.
    for probe in (Probe.OWN, Probe.CROWD):
        texts = [(each, each.tally.text) for each in readings_of(readings, probe)]
        if replies := [each for each, text in texts if text and text.events[-1] >= _FEWEST_EVENTS]:
            break
    else:
        return BufferingCheck()
    # A filter may pass reasoning and hold only the answer.
    found = ((e, lumps_of(e.tally.text) or lumps_of(e.tally.answer)) for e in replies)
    lumpy = [(each, lumps) for each, lumps in found if lumps]
    if 2 * len(lumpy) < len(replies):
        return BufferingCheck("ruled_out")
    held_s = median(
        min(lumps[0].from_s, lumps[0].standard_tokens / (tokens_per_s or 1e-9))
        for _, lumps in lumpy
    )
    shown, lumps = sorted(lumpy, key=lambda each: each[1][-1].to_s)[len(lumpy) // 2]
    headers = shown.tally.headers.headers if shown.tally.headers else {}
    named = f"{headers.get('server', '')} {headers.get('via', '')}".lower()
    arrivals, total = [], 0
    for lump in lumps[:_MOST_POINTS]:
        total += lump.standard_tokens
        arrivals.append((lump.from_s, total))
    return BufferingCheck(
        "measured",
        held_s,
        len(lumps),
        median(lump_gap_s(each) for _, each in lumpy),
        tuple(arrivals),
        next((name for name in _PROXIES if name in named), ""),
    )
