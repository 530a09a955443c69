"""Caveats as sentences."""

from collections.abc import Sequence
from datetime import datetime

from tpsgui.analysis.findings import Findings
from tpsgui.analysis.trends import zone_of
from tpsgui.decision.caveats import Caveat, Doubt, PlacedCaveat, all_caveats
from tpsgui.decision.contest import peak_rate
from tpsgui.decision.decision import Decision
from tpsgui.model.passes import repeat_count
from tpsgui.text.formatting import request_rate, rough_duration
from tpsgui.text.phrases import counted, listed
from tpsgui.wording.bench.naming import Naming
from tpsgui.wording.bench.settings import setting_title
from tpsgui.wording.explanations import WARNINGS

_UNFINISHED = {
    "running": "is still going",
    "interrupted": "was interrupted",
    "capped": "stopped at its spending cap",
}
_SENTENCES = {
    Doubt.SIMULATED: "Vendors marked simulated follow a script, and say nothing about any real "
    "vendor.",
    Doubt.CUT_BY_CEILING: "The bill of {names} is too low: {requests} reached the spending cap's "
    "token ceiling and were cut. That is not held against their answers.",
    Doubt.NO_CACHED_PRICE: "Your price for {names} has no rate for cached tokens, so they are "
    "charged in full. The real cost is probably lower.",
    Doubt.SERVERS_PROJECTED: "The number of servers for {names} is a projection from one server, "
    "with none to spare.",
    Doubt.SERVER_LIMIT_UNKNOWN: "One server of {names} held the highest rate that was tried. Above "
    "that, you may need fewer servers than shown: run a higher rate to find out.",
    Doubt.ONE_SERVER: "The bill of {names} is for one server. To find how many you need, give the "
    "plan your peak rate and an SLO.",
    Doubt.TERSE: "Replies from {names} were far shorter, so they look cheaper and quicker overall.",
    Doubt.WRONG_AT_LIMIT: "{answers} from {names} reached the token limit and counted as wrong. "
    "A higher limit may give more right answers.",
    Doubt.UNUSABLE: "Some answers from {names} were missing or failed a check.",
    Doubt.FAILURES: "{requests} failed, on {names}. Times and speeds describe only the requests "
    "that succeeded.",
    Doubt.UNPRICED: "Costs are missing for {names}, as no price is known.",
    Doubt.COSTS_ESTIMATED: "Costs are estimated (≈) for {names}.",
    Doubt.SKIPPED_PASSES: "{count:,} of the schedule's {passes:,} passes were skipped, because "
    "tpsgui was closed, asleep or still busy when they were due. The figures miss those hours.",
    Doubt.LIGHT_LOAD: "This computer could not keep up the load for {stages}, so there is no pass "
    "or fail.",
    Doubt.INTERRUPTED: "The stage was interrupted for {stages}. Its queue emptied, so waits look "
    "shorter than usual.",
    Doubt.STOPPED_EARLY: "The stage was stopped early for {stages}, having clearly missed the "
    "plan's SLO.",
    Doubt.BOTTLENECK: "The measuring computer was the bottleneck for {names}, so the vendor may be "
    "faster than shown.",
    Doubt.RATE_LIMITS: "Rate limits hit {names}. Throughput leaves out time spent waiting for a "
    "limit to lift, so the account's quota may allow less.",
    Doubt.SHORT_OF_CONCURRENCY: "Under 70% of the planned concurrency was achieved for {names}.",
    Doubt.UNJUDGED: "Some replies from {names} had no measurable speed, or a doubtful time. They "
    "count neither for nor against the SLO.",
    Doubt.TOKENS_ESTIMATED: "Standard tokens are estimated (≈) for {names}, as the vocabulary was "
    "not installed.",
    Doubt.SPLIT_ROUNDS: "In {rounds} the vendors did not start together, as after a resume.",
    Doubt.FEW_ROUNDS: "Some figures for {names} rest on only {rounds} of requests, so they are "
    "rough.",
    Doubt.EXACT_REPEATS: "Prompts were repeated on purpose, so caches may have cut the waits.",
    Doubt.TOOK_TURNS: "Vendors took turns, so they did not meet the network at the same instant.",
    Doubt.ONE_PLACE: "This is one run from one place. Vendors vary by hour, region and account.",
    Doubt.SCOPE_OF_THE_CHECK: "The vendor check catches a host that is broken or cuts corners. Its "
    "cases are too easy to reveal mild quantisation, or to show which model suits your own work.",
    Doubt.GRADED: "Answers were graded against expected answers and schemas, and not for style.",
}


