"""Benchmarks whose replies are tool calls."""

from tests.support.results import results, sample
from tpsgui.bench.analysis import analyse
from tpsgui.bench.analysis.metrics import TIME_FOR_ANSWER
from tpsgui.bench.analysis.tables import summary_of


def calls(lane, done_s, tokens):
    figures = {"call_done_s": done_s}
    return [sample(lane, n, figures=figures, standard_output_tokens=tokens) for n in range(20)]


def test_a_short_call_is_a_whole_answer_and_is_timed_as_a_call():
    analysis = analyse(results(calls(0, 0.6, 10) + calls(1, 3.0, 200), ["Terse", "Wordy"]))
    assert analysis.recommendation.choice.name == "Terse"
    assert analysis.metrics[TIME_FOR_ANSWER].title == "Time to the complete call"
    assert ">Call complete" in summary_of(analysis).columns


def test_calls_against_prose_are_said_to_be_not_comparable():
    prose = [sample(1, n) for n in range(20)]
    decision = analyse(results(calls(0, 0.6, 10) + prose)).recommendation
    assert decision.choice is None
    assert "tool calls are not timed against prose" in decision.headline
