"""Where a vendor's bill, or what it accepts, differs from the plain protocol."""

import json

import pytest
from msgspec.structs import replace

from tests.protocols.streams import responded, stopped, typed
from tests.support import chat, timelines
from tests.support.requests import AGENT, WEATHER
from tpsgui.cases.pasted import read_request
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Lane, Timeline
from tpsgui.prompts.prompt import AnswerSchema, Message, Prompt, VendorState
from tpsgui.protocols.registry import PROTOCOLS
from tpsgui.providers.catalog import Catalog
from tpsgui.providers.keys import Keys
from tpsgui.providers.lanes import parse_lane
from tpsgui.providers.prices import Pricing, cost_of, listed_rates
from tpsgui.providers.saved import providers_file
from tpsgui.providers.vault import Vault
from tpsgui.racing.snapshot import LaneProgress
from tpsgui.run.prompts import following_up
from tpsgui.run.targets import request_for
from tpsgui.system.errors import UserError

HELLO = Prompt("Hello")
BEDROCK = "bedrock/{}@https://bedrock-runtime.us-east-1.amazonaws.com"


def provider_of(spec):
    return Catalog(providers_file(print)).for_lane(parse_lane(spec))


def sent(spec, prompt=HELLO, effort=""):
    lane, provider = replace(parse_lane(spec), effort=effort), provider_of(spec)
    body = request_for(Timeline(lane, "", prompt), provider).body
    provider.protocol.check_request(lane.model, body, provider.preset.quirks)
    return body


def decoded(protocol, stream, model="m"):
    decoder = PROTOCOLS[protocol].decoder(model)
    timeline = timelines.timeline(decoder.feed(stream, 1.0), decoder.close(), timelines.ending())
    timeline.events[0].started_at = "2026-12-01T00:00:00+00:00"
    return replace(timeline, lane=Lane("", model), protocol=protocol)


def cost(spec, stream):
    provider = provider_of(spec)
    timeline = decoded(provider.protocol.name, stream, parse_lane(spec).model)
    timeline.endpoint = provider.base_url
    return cost_of(timeline, Tally.of(timeline), Pricing(None, provider.preset.price_id))


def chat_stream(**fields):
    first = chat.event({"choices": [{"index": 0, "delta": {"content": "Hi"}}], **fields})
    return first + chat.chunk(finish="stop") + chat.usage(1000, 1000) + chat.DONE


def claude_stream(**usage):
    start = typed("message_start", message={"usage": {"input_tokens": 1000, **usage}})
    return start + stopped(output_tokens=1000)


@pytest.mark.parametrize(
    ("tier", "usd"), [("default", 0.035), ("priority", 0.0875), ("flex", 0.0175)]
)
def test_the_tier_that_served_is_charged(tier, usd):
    ending = responded(service_tier=tier, usage={"input_tokens": 1000, "output_tokens": 1000})
    for found in (
        cost("openai/gpt-5.5", chat_stream(service_tier=tier)),
        cost("openai-responses/gpt-5.5", ending),
    ):
        assert (found.usd, found.stand_in_price) == (pytest.approx(usd), "")
    forecast = listed_rates("openai", "gpt-5.5", 1000, "", {"service_tier": tier})
    assert forecast.price.usd(1000, 1000) == pytest.approx(usd)


def test_a_tier_without_a_listed_price_is_an_estimate():
    found = cost("openai/gpt-5.5", chat_stream(service_tier="scale"))
    assert found.estimate and "none for scale" in found.stand_in_price


@pytest.mark.parametrize(
    ("usage", "usd"),
    [
        ({"service_tier": "standard", "inference_geo": "global"}, 0.024),
        ({"speed": "fast"}, 0.048),
        ({"inference_geo": "us"}, 0.0264),
        (
            {
                "cache_creation_input_tokens": 3000,
                "cache_creation": {"ephemeral_1h_input_tokens": 2000},
            },
            0.024 + 0.005 + 0.016,
        ),
    ],
)
def test_claudes_speed_region_and_long_cache_are_charged(usage, usd):
    assert cost("anthropic/claude-opus-5-5", claude_stream(**usage)).usd == pytest.approx(usd)


@pytest.mark.parametrize(("model", "usd"), [("gpt-5.5", 0.0385), ("gpt-4o", 0.0125)])
def test_openais_regional_hosts_cost_more_for_newer_models(model, usd):
    spec = f"openai/{model}@https://eu.api.openai.com/v1"
    assert cost(spec, chat_stream()).usd == pytest.approx(usd)


