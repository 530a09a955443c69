"""One lane's result as `--json` prints it. Keys may be added, and never removed."""

from typing import Any

from tpsgui.grading.grade import Grade, grade_of
from tpsgui.measure.phases import server_timing_s
from tpsgui.measure.tally import Tally
from tpsgui.measure.task import task_of
from tpsgui.measure.timeline import Timeline
from tpsgui.racing.snapshot import reply_figures
from tpsgui.text.failures import failure_message


def result_of(timeline: Timeline, grade: Grade | None = None) -> dict[str, Any]:
    """Of an agent it describes the last step, and adds the whole task."""
    if (task := task_of(timeline)) is None:
        return _request_result(timeline, grade)
    steps = [_request_result(step) for step in timeline.steps]
    return steps[-1] | {
        "steps": steps,
        "task_s": task.time_s if task.steps[-1].tally.succeeded else None,
        "task_status": task.status,
        "task_cost_usd": task.cost.usd if task.cost else None,
    }


def _request_result(timeline: Timeline, grade: Grade | None = None) -> dict[str, Any]:
    """Without a saved grade, the reply is graded by the schemas of its request."""
    grade = grade or grade_of(timeline)
    tally = Tally.of(timeline)
    figures = reply_figures(timeline, tally)
    reasoning, answer = timeline.texts()
    return {
        "lane": timeline.label,
        "status": figures.status or "cancelled",
        "error": failure_message(tally.end),
        "error_kind": tally.end.error_kind if tally.end else None,
        "simulated": timeline.simulated,
        "answer": answer,
        "reasoning": reasoning,
        "tool_calls": [
            {
                "name": call.name,
                "arguments": call.arguments if call.name else None,
                "done_s": call.done_s,
            }
            for call in timeline.tool_calls()
        ],
        "correct": grade.correct if grade else None,
        "grade": grade.mark if grade else None,
        "started_at": tally.sent.started_at if tally.sent else None,
        "rate": None,  # a benchmark fills it in
        "late_s": tally.sent.late_s if tally.sent else None,
        "connect_s": figures.connect_s,
        "redirect_s": max((n.at_s for n in tally.notices if n.code == "redirected"), default=None),
        "sent_again": "sent_again" in figures.warnings,
        "ttft_s": figures.ttft_s,
        "first_answer_s": figures.first_answer_s,
        "total_s": figures.total_s,
        "tokens_per_s": figures.tokens_per_s,
        "standard_tokens_per_s": figures.standard_tokens_per_s,
        "standard_tokens_estimated": figures.standard_is_estimate,
        "words_per_s": figures.words_per_s,
        "characters_per_s": figures.characters_per_s,
        "reasoning_tokens_per_s": figures.reasoning_tokens_per_s,
        "answer_tokens_per_s": figures.answer_tokens_per_s,
        "end_to_end_tokens_per_s": figures.end_to_end_tokens_per_s,
        "inter_token_s": figures.inter_token_s,
        "longest_stall_s": figures.longest_stall_s,
        "input_tokens": figures.input_tokens,
        "cached_tokens": figures.cached_tokens,
        "cache_write_tokens": figures.cache_write_tokens,
        "output_tokens": figures.output_tokens,
        "reasoning_tokens": figures.reasoning_tokens,
        "returned_model": tally.detail.model or None,
        "upstream": tally.detail.upstream or None,
        "cost_usd": timeline.cost.usd if timeline.cost else None,
        "cost_source": timeline.cost.source if timeline.cost else None,
        "cost_estimated": timeline.cost.estimate if timeline.cost else None,
        "server_timings": server_timing_s(tally) | tally.detail.timings,
        "warnings": list(figures.warnings),
    }
