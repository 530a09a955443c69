"""A lane's figures as they are worded on screen, each with its explanation."""

from dataclasses import dataclass

from tpsgui.measure.estimate import LengthBasis
from tpsgui.measure.figures import text_unit
from tpsgui.racing.ranking import READING_PACE, wait_feel
from tpsgui.racing.snapshot import Snapshot, State
from tpsgui.text import formatting
from tpsgui.text.formatting import DASH, duration
from tpsgui.wording.explanations import AMOUNTS, FIGURES, UNITS, WARNINGS, cost_source
from tpsgui.wording.lane_text import amount_text, speed_text, steps_text, tokens_text
from tpsgui.wording.standings_text import CALL_TIME_TITLE, TASK_TIME_TITLE, provider_count_text

_BASES: dict[LengthBasis, str] = {
    "own_replies": "this lane's earlier replies to this prompt",
    "other_replies": "other lanes' replies to this prompt",
    "cut_replies": "earlier replies that were cut off",
    "asked": "the length that the prompt asks for",
    "usual": "this lane's usual length",
    "general": "the length of replies in general",
}
_ABOUT_SUMMARY = (
    "The model sent only a summary of its reasoning. The summary is counted apart, because the "
    "speed covers only the answer."
)


@dataclass(frozen=True)
class Readout:
    title: str
    value: str
    detail: str
    explanation: str
    provisional: bool = False
    """Drawn faintly: still counting, or not a result."""


