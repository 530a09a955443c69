from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from tests.fuzz.invariants import check_figures
from tests.support.timelines import ending, figures, stream, timeline, usage
from tpsgui.measure.events import MAX_COUNT, Text, WasReasoning
from tpsgui.measure.tally import Tally

quick = settings(max_examples=60)
COUNTS = st.none() | st.integers(0, 300) | st.just(MAX_COUNT)
PHASES = st.sampled_from(["reasoning", "summary", "answer"])
TEXTS = st.sampled_from([" word" * 9, " word", "\n", "ing", "漢字", "😀"])
PIECES = st.lists(st.tuples(st.sampled_from([0, 1e-6, 0.02, 0.3, 60]), PHASES, TEXTS), max_size=30)


def arriving(pieces, first_s=1.0):
    events, at_s = [], first_s
    for gap_s, phase, text in pieces:
        events.append(Text(at_s := at_s + gap_s, phase, text))
    return events


@quick
@given(PIECES, COUNTS, COUNTS)
def test_figures_are_finite_and_times_in_order(pieces, output, reasoning):
    parts = arriving(pieces), usage(output, reasoning), ending()
    check_figures(timeline(*parts))
    found = figures(*parts)
    times_s = [s for s in (found.ttft_s, found.first_answer_s, found.total_s) if s is not None]
    assert times_s == sorted(times_s)
    assert (found.reasoning_tokens or 0) <= (found.output_tokens or 0)
    assert found.tokens_per_s != 0


@quick
@given(PIECES, COUNTS, st.integers(1, 100))
def test_a_longer_wait_changes_no_speed(pieces, output, wait_s):
    prompt, late = (
        figures(arriving(pieces, first_s), usage(output), ending()) for first_s in (1, 1 + wait_s)
    )
    assert (late.tokens_per_s, late.words_per_s) == approx(
        (prompt.tokens_per_s, prompt.words_per_s)
    )
    assert late.warnings == prompt.warnings


@quick
@given(st.floats(1, 1000), st.integers(1, 20), st.integers(40, 80), st.integers(0, 5000))
def test_a_steady_pace_is_found_whatever_the_chunks_and_hidden_reasoning(
    tokens_per_s, chunk, chunks, hidden
):
    tokens = chunk * chunks
    text = stream(1, tokens_per_s, tokens, chunk=chunk)
    found = figures(text, usage(tokens + hidden, hidden), ending())
    assert (found.tokens_per_s, found.standard_tokens_per_s) == approx((tokens_per_s,) * 2)


@quick
@given(PIECES, PIECES)
def test_answer_and_reasoning_add_up_to_the_text_in_any_order(before, after):
    """A reply that starts as an answer shares one tally between `text` and `answer`."""
    before = [(gap_s, "answer", "a") for gap_s, _, _ in before]
    after = [(gap_s, phase, "a") for gap_s, phase, _ in after]
    answers = sum(phase == "answer" for _, phase, _ in after)
    for switch, answered in (([], len(before) + answers), ([WasReasoning(1e4)], answers)):
        tally = Tally.of(timeline(arriving(before), switch, arriving(after, 1e4)))
        assert tally.text.total("characters") == len(before) + len(after)
        assert tally.answer.total("characters") == answered
        assert tally.reasoning.total("characters") == len(before) + len(after) - answered
