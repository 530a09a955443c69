"""Each lane's figures over all saved races. Only replies that succeeded give figures."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from statistics import median
from typing import Any

from tpsgui.store import timelines
from tpsgui.store.identity import lane_title
from tpsgui.system.errors import UserError
from tpsgui.system.secrets import SecretFinder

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


def _successes(db: sqlite3.Connection, selection: str) -> dict[int, list[_Row]]:
    """By competitor. One pass in the table's order is far quicker than a query for each."""
    found = defaultdict(list)
    for row in db.execute(f"SELECT {selection} FROM lanes NOT INDEXED WHERE status = 'ok'"):
        found[row[0]].append(row)
    return found


def _columns(rows: list[_Row], count: int) -> list[_Row]:
    return list(zip(*rows, strict=True))[1:] or [()] * count


def _masked_names(db: sqlite3.Connection, number: int, title: str, url: str) -> tuple[str, str]:
    """The first release put secrets in titles, cut too short to be recognised there."""
    if "{" in title:
        query = "SELECT data FROM lanes JOIN timelines ON number = timeline WHERE competitor = ?"
        try:
            title = lane_title(timelines.decode(db.execute(query, (number,)).fetchone()[0]))
        except UserError:  # opening that race tells of the damage
            title = title.partition(" · {")[0]
    return title, SecretFinder().url(url)


def summaries(db: sqlite3.Connection, simulated: bool) -> list[LaneSummary]:
    """Fastest first."""
    figures = _successes(
        db, "competitor, ttft_s, tokens_per_s, standard_tokens_per_s, cost_usd, usd_per_million"
    )
    estimates = _successes(
        db, "DISTINCT competitor, rate_is_estimate, standard_is_estimate, cost_is_estimate"
    )
    failed = db.execute("SELECT competitor FROM lanes WHERE status = 'error'")
    failures = Counter(number for (number,) in failed)
    counted = "FROM lanes WHERE competitor = number AND status IN ('ok', 'error')"
    lanes = db.execute(
        f"SELECT number, key, title, endpoint, (SELECT min(created_s) {counted}) AS first_s, "
        f"(SELECT max(created_s) {counted}), provider, provider_title, model "
        "FROM competitors WHERE simulated = ? AND first_s IS NOT NULL",
        (simulated,),
    ).fetchall()
    lanes = [(*lane[:2], *_masked_names(db, lane[0], *lane[2:4]), *lane[4:]) for lane in lanes]
    titles = Counter(lane[2] for lane in lanes)
    found = []
    for number, key, title, endpoint, first_s, last_s, provider, provider_title, model in lanes:
        ttft_s, rate, standard_rate, cost, per_million = map(_median, _columns(figures[number], 5))
        rate_estimated, standard_estimated, cost_estimated = map(
            any, _columns(estimates[number], 3)
        )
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
                rate_estimated,
                standard_rate,
                standard_estimated,
                cost,
                per_million,
                cost_estimated,
                len(figures[number]),
                failures[number],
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
