"""Each lane's figures over all saved races. Only replies that succeeded give figures."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from statistics import median
from typing import Any

_Row = tuple[Any, ...]


@dataclass(frozen=True)
class LaneSummary:
    key: str
    title: str
    provider: str
    provider_title: str
    model: str
    simulated: bool
    ttft_s: float | None
    tokens_per_s: float | None
    rate_is_estimate: bool
    standard_tokens_per_s: float | None
    standard_is_estimate: bool
    cost_usd: float | None
    """Of one reply."""
    usd_per_million: float | None
    """A reply's whole cost, its prompt included, over its output tokens."""
    cost_is_estimate: bool
    n: int
    """Replies that succeeded."""
    failures: int
    first_at: datetime
    last_at: datetime


@dataclass(frozen=True)
class TrendPoint:
    at: datetime
    ttft_s: float | None
    tokens_per_s: float | None
    rate_is_estimate: bool
    race_id: str


def _local(unix_s: float) -> datetime:
    return datetime.fromtimestamp(unix_s, UTC).astimezone()


def _median(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return median(known) if known else None


def summaries(db: sqlite3.Connection, simulated: bool) -> list[LaneSummary]:
    """Fastest first."""
    # One pass in the table's own order is several times quicker than a query for each lane.
    rows = db.execute(
        "SELECT competitor, status = 'ok', created_s, ttft_s, tokens_per_s, "
        "standard_tokens_per_s, cost_usd, usd_per_million, "
        "rate_is_estimate, standard_is_estimate, cost_is_estimate "
        "FROM lanes WHERE status IN ('ok', 'error')"
    )
    replies: dict[int, list[_Row]] = defaultdict(list)
    for row in rows:
        replies[row[0]].append(row)
    lanes = db.execute(
        "SELECT number, key, title, endpoint, provider, provider_title, model "
        "FROM competitors WHERE simulated = ?",
        (simulated,),
    ).fetchall()
    lanes = [lane for lane in lanes if lane[0] in replies]
    titles = Counter(lane[2] for lane in lanes)
    found = [
        _summary(
            key,
            title if titles[title] == 1 else f"{title} · {endpoint}",
            names,
            simulated,
            replies[number],
        )
        for number, key, title, endpoint, *names in lanes
    ]
    return sorted(found, key=lambda lane: (-(lane.tokens_per_s or 0), lane.title))


def _summary(
    key: str, title: str, names: list[str], simulated: bool, replies: list[_Row]
) -> LaneSummary:
    provider, provider_title, model = names
    times_s = [row[2] for row in replies]
    succeeded = [row for row in replies if row[1]]
    columns = list(zip(*succeeded, strict=True))[3:] or [()] * 8
    ttft_s, rate, standard_rate, cost_usd, usd_per_million = map(_median, columns[:5])
    rate_estimated, standard_estimated, cost_estimated = map(any, columns[5:])
    return LaneSummary(
        key,
        title,
        provider,
        provider_title,
        model,
        simulated,
        ttft_s,
        rate,
        rate_estimated,
        standard_rate,
        standard_estimated,
        cost_usd,
        usd_per_million,
        cost_estimated,
        len(succeeded),
        len(replies) - len(succeeded),
        _local(min(times_s)),
        _local(max(times_s)),
    )


def trend(db: sqlite3.Connection, key: str) -> list[TrendPoint]:
    """Oldest first."""
    rows = db.execute(
        "SELECT lanes.created_s, ttft_s, tokens_per_s, rate_is_estimate, id FROM lanes "
        "JOIN races ON races.number = race "
        "WHERE competitor = (SELECT number FROM competitors WHERE key = ?) AND status = 'ok' "
        "ORDER BY lanes.created_s",
        (key,),
    )
    return [
        TrendPoint(_local(unix_s), ttft_s, rate, bool(estimated), race_id)
        for unix_s, ttft_s, rate, estimated, race_id in rows
    ]
