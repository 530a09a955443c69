"""What a plan will send, take and cost."""

import math
import shutil
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from statistics import fmean

import msgspec

from tpsgui.analysis.dependence import dependence_in
from tpsgui.analysis.statistics import trials_to_show
from tpsgui.bench.ceilings import LEVELS, USUAL_TOKENS, Ceilings
from tpsgui.bench.estimates import GUESSED_SPEED, Estimates, LaneEstimate, pass_duration_s, set_up
from tpsgui.bench.judge_forecast import checking_notes, judge_plan_cost
from tpsgui.bench.workloads.order import CaseOrder
from tpsgui.bench.workloads.warming import Warmups
from tpsgui.engine.sharing import processes_for
from tpsgui.model import stages
from tpsgui.model.loads import load_of
from tpsgui.model.passes import Timetable, planned_requests, repeat_count
from tpsgui.model.plan import Plan
from tpsgui.model.plan_file import checked
from tpsgui.model.stages import Stage
from tpsgui.protocols.conversation import images_in
from tpsgui.run.services import Services
from tpsgui.run.setup import Options
from tpsgui.system.limits import MAX_STREAMS
from tpsgui.system.paths import data_dir
from tpsgui.text.formatting import disk_space, usd

_SHORTEST_SYNTHETIC_TOKENS = 25
_FEW_ROUNDS = 10
_LENGTH_MARGIN = 2
# Measured: a request's rows, and each token's event once compressed.
_DISK_BYTES_PER_REQUEST, _DISK_BYTES_PER_TOKEN = 2400, 16


@dataclass(frozen=True)
class Forecast:
    requests: int
    warmups: int
    duration_s: float
    """A schedule's waits included."""
    most_usd: float | None
    """None if a price is not known, or if neither token limits nor a cap bound the cost."""
    likely_usd: float | None
    """None if a price is not known, or if no lane has one."""
    proposed_cap_usd: float | None
    """A cap under which the run should finish. None if it costs nothing, or a price is unknown."""
    disk_bytes: int
    """About what the run will add to the history."""
    notes: list[str]
    estimates: Estimates


async def forecast(services: Services, plan: Plan, options: Options | None = None) -> Forecast:
    """Sends nothing. Raises UserError for whatever would stop the plan from starting."""
    return forecast_of(await set_up(services, checked(plan), options or Options()))


def forecast_of(estimates: Estimates) -> Forecast:
    plan = estimates.setup.plan
    uses, warmup_count = _uses(estimates)
    pass_s = _pass_s(estimates, warmup_count)
    repeats, lanes = repeat_count(plan), range(len(plan.lanes))

    def total(of_request: Callable[[int, int], float]) -> float:
        return sum(count * of_request(lane, case) for lane in lanes for case, count in uses.items())

    likely_usd, requests = total(estimates.likely_usd), planned_requests(plan)
    judge_usd = judge_plan_cost(estimates, uses)[1] if estimates.judge else None
    likely_usd += judge_usd or 0.0
    priced = not estimates.unpriced and any([judge_usd, *(each.price for each in estimates.lanes)])
    bounded = not judge_usd and all(lane.is_bounded for lane in estimates.lanes if lane.is_paid)
    bounds_usd = [total(estimates.most_usd)] if bounded and not plan.workload.is_task else []
    if plan.spending_cap_usd:
        bounds_usd.append(plan.spending_cap_usd)
    ceilings = Ceilings(estimates)
    proposed_usd = cap_to_finish_usd(ceilings, 0.0, likely_usd) if priced and likely_usd else None
    disk_bytes = round(
        requests * _DISK_BYTES_PER_REQUEST
        + total(estimates.likely_output_tokens) * _DISK_BYTES_PER_TOKEN
        + (0 if estimates.setup.options.private else _case_bytes(estimates))
    )
    return Forecast(
        requests,
        repeats * warmup_count * len(lanes),
        Timetable(plan, 0.0).due_s(repeats - 1) + pass_s,
        min(bounds_usd, default=None) if priced else None,
        likely_usd if priced else None,
        proposed_usd,
        disk_bytes,
        [
            *checking_notes(estimates, uses),
            *estimates.notes,
            *_rate_notes(estimates),
            *_size_notes(plan),
            *_cap_notes(estimates, ceilings, likely_usd, proposed_usd),
            *_cost_notes(estimates),
            *_time_notes(estimates, pass_s),
            *_prompt_notes(estimates),
            *_disk_notes(disk_bytes),
        ],
        estimates,
    )


