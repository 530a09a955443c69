"""The tables that the window, the terminal and the reports all show."""

from collections import Counter
from collections.abc import Iterator

from tpsgui.bench.analysis import Analysis, slo
from tpsgui.bench.analysis.answer_tables import disagreements_table, input_counts_table, kinds_table
from tpsgui.bench.analysis.caching import MODE_SENTENCES
from tpsgui.bench.analysis.capacity import LIMIT_TITLES
from tpsgui.bench.analysis.cells import Cell, Setting
from tpsgui.bench.analysis.cost_tables import amounts, cache_table, cost_table, prices_table
from tpsgui.bench.analysis.metrics import (
    FIRST_ANSWER,
    STANDARD_SPEED,
    TIME_FOR_ANSWER,
    Metric,
    answered,
    is_call,
    succeeded,
)
from tpsgui.bench.analysis.table_parts import (
    UNSUPPORTED,
    Table,
    by_lane,
    figure_text,
    setting_cells,
)
from tpsgui.bench.analysis.verdicts import Verdict
from tpsgui.bench.analysis.wording import setting_text, to_decide_text, verdict_detail
from tpsgui.model.loads import load_of
from tpsgui.text.failures import FAILURES
from tpsgui.text.formatting import DASH, count, percent, rate, request_rate
from tpsgui.text.phrases import shortened

TOO_CLOSE, TOO_FEW = "Too close to call", "Too few rounds"
HEADLINE_METRICS = (FIRST_ANSWER, STANDARD_SPEED, TIME_FOR_ANSWER)

_UNSUPPORTED_NOTE = f"{UNSUPPORTED} Too few rounds to support this percentile."
_LONGEST_MESSAGE = 160


def _figure(analysis: Analysis, cell: Cell, key: str, at: int = 50) -> str:
    return figure_text(analysis.metrics[key], cell.distributions[key], at)


def summary_of(analysis: Analysis) -> Table:
    cells, tokens = analysis.headline_cells, analysis.plan.answer_tokens
    calls = {is_call(s) for cell in cells for s in cell.samples if answered(s)}
    timed = "Call complete" if calls == {True} else f"Time for {tokens:,}"
    timed += " or call" * (len(calls) > 1)
    columns = ["Vendor", ">First answer", ">Std tokens/s", f">{timed}", ">Failed"]
    monthly = analysis.plan.monthly_requests and any(cell.costs for cell in cells)
    costs = {"per_thousand_usd": ">Per 1,000 requests"} | (
        {"per_month_usd": ">Per month"} if monthly else {}
    )
    columns += [*costs.values(), *(["SLO"] if analysis.plan.slo else [])]
    rows = [
        [
            analysis.names[cell.lane],
            *(_figure(analysis, cell, key) for key in HEADLINE_METRICS),
            f"{cell.errors.total():,} of {cell.requests:,}",
            *amounts(cell, costs),
            *([cell.slo.title] if cell.slo else []),
        ]
        for cell in cells
    ]
    note = (
        f"Medians with {setting_text(cells[0].setting)}. Standard (std) tokens count every "
        "vendor's text alike."
    )
    if calls != {True}:
        note += f" Time for {tokens:,} is the time to receive a {tokens:,}-token answer."
    if len(calls) > 1:
        note += " For a tool call it is the time to the complete call, so do not compare the two."
    for cell in cells:
        if cell.shortfall:
            note += f" {analysis.names[cell.lane]} {cell.shortfall}, so its figures look too good."
    note += f" {MODE_SENTENCES[analysis.plan.workload.cache_mode]}"
    if monthly:
        note += f" A month is {analysis.plan.monthly_requests:,} requests."
    if analysis.plan.slo:
        note += f" The service level objective (SLO): {slo.describe(analysis.plan.slo)}."
    if any(text.endswith(UNSUPPORTED) for row in rows for text in row[1:]):
        note += f" {_UNSUPPORTED_NOTE}"
    title = "At the lightest stage only" if len(analysis.by_setting) > 1 else "Summary"
    return Table("summary", title, columns, rows, note, [cell.lane for cell in cells])


def _outcome(analysis: Analysis, verdict: Verdict) -> str:
    if verdict.winner is not None:
        return analysis.names[verdict.winner]
    if not verdict.rounds:
        return "Not comparable"
    return TOO_FEW if verdict.too_few_rounds else TOO_CLOSE


def _slo_flag(analysis: Analysis, verdict: Verdict) -> str:
    winners = (c for c in analysis.by_setting[verdict.setting] if c.lane == verdict.winner)
    return " It misses the SLO." * any(c.slo_status == "fail" for c in winners)


