"""A run's statistics and decision as JSON. Keys may be added, and never removed."""

from dataclasses import asdict

from tpsgui.analysis.accuracy import correct_share
from tpsgui.analysis.caching import cache_use
from tpsgui.analysis.cells import Cell
from tpsgui.analysis.findings import Findings
from tpsgui.analysis.metrics import Distribution, Metric
from tpsgui.analysis.slo import Attainment, was_interrupted
from tpsgui.analysis.verdicts import Verdict
from tpsgui.decision.decision import Decision
from tpsgui.decision.vendors import Vendor
from tpsgui.model.names import lane_names
from tpsgui.model.stages import Stage
from tpsgui.protocols.fields import Json
from tpsgui.reports.bench.votes_json import checked_json, judges_json
from tpsgui.wording.bench.advice import Adviser
from tpsgui.wording.bench.caveats import caveat_texts
from tpsgui.wording.bench.measures import MISSES, stage_text
from tpsgui.wording.bench.rulings import ruling_words
from tpsgui.wording.bench.verdicts import verdict_detail

_OF_AN_SLO = ("status", "met", "undecided", "share", "low", "high", "required", "spoiled")


def _lane(run: Findings, index: int) -> Json:
    lane = run.results.lanes[index]
    return {"lane": lane.label, "simulated": lane.simulated}


def stage_json(stage: Stage) -> Json:
    return {
        "concurrency": stage.concurrency or None,
        "rate": stage.rate,
        "input_tokens": stage.input_length,
    }


def _distribution(metric: Metric, distribution: Distribution) -> Json:
    found = {f"p{percent}": distribution.percentiles.get(percent) for percent in metric.percents}
    return {
        **{name: p.value if p else None for name, p in found.items()},
        "n": len(distribution.ordered),
        "rounds": distribution.rounds,
        "intervals": {name: [p.low, p.high] if p else [None, None] for name, p in found.items()},
        "unsupported": [name for name, p in found.items() if not (p and p.supported)],
        "estimated": distribution.estimate,
    }


def _distributions(run: Findings, distributions: dict[str, Distribution]) -> Json:
    return {key: _distribution(run.metrics[key], each) for key, each in distributions.items()}


def _slo(found: Attainment) -> Json:
    return {name: getattr(found, name) for name in _OF_AN_SLO} | {
        "missed": {MISSES[ground]: count for ground, count in found.missed.items()},
        "trials": found.trials,
        "more_requests": found.more_requests,
    }


def _cost(cell: Cell, monthly_requests: int | None) -> Json | None:
    if cell.cost is None:
        return None
    return {
        "per_thousand_usd": 1000 * cell.cost.usd,
        "per_month_usd": monthly_requests * cell.cost.usd if monthly_requests else None,
        "per_slo_request_usd": cell.usd_per_slo_request,
        "estimate": cell.cost.is_estimate,
    }


def _cell(run: Findings, cell: Cell, monthly_requests: int | None) -> Json:
    throttling = run.throttling.get((cell.lane, cell.stage.input_length))
    return {
        **_lane(run, cell.lane),
        **stage_json(cell.stage),
        "requests": cell.requests,
        "errors": cell.errors.total(),
        "errors_by_kind": dict(cell.errors),
        "unusable": cell.unusable,
        "correct_share": correct_share(cell.samples),
        "warnings": dict(cell.warnings),
        "aggregate_tokens_per_s": cell.aggregate_tokens_per_s,
        "aggregate_estimated": cell.aggregate_is_estimate,
        "requests_per_hour": cell.requests_per_hour,
        "achieved_concurrency": cell.achieved_concurrency,
        "drop_from_idle": run.drop_from_idle(cell),
        "throttling_begins_at": throttling.stage.load if throttling else None,
        "interrupted": was_interrupted(cell.samples),
        "client_bottleneck": cell.client_bottleneck,
        **_distributions(run, cell.distributions),
        **{f"cache_{name}": value for name, value in asdict(cache_use(cell.samples)).items()},
        "slo": _slo(cell.slo) if cell.slo else None,
        "cost": _cost(cell, monthly_requests),
    }


def _verdict(run: Findings, verdict: Verdict) -> Json:
    labels = [lane.label for lane in run.results.lanes]
    return {
        "metric": verdict.metric,
        **stage_json(verdict.stage),
        "winner": None if verdict.winner is None else labels[verdict.winner],
        "leader": labels[verdict.leader],
        "rival": labels[verdict.rival],
        "ratio": verdict.ratio,
        "rounds": verdict.rounds,
        "more_rounds": verdict.more_rounds,
        "detail": verdict_detail(run, verdict, lane_names(run.results)),
    }


