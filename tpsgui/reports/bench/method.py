"""Exactly what was tested, and the formulas."""

from datetime import datetime

import msgspec

from tpsgui.analysis.trends import zone_of
from tpsgui.decision.differences import term_changes
from tpsgui.model.loads import load_of
from tpsgui.model.names import lane_names
from tpsgui.model.plan import Checks, Plan, PlanLane
from tpsgui.model.round import race_name
from tpsgui.reports.bench.inputs import ReportRun
from tpsgui.run.prompts import request_summary
from tpsgui.text import formatting
from tpsgui.text.formatting import DASH, usd
from tpsgui.text.phrases import counted, shortened
from tpsgui.wording.bench.measures import CACHE_MODES, slo_text
from tpsgui.wording.bench.sampling import sample_text
from tpsgui.wording.bench.settings import change_text
from tpsgui.wording.explanations import FIGURES, UNITS
from tpsgui.wording.table import Table, TableCell
from tpsgui.wording.traffic import file_names

_LONGEST_TEXT = 600
_FORMULAS = {
    "The clock": "Starts when the request is written to an open connection, so connecting is not "
    "part of any figure. Warm-up requests are left out.",
    "Time to first token": "From sending the request to the first text, reasoning included.",
    "Time to first answer": FIGURES["first_answer_s"],
    "Total time": FIGURES["total_s"],
    "Provider's tokens/s": UNITS["tokens"][1],
    "Standard tokens/s": UNITS["standard_tokens"][1],
    "Time for N answer tokens": "Time to first answer + (N − k) ÷ answering speed, in standard "
    "tokens, where k came in the first arrival. A short answer cannot win it.",
    "Percentiles": "Interpolated between ranked values. The 95% interval comes from binomial "
    "order statistics, with each round as one trial however many requests ran in it. Both ends "
    "exist from 6 rounds for the median, 36 for p90, 72 for p5 and p95, and 368 for p99. With a "
    "rate, the requests are divided by how many neighbours share a wait.",
    "Verdicts": "Wilcoxon's signed-rank test on the log ratio of two vendors in each round. A "
    "winner must beat every other at 5% ÷ the number of vendors, one-sided. The one with more "
    "failures loses a round by the widest margin. The gap is the median ratio.",
    "SLO": "Pass if the one-sided 95% Clopper–Pearson lower bound on attainment reaches the "
    "target; fail if the upper bound is below it, or if a stage with a rate has three times the "
    "misses allowed. Requests count for fewer trials when misses, or waits near the limit, come "
    "in clusters. "
    "Speed is in standard tokens. A reply too short to time is judged on its waits.",
    "Cost": "Spending ÷ requests that succeeded, or ÷ requests that met the SLO. Prices are the "
    "buyer's own, the vendor's reported charge, or the list price at the time.",
    "The yearly bill": "What the vendor billed for the sample, scaled by the log's size over the "
    "sample's, for repeated input, other input and output apart. Its 95% range comes from leaving "
    "out each conversation in turn. A server paid by the hour is billed all year, for the peak ÷ "
    "its highest passing rate in servers, rounded up.",
    "Votes": "A person or a judge model says whether a vendor's answer is clearly better (+1) or "
    "worse (−1) than the reference, or neither (0). A judge votes in both orders. A vendor passes "
    "if the mean's one-sided 95% lower bound (Gaffke's) is above minus the margin, and fails if "
    "the upper bound is below 0 and the mean below minus the margin. Turns of one conversation "
    "count for less. People's votes correct a judge's by prediction-powered inference.",
    "Recommendation": "A vendor must serve the whole request, give right answers, and meet the SLO "
    "at every stage up to the peak and in every location. Of those that pass, the cheapest if the "
    "plan prefers cost, and otherwise the fastest for N answer tokens at the heaviest stage. The "
    "vendor in use today is kept unless a saving is larger than the bills' ranges.",
}


def _pairs(key: str, title: str, columns: list[str], pairs: dict[str, str]) -> Table:
    rows = [[name, shortened(text, _LONGEST_TEXT)] for name, text in pairs.items() if text]
    return Table.of(key, title, columns, rows)


def formulas() -> Table:
    return _pairs("formulas", "", ["Term", "Definition"], _FORMULAS)


def period(run: ReportRun) -> str:
    results = run.findings.results
    if not results.samples:
        return f"{datetime.fromisoformat(results.created_at):%d %b %Y, %H:%M}"
    zone = zone_of(results)
    first = datetime.fromtimestamp(min(s.started_s for s in results.samples), zone)
    last = datetime.fromtimestamp(max(s.started_s + s.duration_s for s in results.samples), zone)
    day = "" if first.date() == last.date() else f"{last:%d %b %Y}, "
    return f"{first:%d %b %Y, %H:%M} to {day}{last:%H:%M %Z}"


