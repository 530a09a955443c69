"""What each vendor would cost at the buyer's volume."""

import math
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from statistics import fmean

from tpsgui.analysis.bills import request_cost
from tpsgui.decision.contest import Contest, Entrant, LaneInRun, Requests, peak_rate
from tpsgui.decision.service_level import held_rate, servers_for
from tpsgui.model.results import Sample

_HOURS_A_YEAR = 8760
_LEAST_DOUBT = 0.02
_MOST_SERVERS = 10_000
_MOST_CUT_SHARE = 0.05


@dataclass(frozen=True)
class Servers:
    """Those of one location."""

    usd_per_hour: float
    peak_per_held: float | None
    """How many servers the peak fills. None if the plan has no rate or no SLO to size them by."""
    may_hold_more: bool = False
    """One held the highest rate that was tried, so any count above one is only an upper limit."""

    def count(self, growth: float = 1) -> int:
        """At that many times the buyer's volume."""
        return 1 if self.peak_per_held is None else servers_for(self.peak_per_held * growth, 1)

    def yearly_usd(self, growth: float = 1) -> float:
        return self.count(growth) * self.usd_per_hour * _HOURS_A_YEAR


@dataclass(frozen=True)
class VendorCost:
    """The ratios are to the cost itself."""

    per_thousand_usd: float | None
    yearly_usd_by_run: dict[int, float]
    """Empty without a volume. The locations share the volume equally."""
    evidence: Requests
    estimate: bool = False
    low_ratio: float = 1 - _LEAST_DOUBT
    high_ratio: float = 1 + _LEAST_DOUBT
    uncached_ratio: float | None = None
    part_ratios: tuple[float, ...] = ()
    """Input, cached input and output. Empty if the vendor reported only its charges."""
    servers: tuple[Servers, ...] = ()
    """One for each location, if it is paid by the hour."""
    cut_share: float = 0.0
    """Of the replies that it rests on, those that a spending cap's ceiling cut."""

    @property
    def is_only_a_floor(self) -> bool:
        return self.cut_share > _MOST_CUT_SHARE

    @property
    def yearly_usd(self) -> float | None:
        return sum(self.yearly_usd_by_run.values()) if self.yearly_usd_by_run else None

    @property
    def yearly_range_usd(self) -> tuple[float, float] | None:
        usd = self.yearly_usd
        return None if usd is None else (usd * self.low_ratio, usd * self.high_ratio)

    @property
    def uncached_yearly_usd(self) -> float | None:
        usd = self.yearly_usd
        return None if usd is None or self.uncached_ratio is None else usd * self.uncached_ratio

    @property
    def gains_from_caching(self) -> bool:
        return (self.uncached_ratio or 0) > self.high_ratio

    @property
    def server_count(self) -> int | None:
        return sum(each.count() for each in self.servers) or None

    @property
    def may_need_fewer_servers(self) -> bool:
        return bool(self.servers) and all(each.may_hold_more for each in self.servers)

    def yearly_usd_at(self, growth: float) -> float:
        """At that many times the buyer's volume."""
        if self.servers:
            return sum(each.yearly_usd(growth) for each in self.servers)
        return (self.yearly_usd or 0) * growth

    def steps_below(self, most_growth: float) -> list[float]:
        """The growths at which another server is needed."""
        filled = [each.peak_per_held for each in self.servers if each.peak_per_held]
        counts = (range(1, min(_MOST_SERVERS, math.ceil(each * most_growth))) for each in filled)
        return sorted({n / each for each, some in zip(filled, counts, strict=True) for n in some})


