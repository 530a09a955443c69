"""What a plan will send, take and cost."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from tpsgui.bench.plans import layout
from tpsgui.bench.plans.plan import Plan
from tpsgui.bench.plans.plan_file import checked
from tpsgui.bench.plans.timetable import Timetable
from tpsgui.bench.preparing.setup import GUESSED_SPEED, Setup, set_up
from tpsgui.bench.preparing.speeds import repeat_duration_s
from tpsgui.bench.preparing.tariffs import PromptSize
from tpsgui.measure.statistics import trials_to_show
from tpsgui.race.entries import Entry, Options
from tpsgui.race.racer import Racer

_SHORTEST_SYNTHETIC_TOKENS = 25
_FEW_ROUNDS = 10


@dataclass(frozen=True)
class Forecast:
    requests: int
    warmups: int
    duration_s: float
    """A schedule's waits included."""
    most_usd: float | None
    """None unless every lane has a price and a token limit."""
    likely_usd: float | None
    """None unless every lane has a price."""
    notes: list[str]
    entries: list[Entry]


async def forecast(racer: Racer, plan: Plan, options: Options | None = None) -> Forecast:
    """Sends nothing. Raises UserError for whatever would stop the plan from starting."""
    return forecast_of(await set_up(racer, checked(plan), options or Options()))


def forecast_of(setup: Setup) -> Forecast:
    plan, tariffs = setup.plan, setup.tariffs
    repeats, uses = layout.repeat_count(plan), _uses(setup)
    most_usd = likely_usd = 0.0
    for lane, tariff in enumerate(tariffs):
        likely_output, most_output = setup.likely_output_tokens(lane), tariff.most_output_tokens
        for size, count in uses.items():
            likely_usd += count * tariff.usd(size.likely_tokens, likely_output)
            most_usd += count * tariff.usd(size.most_tokens, most_output or 0)
    priced = all(tariff.price for tariff in tariffs)
    bounded = priced and all(tariff.most_output_tokens for tariff in tariffs)
    return Forecast(
        layout.planned_requests(plan),
        repeats * len(layout.warmup_lengths(plan)) * len(tariffs),
        Timetable(plan, 0.0).due_s(repeats - 1) + _repeat_s(setup),
        most_usd if bounded else None,
        likely_usd if priced else None,
        [
            *setup.limit_notes,
            *_round_notes(plan),
            *_cost_notes(setup, likely_usd),
            *_time_notes(setup),
            *_prompt_notes(setup),
        ],
        setup.entries,
    )


def _uses(setup: Setup) -> Counter[PromptSize]:
    """How many prompts of each size a lane gets, warm-ups included."""
    plan, uses = setup.plan, Counter[PromptSize]()
    repeats = layout.repeat_count(plan)
    each, rest = divmod(layout.prompts_per_repeat(plan) * repeats, len(setup.sizes))
    for number, size in enumerate(setup.sizes):
        uses[size] += each + (number < rest)
    for length in layout.warmup_lengths(plan):
        uses[setup.size_of(length, 0)] += repeats
    return uses


def _repeat_s(setup: Setup) -> float:
    plan, lane_s = setup.plan, setup.likely_duration_s
    warmup_s = sum(max(map(lane_s, group)) for group in layout.lane_groups(plan, 1))
    rounds_s = repeat_duration_s(plan, lambda lane, *_: plan.round_count * lane_s(lane))
    return rounds_s + warmup_s * len(layout.warmup_lengths(plan))


def _round_notes(plan: Plan) -> Iterator[str]:
    rounds = plan.round_count * layout.repeat_count(plan)
    if len(plan.lanes) > 1 and rounds < _FEW_ROUNDS:
        yield f"Under {_FEW_ROUNDS} rounds may be too few to name a winner, however wide the gap."
    if plan.slo and rounds < (needed := trials_to_show(plan.slo.attainment)):
        yield f"No lane can pass the SLO in {rounds:,} rounds: it takes {needed:,}."


def _cost_notes(setup: Setup, likely_usd: float) -> Iterator[str]:
    cap_usd = setup.plan.spending_cap_usd
    lanes = [(e.timeline, tariff) for e, tariff in zip(setup.entries, setup.tariffs, strict=True)]
    if names := ", ".join(t.label for t, tariff in lanes if t.simulated and not tariff.price):
        yield f"Simulated, so free of charge: {names}."
    if names := ", ".join(t.label for t, tariff in lanes if not (t.simulated or tariff.price)):
        unguarded = ", and the cap counts only what the server says it charged" if cap_usd else ""
        yield f"No price is known for {names}, so the cost is unknown{unguarded}."
    if names := ", ".join(t.label for t, at in lanes if at.price and not at.most_output_tokens):
        unguarded = ", and long replies can overshoot the cap" if cap_usd else ""
        yield f"No token limit is set for {names}, so the cost has no ceiling{unguarded}."
    for timeline, tariff in lanes:
        if tariff.stand_in_price:
            yield (
                f"The cost of {timeline.label} is approximate (≈): it uses {tariff.stand_in_price}."
                " Set your own price for an exact cost."
            )
    if cap_usd and likely_usd > cap_usd:
        yield "The spending cap will probably stop this run early, and so without verdicts."
    elif cap_usd and _most_in_flight_usd(setup) + likely_usd > cap_usd:
        yield "The cap counts requests in flight at the most they can cost, so it may stop the run."


def _most_in_flight_usd(setup: Setup) -> float:
    longest, workers = max(size.most_tokens for size in setup.sizes), setup.plan.concurrencies[-1]
    each_usd = [tariff.usd(longest, tariff.most_output_tokens or 0) for tariff in setup.tariffs]
    groups = layout.lane_groups(setup.plan, workers)
    return workers * max(sum(each_usd[lane] for lane in group) for group in groups)


def _time_notes(setup: Setup) -> Iterator[str]:
    plan = setup.plan
    if names := ", ".join(n for n, at in zip(plan.labels, setup.speeds, strict=True) if not at):
        yield (
            f"The time is a guess: nothing is saved about {names}, so it assumes "
            f"{GUESSED_SPEED.first_answer_s:g} s and then {GUESSED_SPEED.tokens_per_s:g} tokens/s."
        )
    if plan.schedule and _repeat_s(setup) > plan.schedule.every_minutes * 60:
        yield "A pass may take longer than the schedule's interval. Missed passes are skipped."
    crowded = [each for each in plan.concurrencies if len(layout.lane_groups(plan, each)) > 1]
    if crowded and not plan.one_at_a_time:
        yield f"From concurrency {crowded[0]}, lanes take turns to stay within the stream limit."


def _prompt_notes(setup: Setup) -> Iterator[str]:
    plan = setup.plan
    if plan.workload.prompts:
        yield f"Prompts used from the file: {len(setup.own_bodies):,}."
    if (plan.input_lengths[0] or _SHORTEST_SYNTHETIC_TOKENS) < _SHORTEST_SYNTHETIC_TOKENS:
        yield f"A synthetic prompt needs some {_SHORTEST_SYNTHETIC_TOKENS} tokens, so it is longer."
    limits = [tariff.most_output_tokens for tariff in setup.tariffs]
    if not setup.own_bodies and any(limit and limit < plan.answer_tokens for limit in limits):
        yield f"A token limit will cut answers short of the {plan.answer_tokens} tokens asked for."
    if not setup.vocabulary:
        yield "Standard tokens are estimates, since the vocabulary is not installed."
