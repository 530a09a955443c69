"""Each lane's figures over all saved races. Only replies that succeeded give figures."""

import sqlite3
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from statistics import median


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
    totals = db.execute(
        "SELECT competitor, key, title, provider, provider_title, endpoint, model, "
        "sum(status = 'error'), min(created_s), max(created_s), "
        "max(rate_is_estimate AND status = 'ok'), max(standard_is_estimate AND status = 'ok'), "
        "max(cost_is_estimate AND status = 'ok') "
        "FROM lanes JOIN competitors ON number = competitor "
        "WHERE simulated = ? AND status IN ('ok', 'error') GROUP BY competitor",
        (simulated,),
    ).fetchall()
    titles = Counter(row[2] for row in totals)
    found = []
    for number, key, title, provider, provider_title, endpoint, model, *rest in totals:
        failures, first_s, last_s, rate_estimated, standard_estimated, cost_estimated = rest
        replies = db.execute(
            "SELECT ttft_s, tokens_per_s, standard_tokens_per_s, cost_usd, usd_per_million "
            "FROM lanes WHERE competitor = ? AND status = 'ok'",
            (number,),
        ).fetchall()
        medians = [_median(column) for column in zip(*replies, strict=True)] or [None] * 5
        ttft_s, rate, standard_rate, cost_usd, usd_per_million = medians
        found.append(
            LaneSummary(
                key,
                title if titles[title] == 1 else f"{title} · {endpoint}",
                provider,
                provider_title,
                model,
                simulated,
                ttft_s,
                rate,
                bool(rate_estimated),
                standard_rate,
                bool(standard_estimated),
                cost_usd,
                usd_per_million,
                bool(cost_estimated),
                len(replies),
                failures,
                _local(first_s),
                _local(last_s),
            )
        )
    return sorted(found, key=lambda lane: (-(lane.tokens_per_s or 0), lane.title))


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