def _checks(checks: Checks) -> str:
    rules = (
        checks.contains and f"contains “{checks.contains}”",
        checks.pattern and f"matches {checks.pattern}",
        checks.valid_json and "valid JSON",
        checks.min_characters and f"at least {checks.min_characters:,} characters",
        checks.judge_lane and f"judged by {checks.judge_lane.label or checks.judge_lane.lane}",
        checks.margin != Checks().margin and f"a margin of {checks.margin:g} in votes",
    )
    return "; ".join(str(rule) for rule in rules if rule)


def _prompts(plan: Plan) -> str:
    if request := plan.workload.request:
        return ", with ".join(filter(None, (race_name(request), request_summary(request))))
    if plan.workload.prompts:
        files = "files" if len(plan.workload.files) > 1 else "file"
        return f"From the {files} {file_names(plan.workload)}"
    lengths = ", ".join(f"{length:,}" for length in plan.input_lengths if length)
    generated = f"Generated: {lengths} tokens in, asking for {plan.answer_tokens:,} out"
    return plan.workload.prompt or generated


def _plan(run: ReportRun) -> Table:
    results, plan = run.findings.results, run.findings.plan
    workload, schedule = plan.workload, plan.schedule
    pairs = {
        "When": period(run),
        "Where": f"{run.location} ({results.time_zone})",
        "Requests": f"{len(results.samples):,} of {results.planned_requests:,} ({results.state})",
        "Load": load_of(plan).description
        + (", one vendor at a time" if plan.one_at_a_time else ""),
        "Warm-up requests": str(plan.warmup),
        "Schedule": f"Every {schedule.every_minutes:g} min for {schedule.for_hours:g} h"
        if schedule
        else "",
        "Prompts": _prompts(plan),
        "Sample": sample_text(results),
        "System prompt": workload.system,
        "Prompt caches": CACHE_MODES[workload.cache_mode],
        "Token limit": f"{workload.max_tokens:,}" if workload.max_tokens else "Not set",
        "Temperature": "Not set" if workload.temperature is None else f"{workload.temperature:g}",
        "Longest wait for text": f"{plan.timeout_s:g} s",
        "SLO": slo_text(plan.slo) if plan.slo else "",
        "Volume": f"{plan.monthly_requests:,} requests a month" if plan.monthly_requests else "",
        "Changed after the run": "; ".join(map(change_text, term_changes(results))),
        "Answer checks": _checks(plan.checks) if plan.checks else "",
        "Spending cap": usd(plan.spending_cap_usd) if plan.spending_cap_usd else "",
        "Instrument": results.calibration or "Not checked on the machine that measured.",
        "Record": f"{results.id}, measured with tpsgui {results.app_version}",
    }
    return _pairs("plan", "The plan", ["Setting", "Value"], pairs)


def _lane_settings(lane: PlanLane) -> str:
    price = lane.price
    settings = (
        lane.note,
        ""
        if not lane.earlier
        else f"prompts follow an earlier conversation of {counted(len(lane.earlier), 'message')}",
        lane.effort and f"reasoning {lane.effort}",
        lane.upstream and f"pinned to {lane.upstream}",
        f"token limit {lane.max_tokens:,}" if lane.max_tokens else "",
        "" if lane.temperature is None else f"temperature {lane.temperature:g}",
        f"extra JSON {msgspec.json.encode(lane.extra).decode()}" if lane.extra else "",
        f"{formatting.price(price)} per million tokens" if price else "",
        "" if lane.usd_per_hour is None else f"{usd(lane.usd_per_hour)} an hour for each server",
        "in use today" if lane.incumbent else "",
    )
    return "; ".join(filter(None, settings))


def _lanes(run: ReportRun) -> Table:
    results, rows = run.findings.results, []
    served: list[set[str]] = [set() for _ in results.lanes]
    for sample in results.samples:
        served[sample.lane].add(
            " via ".join(filter(None, (sample.returned_model, sample.upstream)))
        )
    for index, name in enumerate(lane_names(results)):
        lane, planned, models = results.lanes[index], results.plan.plan_lanes[index], served[index]
        route = f"{lane.provider_title}, {lane.protocol}\n{lane.endpoint}".strip()
        returned = shortened(", ".join(sorted(models - {""})), _LONGEST_TEXT) or DASH
        settings = shortened(_lane_settings(planned), _LONGEST_TEXT)
        asked = f"{planned.as_lane().model}\n{settings}".strip()
        rows.append((TableCell(name, lane=index), route, asked, returned))
    columns = ["Vendor", "Reached through", "Asked for", "Answered as"]
    return Table.of("lanes", "The vendors", columns, rows)


def tested(run: ReportRun) -> list[Table]:
    return [_plan(run), _lanes(run)]
