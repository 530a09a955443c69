import msgspec
import pytest
from pytest import approx

from tests.support.timelines import ending, figures, finished, stream, timeline, usage
from tpsgui.measure.events import Detail, End, Notice, Text, WasReasoning
from tpsgui.measure.figures import figures_of, recent_rate
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Timeline
from tpsgui.text import formatting
from tpsgui.wording.explanations import WARNINGS

ANSWER = stream(3.0, 50, 101)  # ends at 5 s


def test_every_figure_of_a_plain_reply():
    late_usage = msgspec.structs.replace(usage(101, input_tokens=7), at_s=9.0)
    found = figures(ANSWER, late_usage, ending())
    assert (found.connect_s, found.ttft_s, found.first_answer_s, found.total_s) == (0.05, 3, 3, 5)
    assert (found.input_tokens, found.output_tokens, found.reasoning_tokens) == (7, 101, None)
    rates = [found.rate(unit) for unit in ("tokens", "standard_tokens", "words", "characters")]
    assert rates == [50, 50, 50, 250]
    assert found.end_to_end_tokens_per_s == 101 / 5
    assert (found.inter_token_s, found.longest_stall_s) == approx((0.02, 0.02))
    assert (found.status, found.warnings, found.rate_is_estimate) == ("ok", (), False)


def test_the_count_is_spread_by_text_and_the_first_arrival_is_left_out():
    found = figures(
        Text(1, "answer", " word" * 60), stream(1.5, 20, 40, chunk=10), usage(150), ending()
    )
    assert (found.tokens_per_s, found.standard_tokens_per_s) == (30, 20)
    assert found.first_answer_standard_tokens == 60


def test_events_of_one_read_are_one_arrival():
    pairs = [Text(event.at_s, "answer", " word") for event in ANSWER for _ in range(2)]
    assert figures(pairs, usage(202), ending()).tokens_per_s == 100


def test_a_blank_opening_is_not_the_answer():
    found = figures(Text(0.5, "answer", "\n"), ANSWER, ending())
    assert (found.ttft_s, found.first_answer_s, found.standard_tokens_per_s) == (0.5, 3, 50)


@pytest.mark.parametrize("reasoning_tokens", [200, None, 0, 999])
def test_streamed_reasoning_is_covered(reasoning_tokens):
    found = figures(
        stream(1, 100, 200, "reasoning"), ANSWER, usage(301, reasoning_tokens), ending()
    )
    assert (found.ttft_s, found.first_answer_s, found.tokens_per_s) == (1, 3, 75)
    assert (found.reasoning_tokens_per_s, found.answer_tokens_per_s) == approx((100, 50))
    assert found.reasoning_tokens == (200 if reasoning_tokens == 200 else None)
    assert found.warnings == ()


@pytest.mark.parametrize("summary", [[], stream(1, 10, 5, "summary")])
def test_counted_reasoning_that_was_not_streamed_is_taken_out(summary):
    found = figures(summary, ANSWER, usage(4101, 4000), ending())
    assert (found.tokens_per_s, found.output_tokens, found.reasoning_tokens) == (50, 4101, 4000)
    assert (found.warnings, found.rate_is_estimate) == (("hidden_reasoning",), False)


@pytest.mark.parametrize("reasoning_tokens", [None, 0, 999])
@pytest.mark.parametrize("sign", [Detail(1, hidden_reasoning=True), stream(1, 10, 5, "summary")])
def test_uncounted_reasoning_makes_the_rate_an_estimate(sign, reasoning_tokens):
    found = figures(sign, ANSWER, usage(150, reasoning_tokens), ending())
    assert (found.tokens_per_s, found.output_tokens, found.reasoning_tokens) == (50, 150, None)
    assert set(found.warnings) == {"hidden_reasoning", "estimated_tokens"}
    assert found.rate_is_estimate and not found.count_is_estimate