def test_a_pasted_cache_lifetime_is_sent_and_forecast():
    mark = {"type": "ephemeral", "ttl": "1h"}
    system = [{"type": "text", "text": "Rules", "cache_control": mark}]
    body = {"system": system, "messages": [{"role": "user", "content": "Hi"}]}
    prompt = read_request(json.dumps(body)).prompt
    assert sent("anthropic/claude-opus-5-5", prompt)["system"] == system
    assert sent(BEDROCK.format("claude-opus-5-5"), prompt)["system"][1]["cachePoint"]["ttl"] == "1h"
    price = listed_rates("anthropic", "claude-opus-5-5", 1000, "", cache_ttl="1h").price
    assert price.cache_write_usd_per_million == 8


def test_alibabas_cache_writes_are_counted():
    stream = chat.usage(5, 2000, prompt_tokens_details={"cache_creation_input_tokens": 1500})
    usage = Tally.of(decoded("openai-chat", stream)).usage
    assert (usage.input_tokens, usage.cache_write_tokens) == (2000, 1500)


@pytest.mark.parametrize("provider", ["openai", "openai-responses"])
def test_gpt_marks_where_the_shared_prefix_ends(provider):
    first, second = (
        sent(f"{provider}/gpt-5.6-sol", Prompt(text, "Rules").with_marker(text, "prefix"))
        for text in ("one", "two")
    )
    assert first["prompt_cache_key"] == second["prompt_cache_key"]
    system, last = first.get("messages") or first["input"]
    assert system["content"][0]["prompt_cache_breakpoint"] == {"mode": "explicit"}
    assert (system["content"][0]["text"], last["content"]) == ("Rules", "oneone")
    cached = Prompt("one", "Rules", cache=True)
    assert "prompt_cache" not in str(sent(f"{provider}/gpt-5.5", cached))
    assert "prompt_cache" not in str(sent(f"{provider}/gpt-5.6-sol"))


def test_gpt_5_6_takes_tools_over_responses_with_the_same_key():
    with pytest.raises(UserError, match=r"openai-responses/gpt-5\.6-sol"):
        sent("openai/gpt-5.6-sol", AGENT)
    assert sent("openai/gpt-5.6-sol", AGENT, "off")["tools"]
    assert sent("openai-responses/gpt-5.6-sol", AGENT, "high")["tools"]
    keys = Keys(Vault(providers_file(print)))
    keys.save(provider_of("openai/m"), "sk-made-up-0123456789")
    assert keys.credentials(provider_of("openai-responses/m")).secrets == ["sk-made-up-0123456789"]
    assert not keys.credentials(provider_of("openai-responses/m@https://other.test/v1")).secrets


def test_the_phase_of_an_answer_goes_back_with_it():
    item = {"type": "message", "phase": "final_answer", "content": [{"text": "Hi"}]}
    stream = typed("response.output_item.done", item=item) + responded()
    prompt = following_up(LaneProgress(decoded("openai-responses", stream)), HELLO)
    body = sent("openai-responses/m", prompt)
    assert body["input"][1]["phase"] == "final_answer"
    assert sent("openai-responses/m", read_request(json.dumps(body)).prompt) == body


@pytest.mark.parametrize("route", ["anthropic/{}", BEDROCK.format("us.anthropic.{}")])
@pytest.mark.parametrize(
    ("model", "settings", "effort", "refusal"),
    [
        ("claude-sonnet-4-5-20250929", {"temperature": 0.5, "top_p": 0.9}, "", "together with"),
        ("claude-sonnet-4-5-20250929", {"temperature": 0.5, "top_p": 1}, "off", None),
        ("claude-3-7-sonnet-20250219", {"temperature": 0.5, "top_p": 0.9}, "", None),
        ("claude-opus-4-20250514", {"temperature": 0.5, "top_k": 5}, "", None),
        ("claude-opus-4-7", {"temperature": 0}, "", "temperature"),
        ("claude-opus-5", {"top_k": 5}, "", "top_k"),
        ("claude-opus-5", {"temperature": 1, "tool_choice": "required"}, "off", None),
        ("claude-opus-5-5", {"tool_choice": "required"}, "", "forced"),
        ("claude-fable-5-1", {"required_tool": "weather"}, "", "forced"),
        ("claude-fable-5", {"tool_choice": "required"}, "", None),
        *((f"claude-{name}", {}, "off", "effort") for name in ("opus-5-5", "fable-5", "fable-5-1")),
    ],
)
def test_what_claude_would_refuse_is_not_sent(route, model, settings, effort, refusal):
    request = (route.format(model), Prompt("Hi", tools=(WEATHER,), **settings), effort)
    if refusal:
        with pytest.raises(UserError, match=refusal):
            sent(*request)
    else:
        assert sent(*request)["messages"]


