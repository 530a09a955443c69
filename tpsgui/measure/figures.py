"""Every figure of one reply. docs/figures.md defines them; unknown is None, never 0."""

from dataclasses import dataclass
from typing import Literal

from tpsgui.measure.arrivals import Arrivals, TextUnit
from tpsgui.measure.events import Status, Usage
from tpsgui.measure.tally import Tally

Unit = Literal["tokens"] | TextUnit

FORMULA_VERSION = 1
"""Raise it with any change to a result, so that cached figures are worked out again."""

FEWEST_TOKENS_FOR_A_RATE = 20
MISMATCH_RATIO = 1.6
MISMATCH_SLACK_TOKENS = 12


@dataclass(frozen=True)
class Figures:
    status: Status | None
    """None while the request runs."""
    connect_s: float | None
    ttft_s: float | None
    first_answer_s: float | None
    total_s: float | None
    input_tokens: int | None
    output_tokens: int | None
    reasoning_tokens: int | None
    tokens_per_s: float | None
    standard_tokens_per_s: float | None
    words_per_s: float | None
    characters_per_s: float | None
    reasoning_tokens_per_s: float | None
    answer_tokens_per_s: float | None
    answer_standard_tokens_per_s: float | None
    first_answer_standard_tokens: int
    longest_stall_s: float | None
    count_is_estimate: bool
    rate_is_estimate: bool
    standard_is_estimate: bool
    warnings: tuple[str, ...]

    @property
    def end_to_end_tokens_per_s(self) -> float | None:
        return self.output_tokens / self.total_s if self.output_tokens and self.total_s else None

    @property
    def inter_token_s(self) -> float | None:
        return 1 / self.tokens_per_s if self.tokens_per_s else None

    def rate(self, unit: Unit) -> float | None:
        return {
            "tokens": self.tokens_per_s,
            "standard_tokens": self.standard_tokens_per_s,
            "words": self.words_per_s,
            "characters": self.characters_per_s,
        }[unit]

    def is_estimate(self, unit: Unit) -> bool:
        """Whether the rate in this unit rests on an estimated count."""
        if unit == "tokens":
            return self.rate_is_estimate
        return unit == "standard_tokens" and self.standard_is_estimate


@dataclass(frozen=True)
class _Counts:
    """The provider's counts, as far as they can be believed."""

    output: int | None
    reasoning: int | None
    reasoning_unseen: bool
    window: Arrivals
    """The text that the rate covers."""
    in_window: int | None
    mismatch: bool


def _final_output_count(tally: Tally) -> int | None:
    usage = tally.usage
    if usage is None or tally.end is None:
        return None
    if tally.text and (not usage.output_tokens or usage.at_s < tally.text.times_s[-1]):
        return None  # a placeholder, or a running total that later text has outdated
    return usage.output_tokens


def _counts(tally: Tally) -> _Counts:
    output = _final_output_count(tally)
    claimed = tally.usage.reasoning_tokens if tally.usage else None
    thought = bool(tally.reasoning) or tally.detail.hidden_reasoning
    believable = output is not None and (claimed or 0) <= output and (claimed or not thought)
    reasoning = claimed if believable else None

    streamed_in_full = bool(tally.reasoning) and not tally.summarised
    unseen = not streamed_in_full and (thought or bool(claimed))
    window = tally.text if streamed_in_full else tally.answer
    in_window = output
    if unseen:
        in_window = None if output is None or reasoning is None else (output - reasoning or None)
    mismatch = (in_window or 0) > MISMATCH_RATIO * window.total() + MISMATCH_SLACK_TOKENS
    return _Counts(output, reasoning, unseen, window, None if mismatch else in_window, mismatch)


def why_no_rate(arrivals: Arrivals) -> Literal["too_short", "buffered"] | None:
    if arrivals.total() < FEWEST_TOKENS_FOR_A_RATE:
        return "too_short"
    return "buffered" if arrivals.is_buffered() else None


def _rate_of(arrivals: Arrivals, count: float) -> float | None:
    return None if why_no_rate(arrivals) else arrivals.rate_of(count) or None


def _phase_rates(tally: Tally, counts: _Counts, count: int) -> tuple[float | None, float | None]:
    if counts.window is tally.answer:
        return None, _rate_of(tally.answer, count)
    reasoning = count * tally.reasoning.total() / max(1, tally.text.total())
    if counts.in_window and counts.reasoning and counts.reasoning < count:
        reasoning = counts.reasoning
    return _rate_of(tally.reasoning, reasoning), _rate_of(tally.answer, count - reasoning)


def _warnings(tally: Tally, counts: _Counts) -> tuple[str, ...]:
    """Doubts about the text wait for its end, since more text may settle them."""
    no_rate = why_no_rate(counts.window) if tally.text and tally.end else None
    finish = tally.finish.kind if tally.finish else None
    applies = {
        "buffered": no_rate == "buffered",
        "too_short": no_rate == "too_short" and (tally.succeeded or counts.window),
        "count_mismatch": counts.mismatch and tally.text,
        "estimated_tokens": tally.end
        and tally.text
        and (counts.output is None or (counts.window and counts.in_window is None)),
        "hidden_reasoning": counts.reasoning_unseen,
        "hit_token_limit": finish == "token_limit",
        "filtered": finish == "filtered",
        "no_answer": tally.succeeded and not tally.answer,
        "cached_prompt": tally.usage and tally.usage.cached_tokens,
    }
    codes = [code for code, holds in applies.items() if holds]
    return tuple(dict.fromkeys(codes + [notice.code for notice in tally.notices]))


def figures_of(tally: Tally) -> Figures:
    counts = _counts(tally)
    window, text, answer = counts.window, tally.text, tally.answer
    count = counts.in_window or window.total()
    has_rate = why_no_rate(window) is None
    reasoning_rate, answer_rate = _phase_rates(tally, counts, count)
    estimated_output = max(1, text.total()) if text else None
    return Figures(
        status=tally.end.status if tally.end else None,
        connect_s=tally.sent.connect_s if tally.sent else None,
        ttft_s=text.times_s[0] if text else None,
        first_answer_s=answer.times_s[0] if answer else None,
        total_s=text.times_s[-1] if text else None,
        input_tokens=(tally.usage or Usage(0.0, "")).input_tokens or None,
        output_tokens=estimated_output if counts.output is None else counts.output,
        reasoning_tokens=counts.reasoning,
        tokens_per_s=_rate_of(window, count),
        standard_tokens_per_s=window.rate() if has_rate else None,
        words_per_s=window.rate("words") if has_rate else None,
        characters_per_s=window.rate("characters") if has_rate else None,
        reasoning_tokens_per_s=reasoning_rate,
        answer_tokens_per_s=answer_rate,
        answer_standard_tokens_per_s=_rate_of(answer, answer.total()),
        first_answer_standard_tokens=answer.totals["standard_tokens"][0] if answer else 0,
        longest_stall_s=text.longest_gap_s if len(text) > 1 else None,
        count_is_estimate=counts.output is None,
        rate_is_estimate=counts.in_window is None,
        standard_is_estimate=not tally.vocabulary,
        warnings=_warnings(tally, counts),
    )


def text_unit(unit: Unit) -> TextUnit:
    """What stands in for the provider's tokens until their count is in."""
    return "standard_tokens" if unit == "tokens" else unit


def recent_rate(tally: Tally, now_s: float, unit: Unit, span_s: float = 1.0) -> float | None:
    """The speed at this moment. The provider's count is not in yet, so tokens are standard."""
    measured = tally.answer if tally.summarised or not tally.reasoning else tally.text
    return measured.recent_rate(now_s, span_s, text_unit(unit))
