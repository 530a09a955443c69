"""Sets a benchmark up, and estimates each request's size, cost and time before any is sent."""

import dataclasses
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from statistics import fmean, median

from msgspec.structs import replace

from tpsgui.bench.workloads.caching import cache_notes, sample_marker
from tpsgui.bench.workloads.prompts import DrawnCases, file_use_notes, read_workload
from tpsgui.bench.workloads.tasks import CALL_TOKENS, likely_growth_tokens, likely_steps
from tpsgui.demo.pace import pace_of, script
from tpsgui.demo.reply import tokens_of
from tpsgui.measure.counting import estimate_tokens, sampled_tokens
from tpsgui.measure.figures import Figures
from tpsgui.measure.timeline import Lane, Price, Reply, Timeline
from tpsgui.model.loads import load_of
from tpsgui.model.names import saved_names
from tpsgui.model.plan import Plan, PlanLane, Workload
from tpsgui.model.redaction import with_edited_lanes
from tpsgui.model.run import Request, prompt_of
from tpsgui.model.stages import Stage, lane_groups
from tpsgui.prompts.case import Case
from tpsgui.prompts.prompt import Prompt, Tool
from tpsgui.protocols.conversation import images_in
from tpsgui.protocols.effort import claude_thinking_budget
from tpsgui.protocols.fields import count_at
from tpsgui.providers.catalog import Catalog
from tpsgui.providers.prices import listed_rates
from tpsgui.providers.provider import DEMO
from tpsgui.run.experience import Experience
from tpsgui.run.prompts import check_prompt
from tpsgui.run.services import Services
from tpsgui.run.setup import DEFAULT_TIMEOUT_S, Options, Setup
from tpsgui.run.targets import Target, providers_of, request_for
from tpsgui.store.history import History
from tpsgui.system.addresses import is_loopback
from tpsgui.system.errors import UserError
from tpsgui.system.open_files import check_open_file_limit
from tpsgui.system.threads import in_background
from tpsgui.text.phrases import listed

_TEMPLATE_TOKENS = 256
_MOST_TOKENS_PER_STANDARD = 2  # in plain English
_LIKELY_IMAGE_TOKENS, _MOST_IMAGE_TOKENS = 1000, 5000
_ANSWER_AFTER_THINKING_TOKENS = 4000
_RECENT_RUNS, _RECENT_SAMPLES = 20, 400
_JUDGE_STREAMS, _LOCAL_JUDGE_STREAMS = 8, 2
_VERDICT_TOKENS, _JUDGE_REASONING_TOKENS = 50, 500


@dataclass(frozen=True)
class Speed:
    first_answer_s: float
    tokens_per_s: float
    answer_tokens: float
    reasoning_tokens: float


GUESSED_SPEED = Speed(first_answer_s=1.0, tokens_per_s=50.0, answer_tokens=400, reasoning_tokens=0)


@dataclass(frozen=True)
class PromptSize:
    likely_tokens: int
    most_tokens: int
    """By any vendor's tokenizer, with its chat template."""
    cached_tokens: int = 0
    """How many of the likely tokens a cache should hold."""


@dataclass(frozen=True)
class LaneEstimate:
    price: Price | None
    """The user's, or else the list price for the plan's longest prompt."""
    stand_in_price: str
    """Whose price that is, if the list has none for exactly this lane."""
    token_limits: dict[int | None, int | None]
    """The most that a reply can have, by the limit of its case. None if nothing bounds it."""
    earlier: PromptSize
    """Of the lane's own conversation, which precedes every case."""
    speed: Speed | None
    open_limits: set[int | None]
    """The keys of `token_limits` for which the user has set none. A protocol may have a default."""
    replies: int
    """How many each request asks for."""
    reasons: bool
    least_limit: int
    """The lowest token limit that leaves room for an answer after its thinking budget."""
    why_free: str
    """Empty unless it has no price for tokens and needs none."""

    @property
    def is_bounded(self) -> bool:
        return all(self.token_limits.values())

    @property
    def is_paid(self) -> bool:
        return self.most_usd(1, 1) > 0

    def most_usd(self, input_tokens: float, output_tokens: float) -> float:
        return self.price.most_usd(input_tokens, output_tokens) if self.price else 0.0


