"""A run's tables of speed, load and failures."""

from collections import Counter
from collections.abc import Iterator

from tpsgui.analysis.cells import Cell
from tpsgui.analysis.findings import Findings
from tpsgui.analysis.metrics import (
    FIRST_ANSWER,
    STANDARD_SPEED,
    TIME_FOR_ANSWER,
    Metric,
    succeeded,
    was_cut_by_us,
)
from tpsgui.analysis.verdicts import Verdict
from tpsgui.model.names import lane_names
from tpsgui.model.stages import Stage
from tpsgui.text.failures import FAILURES
from tpsgui.text.formatting import DASH, count, percent, rate, request_rate
from tpsgui.text.phrases import shortened
from tpsgui.wording.bench import measures
from tpsgui.wording.bench.cost_tables import per_thousand_text
from tpsgui.wording.bench.measures import metric_title, slo_status_cell, slo_text
from tpsgui.wording.bench.table_parts import (
    UNSUPPORTED_NOTE,
    LaneRow,
    by_lane,
    figure_cell,
    stage_cells,
)
from tpsgui.wording.bench.tasks import steps_text
from tpsgui.wording.bench.verdicts import verdict_detail
from tpsgui.wording.table import Table, TableCell

_MAIN_METRICS = (FIRST_ANSWER, STANDARD_SPEED, TIME_FOR_ANSWER)
_LONGEST_MESSAGE = 160


def _median(run: Findings, cell: Cell, key: str) -> TableCell:
    return figure_cell(run.metrics[key], cell.distributions[key])


def _summary_notes(run: Findings) -> Iterator[str]:
    cells, tokens, names = run.common_cells, run.plan.answer_tokens, lane_names(run.results)
    yield f"Medians with {measures.stage_text(run, cells[0].stage)}."
    yield "Standard (std) tokens count every vendor's text alike."
    if run.plan.workload.is_task:
        yield "Each request is an agent's whole task. Its first answer comes after every tool call."
        yield steps_text(cells, names)
    elif run.reply_forms != {True}:
        yield f"Time for {tokens:,} is the time to receive a {tokens:,}-token answer."
    if len(run.reply_forms) > 1:
        yield "For a tool call it is the time to the complete call, so do not compare the two."
    for cell in cells:
        if shortfall := measures.shortfall_text(cell.shortfalls):
            yield f"{names[cell.lane]} {shortfall}, so its figures look too good."
    yield measures.CACHE_MODES[run.plan.workload.cache_mode]
    if run.slo:
        yield f"The service level objective (SLO): {slo_text(run.slo)}."
    if any(_median(run, cell, key).text.endswith("†") for cell in cells for key in _MAIN_METRICS):
        yield UNSUPPORTED_NOTE


def summary_table(run: Findings) -> Table:
    timed = f"Time for {run.plan.answer_tokens:,}"
    if run.plan.workload.is_task:
        timed = "Whole task"
    elif True in run.reply_forms:
        timed = f"{timed} or call" if False in run.reply_forms else "Call complete"
    headings = [">First answer", ">Std tokens/s", f">{timed}", ">Failed", ">Per 1,000 requests"]
    rows: list[LaneRow] = [
        (
            cell.lane,
            None,
            [
                *(_median(run, cell, key) for key in _MAIN_METRICS),
                f"{cell.errors.total():,} of {cell.requests:,}",
                per_thousand_text(cell),
                *([slo_status_cell(cell.slo)] if cell.slo else []),
            ],
        )
        for cell in run.common_cells
    ]
    title = "At the lightest stage only" if len(run.by_stage) > 1 else "Summary"
    headings += ["SLO"] if run.slo else []
    return by_lane(run, "summary", title, headings, rows, " ".join(_summary_notes(run)))


