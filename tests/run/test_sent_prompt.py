"""A timeline describes the request that was sent, whatever extra JSON made of it."""

import json
from contextlib import closing

import pytest
from msgspec.structs import replace

from tests.support.chat import reply
from tpsgui.cli.main import main
from tpsgui.measure.timeline import Lane, Message, Prompt
from tpsgui.run.racer import Racer
from tpsgui.run.setup import Options
from tpsgui.run.targets import request_for
from tpsgui.store.history import History

TYPED = Prompt("Typed", "Be brief.", 100, 0.5)
TURNS = [{"role": "user", "content": [{"type": "text", "text": "Other"}]}]


@pytest.mark.parametrize(
    "protocol, extra, changes",
    [
        ("openai-chat", {"top_p": 1}, {}),
        ("openai-chat", {"messages": TURNS}, {"text": "Other", "system": ""}),
        ("openai-chat", {"max_tokens": None}, {"max_tokens": None}),
        ("openai-chat", {"max_completion_tokens": 7}, {"max_tokens": 7}),
        ("openai-responses", {"input": "Other"}, {"text": "Other"}),
        ("anthropic", {"system": [{"text": "Rhyme."}]}, {"system": "Rhyme."}),
        ("ollama", {"options": {"num_predict": -1}}, {"max_tokens": None}),
        ("bedrock", {"inferenceConfig": {"temperature": 1}}, {"temperature": 1}),
        (
            "gemini",
            {
                "contents": [
                    {"role": "model", "parts": [{"text": "Hi"}]},
                    {"parts": [{"text": "B"}]},
                ]
            },
            {"text": "B", "earlier": (Message("assistant", "Hi"),)},
        ),
    ],
)
async def test_the_prompt_is_the_one_sent(serve, protocol, extra, changes):
    lane = Lane(protocol, "m", serve().url, extra=extra)
    with closing(Racer(print)) as racer:
        setup = await racer.prepare([lane], [TYPED], Options())
    timeline = setup.timeline(setup.race_requests[0])
    assert timeline.prompt == replace(TYPED, **changes)
    rebuilt = request_for(timeline, racer.catalog.for_lane(lane))
    assert rebuilt.body == json.loads(setup.targets[0].job(timeline, 10).body)


def test_price_and_inspector_follow_the_model_sent(serve, capsys):
    server = serve(reply("a", "b"))
    main(["price", server.lane("typed"), "1", "1"])
    main(["price", server.lane("sent"), "1000000", "1000000"])
    extra = {"model": "sent", "messages": [{"role": "user", "content": "word " * 500}]}
    main(["race", "Hi", "--lane", server.lane("typed"), "--extra", json.dumps(extra), "--private"])
    history = History(print)
    (timeline,) = history.load(history.races()[0].id).lanes
    assert timeline.cost.usd == 7 and timeline.typed_prompt is None
    assert 400 < timeline.prompt_tokens < 700
    capsys.readouterr()
    main(["inspect"])
    assert "Requested model sent" in " ".join(capsys.readouterr().out.split())


@pytest.mark.parametrize(("flags", "name"), [([], "Other"), (["--private"], "Private race")])
def test_the_history_names_a_race_by_the_prompt_sent(serve, flags, name):
    lane = serve(reply("a", "b")).lane()
    main(["race", "Typed", "--lane", lane, "--extra", json.dumps({"messages": TURNS}), *flags])
    history = History(print)
    (listed,) = history.races()
    assert listed.name == history.load(listed.id).name == name
    assert len(history.races("other")) == (name == "Other")


def test_a_benchmark_sends_and_reports_the_same_prompt(serve, tmp_path, capsys):
    server = serve(reply("a", "b"))
    (tmp_path / "plan.toml").write_text(
        f"rounds = 1\nwarmup = 0\n[workload]\nprompt = 'Typed'\n"
        f"[[lanes]]\nlane = '{server.lane('a')}'\nextra = {{ max_completion_tokens = 9 }}\n"
        f"[[lanes]]\nlane = '{server.lane('b')}'\n"
        "extra = { messages = [{ role = 'user', content = 'Other' }] }"
    )
    assert main(["bench", str(tmp_path / "plan.toml"), "--json"]) == 0
    reported = {each["prompt"] for each in json.loads(capsys.readouterr().out)["requests"]}
    assert reported == {each.json["messages"][0]["content"] for each in server.requests}
    assert {text[-5:] for text in reported} == {"Typed", "Other"}
    assert not any("max_tokens" in each.json for each in server.requests)
