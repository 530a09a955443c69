import json
import os
import subprocess
import threading
from contextlib import closing

import pytest

from tests.support import chat, timelines
from tests.support.racing import PROMPT, results, until
from tests.support.server import HANG, head, refused_url, response
from tpsgui.cli.main import main
from tpsgui.measure import formatting
from tpsgui.measure.events import Detail, End, Usage
from tpsgui.measure.gaps import gaps_of, stalls_in
from tpsgui.measure.snapshot import Progress
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Bill, Cost, Lane, Message, Price, Prompt
from tpsgui.providers.discovery import find_local_servers
from tpsgui.providers.lanes import parse_lane
from tpsgui.providers.model_cache import cached_models
from tpsgui.providers.prices import Pricing, cost_of
from tpsgui.providers.saved import Endpoint
from tpsgui.race.entries import Options
from tpsgui.race.extra_json import parse_extra
from tpsgui.race.prompts import following_up, read_prompt
from tpsgui.race.racer import Racer
from tpsgui.system.errors import UserError

KEY = "sk-made-up-0123456789abcdef"


@pytest.fixture
async def racer():
    with closing(Racer(pytest.fail)) as racer:
        yield racer


def cost(own=None, price_id="", model="gpt-4o", **counts):
    usage = Usage(0.0, "{}", **{"input_tokens": 1000, "output_tokens": 100} | counts)
    parts = (timelines.stream(0.2, 50, 100), Detail(0.0, model), usage, timelines.ending())
    timeline = timelines.timeline(*parts)
    return cost_of(timeline, Tally.of(timeline), Pricing(own, price_id))


def test_cost_comes_from_the_user_then_the_stream_then_the_list():
    own, listed = (Bill(price, 1000, 100) for price in (Price(1, 10), Price(2.5, 10)))
    assert cost(Price(1, 10), "openai", cost_usd=0.5) == Cost(0.002, "own", bill=own)
    assert cost(None, "openai", cost_usd=0.5) == Cost(0.5, "stream")
    assert cost(None, "openai") == Cost(pytest.approx(0.0035), "genai-prices", bill=listed)
    assert cost(None, "openai", cached_tokens=1000).usd == pytest.approx(0.00225)


def test_an_unknown_cost_is_not_zero():
    assert cost(None, "openai", model="no-such-model") is None
    assert cost(None, "groq") is None
    assert cost() is None
    assert formatting.usd(0.0000123) == "$0.000012"


def test_cost_uses_billed_counts_and_marks_estimates():
    assert cost(Price(1, 0), billed_input_tokens=8).usd == pytest.approx(8e-6)
    uncounted = cost(Price(0, 1), output_tokens=None)
    assert (uncounted.usd, uncounted.estimate) == (pytest.approx(1e-4), True)


def test_a_price_set_in_the_terminal_reaches_the_result(serve, capsys):
    lane = serve(chat.reply("a", "b")).lane()
    assert main(["price", lane, "2", "8"]) == 0
    assert main(["price", lane, "-1", "8"]) == main(["price", lane, "nan", "1"]) == 2
    capsys.readouterr()
    assert main(["race", "hi", "--lane", lane, "--json"]) == 0
    (result,) = json.loads(capsys.readouterr().out)["lanes"]
    assert (result["cost_usd"], result["cost_source"]) == (pytest.approx(26e-6), "own")


async def test_one_at_a_time_waits_and_stop_ends_the_queue(racer, serve):
    go = threading.Event()
    servers = [serve(go, chat.reply("a")), serve(head(), HANG), serve(chat.reply("c"))]
    lanes = [parse_lane(server.lane()) for server in servers]
    race = racer.start(await racer.prepare(lanes, [PROMPT] * 3, Options()), one_at_a_time=True)
    await until(lambda: race.lanes[0].tally.sent and servers[0].requests)
    assert race.lanes[1].job_id is None
    go.set()
    await until(lambda: race.lanes[1].tally.sent)
    assert race.lanes[1].tally.sent.offset_s >= race.lanes[0].tally.end.at_s
    race.stop()
    assert [r["status"] for r in await results(race)] == ["ok", "cancelled", "cancelled"]
    assert servers[2].requests == []


def test_a_follow_up_carries_the_answer_but_not_reasoning_or_a_failed_turn():
    parts = (timelines.stream(0.1, 10, 3, "reasoning"), timelines.stream(1, 10, 2))
    answered = Progress(timelines.timeline(*parts, timelines.ending()))
    turns = (Message("user", "Say words."), Message("assistant", "word word"))
    assert following_up(answered, Prompt("More")).earlier == turns
    failed = Progress(timelines.timeline(*parts, End(0.0, "error", "cut", "Cut")))
    assert following_up(failed, Prompt("More")).earlier == ()