def _paragraphs(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def first_token(lane: Snapshot) -> Readout:
    ttft_s, answer_s = lane.figures.ttft_s, lane.figures.first_answer_s
    if lane.state is State.WAITING:
        return Readout("First token", duration(lane.now_s), "waiting", FIGURES["ttft_s"], True)
    if ttft_s is None:
        detail = "no text came" if lane.tally.end else ""
        return Readout("First token", DASH, detail, FIGURES["ttft_s"])
    if lane.earlier_steps:
        detail = f"in step {len(lane.steps)}"
        return Readout("First token", duration(ttft_s), detail, FIGURES["ttft_s"])
    if not lane.tally.reasoning:
        return Readout("First token", duration(ttft_s), wait_feel(ttft_s), FIGURES["ttft_s"])
    if answer_s is not None:
        detail = f"answer at {duration(answer_s)}"
    else:
        detail = "thinking" if lane.running else "no answer"
    about_answer = f"First answer: {duration(answer_s)}. {FIGURES['first_answer_s']}"
    return Readout(
        "First token", duration(ttft_s), detail, _paragraphs(FIGURES["ttft_s"], about_answer)
    )


def finish(lane: Snapshot) -> Readout:
    if task := lane.task:
        title = "So far" if lane.running else TASK_TIME_TITLE if task.finished else "Ended at"
        detail = f"step {len(task.steps)}" if lane.running else steps_text(task)
        about = _paragraphs(FIGURES["task_s"], "The lane's other figures are of its latest step.")
        return Readout(title, duration(task.time_s), detail, about, not task.finished)
    if lane.tally.end and not lane.tally.succeeded:
        title = "Stopped at" if lane.state is State.STOPPED else "Failed at"
        value = duration(lane.now_s if lane.tally.sent else None)
        return Readout(title, value, "", "From sending the request until it ended early.")
    if lane.tally.end or lane.tally.finish:
        if done_s := lane.figures.call_done_s:
            return Readout(CALL_TIME_TITLE, duration(done_s), "", FIGURES["call_done_s"])
        return Readout("Total time", duration(lane.figures.total_s), "", FIGURES["total_s"])
    if (estimate := lane.estimate) is None:
        detail = ""
        if lane.running:
            detail = "no text arriving" if lane.state is State.STALLED else "no speed yet"
            detail = "calling a tool" if lane.tally.calls else detail
        return Readout("Time left", DASH, detail, FIGURES["finish"])
    return Readout(
        "Time left",
        f"≈ {formatting.rough_duration(estimate.remaining_s)}",
        formatting.rough_range(estimate.soonest_s, estimate.latest_s),
        _paragraphs(FIGURES["finish"], f"The length is judged from {_BASES[estimate.basis]}."),
    )


def speed(lane: Snapshot) -> Readout:
    figures = lane.figures
    unit, meaning = UNITS[lane.unit]
    if lane.speed is None:
        code = next((code for code in ("buffered", "too_short") if code in figures.warnings), "")
        reason = WARNINGS[code][1] if code else "No text has streamed, so there is no speed."
        return Readout(unit, DASH, code.replace("_", " "), _paragraphs(meaning, reason), True)
    value = speed_text(lane)
    if lane.running:
        meaning += " While text arrives, this is the last second's speed."
        if lane.speed >= 10:  # a decimal that changes every frame cannot be read
            value = formatting.count(lane.speed, lane.speed_is_estimate)
    text = lane.tally.text
    words_per_unit = text.total("words") / max(1, text.total(text_unit(lane.unit)))
    words_per_s = lane.speed * words_per_unit if lane.running else figures.words_per_s or 0
    paces = words_per_s / READING_PACE["words"]
    multiple = f"{paces:.{0 if paces >= 10 else 1}f}×"
    ended_early = figures.status in ("error", "cancelled")
    more = {
        "Overall": figures.tokens_per_s if lane.unit != "tokens" else None,
        "While reasoning": figures.reasoning_tokens_per_s,
        "While answering": figures.answer_tokens_per_s if lane.tally.reasoning else None,
        "End to end, the wait included": figures.end_to_end_tokens_per_s,
    }
    estimate = figures.rate_is_estimate
    lines = [f"{name}: {formatting.rate(r, estimate)} tokens/s" for name, r in more.items() if r]
    if figures.inter_token_s:
        lines.append(f"Between tokens: {duration(figures.inter_token_s, estimate)}")
    if lines:
        lines.insert(0, "In the provider's own tokens")
    lines.append(f"Longest stall: {duration(figures.longest_stall_s)}")
    reading = f"This is {multiple} human reading pace, which the notch on the gauge marks."
    return Readout(
        unit,
        value,
        "while it ran" if ended_early else f"{multiple} reading",
        _paragraphs(meaning, reading, "\n".join(lines)),
        ended_early,
    )


def small_print(lane: Snapshot) -> list[Readout]:
    figures = lane.figures
    found = []
    if lane.amount is not None:
        counts = (
            f"By the provider's count: {formatting.count(figures.input_tokens)} tokens in, "
            f"{tokens_text(lane)} out, {formatting.count(figures.reasoning_tokens)} of reasoning."
        )
        noun = AMOUNTS[lane.unit]
        text = f"{amount_text(lane)} {noun.removesuffix('s') if lane.amount == 1 else noun}"
        if lane.earlier_steps:
            text += f" in step {len(lane.steps)}"
        meaning = FIGURES["output_tokens" if lane.unit == "tokens" else "amount"]
        about_summary = _ABOUT_SUMMARY if lane.summary_amount else ""
        found.append(Readout("", text, "", _paragraphs(meaning, about_summary, counts)))
    if summary := lane.summary_amount:
        found.append(Readout("", f"+ {summary:,} summary", "", _ABOUT_SUMMARY))
    if theirs := provider_count_text(lane):
        about = _paragraphs(FIGURES["output_tokens"], UNITS["tokens"][1])
        if lane.cost:  # which needs the room
            theirs = theirs.rpartition(" at ")[2]
        found.append(Readout("", f"(provider's: {theirs})", "", about))
    if lane.tally.end and (cost := lane.cost):
        whose = "The cost of all steps" if lane.task else "This reply's cost"
        found.append(Readout("", formatting.cost(cost), "", f"{whose}, {cost_source(cost)}."))
    if figures.connect_s is not None:
        text = f"connect {duration(figures.connect_s)}"
        found.append(Readout("", text, "", FIGURES["connect_s"]))
    return found


def spoken(lane: Snapshot) -> str:
    """The instruments, for a screen reader."""
    readouts = (first_token(lane), finish(lane), speed(lane), *small_print(lane))
    return ". ".join(f"{r.title} {r.value} {r.detail}".strip() for r in readouts)


def explained(lane: Snapshot) -> str:
    readouts = (speed(lane), first_token(lane), finish(lane))
    return _paragraphs(*(f"{r.title}: {r.value}\n{r.explanation}" for r in readouts))
