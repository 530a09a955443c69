import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.support.records import everything_in, record
from tests.support.timelines import ending, finished, stream, timeline
from tpsgui.measure import figures
from tpsgui.measure.events import End
from tpsgui.measure.timeline import Cost, Lane
from tpsgui.model.run import Outcome, Request
from tpsgui.reports.race import json_export
from tpsgui.reports.request_json import result_of
from tpsgui.store.rows import RequestRow
from tpsgui.system.errors import UserError

FIXTURES = Path(__file__).parents[1] / "fixtures"


def failed(status="error"):
    return timeline(stream(9.0, 5, 40), End(0.0, status, "cut", "Cut"))


def test_reading_creates_nothing(history, home):
    assert history.races() == history.leaderboard() == history.providers() == []
    assert not home.exists()


def test_races_come_back_whole_newest_first_and_once(history):
    old, new = record(day=1, location="Oslo"), record(finished(1, 9, 30), failed(), day=2)
    assert history.add([new, old, old]) == 2
    assert history.add([old]) == 0
    assert [(race.id, race.failed) for race in history.races()] == [(new.id, 1), (old.id, 0)]
    assert history.load(old.id[:8].upper()) == old


def test_a_prefix_must_name_one_race(history):
    history.add([record(id=f"aaaaaaa{n}-0000-4000-8000-000000000000") for n in (1, 2)])
    for prefix, fault in (("aaa", "Several"), ("b", "No saved"), ("", "No saved"), ("%", "No s")):
        with pytest.raises(UserError, match=fault):
            history.delete("aaaaaaa1", prefix)
    assert len(history.races()) == 2


def test_search_folds_case_and_takes_wildcards_as_text(history):
    noted = replace(finished(1, 9, 30), lane=Lane("groq", "llama", note="ΣΊΣΥΦΟΣ"), label="Éclair")
    one, two = record(noted, prompt="100% Straße", location="Zürich"), record(prompt="a_b 100x")
    history.add([one, two])
    history.rename(two.id, "Привет")

    def found(*filters):
        return [race.id for race in history.races(*filters)]

    for text in ("%", "STRASSE", "σίσυφος", "éCLAIR", "ZU\u0308RICH 100", "groq/ll"):
        assert found(text) == [one.id], text
    assert found("_") == found("пРИВЕТ") == found("", "test") == [two.id]
    assert found("", "groq", "llama") == [one.id]
    assert found("", "test", "llama") == found("'; --") == found("\udcff") == []
    assert (history.providers(), history.models("groq")) == (["groq", "test"], ["llama"])
    history.rename(two.id, "")
    assert history.races("a_b")[0].name == "a_b 100x"


def test_deleted_text_leaves_the_files_though_another_program_has_them_open(history, home):
    secret = record(finished(1, 9, 30, label="zebra"), prompt="xylophone " * 2000)
    history.add([record()])
    with closing(sqlite3.connect(history.database.path)) as other:
        other.execute("SELECT * FROM runs").fetchall()
        history.add([secret])
        history.rename(secret.id, "quagga")
        history.delete(secret.id)
        left = everything_in(home)
    run, outcome = secret.run, Outcome(Request(0, 0), secret.lanes[0])
    row = RequestRow.of(run, outcome)
    for trace in (b"xylophone", b"quagga", b"zebra", row.data[:60]):
        assert trace not in left
    assert not history.append(secret.id, [row])  # a late lane of the deleted race
    assert len(history.races()) == 1


def test_only_real_successes_give_figures(history):
    for day, (ttft_s, rate) in enumerate([(0.2, 10), (0.9, 80), (0.4, 20)], start=1):
        history.add([record(finished(ttft_s, rate, 40, cost=Cost(day / 100, "own")), day=day)])
    history.add([record(failed(), failed("cancelled"), finished(5, 1, 40, simulated=True), day=4)])
    (lane,) = history.leaderboard()
    assert (lane.n, lane.failures, lane.ttft_s, lane.rate_is_estimate) == (3, 1, 0.4, False)
    assert (lane.tokens_per_s, lane.cost_usd, lane.usd_per_million) == pytest.approx(
        (20, 0.02, 500)
    )
    assert (lane.last_at - lane.first_at).days == 3
    assert [point.ttft_s for point in history.trend(lane.key)] == [0.2, 0.9, 0.4]
    assert [lane.ttft_s for lane in history.leaderboard(simulated=True)] == [5]


def test_settings_that_change_speed_make_another_lane(history):
    base = timeline(stream(1, 10, 40), ending())
    changes = [{}, {"note": "x"}, {"effort": "low"}, {"upstream": "u"}, {"extra": {"tier": 1}}]
    lanes = [replace(base, lane=replace(base.lane, **change)) for change in changes]
    history.add([record(*lanes, replace(failed(), endpoint="http://127.0.0.1:1"))])
    board = history.leaderboard()
    assert sorted(lane.n for lane in board) == [0, 1, 1, 1, 2]
    assert len({lane.title for lane in board}) == 5
    assert all(lane.rate_is_estimate == bool(lane.n) and lane.cost_usd is None for lane in board)


def test_new_formulas_correct_old_results(history, monkeypatch):
    history.add([record()])
    monkeypatch.setattr(figures, "FEWEST_TOKENS_FOR_A_RATE", 1000)
    assert history.leaderboard()[0].tokens_per_s == pytest.approx(50)
    monkeypatch.setattr(figures, "FORMULA_VERSION", figures.FORMULA_VERSION + 1)
    assert history.leaderboard()[0].tokens_per_s is None


def test_the_version_1_database_and_export_still_open(history, home):
    home.mkdir()
    shutil.copy(FIXTURES / "history-v1.sqlite3", history.database.path)
    (exported,) = json_export.read(FIXTURES / "export-v1.json")
    assert history.load(exported.id) == exported
    results = [result_of(lane) for lane in exported.lanes]
    assert [result["status"] for result in results] == ["ok", "ok", "error"]
    assert (results[0]["ttft_s"], results[0]["tokens_per_s"]) == pytest.approx((0.5, 50))
    assert [race.private for race in history.races()] == [True, False]
    assert history.add([exported, record()]) == 1
    assert history.leaderboard(simulated=True)[0].n == 2
