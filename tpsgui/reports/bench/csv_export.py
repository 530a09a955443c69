"""A row for every request. Columns may be added at the end, and never removed."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from tpsgui.analysis.metrics import TIME_FOR_ANSWER
from tpsgui.analysis.slo import meets
from tpsgui.reports.bench.inputs import BenchReport, ReportRun
from tpsgui.reports.spreadsheets import write_csv

_FIGURES = (
    *("connect_s", "ttft_s", "first_answer_s", "total_s", "tokens_per_s", "standard_tokens_per_s"),
    *("longest_stall_s", "input_tokens", "output_tokens", "reasoning_tokens"),
)
COLUMNS = (
    *("lane", "simulated", "location", "repeat", "round", "concurrency", "worker"),
    *("planned_input_tokens", "started_at", "status", *_FIGURES, "standard_output_tokens"),
    *(TIME_FOR_ANSWER, "tokens_per_s_estimated", "standard_tokens_estimated"),
    *("output_tokens_estimated", "met_slo", "failed_checks", "cost_usd", "cost_source"),
    *("cost_estimated", "warnings", "error_kind", "error", "returned_model", "upstream"),
    *("benchmark_id", "prompt", "answer", "reasoning", "request", "rate", "late_s"),
    *("cached_tokens", "cache_write_tokens", "request_id", "finish_reason", "correct"),
)


def request_rows(runs: Sequence[ReportRun]) -> Iterator[tuple[object, ...]]:
    for run in runs:
        results, slo = run.findings.results, run.findings.slo
        time_for_answer = run.findings.metrics[TIME_FOR_ANSWER]
        for number, (sample, texts) in enumerate(zip(results.samples, run.texts(), strict=True), 1):
            lane, figures, cost = results.lanes[sample.lane], sample.figures, sample.cost
            started = datetime.fromtimestamp(sample.started_s, UTC)
            yield (
                *(lane.label, lane.simulated, results.location, sample.repeat, sample.round),
                *(sample.concurrency or None, sample.worker, sample.input_length),
                *(started.isoformat(timespec="milliseconds"), figures.status),
                *(getattr(figures, name) for name in _FIGURES),
                *(sample.standard_output_tokens, time_for_answer.value(sample)),
                *(figures.rate_is_estimate, figures.standard_is_estimate),
                *(figures.count_is_estimate, meets(slo, sample) if slo else None),
                " ".join(sample.failed_checks),
                *((cost.usd, cost.source, cost.estimate) if cost else (None, None, None)),
                *(" ".join(figures.warnings), sample.error_kind, sample.error),
                *(sample.returned_model, sample.upstream, results.id),
                *(texts.prompt, texts.answer, texts.reasoning, number),
                *(sample.rate, sample.late_s),
                *(figures.cached_tokens, figures.cache_write_tokens),
                *(texts.request_id, texts.finish_reason, sample.correct),
            )


def write(report: BenchReport, path: Path) -> None:
    write_csv(path, COLUMNS, request_rows(report.runs))