def test_a_closing_tag_turns_the_answer_so_far_into_reasoning():
    found = figures(stream(1, 100, 200), WasReasoning(3), ANSWER, usage(301), ending())
    assert (found.ttft_s, found.first_answer_s, found.tokens_per_s) == (1, 3, 75)


def bursts(count):
    return [Text(1 + n, "answer", " word" * 30) for n in range(count)]


WARNING_CASES = {
    "one burst": ([bursts(1), usage(30)], {"buffered"}, None),
    "three bursts": ([bursts(3), usage(90)], {"buffered"}, None),
    "four bursts": ([bursts(4), usage(120)], set(), 30),
    "a trickle, then the rest": ([stream(0.1, 20, 9), bursts(3), usage(99)], {"buffered"}, None),
    "very fast": ([stream(1, 1800, 200), usage(200)], set(), 1800),
    "19 tokens": ([stream(1, 10, 19), usage(19)], {"too_short"}, None),
    "20 tokens": ([stream(1, 10, 20), usage(20)], set(), 10),
    "largest believable count": ([stream(1, 10, 100), usage(172)], set(), 17.2),
    "mismatch": ([stream(1, 10, 100), usage(173)], {"count_mismatch", "estimated_tokens"}, 10),
    "no usage": ([ANSWER], {"estimated_tokens"}, 50),
    "placeholder usage": ([ANSWER, usage(0)], {"estimated_tokens"}, 50),
    "outdated usage": ([ANSWER[:9], usage(9), ANSWER[9:]], {"estimated_tokens"}, 50),
    "cache": ([ANSWER, usage(101, cached_tokens=3)], {"cached_prompt"}, 50),
    "no answer": ([stream(1, 10, 30, "reasoning"), usage(30)], {"no_answer"}, 10),
    "notice": ([Notice(0, "late_start"), ANSWER, usage(101)], {"late_start"}, 50),
}


@pytest.mark.parametrize(("parts", "warnings", "rate"), WARNING_CASES.values(), ids=WARNING_CASES)
def test_warnings(parts, warnings, rate):
    found = figures(*parts, ending())
    assert set(found.warnings) == warnings <= set(WARNINGS)
    assert found.tokens_per_s == approx(rate)


def test_a_reply_with_no_text_has_unknown_figures():
    found = figures(usage(16, 16), ending("token_limit"))
    assert set(found.warnings) == {"hidden_reasoning", "hit_token_limit", "no_answer"}
    assert {found.ttft_s, found.total_s, found.tokens_per_s, found.end_to_end_tokens_per_s} == {
        None
    }
    assert figures(End(1, "error", "cut")).output_tokens is None


def test_figures_survive_storage_without_the_text():
    whole = finished(1, 40, 80)
    stored = msgspec.json.decode(msgspec.json.encode(whole).replace(b" word", b""), type=Timeline)
    assert stored.texts() == ("", "")
    stored.prompt_tokens = whole.prompt_tokens = 2  # counted when the request leaves
    assert figures_of(Tally.of(stored)) == figures_of(Tally.of(whole))


def test_the_recent_rate_holds_between_chunks_and_falls_in_a_stall():
    tally = Tally.of(timeline(stream(1, 40, 200, chunk=10)))  # the last chunk is at 5.75 s
    assert [recent_rate(tally, now_s, "tokens") for now_s in (5.75, 5.95)] == [40, 40]
    assert 0 < recent_rate(tally, 6.7, "tokens") < 40
    assert recent_rate(tally, 9, "tokens") == 0


def test_formatting():
    shown = [formatting.duration(s) for s in (None, 0.0012, 0.25, 0.9996, 12.34, 119.7)]
    assert shown == ["–", "1.2 ms", "250 ms", "1.00 s", "12.3 s", "2 min 0 s"]
    assert (formatting.rate(1800.2, True), formatting.rate(None, True)) == ("≈ 1,800", "–")
    assert formatting.rough_range(2, 30) == "2.0 to 30 s"
