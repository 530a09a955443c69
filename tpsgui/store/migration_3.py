"""Schema 2 to 3: races and benchmarks move from their own tables into one set.

Like every migration it never changes, so it spells out both formats and imports no model.
"""

import json
import sqlite3
import unicodedata
import zlib
from contextlib import suppress
from typing import Any

import msgspec

_TABLES = (
    # `masked` is 0 for runs from the releases that saved secrets. `heading` is a `Run` as JSON.
    """CREATE TABLE runs (
        number INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        kind TEXT NOT NULL,
        created_s REAL NOT NULL,
        state TEXT NOT NULL DEFAULT 'running',
        imported INTEGER NOT NULL DEFAULT 0,
        masked INTEGER NOT NULL DEFAULT 1,
        spent_usd REAL NOT NULL DEFAULT 0,
        waits TEXT NOT NULL DEFAULT '{}',
        done INTEGER NOT NULL DEFAULT 0,
        failed INTEGER NOT NULL DEFAULT 0,
        untitled_name TEXT NOT NULL,
        heading BLOB NOT NULL
    )""",
    "CREATE INDEX runs_by_time ON runs (created_s)",
    """CREATE TABLE run_search (
        run INTEGER PRIMARY KEY REFERENCES runs ON DELETE CASCADE,
        title TEXT NOT NULL,
        rest TEXT NOT NULL
    )""",
    """CREATE TABLE cases (
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        position INTEGER NOT NULL,
        data BLOB NOT NULL,
        PRIMARY KEY (run, position)
    )""",
    # Status is NULL until the request ends. The sample is a cache of what its timeline gives.
    """CREATE TABLE requests (
        number INTEGER PRIMARY KEY,
        run INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
        key TEXT NOT NULL,
        status TEXT,
        formula_version INTEGER NOT NULL,
        sample BLOB NOT NULL,
        UNIQUE (run, key)
    )""",
    "CREATE INDEX requests_in_order ON requests (run)",
    # Timelines are kept apart from the rows that lists scan.
    """CREATE TABLE outcomes (
        request INTEGER PRIMARY KEY REFERENCES requests ON DELETE CASCADE,
        data BLOB NOT NULL
    )""",
    # The leaderboard's cache, of races alone.
    """CREATE TABLE lane_figures (
        request INTEGER PRIMARY KEY REFERENCES requests ON DELETE CASCADE,
        competitor INTEGER NOT NULL REFERENCES competitors,
        created_s REAL NOT NULL,
        formula_version INTEGER NOT NULL,
        question BLOB,
        status TEXT,
        ttft_s REAL,
        tokens_per_s REAL,
        rate_is_estimate INTEGER,
        standard_tokens_per_s REAL,
        standard_is_estimate INTEGER,
        cost_usd REAL,
        usd_per_million REAL,
        cost_is_estimate INTEGER,
        fell_short INTEGER,
        reply TEXT
    )""",
    "CREATE INDEX figures_by_competitor ON lane_figures (competitor, created_s)",
    "CREATE INDEX figures_by_question ON lane_figures (question, created_s)",
    "CREATE INDEX figures_by_formula ON lane_figures (formula_version)",
)
_OLD_TABLES = (
    "bench_timelines",
    "bench_requests",
    "bench_prompts",
    "benchmarks",
    "lanes",
    "race_search",
    "races",
    "timelines",
)
_LANE_FIELDS = {
    "label": "",
    "provider_title": "",
    "protocol": "",
    "endpoint": "",
    "simulated": False,
}
_DAMAGE = (zlib.error, ValueError, TypeError, LookupError)


def merge_races_and_benchmarks(db: sqlite3.Connection) -> None:
    for statement in _TABLES:
        db.execute(statement)
    old = db.cursor()
    old.row_factory = sqlite3.Row
    for race in old.execute("SELECT * FROM races ORDER BY number").fetchall():
        _move_race(db, race)
    for benchmark in old.execute("SELECT * FROM benchmarks ORDER BY number").fetchall():
        _move_benchmark(db, benchmark)
    db.execute(
        "UPDATE runs SET done = (SELECT count(status) FROM requests WHERE run = runs.number), "
        "failed = (SELECT count(*) FROM requests WHERE run = runs.number AND status = 'error')"
    )
    for table in _OLD_TABLES:
        db.execute(f"DROP TABLE {table}")


def _fields(data: bytes | msgspec.Raw) -> dict[str, Any]:
    """An object whose values stay undecoded, which spares the events."""
    return msgspec.json.decode(data, type=dict[str, msgspec.Raw])


def _value(raw: msgspec.Raw) -> Any:
    return json.loads(bytes(raw))


def _packed(value: object) -> bytes:
    return zlib.compress(msgspec.json.encode(value), 3)


def _insert(db: sqlite3.Connection, table: str, **row: object) -> int:
    statement = f"INSERT INTO {table} ({', '.join(row)}) VALUES (:{', :'.join(row)})"
    return db.execute(statement, row).lastrowid or 0


def _insert_request(db: sqlite3.Connection, run: int, key: str, status: object, data: bytes) -> int:
    number = _insert(db, "requests", run=run, key=key, status=status, formula_version=0, sample=b"")
    return _insert(db, "outcomes", request=number, data=data)


def _folded(*texts: str) -> str:
    return unicodedata.normalize("NFKC", "\n".join(texts)).casefold()


