"""The analysis as JSON. Keys may be added, and never removed."""

from dataclasses import asdict
from typing import Any

from tpsgui.bench.analysis import Analysis
from tpsgui.bench.analysis.accuracy import Disagreement, correct_share
from tpsgui.bench.analysis.caching import cache_use
from tpsgui.bench.analysis.cells import Cell, Setting
from tpsgui.bench.analysis.decision import Decision
from tpsgui.bench.analysis.metrics import Distribution, Metric
from tpsgui.bench.analysis.slo import was_interrupted
from tpsgui.bench.analysis.vendors import Figure, Vendor
from tpsgui.bench.analysis.verdicts import Verdict
from tpsgui.bench.analysis.wording import verdict_detail

Json = dict[str, Any]


def _lane(analysis: Analysis, index: int) -> Json:
    lane = analysis.results.lanes[index]
    return {"lane": lane.label, "simulated": lane.simulated}


def _setting(setting: Setting) -> Json:
    return {
        "concurrency": setting.concurrency or None,
        "rate": setting.rate,
        "input_tokens": setting.input_length,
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


def _distributions(analysis: Analysis, distributions: dict[str, Distribution]) -> Json:
    return {key: _distribution(analysis.metrics[key], d) for key, d in distributions.items()}


def _cell(analysis: Analysis, cell: Cell) -> Json:
    throttling = analysis.throttling.get((cell.lane, cell.setting.input_length))
    return {
        **_lane(analysis, cell.lane),
        **_setting(cell.setting),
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
        "drop_from_idle": analysis.drop_from_idle(cell),
        "throttling_begins_at": throttling.setting.load if throttling else None,
        "interrupted": was_interrupted(cell.samples),
        "client_bottleneck": cell.client_bottleneck,
        **_distributions(analysis, cell.distributions),
        **{f"cache_{name}": value for name, value in asdict(cache_use(cell.samples)).items()},
        "slo": asdict(cell.slo) if cell.slo else None,
        "cost": asdict(cell.costs) if cell.costs else None,
    }


def _verdict(analysis: Analysis, verdict: Verdict) -> Json:
    labels = [lane.label for lane in analysis.results.lanes]
    return {
        "metric": verdict.metric,
        **_setting(verdict.setting),
        "winner": None if verdict.winner is None else labels[verdict.winner],
        "leader": labels[verdict.leader],
        "rival": labels[verdict.rival],
        "ratio": verdict.ratio,
        "rounds": verdict.rounds,
        "more_rounds": verdict.more_rounds,
        "detail": verdict_detail(verdict, analysis.names),
    }


def _vendor(decision: Decision, vendor: Vendor) -> Json:
    figures = {name: each.value for name, each in vars(vendor).items() if isinstance(each, Figure)}
    tests = [
        {"test": test.key, "outcome": test.outcome, "share": test.share, "reason": test.reason}
        for test in vendor.tests
    ]
    status = decision.status(vendor)
    return {"lane": vendor.label, "status": status, "tests": tests, "stage": vendor.stage} | figures


def decision_json(decision: Decision) -> Json:
    choice, cheapest, fastest = decision.choice, decision.cheapest, decision.fastest
    return {
        "lane": choice.label if choice and not choice.simulated else None,
        "headline": decision.headline,
        "sentences": decision.sentences,
        "prefer": decision.prefer,
        "cheapest": cheapest.label if cheapest else None,
        "fastest": fastest.label if fastest else None,
        "yearly_difference_usd": decision.yearly_difference_usd,
        "set_aside": [{"lane": each.label, "reason": why} for each, why in decision.set_aside],
        "vendors": [_vendor(decision, vendor) for vendor in decision.vendors],
    }


def _disagreement(analysis: Analysis, found: Disagreement) -> Json:
    lanes = [asdict(each) | _lane(analysis, each.lane) for each in found.lanes]
    return {"case": found.case, "kind": found.kind or None, "lanes": lanes}


def summary_json(analysis: Analysis) -> Json:
    return {
        "summary": [_cell(analysis, cell) for cell in analysis.cells],
        "verdicts": [_verdict(analysis, verdict) for verdict in analysis.verdicts],
        "capacity": [
            {
                **_lane(analysis, found.lane),
                "input_tokens": found.input_length,
                "rate": found.rate,
                "failed_at": found.failed_at,
                "limit": found.limit,
            }
            for found in analysis.capacity
        ],
        "answer_tokens": analysis.plan.answer_tokens,
        "cache": analysis.plan.workload.cache_mode,
        "slo_passed": analysis.slo_passed if analysis.plan.slo else None,
        "recommendation": decision_json(analysis.recommendation),
        "disagreements": [_disagreement(analysis, each) for each in analysis.disagreements],
        "caveats": analysis.caveats,
        "input_speeds": [
            {
                **_lane(analysis, speed.lane),
                "input_tokens_per_s": speed.tokens_per_s,
                "estimated": speed.estimate,
            }
            for speed in analysis.input_speeds
        ],
        "over_time": [
            {
                **_lane(analysis, trend.lane),
                **_setting(trend.setting),
                "hours_covered": trend.hours_covered,
                "last_72_hours": _distributions(analysis, trend.last_72_hours),
                "by_hour": [
                    {"hour": hour, **{key: found.median for key, found in figures.items()}}
                    for hour, figures in trend.by_hour.items()
                ],
            }
            for trend in analysis.over_time
        ],
    }
