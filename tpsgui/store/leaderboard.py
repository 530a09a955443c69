"""Each lane's figures over all saved races. Only replies that succeeded give figures."""

import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from statistics import median
from typing import Any, NamedTuple

import msgspec

from tpsgui.measure import figures
from tpsgui.measure.estimate import reply_of
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Reply, Timeline
from tpsgui.store.identity import lane_key, lane_title, question_key

_REPLY = msgspec.json.Decoder(Reply)
_WITH_RACES = (
    "lane_figures JOIN requests ON requests.number = request JOIN runs ON runs.number = run"
)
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
    fell_short: int
    """Of the n, those whose prompt was truncated or whose answer was cut short."""


@dataclass(frozen=True)
class TrendPoint:
    at: datetime
    ttft_s: float | None
    tokens_per_s: float | None
    rate_is_estimate: bool
    race_id: str
    standard_tokens_per_s: float | None
    standard_is_estimate: bool


class PastReply(NamedTuple):
    created_s: float
    race_id: str
    request_key: str
    lane_key: str
    question_key: bytes | None
    reply: Reply


class LaneFigures(NamedTuple):
    """What is cached of one lane of a race, so that lists need not open its timeline."""

    competitor: dict[str, object]
    columns: dict[str, object]

    @classmethod
    def of(cls, timeline: Timeline, tally: Tally | None = None) -> "LaneFigures":
        tally, lane, cost = tally or Tally.of(timeline), timeline.lane, timeline.cost
        known, reply = figures.figures_of(tally), reply_of(tally)
        competitor: dict[str, object] = {
            "key": lane_key(timeline),
            "simulated": timeline.simulated,
            "provider": lane.provider,
            "provider_title": timeline.provider_title or lane.provider,
            "endpoint": timeline.endpoint,
            "model": lane.model,
            "title": lane_title(timeline),
        }
        per_million = cost.usd / known.output_tokens * 1e6 if cost and known.output_tokens else None
        columns: dict[str, object] = {
            "question": question_key(timeline),
            "status": known.status,
            "ttft_s": known.ttft_s,
            "tokens_per_s": known.tokens_per_s,
            "rate_is_estimate": known.rate_is_estimate and known.tokens_per_s is not None,
            "standard_tokens_per_s": known.standard_tokens_per_s,
            "standard_is_estimate": known.standard_is_estimate
            and bool(known.standard_tokens_per_s),
            "cost_usd": cost.usd if cost else None,
            "usd_per_million": per_million,
            "cost_is_estimate": cost is not None and (cost.estimate or known.count_is_estimate),
            "fell_short": bool(known.shortfalls),
            "reply": msgspec.json.encode(reply).decode() if reply else None,
        }
        return cls(competitor, columns)


def store(db: sqlite3.Connection, request: int, lane: LaneFigures) -> None:
    names = list(lane.competitor)
    db.execute(
        f"INSERT OR IGNORE INTO competitors ({', '.join(names)}) VALUES (:{', :'.join(names)})",
        lane.competitor,
    )
    row = lane.columns | {"request": request, "formula_version": figures.FORMULA_VERSION}
    db.execute(
        f"INSERT OR REPLACE INTO lane_figures (competitor, created_s, {', '.join(row)}) "
        f"SELECT (SELECT number FROM competitors WHERE key = :key), created_s, :{', :'.join(row)} "
        "FROM requests JOIN runs ON runs.number = run WHERE requests.number = :request",
        row | {"key": lane.competitor["key"]},
    )


def stale(db: sqlite3.Connection, most: int) -> dict[str, dict[str, int]]:
    """The requests whose figures another formula made: by race, their keys and numbers."""
    found: dict[str, dict[str, int]] = defaultdict(dict)
    for race_id, key, number in db.execute(
        f"SELECT id, key, request FROM {_WITH_RACES} WHERE lane_figures.formula_version < ?1 "
        "OR lane_figures.formula_version > ?1 LIMIT ?2",
        (figures.FORMULA_VERSION, most),
    ):
        found[race_id][key] = number
    return found


def refresh(db: sqlite3.Connection, fresh: dict[int, LaneFigures | None]) -> None:
    """None drops a lane whose timeline is damaged. One that has ended meanwhile is left alone."""
    query = "DELETE FROM lane_figures WHERE request = ? AND formula_version != ?"
    for request, lane in fresh.items():
        if db.execute(query, (request, figures.FORMULA_VERSION)).rowcount and lane:
            store(db, request, lane)
    forget_unused_lanes(db)


