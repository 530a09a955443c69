"""What each protocol sends of a conversation, what it refuses, and what it sends back."""

import json

import pytest
from msgspec.structs import replace

from tests.protocols.streams import ended, frame, line, parts, responded, stopped, typed
from tests.support.chat import chunk, ending
from tests.support.requests import AGENT, CALL, JSON_ANSWER, PICTURE, WEATHER, body_of
from tests.support.timelines import timeline
from tpsgui.measure.events import End
from tpsgui.model.redaction import timeline_without_text
from tpsgui.prompts.prompt import AnswerSchema, Image, Message, Prompt, Tool, ToolResult
from tpsgui.protocols.conversation import next_prompt
from tpsgui.protocols.features import CannotCarry
from tpsgui.protocols.registry import PROTOCOLS
from tpsgui.system.errors import UserError

CHAT, RESPONSES = "openai-chat", "openai-responses"
CLAUDE = "claude-sonnet-4-5"
CHANGES = {
    "top_k": {"top_k": 3},
    "stop": {"stop": ("END",)},
    "seed": {"seed": 0},
    "frequency_penalty": {"frequency_penalty": 0.5},
    "presence_penalty": {"presence_penalty": 0.5},
    '"none"': {"tool_choice": "none"},
    '"required"': {"tool_choice": "required"},
    "tool choice": {"required_tool": "weather"},
    "parallel": {"parallel_calls": False},
    "strict": {"tools": (replace(WEATHER, strict=True),)},
    "JSON answer": {"answer_schema": AnswerSchema()},
    "answer together": {"answer_schema": JSON_ANSWER.answer_schema},
    "detail": {"images": (replace(PICTURE, detail="low"),)},
    "failure": {"results": (ToolResult(CALL.id, "Rain", is_error=True),)},
}


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("name", CHANGES)
def test_each_part_is_sent_or_refused_by_name(protocol, name):
    plain = replace(AGENT, images=(PICTURE,))
    try:
        assert body_of(protocol, replace(plain, **CHANGES[name])) != body_of(protocol, plain)
    except CannotCarry as refusal:
        assert name in str(refusal)


def test_ollama_refuses_keywords_that_it_would_discard():
    tool = Tool("t", "", '{"properties":{"a":{"properties":{"b":{"$ref":"#/x","title":"B"}}}}}')
    with pytest.raises(CannotCarry, match=r'carry \$ref in the schema of the tool "t"'):
        body_of("ollama", Prompt("a", tools=(tool,)))


def test_claude_cannot_be_forced_to_call_while_it_thinks():
    body = body_of("anthropic", replace(AGENT, tool_choice="required"))
    with pytest.raises(CannotCarry, match="while it thinks"):
        PROTOCOLS["anthropic"].check_request(CLAUDE, body | {"thinking": {"budget_tokens": 1024}})


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"results": ()}, "has no result"),
        ({"results": (ToolResult("other", ""),)}, "follows no such call"),
        ({"required_tool": "other"}, "no such tool"),
        ({"tools": (WEATHER, WEATHER)}, "Two tools"),
        ({"images": (PICTURE,) * 20}, "20 images"),
        ({"images": (Image("image/png", "A" * 7_000_000),)}, "5 MB"),
        ({"images": (Image("image/tiff", "AAAA"),)}, "image/tiff"),
    ],
)
def test_a_senseless_request_is_refused(change, complaint):
    with pytest.raises(UserError, match=complaint):
        body_of(CHAT, replace(AGENT, **change))


def test_foreign_call_ids_become_portable_and_results_follow_their_calls():
    calls = (replace(CALL, id="toolu_01:a"), CALL)
    results = (ToolResult(CALL.id, "second"), ToolResult("toolu_01:a", "first"))
    earlier = (Message("user", "a"), Message("assistant", "", calls=calls))
    prompt = Prompt("", earlier=earlier, results=results)
    _, calling, *answers = body_of(CHAT, prompt)["messages"]
    assert [call["id"] for call in calling["tool_calls"]] == ["call00001", "call00002"]
    assert [(each["tool_call_id"], each["content"]) for each in answers] == [
        ("call00001", "first"),
        ("call00002", "second"),
    ]
    assert body_of(CHAT, prompt, "Kimi-K2")["messages"][2]["tool_call_id"] == "functions.weather:0"