def _settings(prompt: dict[str, Any]) -> dict[str, Any]:
    return {"text": ""} | {k: prompt[k] for k in ("max_tokens", "temperature") if k in prompt}


def _move_race(db: sqlite3.Connection, race: sqlite3.Row) -> None:
    query = (
        "SELECT iif(json_valid(?1), json_array_length(?1), -1) = count(*) "
        "FROM lanes JOIN timelines ON number = timeline WHERE race = ?2"
    )
    if not db.execute(query, (race["lane_names"], race["number"])).fetchone()[0]:
        return  # damage took one of its lanes, so it could name the wrong winner
    kept = {name: race[name] for name in ("id", "created_s", "untitled_name")}
    run = _insert(db, "runs", **kept, kind="race", state="complete", masked=0, heading=b"")
    cases: dict[str, int] = {}
    planned, lanes = [], []
    for position, data, status, competitor, question, reply in db.execute(
        "SELECT position, data, status, competitor, question, reply FROM lanes "
        "JOIN timelines ON number = timeline WHERE race = ? ORDER BY position",
        (race["number"],),
    ).fetchall():
        lanes.append(_LANE_FIELDS | {"label": json.loads(race["lane_names"])[position]})
        planned.append({"lane": "unknown/unknown"})
        with suppress(*_DAMAGE):  # a damaged timeline moves as it is, and says so when opened
            timeline = _fields(zlib.decompress(data))
            lane, prompt = _value(timeline["lane"]), _value(timeline["prompt"])
            address = f"@{lane['base_url']}" if lane.get("base_url") else ""
            planned[-1] = {
                "lane": f"{lane['provider']}/{lane['model']}{address}",
                "note": lane.get("note", ""),
            }
            lanes[-1] = {name: _value(timeline[name]) for name in _LANE_FIELDS}
            request = {"lane": position, "case": cases.setdefault(json.dumps(prompt), len(cases))}
            data = _packed(
                {"request": request, "timeline": timeline | {"prompt": _settings(prompt)}}
            )
        number = _insert_request(db, run, f"0 1 None 0 0 {position}", status, data)
        known = {"competitor": competitor, "question": question, "status": status, "reply": reply}
        _insert(
            db,
            "lane_figures",
            request=number,
            created_s=race["created_s"],
            formula_version=0,
            **known,
        )
    for text, position in () if race["private"] else cases.items():
        _insert(db, "cases", run=run, position=position, data=_packed({"prompt": json.loads(text)}))
    plan = {
        "lanes": planned,
        "title": race["title"],
        "rounds": 1,
        "warmup": 0,
        "concurrency": race["concurrency"],
        "one_at_a_time": bool(race["one_at_a_time"]),
    }
    heading = {
        name: race[name] for name in ("id", "created_at", "time_zone", "location", "app_version")
    }
    heading |= {"plan": plan, "lanes": lanes, "private": bool(race["private"]), "kind": "race"}
    db.execute("UPDATE runs SET heading = ? WHERE number = ?", (msgspec.json.encode(heading), run))
    db.execute(
        "INSERT INTO run_search SELECT ?, ?, rest FROM race_search WHERE race = ?",
        (run, _folded(race["title"], race["location"]), race["number"]),
    )


def _move_benchmark(db: sqlite3.Connection, benchmark: sqlite3.Row) -> None:
    names = ("id", "created_s", "state", "imported", "spent_usd", "waits", "heading")
    kept, old = {name: benchmark[name] for name in names}, benchmark["number"]
    run = _insert(db, "runs", **kept, kind="benchmark", masked=0, untitled_name="Benchmark")
    with suppress(*_DAMAGE):
        heading = json.loads(benchmark["heading"])
        plan = heading["plan"]
        texts = [plan.get("workload", {}).get("prompt", "")]
        for lane in plan["lanes"]:
            texts += (
                [lane]
                if isinstance(lane, str)
                else [lane.get(k, "") for k in ("lane", "label", "note")]
            )
        title = _folded(plan.get("title", ""), heading["location"])
        _insert(db, "run_search", run=run, title=title, rest=_folded(*texts))
    query = "SELECT position, text FROM bench_prompts WHERE benchmark = ?"
    for position, text in db.execute(query, (old,)):
        _insert(db, "cases", run=run, position=position, data=_packed({"prompt": {"text": text}}))
    for slot, failed, data in db.execute(
        "SELECT slot, failed, data FROM bench_requests JOIN bench_timelines ON request = number "
        "WHERE benchmark = ? ORDER BY number",
        (old,),
    ):
        lane, repeat, concurrency, length, block, worker = json.loads(slot)
        with suppress(*_DAMAGE):
            outcome = _fields(zlib.decompress(data))
            timeline = _fields(outcome["timeline"])
            prompt = _value(timeline["prompt"])
            request = {"lane": lane, "case": outcome.pop("body"), "stage": [concurrency, length]}
            request |= {
                "repeat": repeat,
                "block": block,
                "worker": worker,
                "marker": prompt["text"],
            }
            del outcome["slot"]
            data = _packed(
                outcome | {"request": request, "timeline": timeline | {"prompt": _settings(prompt)}}
            )
        key = f"{repeat} {concurrency} {length} {block} {worker} {lane}"
        _insert_request(db, run, key, "error" if failed else "ok", data)
