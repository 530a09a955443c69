"""Errors of SLO passes, verdicts and searches, for simulated servers that queue their requests."""

from typing import NamedTuple

import numpy as np

from tpsgui.analysis.dependence import InAQueue
from tpsgui.analysis.statistics import ALPHA, NORMAL, beta_cdf
from tpsgui.analysis.verdicts import LEAST_RATIO, lead_score
from tpsgui.model.loads import load_of
from tpsgui.model.loads.search_steps import bracket, next_rate
from tpsgui.model.plan import Plan, Slo
from tpsgui.model.stages import Stage

ATTAINMENT = 0.95


class Queue(NamedTuple):
    """Poisson arrivals, served in order by `servers` at once, with log-normal service times."""

    rate: float
    servers: int
    busy: float
    """The share of its capacity that the rate takes."""
    spread: float = 0.3
    duration_s: float | None = None

    @property
    def plan(self):
        return Plan(["a/b"], rate=self.rate, duration_s=self.duration_s, slo=Slo(ttft_s=1))


class ErrorRates(NamedTuple):
    passes_at_94: float
    passes_at_99_5: float
    false_winners: float

    @property
    def meets_targets(self):
        return max(self.passes_at_94, self.false_winners) <= 0.05 and self.passes_at_99_5 >= 0.9


QUEUES = [
    Queue(0.2, 4, 0.1),
    Queue(2, 4, 0.5),
    Queue(12, 8, 0.6),
    Queue(12, 8, 0.75),
    Queue(12, 1, 0.7, spread=1),
    Queue(2, 4, 0.85),
    Queue(50, 32, 0.85),
    Queue(12, 8, 0.9),
    Queue(12, 8, 0.95),
    Queue(12, 8, 0.75, duration_s=60),
    Queue(12, 8, 0.9, duration_s=60),
]


def waits_s(queue, runs, rng):
    """To the first token, by request, lane and run. A run's two lanes share their arrivals."""
    size = load_of(queue.plan).size(load_of(queue.plan).stages[0])
    arrivals_s = np.tile(np.sort(rng.random((size, runs)), axis=0), 2) * size / queue.rate
    services_s = rng.lognormal(-(queue.spread**2) / 2, queue.spread, arrivals_s.shape)
    services_s *= queue.busy * queue.servers / queue.rate
    free_s, every = np.zeros((2 * runs, queue.servers)), np.arange(2 * runs)
    starts_s = np.empty_like(arrivals_s)
    for number in range(size):
        server = free_s.argmin(axis=1)
        starts_s[number] = np.maximum(free_s[every, server], arrivals_s[number])
        free_s[every, server] = starts_s[number] + services_s[number]
    prefills_s = 0.2 * rng.lognormal(0, 0.25, arrivals_s.shape)
    return (starts_s - arrivals_s + prefills_s).reshape(size, 2, runs)


def _passes(rate, waits_s, limit_s):
    misses = (waits_s > limit_s).astype(float)
    trials = max(1, int(InAQueue(rate).slo_trials([], misses, waits_s / limit_s, ATTAINMENT)[0]))
    met = trials * (1 - misses.mean())
    # The test that `lowest_share` inverts, which is 40 times as quick.
    return met > 0 and beta_cdf(ATTAINMENT, met, trials - met + 1) <= ALPHA


def _has_winner(queue, waits_s):
    stage = load_of(queue.plan).stages[0]
    rounds = np.arange(len(waits_s)) // load_of(queue.plan).round_size(stage)
    leads = np.bincount(rounds, np.log(waits_s[:, 0] / waits_s[:, 1])) / np.bincount(rounds)
    leads *= np.sign(np.median(leads))
    clear = np.median(leads) >= np.log(LEAST_RATIO)
    return clear and lead_score(leads, stage) >= -NORMAL.inv_cdf(ALPHA / 2)


def error_rates(queue, runs, seed=0):
    """The SLO's limit is put where the lane truly attains 94%, and then 99.5%."""
    waits = waits_s(queue, runs, np.random.default_rng(seed))
    passes = (
        np.mean([_passes(queue.rate, waits[:, 0, run], limit_s) for run in range(runs)])
        for limit_s in np.quantile(waits, [0.94, 0.995])
    )
    return ErrorRates(*passes, np.mean([_has_winner(queue, waits[..., n]) for n in range(runs)]))


