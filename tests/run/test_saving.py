import json
from contextlib import closing

import msgspec
import pytest

from tests.support.chat import chunk, ending, words
from tests.support.racing import PROMPT, results, start, until
from tests.support.records import everything_in, without_text
from tests.support.server import HANG, head, response
from tpsgui.measure.timeline import Lane, Message, Prompt
from tpsgui.providers.lanes import parse_lane
from tpsgui.reports.exporting import export_race
from tpsgui.reports.race import json_export
from tpsgui.reports.request_json import result_of
from tpsgui.run.racer import Racer
from tpsgui.run.setup import Options
from tpsgui.store.history import History
from tpsgui.store.identity import lane_key
from tpsgui.store.settings import settings_file


@pytest.fixture(autouse=True)
def _quick_start(monkeypatch):
    monkeypatch.delenv("TIKTOKEN_CACHE_DIR", raising=False)


@pytest.fixture
def good(serve):
    return serve([head(), *words(30), ending(30)]).lane()


def statuses(record):
    return [result_of(lane)["status"] for lane in record.lanes]


async def test_a_lane_is_on_disk_while_others_still_run(serve, good, tmp_path):
    hanging, saves = serve([head(), chunk("so far"), HANG]).lane(), []
    with closing(Racer(pytest.fail)) as racer:
        racer.on_saved = lambda: saves.append(1)
        race = await start(racer, good, hanging)
        await until(lambda: saves and race.lanes[1].tally.text)
        midway = History(pytest.fail).load(race.id)
        assert midway.lanes[0] == race.lanes[0].timeline
        assert statuses(midway) == statuses(race.record()) == ["ok", "cancelled"]
        for each in (midway, race.record()):
            export_race(each, tmp_path / "midway.json")
            assert json_export.read(tmp_path / "midway.json") == [each]
        racer.history.rename(race.id, "Kept")
    saved = racer.history.load(race.id)
    assert (saved.lanes, saved.name) == (race.record().lanes, "Kept")
    assert saved.lanes[1].texts()[1] == "so far"


async def test_a_check_is_not_saved(good):
    with closing(Racer(pytest.fail)) as racer:
        setup = await racer.prepare([parse_lane(good)], [PROMPT], Options())
        await results(racer.start(setup, save=False))
    assert racer.history.races() == []


async def test_private_mode_keeps_the_figures_and_none_of_the_text(serve, home):
    with settings_file(print).editing() as settings:
        settings.private, settings.location = True, "Oslo"
    echo = serve([head(200, {"X-Echo": "zebra"}), chunk("zebra"), *words(30), ending(31, "zebra")])
    refusal = serve(response(400, {"error": {"message": "Cannot say zebra"}}))
    extra = {"top_p": 0.5, "stop": ["zebra"], "reasoning": {"zebra": 1}}
    lanes = [
        Lane("openai-chat", "m", parse_lane(s.lane()).base_url, extra=extra)
        for s in (echo, refusal)
    ]
    prompt = Prompt(
        "zebra", "zebra", earlier=(Message("user", "zebra"), Message("assistant", "zebra"))
    )
    with closing(Racer(pytest.fail)) as racer:
        race = racer.start(await racer.prepare(lanes, [prompt] * 2, Options()))
        live = await results(race)
    saved = racer.history.load(race.id)
    assert (saved.run.private, saved.run.location, saved.lanes[0].lane.extra["top_p"]) == (
        True,
        "Oslo",
        0.5,
    )
    assert b"zebra" not in everything_in(home) + msgspec.json.encode(saved)
    assert racer.history.database.read(
        lambda db: db.execute("SELECT count(question) FROM lane_figures").fetchone()
    ) == (0,)
    without_words = {"answer": "", "error": ""}
    assert [result_of(lane) | without_words for lane in saved.lanes] == [
        each | without_words for each in live
    ]
    whole = race.record()
    assert not whole.run.private and "zebra" in json.dumps(result_of(whole.lanes[1]))
    whole.lanes[0].lane.extra["stop"] = ["other"]
    assert lane_key(without_text(whole).lanes[0]) != lane_key(saved.lanes[0])


async def test_unreadable_settings_are_taken_for_private_mode(good, home):
    home.mkdir()
    (home / "settings.json").write_text('{"version": 99}')
    notices = []
    with closing(Racer(notices.append)) as racer:
        await results(await start(racer, good))
    assert racer.history.races()[0].private and "without its text" in notices[0]


async def test_a_failed_save_is_told_once_and_the_result_stays(serve, good, home):
    (home / "history.sqlite3").mkdir(parents=True)
    notices = []
    with closing(Racer(notices.append)) as racer:
        race = await start(racer, good, serve(response(500)).lane(), good)
        await results(race)
    assert len(notices) == 1 and "history.sqlite3" in notices[0] and "exported" in notices[0]
    assert statuses(race.record()) == ["ok", "error", "ok"]


async def test_estimates_learn_from_earlier_launches_and_keep_the_demo_apart(good, serve):
    demo = "demo/sprinter:ttft=0,tps=2000"
    with closing(Racer(pytest.fail)) as racer:
        await results(await start(racer, good, demo))
    lanes = [parse_lane(spec) for spec in (good, serve().lane(), good, demo)]
    prompts = [PROMPT, PROMPT, Prompt("Another"), PROMPT]
    with closing(Racer(pytest.fail)) as racer:
        setup = await racer.prepare(lanes, prompts, Options())
        own, other, usual, simulated = setup.evidence.values()
        assert [reply.answer_tokens for reply in own.own_replies] == [30]
        assert (other.other_replies, other.usual_reply) == (own.own_replies, None)
        assert (usual.own_replies, usual.usual_reply) == ((), own.own_replies[0])
        assert simulated.own_replies and not simulated.other_replies and not own.other_replies
        await results(await start(racer, good))
        await until(lambda: len(racer.history.races()) == 2)
        again = await racer.prepare(lanes[:1], [PROMPT], Options())
        assert len(again.evidence[0].own_replies) == 2  # not counted twice