def cap_to_finish_usd(ceilings: Ceilings, spent_usd: float, remaining_usd: float) -> float:
    """With room for replies longer than expected, and for requests in flight. A round figure."""
    needed_usd = spent_usd + _LENGTH_MARGIN * remaining_usd + ceilings.reserve_usd(USUAL_TOKENS)
    return round_cap_usd(needed_usd)


def round_cap_usd(needed_usd: float) -> float:
    """Upwards, to two digits."""
    step_usd = 10.0 ** max(-2, math.floor(math.log10(max(needed_usd, 0.01))) - 1)
    return round(math.ceil(needed_usd / step_usd) * step_usd, 2)


def _case_bytes(estimates: Estimates) -> int:
    """Compression takes back what Base64 added to an image, and no more."""
    images = (image for case in estimates.setup.cases for image in images_in(case.prompt))
    text_bytes = 2 * sum(size.likely_tokens for size in estimates.sizes)
    plan_bytes = len(msgspec.json.encode(estimates.setup.plan))  # it may hold a whole request
    return plan_bytes + text_bytes + sum(len(image.base64) for image in images) * 3 // 4


def _uses(estimates: Estimates) -> tuple[Counter[int], int]:
    """How often each lane gets each case, warm-ups included, and its warm-ups in a pass."""
    plan, cases = estimates.setup.plan, estimates.setup.cases
    uses, load, order = Counter[int](), load_of(plan), CaseOrder(plan, cases)
    warmups = Warmups(plan, cases, order)
    for repeat in range(repeat_count(plan)):
        for stage in load.stages:
            uses.update(order.cases_of(stage, repeat))
        uses.update(warmups.of_pass(repeat))
    return uses, len(warmups.of_pass(0))


def _pass_s(estimates: Estimates, warmup_count: int) -> float:
    plan, lane_s = estimates.setup.plan, estimates.likely_duration_s
    warmup_s = sum(max(map(lane_s, group)) for group in stages.lane_groups(plan, 1))

    load = load_of(plan)

    def stage_s(lane: int, stage: Stage) -> float:
        return load.duration_s(stage, load.size(stage), lane_s(lane))

    stages_s = max(pass_duration_s(plan, load.stages, stage_s), load.longest_pass_s)
    return stages_s + warmup_s * warmup_count


def _names(estimates: Estimates, holds: Callable[[LaneEstimate], object]) -> str:
    pairs = zip(estimates.names, estimates.lanes, strict=True)
    return ", ".join(name for name, lane in pairs if holds(lane))


def _size_notes(plan: Plan) -> Iterator[str]:
    load, repeats = load_of(plan), repeat_count(plan)
    if len(plan.lanes) > 1 and load.round_count * repeats < _FEW_ROUNDS:
        yield f"Under {_FEW_ROUNDS} rounds may be too few to name a winner, however wide the gap."
    if load.finds_capacity:
        yield "These are upper limits. A search for capacity usually takes far less."
    if plan.slo is None:
        return
    lightest = load.stages[0]
    size = load.size(lightest) * repeats
    needed = dependence_in(lightest).requests_for(trials_to_show(plan.slo.attainment))
    if size < needed:
        yield (
            f"No lane can pass the SLO with {load.label(lightest)}: that stage has {size:,} "
            f"requests, and a pass needs {needed:,}."
        )
    if load.peak_rate and any(lane.usd_per_hour is not None for lane in plan.plan_lanes):
        yield "A server paid by the hour that misses the SLO is also tried at lower rates."


def _rate_notes(estimates: Estimates) -> Iterator[str]:
    plan, load = estimates.setup.plan, load_of(estimates.setup.plan)
    if (highest := load.highest_rate) is None:
        return
    tokens = highest * 60 * fmean(size.likely_tokens for size in estimates.sizes)
    heaviest = load.stage(highest, plan.input_lengths[-1])
    times_s = load.arrival_times_s(estimates.setup.cases, heaviest, 0)
    burst = max(bisect_left(times_s, at_s + 1 - 1e-9) - n for n, at_s in enumerate(times_s))
    bursts = ""
    if burst > math.ceil(highest):
        bursts = f" That is a mean: the busiest second has {burst:,}."
    yield (
        f"Each lane gets up to {load.label(heaviest)}, or about {tokens:,.0f} input tokens a "
        f"minute, however slowly it answers.{bursts} Check that your quota allows this, and that "
        "nothing in production shares it."
    )
    together = (sum(map(estimates.likely_duration_s, each)) for each in stages.lane_groups(plan, 0))
    most_streams = MAX_STREAMS * processes_for(rate=highest * len(stages.lane_groups(plan, 0)[0]))
    if highest * max(together) > most_streams:
        yield (
            f"The highest rate may need over {most_streams:,} streams in flight, which is tpsgui's "
            "limit on this computer. Such a stage gets no pass or fail."
        )