def break_even_growth(own: VendorCost, rival: VendorCost) -> float | None:
    """The share of the buyer's volume at which the servers become cheaper than the rival.

    Each added server may undo that, so it is the crossing that explains today's bills.
    """
    if not (own.servers and rival.yearly_usd) or rival.servers:
        return None
    fully_used = sum(e.usd_per_hour * _HOURS_A_YEAR * (e.peak_per_held or 0) for e in own.servers)
    if fully_used >= rival.yearly_usd:
        return None
    one_each = own.yearly_usd_at(0)
    # Beyond this, even servers that have just been added cost less.
    steps = own.steps_below(one_each / (rival.yearly_usd - fully_used))
    starts = [0.0, *steps]
    growths = (own.yearly_usd_at(start * (1 + 1e-4)) / rival.yearly_usd for start in starts)
    spans = zip(growths, starts, [*steps, math.inf], strict=True)
    crossings = [growth for growth, start, end in spans if start <= growth <= end]
    if own.yearly_usd_at(1) <= rival.yearly_usd:
        return max((growth for growth in crossings if growth <= 1), default=None)
    return min((growth for growth in crossings if growth > 1), default=None)


def servers_of(entry: LaneInRun) -> Servers | None:
    """None if no rate met the SLO, since no number of them would do."""
    assert entry.usd_per_hour is not None
    if not entry.shares_the_peak:
        return Servers(entry.usd_per_hour, None)
    peak, held = peak_rate(entry.findings), held_rate(entry)
    if not (peak and held):
        return None
    return Servers(entry.usd_per_hour, peak / held, held == entry.findings.load.peak_rate)


def _by_the_hour(contest: Contest, entrant: Entrant) -> VendorCost | None:
    found = {entry.run: servers for entry in entrant.entries if (servers := servers_of(entry))}
    if len(found) < len(entrant.entries):
        return None
    yearly = {run: servers.yearly_usd() for run, servers in found.items()}
    monthly = contest.monthly_requests
    return VendorCost(
        1000 * sum(yearly.values()) / (12 * monthly) if monthly else None,
        yearly,
        contest.requests(
            s for entry in entrant.entries if entry.shown for s in entry.shown.samples
        ),
        servers=tuple(found.values()),
    )


def billed_samples(entry: LaneInRun) -> list[Sample]:
    """A log's bill is the same at any load, so every stage adds to what is known of it.

    Otherwise it is of the stage that is shown, or the heaviest before it that has a cost.
    """
    if entry.findings.results.traffic or entry.shown is None:
        return entry.samples
    up_to_shown = entry.cells[: [id(cell) for cell in entry.cells].index(id(entry.shown)) + 1]
    return next((cell.samples for cell in reversed(up_to_shown) if cell.cost), [])


def _by_the_token(contest: Contest, entrant: Entrant) -> VendorCost | None:
    billed = {entry.run: billed_samples(entry) for entry in entrant.entries}
    costs = {
        run: cost
        for run, samples in billed.items()
        if (cost := request_cost(samples, contest.runs[run].results.traffic))
    }
    if len(costs) < len(billed):
        return None
    each = list(costs.values())
    usd, yearly_requests = fmean(cost.usd for cost in each), 12 * (contest.monthly_requests or 0)

    def ratio(amounts_usd: Iterable[float]) -> float:
        return fmean(amounts_usd) / usd if usd else 1.0

    splits = [astuple(cost.split) for cost in each if cost.split]
    uncached = [cost.uncached_usd for cost in each if cost.uncached_usd is not None]
    return VendorCost(
        1000 * usd,
        {run: c.usd * yearly_requests / len(each) for run, c in costs.items() if yearly_requests},
        contest.requests(sample for some in billed.values() for sample in some if sample.cost),
        any(cost.is_estimate for cost in each),
        ratio(cost.low_usd for cost in each),
        ratio(cost.high_usd for cost in each),
        ratio(uncached) if len(uncached) == len(each) else None,
        tuple(map(ratio, zip(*splits, strict=True))) if len(splits) == len(each) else (),
        cut_share=fmean(cost.cut_replies / cost.requests for cost in each),
    )


def cost_of(contest: Contest, entrant: Entrant) -> VendorCost | None:
    """None without a price."""
    if all(entry.usd_per_hour is not None for entry in entrant.entries):
        return _by_the_hour(contest, entrant)
    return _by_the_token(contest, entrant)
