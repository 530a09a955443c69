"""Benchmarks whose replies are tool calls."""

from tests.support.decisions import said
from tests.support.results import results, sample
from tpsgui.analysis.findings import Findings
from tpsgui.analysis.metrics import TIME_FOR_ANSWER
from tpsgui.decision.decision import decide
from tpsgui.wording.bench.measures import metric_title
from tpsgui.wording.bench.tables import summary_table


def calls(lane, done_s, tokens):
    figures = {"call_done_s": done_s}
    return [sample(lane, n, figures=figures, standard_output_tokens=tokens) for n in range(20)]


def test_a_short_call_is_a_whole_answer_and_is_timed_as_a_call():
    analysis = Findings(results(calls(0, 0.6, 10) + calls(1, 3.0, 200), ["Terse", "Wordy"]))
    assert decide(analysis.results).choice.vendor.label == "Terse"
    assert metric_title(analysis, TIME_FOR_ANSWER) == "Time to the complete call"
    assert "Call complete" in map(str, summary_table(analysis).headings)


def test_calls_against_prose_are_said_to_be_not_comparable():
    prose = [sample(1, n) for n in range(20)]
    decision = decide(results(calls(0, 0.6, 10) + prose))
    assert decision.choice.vendor is None
    assert "tool calls are not timed against prose" in said(decision).headline
