"""Waits that step up as more requests are sent at once.

A queued request gets its first token only after another has ended. So each batch that has such
requests counts the server's places, and three batches must agree on the number.
"""

from collections import defaultdict
from dataclasses import dataclass
from statistics import median

from tpsgui.diagnosis.probes import MOST_AT_ONCE, end_s, succeeded, wait_s
from tpsgui.diagnosis.verdict import CauseCheck
from tpsgui.model.probe import Probe
from tpsgui.model.results import Sample

RAMP = (4, 8, MOST_AT_ONCE)
MOST_BATCHES = 8
_AGREEING_BATCHES = 3
_LEAST_STEP_S = 0.05
_SLOWED_SHARE = 0.6


@dataclass(frozen=True)
class QueueingCheck(CauseCheck):
    cause = "queueing"
    streams: int | None = None
    """How many requests it serves at once."""
    most_served: int = 0
    """The most requests of one batch that succeeded."""
    refused_at: int | None = None
    """The smallest batch of which it refused a part, with a 429."""
    waits_s: tuple[tuple[int, float], ...] = ()
    """The longest wait, by requests at once."""
    crowded_speed_share: float | None = None
    """Each stream's speed in the largest batch, as a share of its speed alone."""

    @property
    def slows_when_crowded(self) -> bool:
        return self.crowded_speed_share is not None and self.crowded_speed_share < _SLOWED_SHARE


@dataclass(frozen=True)
class _Batch:
    sent: list[Sample]
    served: list[Sample]
    extra_waits_s: list[float]
    """Of those that queued."""

    @property
    def unqueued(self) -> int:
        return len(self.served) - len(self.extra_waits_s)


def _alone(samples: list[Sample]) -> list[Sample]:
    return [each for each in succeeded(samples, Probe.CROWD) if each.concurrency == 1]


def _batches(samples: list[Sample]) -> list[_Batch]:
    if not (alone := _alone(samples)):
        return []
    usual_s = median(map(wait_s, alone))
    # Where a reply comes whole, a first token after another's end shows nothing by itself.
    lead_s = usual_s / 4 if median(map(end_s, alone)) < 1.25 * usual_s else 0.0
    rounds: dict[int, list[Sample]] = defaultdict(list)
    for each in samples:
        if each.case == Probe.CROWD and each.concurrency > 1:
            rounds[each.round].append(each)
    whole = (sent for _, sent in sorted(rounds.items()) if len(sent) == sent[0].concurrency)
    return [_batch(sent, usual_s, lead_s) for sent in whole]


def _batch(sent: list[Sample], usual_s: float, lead_s: float) -> _Batch:
    if not (served := succeeded(sent, Probe.CROWD)):
        return _Batch(sent, [], [])
    freed_s = min(each.started_s + end_s(each) for each in served)
    extra_waits_s = []
    for each in served:
        queued_s, extra_s = freed_s - each.started_s, wait_s(each) - usual_s
        if wait_s(each) > queued_s + lead_s and extra_s > max(_LEAST_STEP_S, queued_s / 2):
            extra_waits_s.append(extra_s)
    return _Batch(sent, served, extra_waits_s)


def _best_count(batches: list[_Batch]) -> tuple[int, int, int]:
    """The likeliest number of places, and how many batches agree and disagree. Zeros for none."""

    def votes(streams: int) -> tuple[int, int, int]:
        telling = [e for e in batches if len(e.served) > streams or e.extra_waits_s]
        agreeing = sum(each.unqueued == streams for each in telling)
        return streams, agreeing, len(telling) - agreeing

    counts = [votes(each.unqueued) for each in reversed(batches) if each.extra_waits_s]
    return max(counts, key=lambda each: each[1] - each[2], default=(0, 0, 0))


def _is_settled(agreeing: int, disagreeing: int) -> bool:
    return agreeing >= _AGREEING_BATCHES and agreeing > disagreeing


def next_batch_size(samples: list[Sample]) -> int | None:
    """From one lane's samples so far. None once more requests would add nothing."""
    batches = _batches(samples)
    if not _alone(samples) or len(batches) == MOST_BATCHES:
        return None
    if batches and 2 * len(batches[-1].served) <= len(batches[-1].sent):
        return None  # it is turning requests away
    sizes = [len(each.sent) for each in batches]
    streams, agreeing, disagreeing = _best_count(batches)
    if _is_settled(agreeing, disagreeing):
        return streams if streams > 1 and streams not in sizes else None
    if streams and agreeing >= disagreeing:
        return min(MOST_AT_ONCE, streams + (2 if streams + 1 in sizes else 1))
    return next((size for size in RAMP if size not in sizes), None)


def _median_speed(samples: list[Sample]) -> float | None:
    speeds = [speed for each in samples if (speed := each.figures.standard_tokens_per_s)]
    return median(speeds) if speeds else None


def check_queueing(samples: list[Sample]) -> QueueingCheck:
    every_batch = _batches(samples)
    refusing = (b for b in every_batch if any(e.error_kind == "rate_limit" for e in b.sent))
    refused_at = min((len(each.sent) for each in refusing), default=None)
    if any(each.error_kind == "rate_limit" and each.concurrency == 1 for each in samples):
        refused_at = None  # the number at once is not what it objects to
    if not (batches := [each for each in every_batch if each.served]):
        return QueueingCheck(refused_at=refused_at)
    longest_s = defaultdict(list, {1: [*map(wait_s, _alone(samples))]})
    for each in batches:
        longest_s[len(each.served)].append(max(map(wait_s, each.served)))
    waits_s = tuple((size, median(times_s)) for size, times_s in sorted(longest_s.items()))
    largest = max(batches, key=lambda each: len(each.served))
    alone, crowded = _median_speed(_alone(samples)), _median_speed(largest.served)
    seen = (len(largest.served), refused_at, waits_s, alone and crowded and crowded / alone)
    streams, agreeing, disagreeing = _best_count(batches)
    steps_s = [min(e.extra_waits_s) for e in batches if e.extra_waits_s]
    if _is_settled(agreeing, disagreeing):
        return QueueingCheck("measured", median(steps_s), streams, *seen)
    # Several servers behind one address queue unevenly, and so have no exact number.
    if sum(4 * len(e.extra_waits_s) > len(e.served) >= RAMP[1] for e in batches) >= 2:
        return QueueingCheck("suspected", median(steps_s), None, *seen)
    went_all_the_way = len(largest.served) == MOST_AT_ONCE
    return QueueingCheck("ruled_out" if went_all_the_way else "unknown", 0.0, None, *seen)