def report_queues(runs):
    """Returns whether every queue at the default size met the targets."""
    met = True
    for queue in QUEUES:
        rates = error_rates(queue, runs)
        met &= rates.meets_targets or queue.duration_s is not None
        print(
            f"{queue.rate}/s, {queue.servers} servers, {queue.busy:.0%} busy, "
            f"{f'{queue.duration_s} s' if queue.duration_s else 'default size'}: "
            f"94% passes {rates.passes_at_94:.1%}, 99.5% passes {rates.passes_at_99_5:.1%}, "
            f"false winners {rates.false_winners:.1%}{'' if rates.meets_targets else '  MISSED'}"
        )
    return met


class Server(NamedTuple):
    """Like the referee's `servers` schedule: every reply takes the same time once it has begun."""

    at_once: int
    reply_s: float
    limit_s: float
    """The SLO's, on the first token, which comes 0.2 s into a reply."""

    def waits_s(self, arrivals_s):
        """Each request follows the one that arrived `at_once` places before it."""
        count = len(arrivals_s)
        turns_s = np.pad(arrivals_s, (0, -count % self.at_once)).reshape(-1, self.at_once)
        served_s = np.arange(len(turns_s))[:, None] * self.reply_s
        starts_s = np.maximum.accumulate(turns_s - served_s) + served_s
        return starts_s.ravel()[:count] - arrivals_s + 0.2

    def capacity(self, arrivals):
        """The highest rate at which it meets the SLO in the long run."""
        low, high = 0, self.at_once / self.reply_s
        if arrivals == "constant":
            return high
        at_rate_1_s = np.random.default_rng(0).exponential(size=1_000_000).cumsum()
        while high - low > high / 1000:
            rate = (low + high) / 2
            meets = np.mean(self.waits_s(at_rate_1_s / rate) <= self.limit_s) >= ATTAINMENT
            low, high = (rate, high) if meets else (low, rate)
        return low


SERVERS = [
    Server(4, 0.8, 2),
    Server(8, 1, 1),
    Server(32, 4, 2),
    Server(8, 0.4, 0.5),
    Server(8, 0.4, 1),
    Server(40, 0.5, 1),
]


def search(server, arrivals, rng):
    """The capacity that a search of the default size finds, and how many requests it sends."""
    plan = Plan(["a/b"], rate="search", slo=Slo(ttft_s=server.limit_s))
    tried, sent = {}, 0
    while rate := next_rate(tried, *load_of(plan).range):
        size = load_of(plan).size(stage := Stage(0, None, rate))
        places = np.arange(size) if arrivals == "constant" else np.sort(rng.random(size)) * size
        arrivals_s = places / rate
        waits_s = server.waits_s(arrivals_s) + rng.random(size) * 0.002
        overdue_s = arrivals_s[waits_s > server.limit_s] + server.limit_s
        if len(overdue_s) >= (enough := load_of(plan).misses_to_fail(stage, plan.slo)):
            size, tried[rate] = np.searchsorted(arrivals_s, overdue_s[enough - 1]), "missed"
        elif _passes(rate, waits_s, server.limit_s):
            tried[rate] = "passed"
        else:
            tried[rate] = "missed" if len(overdue_s) > (1 - ATTAINMENT) * size else "promising"
        sent += size
    return bracket(tried)[0] or 0, sent


def report_searches(runs):
    """Returns whether, for every server, 9 searches in 10 came within 10% of its capacity."""
    met = True
    for server in SERVERS:
        for arrivals in ("constant", "poisson"):
            rng, capacity = np.random.default_rng(0), server.capacity(arrivals)
            found, sent = np.transpose([search(server, arrivals, rng) for _ in range(runs)])
            within = np.mean(abs(found / capacity - 1) <= 0.1)
            met &= within >= 0.9
            low, median, high = np.quantile(found, [0.05, 0.5, 0.95])
            print(
                f"{server.at_once} at once, {server.reply_s} s each, limit {server.limit_s} s, "
                f"{arrivals}: capacity {capacity:.3g}, "
                f"found {median:.3g} ({low:.3g} to {high:.3g}), "
                f"{within:.0%} within 10%, {np.mean(found > capacity):.0%} above it, "
                f"{sent.mean():,.0f} requests{'  MISSED' * int(within < 0.9)}"
            )
    return met