def test_invented_history_gets_what_vendors_demand_of_it():
    calling = body_of(CHAT, AGENT, "gemini-3", with_calls={"reasoning_content": ""})["messages"][2]
    assert calling["reasoning_content"] == ""
    assert (
        "skip_thought" in calling["tool_calls"][0]["extra_content"]["google"]["thought_signature"]
    )


@pytest.mark.parametrize(("protocol", "turns"), [("gemini", "contents"), ("bedrock", "messages")])
def test_user_turns_in_a_row_are_joined_where_roles_must_alternate(protocol, turns):
    (turn,) = body_of(protocol, Prompt("b", earlier=(Message("user", "a"),)))[turns]
    assert [{"text": "a"}, {"text": "b"}] in turn.values()


@pytest.mark.parametrize(("mode", "points"), [("none", 0), ("prefix", 3), ("exact", 4)])
@pytest.mark.parametrize(
    ("protocol", "word"), [("anthropic", "ephemeral"), ("bedrock", "cachePoint")]
)
def test_only_what_can_recur_is_cached(protocol, word, mode, points):
    body = body_of(protocol, AGENT.with_marker("#", mode), CLAUDE)
    assert json.dumps(body).count(word) == points
    assert (word in json.dumps(body["messages"][-1])) == (mode == "exact")


def test_caching_is_asked_only_of_models_that_take_the_request():
    prompt = AGENT.with_marker("#", "prefix")
    assert "cachePoint" not in str(body_of("bedrock", prompt, "meta.llama3"))
    for model, is_marked in [("anthropic/claude", True), ("openai/gpt", False)]:
        body = body_of(CHAT, prompt, model, cache_control_models="^anthropic/")
        assert ("cache_control" in body["messages"][0]["content"][0]) == is_marked


FUNCTION = {"name": "weather", "arguments": '{"city":"Oslo"}'}
OSLO = {"city": "Oslo"}
CHAT_CALL = {"id": "own_1", "type": "function", "function": FUNCTION}
SIGNED_CALL = CHAT_CALL | {"extra_content": {"google": {"thought_signature": "SECRET"}}}
CHAT_TURN = {"role": "assistant", "content": None, "tool_calls": [CHAT_CALL]}
DETAIL = {"type": "reasoning.text", "index": 0}
ITEM = {"type": "reasoning", "id": "rs_1", "summary": [], "encrypted_content": "SECRET"}
ITEM_CALL = {"type": "function_call", "call_id": "own_1", **FUNCTION}
USE = {"type": "tool_use", "id": "own_1", "name": "weather", "input": OSLO}
PART = {
    "functionCall": {"id": "own_1", "name": "weather", "args": OSLO},
    "thoughtSignature": "SECRET",
}
OLLAMA_TURN = {
    "role": "assistant",
    "content": "",
    "thinking": "SECRET",
    "tool_calls": [{"id": "own_1", "function": {"name": "weather", "arguments": OSLO}}],
}
TOOL_USE = {"toolUseId": "own_1", "name": "weather"}


def bedrock_delta(index, **delta):
    return frame("contentBlockDelta", contentBlockIndex=index, delta=delta)