def _stages(run: Findings, caveat: Caveat, names: Sequence[str]) -> str:
    loads: dict[str, dict[str, None]] = {}
    for lane, stage in zip(caveat.lanes, caveat.stages, strict=False):
        loads.setdefault(names[lane], {})[run.load.label(stage)] = None
    return "; ".join(f"{name} with {listed(each)}" for name, each in loads.items())


def _sentence(run: Findings, caveat: Caveat, lane_names: Sequence[str]) -> str:
    results, count, passes = run.results, caveat.count, repeat_count(run.plan)
    names = listed(lane_names[lane] for lane in caveat.lanes)
    names = "every vendor" if len(caveat.lanes) == len(lane_names) > 1 else names
    requests = f"{count:,} of {counted(len(results.samples), 'request')}"
    match caveat.doubt:
        case Doubt.UNFINISHED:
            return f"The run {_UNFINISHED[results.state]}, so all figures are provisional."
        case Doubt.TERMS_CHANGED:
            terms = listed(dict.fromkeys(map(setting_title, caveat.codes)))
            return f"Terms were changed after the run: the {terms}. What was measured is unchanged."
        case Doubt.PEAK_NOT_TESTED:
            peak, tested = (
                request_rate(each or 0) for each in (peak_rate(run), run.load.peak_rate)
            )
            return (
                f"At this volume your peak would be {peak} requests a second, and the run went "
                f"only up to {tested}."
            )
        case Doubt.SET_ASIDE:
            reason = next(each.reason for each in results.set_aside if each.lane in caveat.lanes)
            when = f" in {count:,} of {passes:,} passes" if passes > 1 else ""
            return f"{names} was set aside{when} because {reason}."
        case Doubt.OUTAGE if caveat.span_s:
            began = datetime.fromtimestamp(caveat.span_s[0], zone_of(results))
            length = rough_duration(caveat.span_s[1] - caveat.span_s[0])
            return (
                f"{names} had an outage of about {length} from {began:%H:%M:%S} on "
                f"{began.day} {began:%b}: {count:,} requests in a row failed."
            )
        case Doubt.WARNING:
            title, meaning = WARNINGS.get(caveat.codes[0], (caveat.codes[0], ""))
            cause = meaning.partition(". ")[0].removesuffix(".")  # the remedy is for single races
            return f"{title} on {requests}, sent to {names}. {cause and cause + '.'}".strip()
        case Doubt.NOT_GRADED:
            checked = "checked only by simple rules" if run.plan.checks else "not checked"
            return f"Speed is not quality: the answers were {checked}."
    return _SENTENCES[caveat.doubt].format(
        names=names,
        count=count,
        passes=passes,
        requests=requests,
        answers=counted(count, "answer"),
        rounds=counted(count, "round"),
        stages=_stages(run, caveat, lane_names),
    )


def caveat_text(naming: Naming, placed: PlacedCaveat) -> str:
    runs, first = naming.contest.runs, placed.runs[0]
    sentence = _sentence(runs[first], placed.caveat, naming.lanes[first])
    if len(placed.runs) < len(runs):
        return f"{listed(naming.places[run] for run in placed.runs)}: {sentence}"
    # A count is of one run, and not of all together.
    return f"In each location: {sentence}" if runs[1:] and placed.caveat.count else sentence


def caveat_texts(decision: Decision) -> list[str]:
    naming = Naming(decision.contest)
    texts = [caveat_text(naming, each) for each in all_caveats(decision)]
    if decision.contest.runs[1:]:
        texts.append("Each location had its own run, so they are not ranked against each other.")
    if unlike := listed(setting_title(each.setting) for each in decision.differences):
        texts.insert(0, f"The runs differ in their {unlike}, so their figures may not compare.")
    return texts
