"""Connecting, the round trip, and any redirect."""

from dataclasses import dataclass
from statistics import median, median_low

from tpsgui.diagnosis.probes import Reading, readings_of, wait_s
from tpsgui.diagnosis.verdict import CauseCheck, standing_of
from tpsgui.measure.delays import is_large_part
from tpsgui.model.probe import Probe

_NEARBY_S = 0.02
"""A connection that opens sooner may end at a tunnel or a gateway, and not at the server."""
_LEAST_LEAD_S, _LEAD_GAPS = 0.02, 1.5


@dataclass(frozen=True)
class NetworkCheck(CauseCheck):
    cause = "network"
    connect_s: float = 0.0
    round_trip_s: float = 0.0
    times_s: tuple[float, ...] = ()
    """What each connection took to open or, beyond a gateway, each reply's headers to come."""
    redirect_s: float = 0.0
    """Until the request had left again for the address that served it."""

    @property
    def is_mostly_redirect(self) -> bool:
        return 2 * self.redirect_s > self.time_s


def check_network(readings: list[Reading], is_tls: bool, reply_s: float) -> NetworkCheck:
    """`reply_s` is the user's request's time, from its leaving."""
    served = [each for each in readings if each.tally.succeeded]
    connects_s = [time_s for each in served if (time_s := each.sample.figures.connect_s)]
    if not connects_s:
        return NetworkCheck()
    connect_s = median_low(connects_s)
    round_trip_s = min(connects_s) / (2 if is_tls else 1)
    is_measured, times_s = True, connects_s
    if connect_s < _NEARBY_S and (beyond := _beyond_a_gateway(served)):
        opening_s, round_trip_s = beyond
        connect_s, is_measured = connect_s + opening_s, False
        times_s = [_headers_s(each) for each in served if each.sample.concurrency == 1]
    detours_s = [*map(_redirect_s, readings_of(served, Probe.OWN))]
    redirect_s = median(detours_s[1:] or detours_s)
    time_s = connect_s + round_trip_s + redirect_s
    if 2 * redirect_s > time_s:
        is_measured, times_s = True, detours_s
    standing = standing_of(is_large_part(time_s, connect_s + reply_s), is_measured)
    return NetworkCheck(standing, time_s, connect_s, round_trip_s, tuple(times_s), redirect_s)


def _redirect_s(reading: Reading) -> float:
    return max((e.at_s for e in reading.tally.notices if e.code == "redirected"), default=0.0)


def _beyond_a_gateway(served: list[Reading]) -> tuple[float, float] | None:
    """The extra time of a new connection, and the round trip, as the replies' headers show them.

    Only headers that come well before the text can, since many servers send both together.
    """
    alone = [each for each in served if each.sample.concurrency == 1 and each.tally.text]
    if not alone or median(map(_lead_beyond_chance_s, alone)) < 0:
        return None
    round_trip_s = min(map(_headers_s, served))
    # A cold start delays the first request's headers, and a queue some others'.
    opened = [each for each in served if each.sample.figures.connect_s and each.sample.round]
    return min(map(_headers_s, opened), default=round_trip_s) - round_trip_s, round_trip_s


def _headers_s(reading: Reading) -> float:
    """From the request's last leaving."""
    headers = reading.tally.headers
    return (headers.at_s if headers else wait_s(reading.sample)) - _redirect_s(reading)


def _lead_beyond_chance_s(reading: Reading) -> float:
    """Headers may come with an opening event, one token before the text."""
    text = reading.tally.text
    token_gap_s = (text.times_s[-1] - text.times_s[0]) / max(1, text.total() - 1)
    lead_s = text.times_s[0] - _redirect_s(reading) - _headers_s(reading)
    return lead_s - max(_LEAST_LEAD_S, _LEAD_GAPS * token_gap_s)
