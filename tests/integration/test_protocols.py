"""Real llama.cpp over Chat, Responses and Messages, and real Ollama over its own API."""

import json
from contextlib import closing

import pytest
from msgspec.structs import replace

from tests.integration.model_servers import MODEL
from tests.integration.programs import run_python, run_race
from tests.support.racing import run
from tests.support.requests import AGENT, CALL, SCHEMA, WEATHER
from tpsgui.prompts.prompt import AnswerSchema, Message, Prompt, ToolResult
from tpsgui.run.racer import Racer

pytestmark = pytest.mark.timeout(300)  # the first test also converts and loads the model

ROUTES = [
    ("llama_cpp", "openai-chat", "/v1/chat/completions"),
    ("llama_cpp", "openai-responses", "/v1"),
    ("llama_cpp", "anthropic", ""),
    ("ollama", "ollama", ""),
]


@pytest.mark.parametrize(("fixture", "protocol", "path"), ROUTES)
@pytest.mark.parametrize(
    ("prompt", "max_tokens", "is_cut"),
    [
        ("What is the capital of France? Answer in one sentence.", 100, False),
        ("Write a long story about a lighthouse keeper.", 32, True),
    ],
    ids=["ends by itself", "cut at the limit"],
)
def test_text_and_counts_are_the_servers_own(
    request, race_env, fixture, protocol, path, prompt, max_tokens, is_cut
):
    server = request.getfixturevalue(fixture)
    own = server.own_reply(prompt, max_tokens)
    flags = ["--temperature", "0", "--max-tokens", str(max_tokens)]
    (result,) = run_race(prompt, [server.lane(protocol, path)], *flags, env=race_env)

    assert result["answer"] == own.answer
    assert (result["input_tokens"], result["output_tokens"]) == (
        own.input_tokens,
        own.output_tokens,
    )
    assert "estimated_tokens" not in result["warnings"]
    assert own.hit_token_limit == is_cut
    if protocol != "openai-responses":  # there llama.cpp calls every reply "completed"
        assert ("hit_token_limit" in result["warnings"]) == is_cut
    if protocol == "ollama":
        assert result["server_timings"]["tokens_per_s"] > 0


@pytest.mark.parametrize(("fixture", "protocol", "path"), ROUTES)
def test_the_model_is_listed(request, race_env, fixture, protocol, path):
    url = request.getfixturevalue(fixture).origin + path
    command = ["-m", "tpsgui", "providers"]
    run_python(*command, "add", "mine", "--protocol", protocol, "--url", url, env=race_env)
    assert (
        run_python(*command, "models", "mine", env=race_env).strip().removesuffix(":latest")
        == MODEL
    )


async def test_a_follow_up_is_the_same_conversation_by_every_route(request):
    earlier = (Message("user", "My name is Ada."), Message("assistant", "Hello, Ada."))
    results = await by_routes(request, Prompt("Who am I?", "Be brief.", 4, 0, earlier))
    (input_tokens,) = {result["input_tokens"] for result in results}
    assert input_tokens > 35  # the last turn alone is under 15


async def by_routes(request, prompt, routes=ROUTES):
    lanes = [request.getfixturevalue(name).lane(protocol, path) for name, protocol, path in routes]
    with closing(Racer(print)) as racer:
        results = await run(racer, *lanes, prompt=prompt)
    assert [result["error"] for result in results] == [None] * len(lanes)
    return results


# Over Responses and Messages, llama.cpp accepts a schema and ignores it.
@pytest.mark.parametrize("route", [ROUTES[0], ROUTES[3]], ids=lambda route: route[1])
async def test_an_answer_follows_its_schema(request, route):
    schema = SCHEMA | {"properties": {"city": {"enum": ["Oslo"]}}, "additionalProperties": False}
    prompt = Prompt("Say hello.", "", 30, 0, answer_schema=AnswerSchema(json.dumps(schema)))
    (result,) = await by_routes(request, prompt, [route])
    assert json.loads(result["answer"]) == {"city": "Oslo"}


@pytest.mark.parametrize("route", ROUTES, ids=lambda route: route[1])
async def test_tools_and_a_tool_result_reach_the_model(request, route):
    earlier = (Message("user", "Is it wet in Oslo?"), AGENT.earlier[1])
    short = replace(AGENT, earlier=earlier, max_tokens=2, temperature=0)
    long_result = replace(short, results=(ToolResult(CALL.id, "Rain" + " rain" * 40),))
    long_tool = replace(short, tools=(replace(WEATHER, description="Looks" + " rain" * 40),))
    base, *longer = [
        (await by_routes(request, prompt, [route]))[0]["input_tokens"]
        for prompt in (short, long_result, long_tool)
    ]
    assert all(tokens >= base + 35 for tokens in longer), (base, longer)