def verdicts_table(run: Findings) -> Table:
    names = lane_names(run.results)

    def outcome(verdict: Verdict) -> TableCell:
        if verdict.winner is not None:
            return TableCell(names[verdict.winner], tone="text")
        if not verdict.rounds:
            return TableCell("Not comparable", tone="muted")
        too = "Too few rounds" if verdict.too_few_rounds else "Too close to call"
        return TableCell(too, tone="muted")

    def evidence(verdict: Verdict) -> str:
        winners = (cell for cell in run.by_stage[verdict.stage] if cell.lane == verdict.winner)
        flag = " It misses the SLO." if any(c.slo_status == "fail" for c in winners) else ""
        return verdict_detail(run, verdict, names) + flag

    rows: Iterator[list[str | TableCell]] = (
        [metric_title(run, v.metric), *stage_cells(run, v.stage).values(), outcome(v), evidence(v)]
        for v in run.verdicts
    )
    note = (
        "A winner beat every other vendor over the same rounds. If the vendors were equally "
        "fast, a row would name a winner by luck at most about 1 time in 20. A failed request "
        "loses its round. Total time favours short answers, and the vendor's own tokens/s favours "
        "models with small tokens."
    )
    headings = ["Measure", *stage_cells(run, Stage()), "Fastest", "Evidence"]
    return Table.of("verdicts", "Verdicts", headings, rows, note)


def capacity_table(run: Findings) -> Table:
    rows: list[LaneRow] = []
    by_length = bool(run.plan.input_lengths[1:])
    for each in run.capacity:
        rates = (request_rate(at) if at else DASH for at in (each.rate, each.failed_at))
        length = [count(each.input_length)] if by_length else []
        rows.append((each.lane, None, [*length, *rates, measures.BOTTLENECKS[each.limit][0]]))
    headings = [*([">Tokens in"] if by_length else []), ">Meets the SLO at", ">No pass at", "Limit"]
    note = "In requests a second: the highest rate that passed, and the lowest that did not."
    note += "" if run.complete else " The run is not complete, so these may change."
    return by_lane(run, "capacity", "The highest rate held", headings, rows, note)


def _what_would_decide(run: Findings) -> Iterator[str]:
    """A search has settled every rate but the one above a lane's capacity."""
    above, names = {(each.lane, each.failed_at) for each in run.capacity}, lane_names(run.results)
    for cell in run.cells if run.complete else ():
        is_open = not run.load.finds_capacity or (cell.lane, cell.stage.load) in above
        if is_open and cell.slo_status == "not_enough_data":
            where = f" with {measures.stage_text(run, cell.stage)}" if len(run.by_stage) > 1 else ""
            yield f"{names[cell.lane]}{where}: {measures.to_decide_text(run, cell)}"


def slo_table(run: Findings) -> Table:
    rows: list[LaneRow] = []
    for cell in run.cells:
        if found := cell.slo:
            met = f"{found.met:,} of {cell.requests - found.undecided:,}"
            judged = cell.requests > found.undecided
            shares = [percent(n) if judged else DASH for n in (found.share, found.low, found.high)]
            missed = ", ".join(f"{measures.MISSES[why]} ({n:,})" for why, n in found.missed.items())
            rows.append(
                (cell.lane, cell.stage, [met, *shares, missed or DASH, slo_status_cell(found)])
            )
    note = (
        f"The objective: {slo_text(run.slo) if run.slo else DASH}. A request also misses it if it "
        "fails, has no answer or fails a check. A reply too short to time is judged on its waits. "
        "“At least” and “At most” each hold with 95% confidence, allowing for misses that come in "
        "clusters."
    )
    headings = [">Met", ">Attainment", ">At least", ">At most", "Missed on", "SLO"]
    return by_lane(
        run, "slo", "Service level", headings, rows, " ".join([note, *_what_would_decide(run)])
    )


def load_table(run: Findings) -> Table:
    has_idle = any(run.drop_from_idle(cell) is not None for cell in run.cells)

    def figures(cell: Cell) -> list[str | TableCell]:
        drop = run.drop_from_idle(cell)
        return [
            rate(cell.achieved_concurrency) + ("*" if cell.client_bottleneck else ""),
            _median(run, cell, FIRST_ANSWER),
            _median(run, cell, STANDARD_SPEED),
            *([percent(None if drop is None else round(drop, 2))] if has_idle else []),
            rate(cell.aggregate_tokens_per_s, cell.aggregate_is_estimate),
            count(cell.requests_per_hour),
            count(cell.errors.total()),
        ]

    rows = [] if run.load.is_plain else [(c.lane, c.stage, figures(c)) for c in run.cells]
    headings = [">In flight", ">First answer", ">Std tokens/s per stream"]
    headings += [">Drop from idle"] if has_idle else []
    headings += [">Aggregate tokens/s", ">Requests per hour", ">Failed"]
    note = (
        "In flight is the mean number of requests under way. Aggregate tokens/s (the vendor's "
        "tokens) and requests per hour count successes over the time under load."
    )
    if any(cell.client_bottleneck for cell in run.cells):
        note += " * The measuring computer was the bottleneck."
    return by_lane(run, "load", "Throughput", headings, rows, note)


