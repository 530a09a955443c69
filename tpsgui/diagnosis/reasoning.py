"""Reasoning before the answer, streamed or only billed."""

from dataclasses import dataclass
from statistics import median, median_low

from tpsgui.diagnosis.probes import Reading, end_s, wait_s
from tpsgui.diagnosis.verdict import CauseCheck, standing_of
from tpsgui.measure.delays import is_large_part
from tpsgui.measure.lumps import lumps_of


@dataclass(frozen=True)
class ReasoningCheck(CauseCheck):
    cause = "reasoning"
    tokens: int = 0
    is_hidden: bool = False
    times_s: tuple[float, ...] = ()
    """In each try."""


def _hidden_tokens(reading: Reading) -> int:
    figures, tally = reading.sample.figures, reading.tally
    if tally.reasoning:
        return 0  # a summary covers the time of what it stands for
    is_unreported = {"count_mismatch", "hidden_reasoning"} & set(figures.warnings)
    unseen = (figures.output_tokens or 0) - tally.text.total() if is_unreported else 0
    return figures.reasoning_tokens or max(0, unseen)


def reasoning_tokens(reading: Reading) -> int:
    counted = reading.sample.figures.reasoning_tokens
    return counted or reading.tally.reasoning.total() or _hidden_tokens(reading)


def _writing_s(reading: Reading, tokens: int, tokens_per_s: float | None) -> float:
    """Without a speed, their share of the whole reply's time is all that can be said."""
    sample = reading.sample
    if speed := sample.figures.tokens_per_s or tokens_per_s:
        return tokens / speed
    return end_s(sample) * tokens / max(1, tokens, sample.figures.output_tokens or 0)


def hidden_s(reading: Reading, tokens_per_s: float | None) -> float:
    """How much of the wait for the first token went on reasoning that was never sent."""
    time_s = _writing_s(reading, _hidden_tokens(reading), tokens_per_s)
    return min(time_s, wait_s(reading.sample))


def _reasoning_s(reading: Reading, tokens_per_s: float | None) -> float:
    sample = reading.sample
    if not reading.tally.reasoning:
        return hidden_s(reading, tokens_per_s)
    if lumps_of(reading.tally.text):
        return _writing_s(reading, reasoning_tokens(reading), tokens_per_s)
    return (sample.figures.first_answer_s or end_s(sample)) - wait_s(sample)


def check_reasoning(
    tries: list[Reading], tokens_per_s: float | None, total_s: float
) -> ReasoningCheck:
    tokens = median_low(map(reasoning_tokens, tries))
    is_hidden = not any(each.tally.reasoning for each in tries)
    is_counted = not any(each.sample.figures.count_is_estimate for each in tries)
    if is_hidden and not tokens and not is_counted:
        return ReasoningCheck()
    time_s = median(times_s := tuple(_reasoning_s(each, tokens_per_s) for each in tries))
    is_reported = not is_hidden or any(each.sample.figures.reasoning_tokens for each in tries)
    standing = standing_of(is_large_part(time_s, total_s), is_reported and bool(tokens_per_s))
    return ReasoningCheck(standing, time_s, tokens, is_hidden, times_s)