def forget_figures(db: sqlite3.Connection, requests: list[int]) -> None:
    """Drops all that is cached of their timelines. It is worked out again when next needed."""
    numbers = "(SELECT value FROM json_each(?))"
    lanes = f"(SELECT competitor FROM lane_figures WHERE request IN {numbers})"
    for statement in (
        f"UPDATE requests SET formula_version = 0, sample = x'' WHERE number IN {numbers}",
        f"UPDATE lane_figures SET formula_version = 0, question = NULL WHERE competitor IN {lanes}",
        f"UPDATE competitors SET key = number, endpoint = '', title = '' WHERE number IN {lanes}",
    ):
        db.execute(statement, (msgspec.json.encode(requests).decode(),))


def forget_unused_lanes(db: sqlite3.Connection) -> None:
    used = "SELECT 1 FROM lane_figures WHERE competitor = number"
    db.execute(f"DELETE FROM competitors WHERE NOT EXISTS ({used})")


def past_replies(
    db: sqlite3.Connection, lanes: Iterable[tuple[str, bytes | None]], most: int
) -> list[PastReply]:
    """For each lane and question: the latest replies by the lane, to the question, and both."""
    query = (
        "SELECT runs.created_s, id, requests.key, competitors.key, question, reply "
        f"FROM {_WITH_RACES} JOIN competitors ON competitors.number = competitor "
        "WHERE reply IS NOT NULL AND {} ORDER BY lane_figures.created_s DESC LIMIT :most"
    )
    conditions = (
        "competitors.key = :key",
        "competitors.key = :key AND question = :question",
        "competitors.key != :key AND question = :question",
    )
    return [
        PastReply._make((*row, _REPLY.decode(reply)))
        for key, question in lanes
        for condition in conditions
        for *row, reply in db.execute(
            query.format(condition), {"key": key, "question": question, "most": most}
        )
    ]


def _local(unix_s: float) -> datetime:
    return datetime.fromtimestamp(unix_s, UTC).astimezone()


def _median(values: Sequence[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return median(known) if known else None


def _successes(db: sqlite3.Connection, selection: str) -> dict[int, list[_Row]]:
    """By competitor. One pass in the table's order is far quicker than a query for each."""
    found = defaultdict(list)
    for row in db.execute(f"SELECT {selection} FROM lane_figures NOT INDEXED WHERE status = 'ok'"):
        found[row[0]].append(row)
    return found


def _columns(rows: list[_Row], count: int) -> list[_Row]:
    return list(zip(*rows, strict=True))[1:] or [()] * count


def summaries(db: sqlite3.Connection, simulated: bool) -> list[LaneSummary]:
    """Fastest first."""
    figures = _successes(
        db, "competitor, ttft_s, tokens_per_s, standard_tokens_per_s, cost_usd, usd_per_million"
    )
    estimates = _successes(
        db, "DISTINCT competitor, rate_is_estimate, standard_is_estimate, cost_is_estimate"
    )
    failed = db.execute("SELECT competitor FROM lane_figures WHERE status = 'error'")
    failures = Counter(number for (number,) in failed)
    query = "SELECT competitor FROM lane_figures WHERE status = 'ok' AND fell_short"
    short = Counter(number for (number,) in db.execute(query))
    counted = "FROM lane_figures WHERE competitor = number AND status IN ('ok', 'error')"
    lanes = db.execute(
        f"SELECT number, key, title, endpoint, (SELECT min(created_s) {counted}) AS first_s, "
        f"(SELECT max(created_s) {counted}), provider, provider_title, model "
        "FROM competitors WHERE simulated = ? AND first_s IS NOT NULL",
        (simulated,),
    ).fetchall()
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
                short[number],
            )
        )
    return sorted(found, key=lambda lane: (-(lane.standard_tokens_per_s or 0), lane.title))


def trend(db: sqlite3.Connection, key: str) -> list[TrendPoint]:
    """Oldest first."""
    rows = db.execute(
        "SELECT runs.created_s, ttft_s, tokens_per_s, rate_is_estimate, id, standard_tokens_per_s, "
        f"standard_is_estimate FROM {_WITH_RACES} WHERE lane_figures.status = 'ok' "
        "AND competitor = (SELECT number FROM competitors WHERE key = ?) ORDER BY runs.created_s",
        (key,),
    )
    return [
        TrendPoint(_local(unix_s), ttft_s, rate, bool(estimated), race_id, standard, bool(unsure))
        for unix_s, ttft_s, rate, estimated, race_id, standard, unsure in rows
    ]