def throttling_table(run: Findings) -> Table:
    rows: list[LaneRow] = []
    for (lane, length), found in run.throttling.items():
        if found:
            sign = found.sign.replace("_", " ").capitalize()
            sign += ", but the measuring computer lagged" if found.client_bottleneck else ""
            begins = f"With {run.load.label(found.stage)}"
        else:
            sign, begins = (
                DASH,
                f"Not seen up to {run.load.label(run.sweeps[lane, length][-1].stage)}",
            )
        rows.append((lane, None, [count(length), begins, sign]))
    note = (
        "Throttling begins at the first load that hits a rate limit or, compared with the lowest "
        "load, has 20% fewer successes, 20% slower streams or twice the time to first token."
    )
    headings = [">Tokens in", "Begins", "Sign"]
    return by_lane(run, "throttling", "Where throttling begins", headings, rows, note)


def input_table(run: Findings) -> Table:
    rows = (
        (each.lane, None, [rate(each.tokens_per_s, each.estimate)]) for each in run.input_speeds
    )
    note = (
        "From the slope of median time to first token against input length. A dash means that "
        "longer prompts did not clearly wait longer."
    )
    return by_lane(run, "input", "Reading speed", [">Input tokens/s"], rows, note)


def time_table(run: Findings) -> Table:
    rows: list[LaneRow] = []
    for trend in run.over_time:
        medians = (
            figure_cell(run.metrics[key], trend.last_72_hours[key], with_range=True)
            for key in _MAIN_METRICS
        )
        rows.append((trend.lane, trend.stage, [f"{trend.hours_covered:.1f}", *medians]))
    headings = [">Hours covered", *(f">{metric_title(run, key)}" for key in _MAIN_METRICS)]
    note = "Over the run's last 72 hours, or as many as it has covered, with 95% intervals."
    return by_lane(run, "time", "Medians over time", headings, rows, note)


def percentiles_table(run: Findings, metric: Metric) -> Table:
    rows: list[LaneRow] = []
    for cell in run.cells:
        found = cell.distributions[metric.key]
        figures = (figure_cell(metric, found, at, with_range=True) for at in metric.percents)
        rows.append((cell.lane, cell.stage, [count(len(found.ordered)), *figures]))
    headings = [">n", *(">Median" if at == 50 else f">p{at}" for at in metric.percents)]
    tail = "p5 is the slow tail. " if metric.is_speed else ""
    note = f"{tail}Ranges are 95% intervals. {UNSUPPORTED_NOTE}"
    return by_lane(run, metric.key, metric_title(run, metric.key), headings, rows, note)


def _problems(cell: Cell) -> Iterator[tuple[str, int, str]]:
    messages = {s.error_kind: s.error or "" for s in cell.samples if not succeeded(s)}
    for kind, number in cell.errors.most_common():
        message = shortened(" ".join(messages.get(kind, "").split()), _LONGEST_MESSAGE)
        yield FAILURES.get(kind, ("Failed", ""))[0], number, message
    good = [sample for sample in cell.samples if succeeded(sample) and not was_cut_by_us(sample)]
    if unanswered := sum(sample.figures.first_answer_s is None for sample in good):
        yield "No answer", unanswered, ""
    for check, number in Counter(c for sample in good for c in sample.failed_checks).items():
        yield f"Failed check: {check.replace('_', ' ')}", number, ""


def failures_table(run: Findings) -> Table:
    rows = (
        (cell.lane, cell.stage, [title, f"{number:,} of {cell.requests:,}", message or DASH])
        for cell in run.cells
        for title, number, message in _problems(cell)
    )
    note = "Each of these counts as a miss of the SLO." if run.slo else ""
    headings = ["Kind", ">Requests", "Last message"]
    return by_lane(run, "failures", "Failures by kind", headings, rows, note)