@dataclass(frozen=True)
class Estimates:
    setup: Setup
    sizes: list[PromptSize]
    """One for each case."""
    lanes: list[LaneEstimate]
    notes: list[str]
    """What the prompt file held that is not sent, and each token limit that has been raised."""
    made_s: float = field(default_factory=time.time)
    judge: "Estimates | None" = None
    """Of the plan's judge, with one empty case."""

    def token_limit(self, lane: int, case: int) -> int | None:
        return self.lanes[lane].token_limits[self.setup.cases[case].prompt.max_tokens]

    def own_limit(self, lane: int, case: int) -> int | None:
        """The user's token limit, for each reply."""
        estimate, key = self.lanes[lane], self.setup.cases[case].prompt.max_tokens
        limit = None if key in estimate.open_limits else estimate.token_limits[key]
        return limit and limit // estimate.replies

    @property
    def names(self) -> list[str]:
        """As the progress and the results call the lanes."""
        return saved_names(self.setup.plan, [target.description for target in self.setup.targets])

    @property
    def unpriced(self) -> list[str]:
        """The names of lanes that may charge, at a price that is not known."""
        pairs = zip(self.names, self.lanes, strict=True)
        found = [name for name, lane in pairs if not (lane.price or lane.why_free)]
        return found + (self.judge.unpriced if self.judge else [])

    def with_cap(self, cap_usd: float | None) -> "Estimates":
        """Raises UserError if the cap could not be kept."""
        if cap_usd is not None and self.unpriced:
            raise UserError(
                f"No price is known for {listed(self.unpriced)}, so a spending cap cannot be kept. "
                "Give the lane input_usd_per_million and output_usd_per_million (0 if it is "
                "free), or usd_per_hour. Nothing was sent."
            )
        plan = replace(self.setup.plan, spending_cap_usd=cap_usd)
        return dataclasses.replace(self, setup=dataclasses.replace(self.setup, plan=plan))

    @cached_property
    def _usual_and_longest(self) -> tuple[int, int]:
        """The cases whose logged replies are the nearest to their mean length, and the longest."""
        lengths = [(case.logged and case.logged.output_tokens) or 0 for case in self.setup.cases]
        mean = fmean([each for each in lengths if each] or [0])
        usual = min(range(len(lengths)), key=lambda case: abs(lengths[case] - mean))
        return usual, lengths.index(max(lengths))

    def longest_likely_tokens(self, lane: int) -> float:
        return self.likely_output_tokens(lane, self._usual_and_longest[1])

    def likely_output_tokens(self, lane: int, case: int | None = None) -> float:
        case = self._usual_and_longest[0] if case is None else case
        speed, plan = self.lanes[lane].speed or GUESSED_SPEED, self.setup.plan
        # Only synthetic prompts ask for a length, and the demo does not listen.
        unasked = plan.input_lengths == [None] or self.setup.targets[lane].simulated
        tokens = (speed.answer_tokens if unasked else plan.answer_tokens) + speed.reasoning_tokens
        if traced := self.setup.cases[case].lengths:
            tokens = traced.output_tokens
        elif (logged := self.setup.cases[case].logged) and logged.output_tokens:
            is_scripted = self.setup.targets[lane].simulated
            tokens = tokens if is_scripted else logged.output_tokens + speed.reasoning_tokens
        return min(tokens, self.token_limit(lane, case) or tokens)

    def likely_duration_s(self, lane: int) -> float:
        speed = self.lanes[lane].speed or GUESSED_SPEED
        answer_tokens = max(0, self.likely_output_tokens(lane) - speed.reasoning_tokens)
        calls = likely_steps(self.setup.cases[0].prompt) - 1
        written = answer_tokens + calls * CALL_TOKENS
        return (1 + calls) * speed.first_answer_s + written / speed.tokens_per_s

    def likely_usd(self, lane: int, case: int, output_tokens: float | None = None) -> float:
        input_tokens: float = (
            self.sizes[case].likely_tokens + self.lanes[lane].earlier.likely_tokens
        )
        likely = self.likely_output_tokens(lane, case) if output_tokens is None else output_tokens
        price = self.lanes[lane].price
        prompt = self.setup.cases[case].prompt
        steps = likely_steps(prompt) if output_tokens is None else 1
        if steps > 1:  # each step sends all that came before it
            input_tokens = steps * (input_tokens + likely_growth_tokens(prompt) * (steps - 1) / 2)
            likely += (steps - 1) * CALL_TOKENS
        return price.usd(input_tokens, likely, self.sizes[case].cached_tokens) if price else 0.0

    def most_usd(self, lane: int, case: int, reply_tokens: int | None = None) -> float:
        """Without `reply_tokens` or a token limit, a reply of the likely length stands in."""
        estimate = self.lanes[lane]
        input_tokens = self.sizes[case].most_tokens + estimate.earlier.most_tokens
        limit = reply_tokens * estimate.replies if reply_tokens else self.token_limit(lane, case)
        return estimate.most_usd(input_tokens, limit or self.likely_output_tokens(lane, case))


