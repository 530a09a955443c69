"""Summaries, tool calls, and servers that do not do as they were asked."""

import pytest
from msgspec.structs import replace

from tests.support.timelines import ending, figures, finished, stream, timeline, usage
from tpsgui.measure.events import End, Finish, Text
from tpsgui.measure.figures import figures_of
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Prompt
from tpsgui.racing.standings import standings
from tpsgui.reports.request_json import result_of


def call(first_s, tokens, whole=False):
    pieces = stream(first_s, 100, tokens, "tool_arguments")
    if whole:
        pieces = [Text(pieces[-1].at_s, "tool_arguments", " word" * tokens)]
    return [Text(pieces[0].at_s, "tool_name", "note"), *pieces]


def warnings(*parts, prompt=None, effort="", **fields):
    whole = timeline(*parts, **fields)
    whole.prompt, whole.lane = prompt or whole.prompt, replace(whole.lane, effort=effort)
    return set(figures_of(Tally.of(whole)).warnings)


@pytest.mark.parametrize("reasoning_tokens", [600, None])
def test_a_summary_is_known_by_its_size(reasoning_tokens):
    parts = stream(0.2, 40 / 6, 40, "reasoning"), stream(6.2, 100, 200)
    found = figures(*parts, usage(800, reasoning_tokens), ending())
    assert (found.tokens_per_s, found.standard_tokens_per_s) == pytest.approx((100, 100))
    assert "hidden_reasoning" in found.warnings


def test_reasoning_in_smaller_tokens_is_no_summary():
    parts = stream(0.2, 100, 300, "reasoning"), stream(3.2, 100, 300)
    assert figures(*parts, usage(800, 400), ending()).warnings == ()


@pytest.mark.parametrize("output_tokens", [1, 100])
def test_a_count_of_only_part_of_the_text_is_not_used(output_tokens):
    parts = stream(0.2, 100, 200, "reasoning"), stream(2.2, 100, 100)
    found = figures(*parts, usage(output_tokens), ending())
    assert (found.tokens_per_s, found.rate_is_estimate) == (pytest.approx(100), True)


@pytest.mark.parametrize("whole", [False, True])
def test_a_call_after_prose_counts_towards_the_speed(whole):
    found = figures(stream(0.2, 100, 100), call(1.2, 60, whole), usage(160), ending())
    assert found.tokens_per_s == pytest.approx(100, rel=0.01)
    assert (found.total_s, found.call_done_s) == pytest.approx((1.79, 1.79))


def test_a_reply_that_is_only_a_call_is_an_answer():
    pieces = [("tool_name", "note"), ("tool_arguments", '{"a": '), ("tool_arguments", "1}")]
    events = [Text(0.5 + n, *piece) for n, piece in enumerate(pieces)]
    result = result_of(timeline(events, usage(39), ending()))
    assert (result["ttft_s"], result["first_answer_s"], result["total_s"]) == (0.5, 0.5, 2.5)
    assert result["tool_calls"] == [{"name": "note", "arguments": {"a": 1}, "done_s": 2.5}]
    assert (result["answer"], result["warnings"]) == ("", ["too_short"])
    assert result_of(timeline(events[:2], ending()))["tool_calls"][0]["arguments"] is None


def test_a_race_saved_without_its_calls_does_not_count_their_tokens():
    found = figures(stream(0.2, 100, 100), usage(160), Finish(0, "tool_calls"), End(0, "ok"))
    assert (found.tokens_per_s, found.rate_is_estimate) == (pytest.approx(100), True)


def test_calls_rank_by_the_complete_call_and_apart_from_prose():
    streamed, whole = figures(call(0.1, 90), ending()), figures(call(0.2, 60, True), ending())
    prose = [figures_of(Tally.of(finished(0.2, speed, 100))) for speed in (50, 100)]
    ranks = [(s.lane_index, s.rank, s.is_call) for s in standings([streamed, whole, *prose], 400)]
    assert ranks == [(3, 1, False), (2, 2, False), (1, 1, True), (0, 2, True)]
    assert [s.rank for s in standings([whole, prose[0]], 400)] == [None, None]


@pytest.mark.parametrize(("counted", "warned"), [(2050, True), (4096, True), (5400, False)])
def test_a_truncated_prompt(counted, warned):
    reply = stream(0.2, 100, 30), usage(30, input_tokens=counted), ending()
    assert ("prompt_truncated" in warnings(*reply, prompt=Prompt(" day" * 8000))) == warned
    assert ("prompt_truncated" in warnings(*reply, prompt=Prompt(""), prompt_tokens=8000)) == warned


@pytest.mark.parametrize(
    ("written", "counts", "finish", "limit", "expected"),
    [
        (30, (30,), "token_limit", 400, {"cut_short"}),
        (30, None, "token_limit", 400, {"cut_short"}),
        (256, (256,), "token_limit", 400, {"cut_short"}),
        (30, (30,), "complete", 400, set()),
        (300, (400,), "token_limit", 400, set()),
        (270, None, "token_limit", 400, set()),
        (30, (400, 370), "token_limit", 400, set()),
        (60, (60,), "complete", 20, {"limit_ignored"}),
        (60, None, "complete", 20, {"limit_ignored"}),
        (530, None, "token_limit", 400, set()),
        (30, (930, 900), "complete", 50, set()),
    ],
)
def test_token_limits(written, counts, finish, limit, expected):
    parts = stream(0.2, 100, written), [usage(*counts)] if counts else [], ending(finish)
    found = warnings(*parts, prompt=Prompt("Write.", max_tokens=limit))
    assert found & {"cut_short", "limit_ignored"} == expected


@pytest.mark.parametrize(
    ("thought", "counted", "effort", "warned"),
    [
        (" a b c d", None, "off", True),
        ("", 300, "off", True),
        ("\n\n", 4, "off", False),
        (" a b c d", 300, "low", False),
    ],
)
def test_thinking_that_was_turned_off(thought, counted, effort, warned):
    reasoning = [Text(0.1, "reasoning", thought)] if thought else []
    parts = reasoning, stream(0.2, 100, 30), usage(30 + (counted or 0), counted), ending()
    assert ("effort_ignored" in warnings(*parts, effort=effort)) == warned
