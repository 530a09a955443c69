"""Everything slow or fallible about a plan, done before anything is sent."""

from dataclasses import dataclass, replace

from tpsgui.bench.plans.plan import Plan
from tpsgui.bench.preparing.speeds import Speed, known_speeds
from tpsgui.bench.preparing.tariffs import PromptSize, Tariff, tariff_of
from tpsgui.bench.preparing.token_limits import with_thinking_budgets
from tpsgui.bench.saved.runs import Runs
from tpsgui.bench.workloads.prompts import Openings, own_bodies
from tpsgui.measure.counting import CountTokens, estimate_tokens
from tpsgui.measure.timeline import Prompt
from tpsgui.race.entries import Entry, Options, check_prompt
from tpsgui.race.racer import Racer
from tpsgui.system.errors import UserError
from tpsgui.system.threads import in_background

_TEMPLATE_TOKENS = 256
_MOST_TOKENS_PER_STANDARD = 2  # in plain English
_SAMPLED_CHARACTERS = 100_000

GUESSED_SPEED = Speed(first_answer_s=1.0, tokens_per_s=50.0, answer_tokens=400, reasoning_tokens=0)


@dataclass(frozen=True)
class Setup:
    plan: Plan
    options: Options
    entries: list[Entry]
    """One for each lane, with a stand-in for its prompts."""
    tariffs: list[Tariff]
    speeds: list[Speed | None]
    own_bodies: list[str]
    sizes: list[PromptSize]
    """One for each of the user's prompts, or else for each input length."""
    count_tokens: CountTokens
    vocabulary: bool
    limit_notes: list[str]
    """A sentence for each lane whose token limit `plan` has raised."""

    def size_of(self, input_length: int | None, prompt_index: int) -> PromptSize:
        if input_length is None:
            return self.sizes[prompt_index % len(self.sizes)]
        return self.sizes[self.plan.input_lengths.index(input_length)]

    def likely_output_tokens(self, lane: int) -> float:
        speed = self.speeds[lane] or GUESSED_SPEED
        # Only synthetic prompts ask for a length, and the demo does not listen.
        unasked = self.own_bodies or self.entries[lane].timeline.simulated
        answer_tokens = speed.answer_tokens if unasked else self.plan.answer_tokens
        tokens = answer_tokens + speed.reasoning_tokens
        return min(tokens, self.tariffs[lane].most_output_tokens or tokens)

    def likely_duration_s(self, lane: int) -> float:
        speed = self.speeds[lane] or GUESSED_SPEED
        answer_tokens = max(0, self.likely_output_tokens(lane) - speed.reasoning_tokens)
        return speed.first_answer_s + answer_tokens / speed.tokens_per_s


async def entries_for(racer: Racer, plan: Plan, options: Options) -> list[Entry]:
    workload = plan.workload
    prompt = Prompt("Hello", workload.system, workload.max_tokens, workload.temperature)
    lanes = [lane.as_lane() for lane in plan.plan_lanes]
    return await racer.prepare(lanes, [prompt] * len(lanes), options)


async def set_up(
    racer: Racer, plan: Plan, options: Options, saved_bodies: list[str] | None = None
) -> Setup:
    options = replace(options, timeout_s=plan.timeout_s)
    limit_notes: list[str] = []
    if saved_bodies is None:  # a resumed run keeps the limits that it began with
        plan, limit_notes = with_thinking_budgets(plan, racer.catalog)
    is_own = plan.input_lengths == [None]
    bodies = (saved_bodies or await in_background(lambda: own_bodies(plan))) if is_own else []
    options = replace(options, later_prompts=bodies)
    entries = await entries_for(racer, plan, options)
    if obstacles := [entry.obstacle for entry in entries if entry.job is None]:
        raise UserError(" ".join(dict.fromkeys(obstacles)))
    counter = racer.vocabulary.count_tokens
    count = counter or estimate_tokens

    def work() -> Setup:
        sizes = _sizes(plan, bodies, count)
        longest = max(size.most_tokens for size in sizes)
        lanes = zip(plan.plan_lanes, entries, strict=True)
        tariffs = [tariff_of(lane, entry, longest) for lane, entry in lanes]
        speeds = known_speeds(Runs(racer.history), entries)
        return Setup(
            plan,
            options,
            entries,
            tariffs,
            speeds,
            bodies,
            sizes,
            count,
            bool(counter),
            limit_notes,
        )

    return await in_background(work)


def _sizes(plan: Plan, bodies: list[str], count: CountTokens) -> list[PromptSize]:
    """No tokenizer makes more than a token of a byte, which bounds text that we did not write."""
    opening = Openings(plan.workload.cached).of(0)
    system = plan.workload.system and opening + plan.workload.system
    likely, most = count(system), len(system.encode()) + _TEMPLATE_TOKENS
    if not bodies:
        return [
            PromptSize(likely + length, most + length * _MOST_TOKENS_PER_STANDARD)
            for length in plan.input_lengths
            if length
        ]
    check_prompt(Prompt(max(bodies, key=lambda body: len(body.encode())), system))
    sample = "\n".join(body[:1000] for body in bodies[:100])[:_SAMPLED_CHARACTERS]
    tokens_per_byte = count(sample) / len(sample.encode())
    likely, most = likely + count(opening), most + len(opening)
    sizes_bytes = (len(body.encode()) for body in bodies)
    return [PromptSize(likely + round(size * tokens_per_byte), most + size) for size in sizes_bytes]