def _verdicts(analysis: Analysis) -> Table:
    rows = [
        [
            analysis.metrics[verdict.metric].title,
            *setting_cells(analysis, verdict.setting).values(),
            _outcome(analysis, verdict),
            verdict_detail(verdict, analysis.names) + _slo_flag(analysis, verdict),
        ]
        for verdict in analysis.verdicts
    ]
    columns = ["Measure", *setting_cells(analysis, Setting(1, None)), "Fastest", "Evidence"]
    note = (
        "A winner beat every other vendor over the same rounds. If the vendors were equally "
        "fast, a row would name a winner by luck at most about 1 time in 20. A failed request "
        "loses its round. Total time favours short answers, and the vendor's own tokens/s favours "
        "models with small tokens."
    )
    return Table("verdicts", "Verdicts", columns, rows, note, [None] * len(rows))


def _what_would_decide(analysis: Analysis) -> Iterator[str]:
    """A search has settled every rate but the one above a lane's capacity."""
    above = {(each.lane, each.failed_at) for each in analysis.capacity}
    for cell in analysis.cells if analysis.complete else ():
        if not cell.slo or cell.slo.status != "not_enough_data":
            continue
        if not analysis.plan.is_search or (cell.lane, cell.setting.rate) in above:
            where = f" with {setting_text(cell.setting)}" * (len(analysis.by_setting) > 1)
            yield f"{analysis.names[cell.lane]}{where}: {to_decide_text(cell)}"


def _capacity(analysis: Analysis) -> Table:
    several = len(analysis.plan.input_lengths) > 1
    found = sorted(analysis.capacity, key=lambda each: each.lane)
    rows = [
        [
            analysis.names[each.lane],
            *[count(each.input_length)] * several,
            *(request_rate(at) if at else DASH for at in (each.rate, each.failed_at)),
            LIMIT_TITLES[each.limit],
        ]
        for each in found
    ]
    columns = ["Vendor", *[">Tokens in"] * several, ">Meets the SLO at", ">No pass at", "Limit"]
    note = "In requests a second: the highest rate that passed, and the lowest that did not."
    note += " The run is not complete, so these may change." * (not analysis.complete)
    return Table("capacity", "Capacity", columns, rows, note, [each.lane for each in found])


def _slo(analysis: Analysis) -> Table:
    rows = []
    for cell in analysis.cells:
        if found := cell.slo:
            texts = [f"{found.met:,} of {cell.requests:,}"]
            texts += map(percent, (found.share, found.low, found.high))
            texts.append(", ".join(f"{why} ({n:,})" for why, n in found.missed.items()) or DASH)
            rows.append((cell.lane, cell.setting, [*texts, found.title]))
    target = slo.describe(analysis.plan.slo) if analysis.plan.slo else ""
    note = (
        f"The objective: {target}. A request also misses it if it fails, has no answer or fails a "
        "check. “At least” and “At most” each hold with 95% confidence, allowing for misses that "
        "come in clusters."
    )
    note += "".join(f" {sentence}" for sentence in _what_would_decide(analysis))
    columns = [">Met", ">Attainment", ">At least", ">At most", "Missed on", "SLO"]
    return by_lane(analysis, "slo", "Service level", columns, rows, note)


def _load(analysis: Analysis) -> Table:
    def figures(cell: Cell) -> list[str]:
        drop = analysis.drop_from_idle(cell)
        return [
            rate(cell.achieved_concurrency) + ("*" if cell.client_bottleneck else ""),
            _figure(analysis, cell, FIRST_ANSWER),
            _figure(analysis, cell, STANDARD_SPEED),
            percent(None if drop is None else round(drop, 2)),
            rate(cell.aggregate_tokens_per_s, cell.aggregate_is_estimate),
            count(cell.requests_per_hour),
            count(cell.errors.total()),
        ]

    loaded = analysis.plan.has_rate or analysis.plan.concurrencies[-1] > 1
    rows = [(cell.lane, cell.setting, figures(cell)) for cell in analysis.cells if loaded]
    columns = [">Achieved", ">First answer", ">Std tokens/s per stream", ">Drop from idle"]
    columns += [">Aggregate tokens/s", ">Requests per hour", ">Failed"]
    note = (
        "Achieved is the mean number of requests in flight. Aggregate tokens/s (the vendor's "
        "tokens) and requests per hour count successes over the time with a request in flight."
    )
    if analysis.plan.has_rate:
        drop = columns.index(">Drop from idle")
        for texts in (columns, *(row[2] for row in rows)):
            del texts[drop]
        columns[0] = ">In flight"
        note = (
            "In flight is the mean number of requests under way. Aggregate tokens/s (the vendor's "
            "tokens) and requests per hour count successes over the length of the stage, or over "
            "the time that its replies took if that is longer."
        )
    if any(cell.client_bottleneck for cell in analysis.cells):
        note += " * The measuring computer was the bottleneck."
    return by_lane(analysis, "load", "Throughput", columns, rows, note)