def _cost_notes(estimates: Estimates) -> Iterator[str]:
    free: dict[str, list[str]] = defaultdict(list)
    for name, lane in zip(estimates.names, estimates.lanes, strict=True):
        free[lane.why_free].append(name)
    yield from (f"{reason}: {', '.join(names)}." for reason, names in free.items() if reason)
    if names := ", ".join(estimates.unpriced):
        yield f"No price is known for {names}, so the cost is unknown and cannot be capped."
    names = _names(estimates, lambda lane: lane.is_paid and not lane.is_bounded)
    if names and not estimates.setup.plan.spending_cap_usd:
        yield f"No token limit is set for {names}, so only a spending cap would bound the cost."
    for name, lane in zip(estimates.names, estimates.lanes, strict=True):
        if lane.stand_in_price:
            yield (
                f"The cost of {name} is approximate (≈): it uses {lane.stand_in_price}."
                " Set your own price for an exact cost."
            )


def _cap_notes(
    estimates: Estimates, ceilings: Ceilings, likely_usd: float, proposed_usd: float | None
) -> Iterator[str]:
    if not ((cap_usd := estimates.setup.plan.spending_cap_usd) and proposed_usd):
        return
    reserve_usd = ceilings.reserve_usd()
    if likely_usd + reserve_usd > cap_usd:
        chance = "will probably" if max(likely_usd, reserve_usd) > cap_usd else "may"
        yield (
            f"The spending cap {chance} stop this run early, and it would then have no verdicts. "
            f"A cap of {usd(proposed_usd)} should finish it, counting {usd(reserve_usd, True)} "
            "that is held for requests in flight."
        )
    ours: dict[int, list[str]] = defaultdict(list)
    own: set[int] = set()
    for number, lane in enumerate(estimates.lanes):
        if lane.is_paid and lane.open_limits:
            ours[ceilings.level(number, cap_usd)].append(estimates.names[number])
        if lane.is_paid:
            own |= {n for key, n in lane.token_limits.items() if n and key not in lane.open_limits}
    for tokens, names in ours.items():
        yield f"Under the cap, replies have a ceiling of {tokens:,} tokens: {', '.join(names)}."
    if ours:
        yield (
            f"The ceiling rises to {LEVELS[-2]:,} or {LEVELS[-1]:,} tokens for a lane that reasons "
            f"or writes at length, and falls to {LEVELS[1]:,} or {LEVELS[0]:,} as the cap nears. "
            "A reply that it cuts is not held against the vendor."
        )
    if own:
        yield (
            f"Your token limit of {'up to ' if len(own) > 1 else ''}{max(own):,} is the ceiling "
            "under the cap. A stream that runs well past it is closed."
        )


def _time_notes(estimates: Estimates, pass_s: float) -> Iterator[str]:
    plan = estimates.setup.plan
    if names := _names(estimates, lambda lane: lane.speed is None):
        yield (
            f"The time is a guess: no speed is saved for {names}, so it assumes "
            f"{GUESSED_SPEED.first_answer_s:g} s and then {GUESSED_SPEED.tokens_per_s:g} tokens/s."
        )
    if plan.schedule and pass_s > plan.schedule.every_minutes * 60:
        yield "A scheduled pass may still be running when the next is due, which is then skipped."
    crowded = [each for each in plan.concurrencies if len(stages.lane_groups(plan, each)) > 1]
    if crowded and not plan.one_at_a_time:
        yield f"From concurrency {crowded[0]}, lanes take turns to stay within the stream limit."


def _prompt_notes(estimates: Estimates) -> Iterator[str]:
    setup, plan = estimates.setup, estimates.setup.plan
    if (plan.input_lengths[0] or _SHORTEST_SYNTHETIC_TOKENS) < _SHORTEST_SYNTHETIC_TOKENS:
        yield f"Generated prompts cannot be shorter than about {_SHORTEST_SYNTHETIC_TOKENS} tokens."
    limits = [limit for lane in estimates.lanes for limit in lane.token_limits.values() if limit]
    if plan.input_lengths != [None] and any(limit < plan.answer_tokens for limit in limits):
        yield f"A token limit will cut answers short of the {plan.answer_tokens} tokens asked for."
    if setup.vocabulary is None:
        yield "Standard tokens are estimates, since the vocabulary is not installed."


def _disk_notes(needed_bytes: int) -> Iterator[str]:
    with suppress(OSError):  # the folder may not be there yet
        if (free_bytes := shutil.disk_usage(data_dir()).free) < needed_bytes:
            yield f"The disk has only {disk_space(free_bytes)} free, so the run will stop early."
