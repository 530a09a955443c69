"""Odd streams that once crashed a decoder, exhausted memory or made a race unfit to import."""

from tests.fuzz.invariants import check_stream, decoded
from tests.protocols.streams import line, stopped, typed
from tests.support.chat import chunk, event
from tpsgui.measure.events import Usage
from tpsgui.protocols.errors import http_error


def test_a_vanishing_duration_gives_no_server_rate():
    result = check_stream("ollama", [line(True, eval_count=30, eval_duration=1e-300)])
    assert "tokens_per_s" not in result["server_timings"]


def test_text_held_for_a_tag_comes_before_later_reasoning():
    reads = [chunk("<think>a<"), chunk(reasoning="b"), chunk("c")]
    assert check_stream("openai-chat", reads)["reasoning"] == "a<bc"


def test_a_page_title_with_an_endless_character_reference():
    assert "web page" in http_error(502, {}, b"<title>&#" + b"9" * 5000).cause


def test_anthropics_usage_is_not_copied_into_every_later_event():
    start = typed("message_start", message={"usage": {"input_tokens": 9, "x": "x" * 10_000}})
    events = decoded("anthropic", [start, stopped(output_tokens=1) * 100]).events
    usages = [each for each in events if isinstance(each, Usage)]
    assert sum(len(usage.raw_json) for usage in usages) < 30_000
    assert usages[-1].input_tokens == 9


def test_a_huge_model_name_is_cut_before_it_is_searched():
    reads = [event({"model": "x" * 10_000 + "claude"}), chunk(reasoning="r")]
    assert "hidden_reasoning" not in check_stream("openai-chat", reads)["warnings"]
