import json
import os
import subprocess
import threading
from contextlib import closing

import pytest

from tests.support import chat
from tests.support.racing import PROMPT, results, run, until
from tests.support.server import HANG, head, refused_url, response
from tpsgui.cli.main import main
from tpsgui.measure.timeline import Lane, Prompt
from tpsgui.providers.discovery import find_local_servers
from tpsgui.providers.lanes import parse_lane
from tpsgui.providers.model_cache import cached_models
from tpsgui.providers.saved import Endpoint
from tpsgui.run.extra_json import parse_extra
from tpsgui.run.prompts import check_prompt
from tpsgui.run.racer import Racer
from tpsgui.run.setup import Options
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_PROMPT_BYTES, MAX_STREAMS

KEY = "sk-made-up-0123456789abcdef"


@pytest.fixture
async def racer():
    with closing(Racer(pytest.fail)) as racer:
        yield racer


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


@pytest.mark.parametrize("text", ["[1]", "{top_p: 1}", '{"a": NaN}', f'{{"api_key": {KEY}}}'])
def test_bad_extra_json_is_refused(text):
    with pytest.raises(UserError, match="Extra JSON") as caught:
        parse_extra(text)
    assert KEY not in str(caught.value)


@pytest.mark.parametrize(("pin", "warned"), [("groq", True), ("google-vertex", False), ("", False)])
def test_a_broken_upstream_pin_is_flagged(serve, capsys, pin, warned):
    server = serve(head(), chat.event({"provider": "Google", "choices": []}), chat.ending(0))
    flags = ["--lane", f"openrouter/a/b@{server.url}", "--upstream", pin, "--json"]
    assert main(["race", "hi", *flags]) == 0
    (result,) = json.loads(capsys.readouterr().out)["lanes"]
    assert ("wrong_upstream" in result["warnings"], result["upstream"]) == (warned, "Google")


async def test_more_streams_than_the_limit_are_refused_before_any_is_sent(racer, serve):
    server = serve(chat.reply("a"))
    setup = await racer.prepare([parse_lane(server.lane())], [PROMPT], Options())
    job = setup.targets[0].job(setup.timeline(setup.race_requests[0]), 10)
    with pytest.raises(UserError, match=f"{MAX_STREAMS} streams"):
        racer.engine.start([(job, pytest.fail)] * (MAX_STREAMS + 1))
    assert server.requests == []


async def test_the_demo_needs_no_vocabulary_and_no_providers_file(home, monkeypatch):
    monkeypatch.delenv("TIKTOKEN_CACHE_DIR", raising=False)
    home.mkdir()
    (home / "providers.json").write_text('{"version": 99}')
    with closing(Racer(print)) as racer:
        prompt = Prompt("hi", max_tokens=50)
        (result,) = await run(racer, "demo/thinker:ttft=0,tps=500,think=30", prompt=prompt)
    assert (result["status"], result["output_tokens"], result["reasoning_tokens"]) == ("ok", 50, 30)
    assert result["simulated"] and result["standard_tokens_estimated"]
    assert "hit_token_limit" in result["warnings"]


def test_bad_prompts_name_their_fault():
    faults = {
        "empty": Prompt(" \n"),
        "UTF-8": Prompt("\udcff"),
        "16 MB": Prompt("x" * MAX_PROMPT_BYTES, system="x"),
        "token limit": Prompt("x", max_tokens=0),
        "temperature": Prompt("x", temperature=float("nan")),
    }
    for fault, prompt in faults.items():
        with pytest.raises(UserError, match=fault):
            check_prompt(prompt)