def pass_duration_s(
    plan: Plan, stages: Iterable[Stage], lane_s: Callable[[int, Stage], float]
) -> float:
    """`lane_s` gives the time that a lane needs for a stage."""
    return sum(
        max(lane_s(lane, stage) for lane in group)
        for stage in stages
        for group in lane_groups(plan, stage.concurrency)
    )


async def set_up(
    services: Services, plan: Plan, options: Options, saved_cases: list[Case] | None = None
) -> Estimates:
    """Raises UserError for whatever would stop the plan. A resumed run gives `saved_cases`."""
    plan = with_edited_lanes(plan, services.secrets.masked)
    if not load_of(plan).keeps_a_timetable:  # saved, since a later release may have other defaults
        plan = replace(plan, rounds=plan.round_count)
    check_open_file_limit(load_of(plan).most_streams)
    await services.vocabulary.settled_locally()
    count = services.vocabulary.count_tokens or estimate_tokens
    if saved_cases:
        found = DrawnCases(saved_cases, [])
    else:
        plan, found = await in_background(partial(read_workload, plan, count))
    (plan, cases), notes = load_of(plan).fitted_to(found.cases), found.notes
    if saved_cases is None:  # a resumed run keeps the limits that it began with
        plan, limit_notes = with_thinking_budgets(plan, services.catalog)
        notes = [*file_use_notes(plan, found), *notes, *limit_notes]
    lanes = [lane.as_lane() for lane in plan.plan_lanes]
    options = dataclasses.replace(options, timeout_s=plan.timeout_s)
    setup = await services.set_up("benchmark", plan, lanes, cases, options)
    setup.traffic = found.traffic
    if errors := [target.error for target in setup.targets if target.error]:
        raise UserError(" ".join(dict.fromkeys(errors)))

    judge = None
    if plan.judge:  # so that a missing key or price is found before anything is spent
        judge = await set_up_judge(services, plan, plan.judge, options, [Case(Prompt("?"))])

    def work() -> Estimates:
        sizes = list(_sizes(setup))
        longest = max(range(len(sizes)), key=lambda case: sizes[case].most_tokens)
        check_prompt(setup.timeline(Request(0, longest)).prompt)
        speeds = _known_speeds(services.history, setup)
        unlike = list({_features(case.prompt): n for n, case in enumerate(setup.cases)}.values())
        found = [
            _lane_estimate(setup, lane, unlike, sizes[longest], speed)
            for lane, speed in enumerate(speeds)
        ]
        estimates = Estimates(setup, sizes, found, [*notes, *cache_notes(setup)], judge=judge)
        return estimates.with_cap(plan.spending_cap_usd)

    return await in_background(work)


async def set_up_judge(
    services: Services, judged: Plan, lane: PlanLane, options: Options, cases: list[Case]
) -> Estimates:
    """As the one lane of a plan of its own, which is never saved. It has no cap yet."""
    is_simulated = lane.as_lane().provider == DEMO
    if is_simulated and any(each.as_lane().provider != DEMO for each in judged.plan_lanes):
        raise UserError("A simulated judge cannot judge real vendors. Choose a real model.")
    (provider,) = providers_of([lane.as_lane()], services.catalog)
    is_local = is_loopback(provider.base_url) and not is_simulated
    plan = Plan(
        [lane],
        rounds=len(cases),
        warmup=0,
        concurrency=_LOCAL_JUDGE_STREAMS if is_local else _JUDGE_STREAMS,
        timeout_s=max(judged.timeout_s, DEFAULT_TIMEOUT_S),
        workload=Workload(prompts="pairs", cache="none"),
    )
    found = await set_up(services, plan, options, cases)
    found.setup.remove_prompt_keys()
    (own,) = found.lanes
    speed = dataclasses.replace(own.speed or GUESSED_SPEED, answer_tokens=_VERDICT_TOKENS)
    if own.reasons and not speed.reasoning_tokens:
        speed = dataclasses.replace(speed, reasoning_tokens=_JUDGE_REASONING_TOKENS)
    return dataclasses.replace(found, lanes=[dataclasses.replace(own, speed=speed)])