def _vendor(adviser: Adviser, vendor: Vendor) -> Json:
    decision, cost, entry = adviser.decision, vendor.cost, vendor.entrant.entries[0]
    yearly_usd, break_even = cost.yearly_usd if cost else None, decision.break_even(vendor)
    tests = [
        {
            "test": key,
            "outcome": ruling.outcome,
            "share": ruling.share,
            "reason": ruling_words(adviser.naming, vendor, key).reason,
            **(checked_json(vendor.checked) if key == "right" else {}),
        }
        for key, ruling in vendor.rulings.items()
    ]
    return {
        "lane": vendor.label,
        "status": adviser.status(vendor),
        "tests": tests,
        "stage": stage_text(entry.findings, entry.shown.stage) if entry.shown else "",
        **{key: figure.value for key, figure in vendor.figures.items()},
        "per_thousand_usd": cost.per_thousand_usd if cost else None,
        "monthly_usd": None if yearly_usd is None else yearly_usd / 12,
        "yearly_usd": yearly_usd,
        "yearly_usd_range": cost.yearly_range_usd if cost else None,
        "yearly_usd_without_cache": cost.uncached_yearly_usd if cost else None,
        "yearly_saving_usd": decision.yearly_saving_usd(vendor),
        "servers": cost.server_count if cost else None,
        "break_even_monthly_requests": (
            round(break_even.monthly_requests) if break_even and break_even.is_tested else None
        ),
    }


def _label(vendor: Vendor | None) -> str | None:
    return vendor.label if vendor else None


def _recommendation(decision: Decision) -> Json:
    adviser, cheapest, fastest = Adviser(decision), decision.cheapest, decision.speed.fastest
    advice = adviser.advice()
    low_usd, high_usd = (v.cost.yearly_usd if v and v.cost else None for v in (cheapest, fastest))
    return {
        "lane": _label(decision.recommended),
        "leader": _label(decision.leader),
        "incumbent": _label(decision.incumbent),
        "purchase": decision.contest.is_purchase,
        "model_judged": decision.is_model_judged,
        "headline": advice.headline,
        "sentences": advice.sentences,
        "prefer": decision.contest.terms.prefer,
        "cheapest": _label(cheapest),
        "fastest": _label(fastest),
        "yearly_difference_usd": None
        if low_usd is None or high_usd is None
        else high_usd - low_usd,
        "set_aside": [
            {"lane": vendor.label, "reason": why}
            for vendor in decision.vendors
            if (why := adviser.why_not(vendor))
        ],
        "vendors": [_vendor(adviser, vendor) for vendor in decision.vendors],
    }


def summary_json(decision: Decision) -> Json:
    (run,) = decision.contest.runs
    return {
        "summary": [_cell(run, cell, decision.contest.monthly_requests) for cell in run.cells],
        "verdicts": [_verdict(run, verdict) for verdict in run.verdicts],
        "capacity": [
            {
                **_lane(run, found.lane),
                "input_tokens": found.input_length,
                "rate": found.rate,
                "failed_at": found.failed_at,
                "limit": found.limit,
            }
            for found in run.capacity
        ],
        "answer_tokens": run.plan.answer_tokens,
        "cache": run.plan.workload.cache_mode,
        "slo_passed": decision.slo_passed,
        "terms_changed": run.results.later_terms is not None,
        "recommendation": _recommendation(decision),
        "judges": judges_json(run.ballots),
        "disagreements": [
            {
                "case": found.case,
                "kind": found.kind or None,
                "lanes": [asdict(each) | _lane(run, each.lane) for each in found.lanes],
            }
            for found in run.disagreements
        ],
        "caveats": caveat_texts(decision),
        "input_speeds": [
            {
                **_lane(run, speed.lane),
                "input_tokens_per_s": speed.tokens_per_s,
                "estimated": speed.estimate,
            }
            for speed in run.input_speeds
        ],
        "over_time": [
            {
                **_lane(run, trend.lane),
                **stage_json(trend.stage),
                "hours_covered": trend.hours_covered,
                "last_72_hours": _distributions(run, trend.last_72_hours),
                "by_hour": [
                    {"hour": hour, **{key: found.median for key, found in figures.items()}}
                    for hour, figures in trend.by_hour.items()
                ],
            }
            for trend in run.over_time
        ],
    }
