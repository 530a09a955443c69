"""How long a reply may be under a spending cap, and how much of the cap requests in flight take."""

import math
import re
from dataclasses import dataclass
from heapq import nlargest
from statistics import fmean
from typing import NamedTuple

from tpsgui.bench.estimates import Estimates
from tpsgui.measure.events import End
from tpsgui.model.loads import load_of
from tpsgui.model.passes import repeat_count, requests_per_lane
from tpsgui.model.stages import lane_groups

LEVELS = (1000, 4000, 16_000, 32_000)
"""The token limits that we choose from. Each is just under the most that many models accept."""
USUAL_TOKENS = LEVELS[1]
"""No higher without cause, since vendors count a request's limit against the account's quota."""
HELD_SHARE = 1.45
"""Of its limit, what a reply is counted at: it may run on until it is closed, in any tokenizer."""

_CLOSING_SHARE, _CLOSING_SLACK_TOKENS = 1.2, 16
_QUEUED_S = 0.5
_REFUSALS = ("bad_request", "credit", "rate_limit")
_BLAMES_THE_LIMIT = re.compile(
    r"max(imum)?[_ ]?(completion|output|new)?[_ ]?tokens|context.(length|window|size)"
    r"|can only afford|request too large",
    re.IGNORECASE,
)


class Ceiling(NamedTuple):
    tokens: int
    is_ours: bool
    """False for a token limit that the user set."""

    @property
    def closing_tokens(self) -> int:
        """A server that ignores the limit has its stream closed here."""
        return int(self.tokens * _CLOSING_SHARE) + _CLOSING_SLACK_TOKENS


class ReplyLength(NamedTuple):
    """Of a reply that succeeded."""

    tokens: int
    is_counted: bool
    reasoned: bool
    was_cut: bool


@dataclass
class _Replies:
    """What is known of one lane's replies."""

    reasons: bool
    longest_tokens: float
    """Of those that our ceiling did not cut."""
    count: int = 0
    cut: int = 0
    is_counted: bool = False
    """Whether the vendor has said how many tokens a reply had."""
    most_accepted_tokens: float = math.inf


class Ceilings:
    """A request without a token limit gets the level that its lane needs, if the cap has room."""

    def __init__(self, estimates: Estimates) -> None:
        self._estimates, plan = estimates, estimates.setup.plan
        self._requests_per_lane = requests_per_lane(plan) * repeat_count(plan)
        self._lanes = [
            _Replies(estimate.reasons, estimates.longest_likely_tokens(lane))
            for lane, estimate in enumerate(estimates.lanes)
        ]
        self._retries: dict[tuple[int, int], int] = {}
        """By lane and case, the ceiling to try after a higher one was refused."""
        self._in_flight = [_in_flight(estimates, lane) for lane in range(len(self._lanes))]
        self._reserves_usd = {n: self._reserve_usd([n] * len(self._lanes)) for n in LEVELS}

    def of(self, lane: int, case: int, room_usd: float) -> Ceiling | None:
        """None for a lane that costs nothing. `room_usd` is what the cap has left."""
        estimates = self._estimates
        if not estimates.lanes[lane].is_paid:
            return None
        if own := estimates.own_limit(lane, case):
            return Ceiling(own, False)
        return Ceiling(self._retries.get((lane, case)) or self.level(lane, room_usd), True)

    def level(self, lane: int, room_usd: float) -> int:
        replies, estimate = self._lanes[lane], self._estimates.lanes[lane]
        least = max(2 * replies.longest_tokens, USUAL_TOKENS if replies.reasons else 0)
        floor = next((level for level in LEVELS if level >= least), LEVELS[-1])
        wanted = LEVELS[-1] if replies.reasons or replies.cut else USUAL_TOKENS
        # Replies that count at any ceiling would use up a higher one before the run's end.
        at_ceiling = replies.cut if replies.is_counted else replies.count
        cut_ahead = (self._requests_per_lane - replies.count) * at_ceiling / max(1, replies.count)
        affordable = (
            level
            for level in LEVELS
            if level <= wanted
            and self._reserves_usd[level] + cut_ahead * estimate.most_usd(0, level) <= room_usd
        )
        tokens = max(floor, estimate.least_limit, *affordable)
        return int(min(tokens, replies.most_accepted_tokens))

    def reserve_usd(self, least_tokens: int = 0) -> float:
        """What requests in flight take of the cap at the run's heaviest moment, at the least."""
        lanes = range(len(self._lanes))
        return self._reserve_usd([max(least_tokens, self.level(lane, 0.0)) for lane in lanes])

    def may_hide_tokens(self, lane: int) -> bool:
        """Only a vendor's own count can show that its model does not reason unseen."""
        return self._lanes[lane].reasons or not self._lanes[lane].is_counted

    def learn(self, lane: int, case: int, reply: ReplyLength) -> None:
        replies = self._lanes[lane]
        replies.count += 1
        replies.is_counted |= reply.is_counted
        replies.reasons |= reply.reasoned
        if reply.was_cut:
            replies.cut += 1
        else:
            replies.longest_tokens = max(replies.longest_tokens, reply.tokens)
        if accepted := self._retries.pop((lane, case), None):
            replies.most_accepted_tokens = min(replies.most_accepted_tokens, accepted)

    def lower(self, lane: int, case: int, ceiling: Ceiling, end: End) -> bool:
        """True if the server refused our ceiling, so that the request is to be sent with less."""
        is_blamed = end.error_kind in _REFUSALS and _BLAMES_THE_LIMIT.search(end.cause or "")
        least = max(LEVELS[0], self._estimates.lanes[lane].least_limit)
        if not (ceiling.is_ours and is_blamed and ceiling.tokens > least):
            return False
        self._retries[lane, case] = max(least, ceiling.tokens // 2)
        return True

    def _reserve_usd(self, levels: list[int]) -> float:
        estimates, plan = self._estimates, self._estimates.setup.plan

        def lane_usd(lane: int) -> float:
            streams, cases = self._in_flight[lane]
            limits = ((case, estimates.own_limit(lane, case) or levels[lane]) for case in cases)
            return streams * fmean(held_usd(estimates, lane, *each) for each in limits)

        return max(sum(map(lane_usd, group)) for group in lane_groups(plan, plan.concurrencies[-1]))


def held_usd(estimates: Estimates, lane: int, case: int, limit_tokens: int) -> float:
    """The most that a request under a cap can cost."""
    return estimates.most_usd(lane, case, int(limit_tokens * HELD_SHARE))


def _in_flight(estimates: Estimates, lane: int) -> tuple[int, list[int]]:
    """How many of the lane's requests are in flight at once, and the largest cases that can be."""
    plan, sizes = estimates.setup.plan, estimates.sizes
    streams, load = plan.concurrencies[-1], load_of(plan)
    if rate := load.highest_rate:
        usual = math.ceil(rate * (estimates.likely_duration_s(lane) + _QUEUED_S))
        streams = min(usual, load.size(load.stage(rate)))
    count = streams if plan.workload.prompts else 1
    return streams, nlargest(count, range(len(sizes)), key=lambda case: sizes[case].most_tokens)
