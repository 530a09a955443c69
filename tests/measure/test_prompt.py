import msgspec
import pytest

from tpsgui.measure.masked import masked_prompt
from tpsgui.prompts.case import Case, ExpectedCall
from tpsgui.prompts.prompt import (
    AnswerSchema,
    Image,
    Message,
    Prompt,
    Tool,
    ToolResult,
    ToolUse,
    VendorState,
)
from tpsgui.system.secrets import SecretFinder


def filled_with(text):
    quoted = f'{{"a":"{text}"}}'
    state = VendorState("anthropic", "m", quoted)
    calling = Message("assistant", text, calls=(ToolUse("c1", "find", quoted),), state=state)
    return Prompt(
        "",
        text,
        max_tokens=9,
        earlier=(Message("user", text, (Image("image/png", "AAAA"),)), calling),
        results=(ToolResult("c1", text),),
        tools=(Tool("find", text, quoted), Tool("other")),
        answer_schema=AnswerSchema(quoted),
        stop=(text,),
    )


def test_a_plain_conversation_is_stored_as_in_the_first_release():
    stored = b'{"text":"b","system":"s","earlier":[{"role":"user","text":"a"}]}'
    assert msgspec.json.encode(Prompt("b", "s", earlier=(Message("user", "a"),))) == stored


@pytest.mark.parametrize("expected", [None, "3", 3, 0.5, ExpectedCall("find", {"a": 1})])
def test_a_case_can_be_stored_and_hashed(expected):
    case = Case(filled_with("x"), "one", expected)
    assert {msgspec.json.decode(msgspec.json.encode(case), type=Case)} == {case}


def test_markers_stop_caching_where_the_mode_says():
    assert Prompt("a", "s").with_marker("#", "none") == Prompt("#a", "#s")
    assert Prompt("a").with_marker("#", "none") == Prompt("#a")
    assert Prompt("a", "s").with_marker("#", "exact") == Prompt("a", "s", cache=True)
    prompt = filled_with("x")
    fresh, prefixed = prompt.with_marker("#", "none"), prompt.with_marker("#", "prefix")
    assert (fresh.system, fresh.earlier[0].text, fresh.tools[0].description) == ("#x",) * 3
    assert (prefixed.results[0].text, prefixed.text, prefixed.cache) == ("#x", "", True)
    assert prefixed.all_text().count("#") == 1


def test_private_mode_keeps_only_numbers():
    assert filled_with("x").without_text() == Prompt("", max_tokens=9)


def test_tools_calls_and_results_count_as_text():
    assert filled_with("WORD").all_text().count("WORD") == 7


def test_a_key_is_masked_in_every_part():
    finder = SecretFinder()
    masked = masked_prompt(filled_with("sk-a1b2c3d4e5f6g7h8i9j0k1l2"), finder)
    assert masked == filled_with(*finder.found)