@pytest.mark.parametrize(
    "spec", ["openai-responses/m", "anthropic/m", BEDROCK.format("m"), "groq/m"]
)
def test_settings_that_change_nothing_are_not_sent(spec):
    assert sent(spec, replace(HELLO, top_p=1.0, presence_penalty=0, frequency_penalty=0.0)) == sent(
        spec
    )


def test_signed_thinking_is_dropped_behind_a_marker():
    thought = {"after_calls": 0, "block": {"type": "thinking", "thinking": "t", "signature": "s"}}
    state = VendorState("anthropic", "claude-opus-5-5", json.dumps({"reasoning": [thought]}))
    prompt = Prompt(
        "And?", earlier=(Message("user", "Hi"), Message("assistant", "Yes", state=state))
    )
    for mode, is_kept in (("none", False), ("prefix", True), ("exact", True)):
        body = sent("anthropic/claude-opus-5-5", prompt.with_marker("x", mode))
        assert ("signature" in str(body)) == is_kept


def test_claude_gets_a_schema_that_it_can_enforce():
    entry = {"type": "object", "properties": {"maxItems": {"type": "integer", "minimum": 1}}}
    schema = {"type": "array", "items": entry, "maxItems": 3, "minItems": 1, "description": "Some"}
    bound = {"type": "integer", "description": '{"minimum": 1}'}
    expected = {
        "type": "array",
        "items": entry | {"properties": {"maxItems": bound}, "additionalProperties": False},
        "minItems": 1,
        "description": 'Some\n\n{"maxItems": 3}',
    }
    tool = replace(WEATHER, schema_json=json.dumps(schema), strict=True)
    prompt = Prompt("Hi", answer_schema=AnswerSchema(json.dumps(schema)), tools=(tool,))
    body = sent("anthropic/claude-opus-5", prompt)
    assert body["output_config"]["format"]["schema"] == body["tools"][0]["input_schema"] == expected
    structure = sent(BEDROCK.format("claude-opus-5"), prompt)["outputConfig"]["textFormat"]
    assert json.loads(structure["structure"]["jsonSchema"]["schema"]) == expected
    assert sent("anthropic/other", prompt)["output_config"]["format"]["schema"] == schema


@pytest.mark.parametrize(
    ("model", "fields"),
    [
        (
            "amazon.nova-2-lite-v1:0",
            {"reasoningConfig": {"type": "enabled", "maxReasoningEffort": "low"}},
        ),
        ("openai.gpt-oss-120b-1:0", {"reasoning_effort": "low"}),
        ("moonshotai.kimi-k2.5", {"reasoning_effort": "low"}),
        ("openai.gpt-5.6-terra", {"reasoning": {"effort": "low"}}),
    ],
)
def test_bedrock_spells_effort_for_each_family(model, fields):
    assert sent(BEDROCK.format(model), effort="low")["additionalModelRequestFields"] == fields


def test_deepseek_takes_json_but_no_schema():
    with pytest.raises(UserError, match="schema"):
        sent("deepseek/m", Prompt("Hi", answer_schema=AnswerSchema('{"type":"object"}')))
    body = sent("deepseek/m", Prompt("Hi", answer_schema=AnswerSchema()))
    assert body["response_format"] == {"type": "json_object"}


@pytest.mark.parametrize(
    ("pieces", "arguments"), [(["{}", '{"a"', ":{}", "}", '{"a":{}}'], {"a": {}}), (["{}"], {})]
)
def test_a_placeholder_before_a_calls_arguments_is_dropped(pieces, arguments):
    functions = [{"name": "f"}, *({"arguments": piece} for piece in pieces)]
    stream = b"".join(chat.chunk(tool_calls=[{"index": 0, "function": f}]) for f in functions)
    (call,) = decoded("openai-chat", stream + chat.ending(3)).tool_calls()
    assert call.arguments == arguments