# A protocol, a reply that calls a tool, and the assistant's turn that must go back.
STEPS = [
    (
        CHAT,
        chunk(tool_calls=[SIGNED_CALL]) + ending(1),
        [CHAT_TURN | {"tool_calls": [SIGNED_CALL]}],
    ),
    (
        CHAT,
        chunk(reasoning_content="SEC")
        + chunk(reasoning_content="RET", tool_calls=[CHAT_CALL])
        + ending(1),
        [CHAT_TURN | {"reasoning_content": "SECRET"}],
    ),
    (
        CHAT,
        chunk(reasoning="SEC", reasoning_details=[DETAIL | {"text": "SEC", "signature": ""}])
        + chunk(reasoning="RET", reasoning_details=[DETAIL | {"text": "RET"}])
        + chunk(reasoning_details=[DETAIL | {"signature": "s"}], tool_calls=[CHAT_CALL])
        + ending(1),
        [CHAT_TURN | {"reasoning_details": [DETAIL | {"text": "SECRET", "signature": "s"}]}],
    ),
    (
        RESPONSES,
        typed("response.output_item.added", item=ITEM | {"encrypted_content": "SE"})
        + typed("response.output_item.done", item=ITEM)
        + typed("response.output_item.done", item=ITEM_CALL | {"id": "fc_1"})
        + responded(),
        [ITEM, ITEM_CALL],
    ),
    (
        "anthropic",
        typed("content_block_start", index=0, content_block={"type": "thinking", "thinking": ""})
        + typed("content_block_delta", index=0, delta={"thinking": "SECRET"})
        + typed("content_block_delta", index=0, delta={"signature": "s"})
        + typed("content_block_delta", index=1, delta={"text": "Wait."})
        + typed("content_block_start", index=2, content_block=USE)
        + typed(
            "content_block_start", index=3, content_block={"type": "redacted_thinking", "data": "d"}
        )
        + stopped("tool_use"),
        [
            {
                "role": "assistant",
                "content": [
                    {"type": "thinking", "thinking": "SECRET", "signature": "s"},
                    {"type": "text", "text": "Wait."},
                    USE,
                    {"type": "redacted_thinking", "data": "d"},
                ],
            }
        ],
    ),
    ("gemini", parts(PART, finish="STOP"), [{"role": "model", "parts": [PART]}]),
    (
        "cohere",
        typed("tool-plan-delta", delta={"message": {"tool_plan": "SECRET"}})
        + typed("tool-call-start", index=0, delta={"message": {"tool_calls": CHAT_CALL}})
        + ended("TOOL_CALL"),
        [{"role": "assistant", "tool_plan": "SECRET", "tool_calls": [CHAT_CALL]}],
    ),
    ("ollama", line(True, OLLAMA_TURN), [OLLAMA_TURN]),
    (
        "bedrock",
        bedrock_delta(0, reasoningContent={"text": "SECRET"})
        + bedrock_delta(0, reasoningContent={"signature": "s"})
        + frame("contentBlockStart", contentBlockIndex=1, start={"toolUse": TOOL_USE})
        + bedrock_delta(1, toolUse={"input": FUNCTION["arguments"]})
        + frame("messageStop", stopReason="tool_use"),
        [
            {
                "role": "assistant",
                "content": [
                    {"reasoningContent": {"reasoningText": {"text": "SECRET", "signature": "s"}}},
                    {"toolUse": TOOL_USE | {"input": OSLO}},
                ],
            }
        ],
    ),
]


@pytest.mark.parametrize(("protocol", "reply", "turn"), STEPS, ids=[step[0] for step in STEPS])
def test_the_next_step_sends_back_what_the_vendor_needs(protocol, reply, turn):
    decoder = PROTOCOLS[protocol].decoder("m")
    events = decoder.feed(reply, 1.0) + decoder.close()
    assert decoder.error is None
    step = timeline(events, End(2.0, "ok"), label="m", protocol=protocol)
    step.prompt = Prompt("Oslo?", tools=(WEATHER,), required_tool="weather")
    prompt = next_prompt(step, ["Rain"])
    body = body_of(protocol, prompt)
    _, *sent_back, result = body.get("messages") or body.get("input") or body["contents"]
    assert sent_back == turn
    assert "Rain" in str(result) and "own_1" in str(result)
    assert not prompt.required_tool
    assert "SECRET" not in str(body_of(protocol, prompt, "another-model"))
    for other in PROTOCOLS.keys() - {protocol}:
        assert "SECRET" not in str(body_of(other, prompt))
    assert "SECRET" not in repr(timeline_without_text(step))
    assert "weather" not in repr(timeline_without_text(step))


def test_a_model_that_has_no_encrypted_reasoning_is_asked_again_without():
    body = body_of(RESPONSES, AGENT)
    rejection = "Encrypted content is not supported with this model."
    (change,) = PROTOCOLS[RESPONSES].adaptations(body, rejection)
    assert change.field_name == "include"