def with_thinking_budgets(plan: Plan, catalog: Catalog) -> tuple[Plan, list[str]]:
    """The plan, and a note for each change. A lane's own limit is never changed.

    The new limit becomes the lane's setting, so the saved plan and its report state it.
    """
    if (limit := plan.workload.max_tokens) is None:
        return plan, []
    plan_lanes, notes = list(plan.lanes), []
    lanes = [each.as_lane() for each in plan.plan_lanes]
    for index, (lane, provider) in enumerate(zip(lanes, providers_of(lanes, catalog), strict=True)):
        body = request_for(Timeline(lane, "", Prompt("", max_tokens=limit)), provider).body
        budget = claude_thinking_budget(lane.model, body)
        inherits_limit = not lane.max_tokens and provider.protocol.most_output_tokens(body) == limit
        if inherits_limit and budget >= limit:
            plan_lanes[index] = replace(plan.plan_lanes[index], max_tokens=budget + limit)
            notes.append(
                f"{plan.labels[index]} gets a token limit of {budget + limit:,}: the workload's "
                f"{limit:,} plus its thinking budget of {budget:,}, which Claude counts towards it."
            )
    return replace(plan, lanes=plan_lanes), notes


def _sizes(setup: Setup) -> Iterator[PromptSize]:
    """No tokenizer makes more than a token of a byte, which bounds text that we did not write."""
    plan, marker = setup.plan, sample_marker(setup.plan)
    plain = replace(plan, lanes=[plan.plan_lanes[0].lane])  # a lane's conversation is added later
    lengths = [length for length in plan.input_lengths if length]

    def prompt(number: int) -> Prompt:
        return prompt_of("benchmark", plain, Request(0, number, marker=marker), setup.cases[number])

    step = 1 + len(setup.cases) // 50
    sample = " ".join(prompt(n).all_text() for n in range(0, len(setup.cases), step))
    tokens_per_byte = sampled_tokens(sample, setup.count_tokens) / max(1, len(sample.encode()))
    system = plan.workload.system and marker + plan.workload.system
    system_tokens, system_bytes = setup.count_tokens(system), len(system.encode())
    mode = plan.workload.cache_mode

    @lru_cache(256)
    def prefix_tokens(system: str, tools: tuple[Tool, ...]) -> int:
        return round(len(Prompt("", system, tools=tools).all_text().encode()) * tokens_per_byte)

    for number in range(len(setup.cases)):
        if traced := setup.cases[number].lengths:
            length = traced.input_tokens
        else:
            length = lengths[number * len(lengths) // len(setup.cases)] if lengths else 0
        if length:
            likely = system_tokens + length
            most = system_bytes + length * _MOST_TOKENS_PER_STANDARD
            cached = system_tokens
        else:
            asked = prompt(number)
            size_bytes = len(asked.all_text().encode())
            images = len(images_in(asked))
            likely = round(size_bytes * tokens_per_byte) + images * _LIKELY_IMAGE_TOKENS
            most = size_bytes + images * _MOST_IMAGE_TOKENS
            cached = prefix_tokens(asked.system, asked.tools)
        if logged := (case := setup.cases[number]).logged:
            planned = 0 if case.prompt.system else system_tokens
            share = logged.repeated_tokens / max(1, logged.input_tokens)
            cached = planned + round(max(0, likely - planned) * share)
        if mode == "exact" and (lengths or len(setup.cases) == 1):
            cached = likely
        yield PromptSize(likely, most + _TEMPLATE_TOKENS, 0 if mode == "none" else cached)


def _features(prompt: Prompt) -> object:
    """Cases that agree in these are alike to a protocol, so only one of them needs checking."""
    kinds = {
        (bool(m.calls), bool(m.results), *[i.media_type for i in m.images]) for m in prompt.messages
    }
    return replace(prompt, text="", system="", earlier=(), images=(), results=()), frozenset(kinds)


def _lane_estimate(
    setup: Setup, lane: int, unlike_cases: list[int], longest: PromptSize, speed: Speed | None
) -> LaneEstimate:
    target, limits, open_limits = setup.targets[lane], {}, set()
    protocol = target.provider.protocol
    for number in unlike_cases:
        request, key = Request(lane, number), setup.cases[number].prompt.max_tokens
        body = setup.check(request)
        limits[key] = protocol.most_output_tokens(body)
        if not (limits[key] and setup.timeline(request).prompt.max_tokens):
            open_limits.add(key)
    price, stand_in = target.pricing.own, ""
    if price is None and (price_id := target.pricing.price_id):
        # Some vendors charge more for every token once a prompt is long.
        model = target.lane.sent_model
        ttl = max((case.prompt.cache_ttl for case in setup.cases), default="")
        if found := listed_rates(price_id, model, longest.most_tokens, target.endpoint, body, ttl):
            price, stand_in = found.price, found.stand_in
            if setup.plan.workload.cache_mode == "none":  # nothing asks for a cache to be written
                price = replace(price, cache_write_usd_per_million=None)
    earlier = Prompt("", earlier=setup.plan.plan_lanes[lane].earlier).all_text()
    size = PromptSize(sampled_tokens(earlier, setup.count_tokens), len(earlier.encode()))
    thinking = claude_thinking_budget(target.lane.sent_model, body)
    asked_to_reason = thinking or target.lane.effort not in ("", "off")
    return LaneEstimate(
        price,
        stand_in,
        limits,
        size,
        speed,
        open_limits,
        replies=count_at(body, *protocol.replies_path) or 1,
        reasons=bool(asked_to_reason or (speed and speed.reasoning_tokens)),
        least_limit=thinking
        and min(thinking + _ANSWER_AFTER_THINKING_TOKENS, limits[key] or 10**9),
        why_free="" if price else _why_free(target, setup.plan.plan_lanes[lane]),
    )


def _why_free(target: Target, planned: PlanLane) -> str:
    if planned.usd_per_hour is not None:
        return "Paid by the hour, whether or not it is used"
    if target.simulated:
        return "Simulated, so free of charge"
    # Any other address on this computer may be a gateway to a vendor.
    provider, is_plain = target.provider, not (target.lane.base_url or target.credentials.secrets)
    if is_plain and is_loopback(provider.preset.base_url) and is_loopback(provider.base_url):
        return "Runs on this computer, so free of charge"
    return ""


def _known_speeds(history: History, setup: Setup) -> list[Speed | None]:
    """From the latest benchmark of each lane, or else its races."""

    def bare(lane: Lane) -> Lane:
        return replace(lane, label="", note="")

    wanted = [bare(target.lane) for target in setup.targets]
    speeds: list[Speed | None] = [None] * len(wanted)
    with suppress(UserError):  # a forecast can do without
        for saved in history.latest("benchmark", _RECENT_RUNS):
            lanes = [bare(each.as_lane()) for each in saved.run.plan.plan_lanes]
            missing = [at for at, lane in enumerate(wanted) if lane in lanes and not speeds[at]]
            samples = saved.first_samples(_RECENT_SAMPLES) if missing else []
            for at in missing:
                speeds[at] = _typical(
                    [s.figures for s in samples if lanes[s.lane] == wanted[at] and not s.task]
                )
    timelines = [setup.timeline(Request(lane, 0)) for lane in range(len(wanted))]
    known = zip(speeds, setup.targets, Experience(history).evidence(timelines), strict=True)
    return [speed or _in_races(target, evidence.usual_reply) for speed, target, evidence in known]


def _typical(replies: list[Figures]) -> Speed | None:
    speeds = [
        (first_s, rate, max(0.0, total_s - first_s) * rate, figures.reasoning_tokens or 0)
        for figures in replies
        if figures.status == "ok"
        and (first_s := figures.first_answer_s) is not None
        and (total_s := figures.total_s) is not None
        and (rate := figures.answer_standard_tokens_per_s)
    ]
    return Speed(*map(median, zip(*speeds, strict=True))) if speeds else None


def _in_races(target: Target, reply: Reply | None) -> Speed | None:
    if target.simulated:
        pace = pace_of(target.lane.model)
        first_s = pace.ttft_ms / 1000 + pace.reasoning_tokens / pace.tokens_per_s
        tokens = pace.answer_tokens or len(tokens_of(script().answer))
        return Speed(first_s, pace.tokens_per_s, tokens, pace.reasoning_tokens)
    if reply is None or not reply.tokens_per_s or reply.tokens_per_s < 0:
        return None
    return Speed(
        reply.first_answer_s, reply.tokens_per_s, reply.answer_tokens, reply.reasoning_tokens
    )
