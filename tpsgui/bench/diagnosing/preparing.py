"""Sets a diagnosis up, and forecasts it. Nothing is sent."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from msgspec.structs import replace

from tpsgui.bench.ceilings import USUAL_TOKENS, Ceilings, held_usd
from tpsgui.bench.diagnosing.saved import usual_tokens_per_s
from tpsgui.bench.estimates import GUESSED_SPEED, Estimates, set_up
from tpsgui.bench.forecast import round_cap_usd
from tpsgui.diagnosis.probes import MOST_AT_ONCE, diagnosis_plan, probe_cases
from tpsgui.diagnosis.queueing import MOST_BATCHES
from tpsgui.diagnosis.schedule import FEWEST_TRIES, ROUNDS, STAGE_S, DiagnosisForecast, probe_counts
from tpsgui.measure.counting import estimate_tokens, sampled_tokens
from tpsgui.measure.timeline import Evidence, Lane, Reply, Timeline
from tpsgui.model.plan import PlanLane
from tpsgui.model.probe import Probe
from tpsgui.prompts.prompt import Prompt
from tpsgui.protocols.effort import claude_thinking_budget
from tpsgui.run.prompts import check_prompt
from tpsgui.run.services import Services
from tpsgui.run.setup import Options
from tpsgui.run.targets import providers_of, request_for
from tpsgui.system.errors import UserError
from tpsgui.system.threads import in_background

_LENGTH_MARGIN = 2
_GUESSED_PREFILL_TOKENS_PER_S = 3000


async def set_up_diagnosis(
    services: Services, lanes: Sequence[Lane], prompt: Prompt, options: Options
) -> Estimates:
    """Of an agent's task, the one request that is given. Raises UserError if it cannot be sent."""
    prompt = replace(prompt, max_steps=0)
    check_prompt(prompt)
    lanes = [services.secrets.masked(lane) for lane in lanes]
    planned = [PlanLane.of(lane) for lane in _with_room_to_think(lanes, prompt, services)]
    cases = probe_cases(prompt, sampled_tokens(prompt.all_text(), estimate_tokens))
    plan = diagnosis_plan(planned, prompt, options.timeout_s)
    estimates = await set_up(services, plan, options, cases)
    estimates.setup.kind = "diagnosis"

    def note_usual_speeds() -> None:
        for number, lane in enumerate(estimates.lanes):
            usual = lane.speed.tokens_per_s if lane.speed else None
            with suppress(UserError):  # saving the run will tell of it
                usual = usual or usual_tokens_per_s(services.history, planned[number])
            if usual:
                estimates.setup.evidence[number] = Evidence(usual_reply=Reply(0, 0, 0.0, usual))

    await in_background(note_usual_speeds)
    return estimates


def _with_room_to_think(lanes: list[Lane], prompt: Prompt, services: Services) -> list[Lane]:
    """Claude refuses a limit under its thinking budget. Such a lane's probes are closed instead."""
    roomy = []
    for lane, provider in zip(lanes, providers_of(lanes, services.catalog), strict=True):
        asked = replace(prompt, max_tokens=lane.max_tokens or prompt.max_tokens)
        body = request_for(Timeline(lane, "", asked), provider).body
        if budget := claude_thinking_budget(lane.sent_model, body):
            limit = provider.protocol.most_output_tokens(body) or budget + USUAL_TOKENS
            lane = replace(lane, max_tokens=limit)
        roomy.append(lane)
    return roomy


def forecast_diagnosis(estimates: Estimates) -> DiagnosisForecast:
    lanes, cap_usd = range(len(estimates.lanes)), estimates.setup.plan.spending_cap_usd
    usual, most = probe_counts(len(lanes)), probe_counts(len(lanes), at_most=True)

    def total(counts: dict[Probe, int], of_request: Callable[[int, int], float]) -> float:
        return sum(n * of_request(lane, probe) for lane in lanes for probe, n in counts.items())

    likely_usd, is_priced = total(usual, estimates.likely_usd), not estimates.unpriced
    bounds_usd = [cap_usd] if cap_usd else []
    if all(lane.is_bounded for lane in estimates.lanes if lane.is_paid):
        bounds_usd.append(total(most, estimates.most_usd))
    needed_usd = _LENGTH_MARGIN * likely_usd + _held_usd(estimates)
    return DiagnosisForecast(
        lanes=len(lanes),
        requests=len(lanes) * sum(usual.values()),
        most_requests=len(lanes) * sum(most.values()),
        long_prompt_tokens=estimates.sizes[Probe.LONG].likely_tokens,
        duration_s=sum(_duration_s(estimates, lane, usual[Probe.TOGETHER]) for lane in lanes),
        is_free=is_priced and not any(lane.is_paid for lane in estimates.lanes),
        likely_usd=likely_usd if is_priced else None,
        most_usd=min(bounds_usd, default=None) if is_priced else None,
        cap_usd=cap_usd,
        proposed_cap_usd=round_cap_usd(needed_usd) if is_priced and likely_usd else None,
        unpriced=estimates.unpriced,
    )


def _held_usd(estimates: Estimates) -> float:
    """The most that the cap must set aside for requests in flight."""
    ceilings = Ceilings(estimates)

    def one_usd(lane: int, probe: Probe) -> float:
        limit = estimates.own_limit(lane, probe) or max(USUAL_TOKENS, ceilings.level(lane, 0.0))
        return held_usd(estimates, lane, probe, limit)

    return max(
        max(one_usd(lane, Probe.OWN), MOST_AT_ONCE * one_usd(lane, Probe.CROWD))
        for lane in range(len(estimates.lanes))
    )


def _duration_s(estimates: Estimates, lane: int, together_rounds: int) -> float:
    speed = estimates.lanes[lane].speed or GUESSED_SPEED

    def reading_s(probe: Probe) -> float:
        return estimates.sizes[probe].likely_tokens / _GUESSED_PREFILL_TOKENS_PER_S

    def probe_s(probe: Probe) -> float:
        limit = estimates.setup.cases[probe].prompt.max_tokens or 0
        return speed.first_answer_s + reading_s(probe) + limit / speed.tokens_per_s

    own_s = estimates.likely_duration_s(lane) + reading_s(Probe.OWN)
    tries_s = min(ROUNDS[Probe.OWN] * own_s, max(FEWEST_TRIES * own_s, STAGE_S + own_s))
    in_turn = ROUNDS | {
        Probe.OWN: 0,
        Probe.CROWD: ROUNDS[Probe.CROWD] + MOST_BATCHES,
        Probe.TOGETHER: together_rounds // len(estimates.lanes),
    }
    return tries_s + sum(count * probe_s(probe) for probe, count in in_turn.items())
