import pytest
from msgspec.structs import replace
from pytest import approx

from tests.support.timelines import ending, finished, progress_at, stream, timeline
from tpsgui.measure.estimate import asked_tokens, reply_of
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Evidence, Prompt, Reply
from tpsgui.racing.snapshot import LaneProgress, snapshots

EARLIER = Evidence(own_replies=(Reply(400, 0, 1.0, 50),))


def estimate_at(now_s, evidence, tokens=400, others=()):
    lane = progress_at(finished(1, 50, tokens, evidence=evidence), now_s)
    return snapshots([lane, *map(LaneProgress, others)])[0].estimate


def test_the_range_holds_the_finish_and_narrows():
    estimates = {now_s: estimate_at(now_s, EARLIER) for now_s in (0.5, 2, 5, 8)}
    assert all(e.soonest_s < 9 - now_s < e.latest_s for now_s, e in estimates.items())
    widths = [e.latest_s - e.soonest_s for e in estimates.values()]
    assert widths == sorted(widths, reverse=True)
    assert estimates[5].remaining_s == approx(4, abs=0.05)


@pytest.mark.parametrize("evidence", [EARLIER, Evidence(max_tokens=99), Evidence(asked_tokens=1)])
def test_it_never_reads_zero_while_text_arrives(evidence):
    for now_s in (2, 9, 30):
        estimate = estimate_at(now_s, evidence, tokens=1500)
        assert 0 < estimate.soonest_s <= estimate.remaining_s <= estimate.latest_s


def test_the_token_limit_is_only_a_ceiling():
    assert estimate_at(2, Evidence(max_tokens=100_000)) == estimate_at(2, Evidence())
    assert estimate_at(2, Evidence(max_tokens=101)).remaining_tokens == 50


def test_finished_lanes_tell_the_length_unless_cut_off_or_simulated():
    asked = Evidence(asked_tokens=2000)
    useless = [
        timeline(stream(1, 99, 50), ending("token_limit")),
        finished(1, 99, 50, simulated=True),
    ]
    assert estimate_at(2, asked, others=useless).remaining_tokens == approx(1949)
    assert estimate_at(2, asked, others=[finished(1, 99, 500)]).remaining_tokens == approx(
        449, 1e-3
    )


def cut_off(tokens, limit, phase="answer"):
    whole = timeline(stream(1, 50, tokens, phase), ending("token_limit"))
    return reply_of(Tally.of(replace(whole, prompt=Prompt("Say words.", max_tokens=limit))))


@pytest.mark.parametrize(("limit", "expected"), [(1000, 1200), (500, 600), (None, 1800)])
def test_a_race_that_ended_at_the_token_limit_tells_the_next_one(limit, expected):
    """This provider's 1,000 tokens are 1,200 standard ones."""
    evidence = Evidence(own_replies=(cut_off(1200, 1000),), max_tokens=limit)
    assert estimate_at(2, evidence, 3000).remaining_tokens == approx(expected - 51, rel=0.01)


def test_reasoning_that_used_up_the_limit_tells_the_next_race_before_its_first_token():
    evidence = Evidence(own_replies=(cut_off(900, 900, "reasoning"),), max_tokens=900)
    again = timeline(stream(1, 50, 900, "reasoning"), ending("token_limit"), evidence=evidence)
    for now_s in (0.5, 3):
        estimate = snapshots([progress_at(again, now_s)])[0].estimate
        assert estimate.remaining_s == approx(19 - now_s, abs=0.3)


def test_a_lane_about_to_match_a_finished_one_is_about_to_finish():
    def remaining(tokens):
        now_s = 1 + (tokens - 0.5) / 50
        return estimate_at(now_s, Evidence(), 2000, [finished(1, 999, 347)]).remaining_tokens

    assert remaining(346) < 5
    assert 50 < remaining(380) < remaining(700) < 3 * 700  # past its guess, it soon widens


def test_replies_that_disagree_promise_no_sudden_end():
    others = [finished(1, 999, 200), finished(1, 999, 450)]
    assert estimate_at(1 + 298.5 / 50, Evidence(), others=others).remaining_tokens > 50


def test_one_odd_reply_to_another_prompt_does_not_rule_out_a_usual_length():
    usual = Evidence(usual_reply=Reply(7, 0, 1.0, 50))
    assert (
        15
        < estimate_at(1.2, usual).remaining_tokens
        < estimate_at(1.2, Evidence()).remaining_tokens
    )


@pytest.mark.parametrize(("earlier_rate", "expected_rate"), [(53, 53), (200, 50), (10, 50)])
def test_an_earlier_runs_rate_is_used_only_if_today_looks_alike(earlier_rate, expected_rate):
    estimate = estimate_at(3, Evidence(own_replies=(Reply(400, 0, 1.0, earlier_rate),)))
    assert estimate.remaining_s == approx(299 / expected_rate, rel=0.01)
    assert estimate.soonest_s < 299 / earlier_rate < estimate.latest_s


def test_there_is_none_without_a_rate_or_after_the_end():
    assert estimate_at(0.5, Evidence()) is estimate_at(20, EARLIER) is None


@pytest.mark.parametrize(
    ("prompt", "tokens"),
    [
        ("In about 300 Words.", 390),
        ("A 1,000-word essay", 1300),
        ("Two short paragraphs", 220),
        ("What happened in 1969?", None),
        ("0 words", None),
        ("\u017fix l\u0131nes", None),  # these letters match "s" and "i" when case is ignored
    ],
)
def test_the_length_a_prompt_asks_for(prompt, tokens):
    assert asked_tokens(prompt) == approx(tokens)


def test_states_follow_the_text():
    whole = timeline(stream(1, 50, 50, "reasoning"), stream(2, 50, 50), stream(6, 50, 50), ending())
    states = [
        snapshots([progress_at(whole, s)])[0].state.name.title() for s in (0.5, 1.5, 2.5, 5, 6.5, 8)
    ]
    assert states == ["Waiting", "Thinking", "Streaming", "Stalled", "Streaming", "Finished"]