@pytest.mark.skipif(os.name == "nt", reason="needs a POSIX shell")
async def test_curl_sends_what_the_race_sent_without_holding_the_key(racer, serve, monkeypatch):
    def reject_options(request):
        rejected = "stream_options" in request.json
        return response(400, {"error": "unknown stream_options"}) if rejected else chat.reply("a")

    server = serve(reject_options)
    monkeypatch.setenv("MY_KEY", KEY)
    endpoint = Endpoint("openai-chat", server.url, key_env="MY_KEY", headers={"X-Team": "a'b $c"})
    racer.catalog.save(racer.catalog.checked("mine", endpoint))
    prompt = Prompt('It\'s $(echo unsafe) `echo so` \\ "é"\n@file')
    race = racer.start(await racer.prepare([Lane("mine", "m")], [prompt], Options()))
    await results(race)
    command = await racer.curl(race.lanes[0].timeline, Options())
    assert KEY not in command and "$MY_KEY" in command
    subprocess.run(["sh", "-c", command], check=True, capture_output=True, env=os.environ)
    ours, curled = server.requests[-2:]
    assert (curled.path, curled.json) == (ours.path, ours.json)
    assert (curled.headers["authorization"], curled.headers["x-team"]) == (
        f"Bearer {KEY}",
        "a'b $c",
    )


def test_check_stops_each_lane_at_its_first_text(serve, capsys):
    endless, broken = serve(head(), chat.chunk("ready"), HANG), serve(response(401, "no"))
    assert main(["check", "--lane", endless.lane()]) == 0
    assert main(["check", "--lane", endless.lane(), broken.lane()]) == 1
    lines = capsys.readouterr().out.splitlines()
    assert "Ready" in lines[1] and "HTTP 401" in lines[2]


async def test_local_servers_are_found_without_sending_a_key(racer, serve):
    server, page = serve(response(200, {"data": [{"id": "m"}]})), serve(response(200, "<html>"))
    urls = {"sglang": refused_url(), "llamacpp": page.url, "vllm": server.url}
    providers = [racer.catalog.checked(name, Endpoint(base_url=url)) for name, url in urls.items()]
    racer.keys.save(providers[-1], KEY)
    found = await find_local_servers(providers)
    assert [(each.provider.name, each.models) for each in found] == [
        ("vllm", ["m"]),
        ("sglang", None),
        ("llamacpp", None),
    ]
    assert "authorization" not in server.requests[0].headers
    assert cached_models(providers[-1]) == ["m"]


@pytest.mark.parametrize(
    "data", [b"Gr\xc3\xbc\xc3\x9fe\nx\n", b"\xef\xbb\xbfGr\xc3\xbc\xc3\x9fe\r\nx"]
)
def test_a_prompt_file_reads_the_same_however_it_was_saved(tmp_path, data):
    (tmp_path / "p.txt").write_bytes(data)
    assert read_prompt(tmp_path / "p.txt") == "Grüße\nx"


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_a_prompt_file_in_another_encoding_is_refused(tmp_path, encoding):
    (tmp_path / "p.txt").write_text("Grüße", encoding=encoding)
    with pytest.raises(UserError, match="UTF-8"):
        read_prompt(tmp_path / "p.txt")


@pytest.mark.parametrize("text", ["[1]", "{top_p: 1}", '{"a": NaN}', f'{{"api_key": "{KEY}"}}'])
def test_bad_extra_json_is_refused(text):
    with pytest.raises(UserError, match="Extra JSON") as caught:
        parse_extra(text)
    assert KEY not in str(caught.value)


def test_a_stall_stands_out_from_the_usual_gap():
    parts = (timelines.stream(0.1, 50, 50), timelines.stream(3.08, 50, 50))
    (stall,) = stalls_in(gaps_of(Tally.of(timelines.timeline(*parts)).text))
    assert (stall.from_s, stall.length_s) == pytest.approx((1.08, 2.0))
    assert stalls_in(gaps_of(Tally.of(timelines.finished(0.1, 2, 30)).text)) == []


@pytest.mark.parametrize(("pin", "warned"), [("groq", True), ("google-vertex", False), ("", False)])
def test_a_broken_upstream_pin_is_flagged(serve, capsys, pin, warned):
    server = serve(head(), chat.event({"provider": "Google", "choices": []}), chat.ending(0))
    flags = ["--lane", f"openrouter/a/b@{server.url}", "--upstream", pin, "--json"]
    assert main(["race", "hi", *flags]) == 0
    (result,) = json.loads(capsys.readouterr().out)["lanes"]
    assert ("wrong_upstream" in result["warnings"], result["upstream"]) == (warned, "Google")


async def test_more_streams_than_the_limit_are_refused_before_any_is_sent(racer, serve):
    server = serve(chat.reply("a"))
    (entry,) = await racer.prepare([parse_lane(server.lane())], [PROMPT], Options())
    with pytest.raises(UserError, match="512 streams"):
        racer.engine.start([(entry.job, pytest.fail)] * 513)
    assert server.requests == []