def _throttling(analysis: Analysis) -> Table:
    rows = []
    for (lane, length), found in analysis.throttling.items():
        if found:
            sign = found.sign.capitalize()
            sign += ", but the measuring computer lagged" if found.client_bottleneck else ""
            begins = f"With {load_of(analysis.plan).label(found.setting)}"
        else:
            highest = analysis.sweeps[lane, length][-1].setting
            sign, begins = DASH, f"Not seen up to {load_of(analysis.plan).label(highest)}"
        rows.append([analysis.names[lane], count(length), begins, sign])
    note = (
        "Throttling begins at the first load that hits a rate limit or, compared with the lowest "
        "load, has 20% fewer successes, 20% slower streams or twice the time to first token."
    )
    columns = ["Vendor", ">Tokens in", "Begins", "Sign"]
    lanes: list[int | None] = [lane for lane, _ in analysis.throttling]
    return Table("throttling", "Where throttling begins", columns, rows, note, lanes)


def _input(analysis: Analysis) -> Table:
    speeds = analysis.input_speeds
    rows = [[analysis.names[s.lane], rate(s.tokens_per_s, s.estimate)] for s in speeds]
    note = (
        "From the slope of median time to first token against input length. A dash means that "
        "longer prompts did not clearly wait longer."
    )
    columns = ["Vendor", ">Input tokens/s"]
    return Table("input", "Reading speed", columns, rows, note, [speed.lane for speed in speeds])


def _time(analysis: Analysis) -> Table:
    rows = []
    for trend in analysis.over_time:
        texts = [
            figure_text(analysis.metrics[key], trend.last_72_hours[key], interval=True)
            for key in HEADLINE_METRICS
        ]
        rows.append((trend.lane, trend.setting, [f"{trend.hours_covered:.1f}", *texts]))
    columns = [">Hours covered", *(f">{analysis.metrics[key].title}" for key in HEADLINE_METRICS)]
    note = "Over the run's last 72 hours, or as many as it has covered, with 95% intervals."
    return by_lane(analysis, "time", "Medians over time", columns, rows, note)


def _percentiles(analysis: Analysis, metric: Metric) -> Table:
    rows = []
    for cell in analysis.cells:
        found = cell.distributions[metric.key]
        texts = [figure_text(metric, found, at, interval=True) for at in metric.percents]
        rows.append((cell.lane, cell.setting, [count(len(found.ordered)), *texts]))
    columns = [">n", *(">Median" if at == 50 else f">p{at}" for at in metric.percents)]
    tail = "p5 is the slow tail. " if metric.is_speed else ""
    note = f"{tail}Ranges are 95% intervals. {_UNSUPPORTED_NOTE}"
    return by_lane(analysis, metric.key, metric.title, columns, rows, note)


def _problems(cell: Cell) -> Iterator[tuple[str, int, str]]:
    messages = {s.error_kind: s.error or "" for s in cell.samples if not succeeded(s)}
    for kind, number in cell.errors.most_common():
        message = shortened(" ".join(messages.get(kind, "").split()), _LONGEST_MESSAGE)
        yield FAILURES.get(kind, ("Failed", ""))[0], number, message
    good = [sample for sample in cell.samples if succeeded(sample)]
    if unanswered := sum(sample.figures.first_answer_s is None for sample in good):
        yield "No answer", unanswered, ""
    for check, number in Counter(c for sample in good for c in sample.failed_checks).items():
        yield f"Failed check: {check.replace('_', ' ')}", number, ""


def _failures(analysis: Analysis) -> Table:
    rows = [
        (cell.lane, cell.setting, [title, f"{number:,} of {cell.requests:,}", message or DASH])
        for cell in analysis.cells
        for title, number, message in _problems(cell)
    ]
    note = "Each of these counts as a miss of the SLO." * bool(analysis.plan.slo)
    columns = ["Kind", ">Requests", "Last message"]
    return by_lane(analysis, "failures", "Failures by kind", columns, rows, note)


def tables(analysis: Analysis) -> list[Table]:
    """Only those that have rows."""
    if not analysis.cells:
        return []
    makers = [summary_of, _verdicts, _capacity, _slo, cost_table, prices_table, cache_table]
    makers += [_load, _throttling, _input, _time, _failures]
    makers += [kinds_table, input_counts_table, disagreements_table]
    made = [make(analysis) for make in makers]
    made += [_percentiles(analysis, metric) for metric in analysis.metrics.values()]
    return [table for table in made if table.rows]
