"""Every figure of one reply. docs/figures.md defines them; unknown is None, never 0."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from tpsgui.measure.arrivals import Arrivals, TextUnit
from tpsgui.measure.delays import is_large_part, load_s
from tpsgui.measure.events import Status, Usage
from tpsgui.measure.lumps import lumps_of
from tpsgui.measure.tally import Tally

Unit = Literal["tokens"] | TextUnit

FORMULA_VERSION = 3
"""Raise it with any change to a result, so that cached figures are worked out again."""

FEWEST_TOKENS_FOR_A_RATE = 20
MISMATCH_RATIO = 1.6
MISMATCH_SLACK_TOKENS = 12
SHORTFALLS = ("prompt_truncated", "cut_short")
"""Warnings that the lane did less work than was asked of it, which flatters its times."""
HIT_CEILING = "hit_ceiling"
"""The warning that we cut the reply to keep within a spending cap. It is no fault of the lane's."""

_CALL_MARKUP_TOKENS = 50  # vendors count the markup around a call, and do not send it
_PROMPT_SLACK_TOKENS = 50
_ENDS_IN_CALLS = re.compile(r"tool_(calls?|use)|function_call", re.IGNORECASE)


@dataclass(frozen=True, slots=True)  # a benchmark holds one for each request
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
    call_done_s: float | None = None
    """When the last tool call was complete. None for a reply without one."""
    cached_tokens: int | None = None
    cache_write_tokens: int | None = None
    billed_input_tokens: int | None = None
    """What a price applies to. Without a count from the provider, the standard tokens sent."""
    billed_output_tokens: int | None = None

    @property
    def shortfalls(self) -> tuple[str, ...]:
        return tuple(code for code in self.warnings if code in SHORTFALLS)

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
    """The text that the rate covers, with bursts merged."""
    in_window: int | None
    mismatch: bool


def _far_more(counted: int, standard_tokens: int) -> bool:
    """Tokenizers differ by a third or so. A count beyond that is of other text."""
    return counted > MISMATCH_RATIO * standard_tokens + MISMATCH_SLACK_TOKENS


def _far_fewer(counted: int, standard_tokens: int, tally: Tally) -> bool:
    return counted < (0.6 if tally.vocabulary else 0.5) * standard_tokens - MISMATCH_SLACK_TOKENS


def _final_output_count(tally: Tally) -> int | None:
    usage = tally.usage
    if usage is None or tally.end is None:
        return None
    if tally.text and (not usage.output_tokens or usage.at_s < tally.text.times_s[-1]):
        return None  # a placeholder, or a running total that later text has outdated
    if _far_fewer(usage.output_tokens or 0, tally.answer.total(), tally):
        return None  # such as the count of the last chunk alone
    return usage.output_tokens


def _counts(tally: Tally) -> _Counts:
    output = _final_output_count(tally)
    claimed = tally.usage.reasoning_tokens if tally.usage else None
    thought = bool(tally.reasoning) or tally.detail.hidden_reasoning
    believable = output is not None and (claimed or 0) <= output and (claimed or not thought)
    reasoning = claimed if believable else None
    markup = _CALL_MARKUP_TOKENS * len(tally.calls)
    # A summary is known by its size too, whatever the model is called.
    if reasoning:
        abridged = _far_more(reasoning, tally.reasoning.total())
    else:
        abridged = _far_more((output or 0) - markup, tally.text.total())
    streamed_in_full = bool(tally.reasoning) and not (tally.summarised or abridged)
    unseen = not streamed_in_full and (thought or bool(claimed))
    window = (tally.text if streamed_in_full else tally.answer).merged()
    in_window = output
    if unseen:
        in_window = None if output is None or reasoning is None else (output - reasoning or None)
    mismatch = in_window is not None and (
        _far_more(in_window - markup, window.total())
        or _far_fewer(in_window, window.total(), tally)
    )
    # Markup would inflate a speed, and so would calls that an earlier release did not decode.
    padded = _far_more(in_window or 0, window.total()) and not why_no_rate(window)
    lost_calls = not tally.calls and tally.finish and _ENDS_IN_CALLS.fullmatch(tally.finish.reason)
    usable = not (mismatch or padded or lost_calls)
    return _Counts(output, reasoning, unseen, window, in_window if usable else None, mismatch)


def why_no_rate(arrivals: Arrivals) -> Literal["too_short", "buffered"] | None:
    if arrivals.total() < FEWEST_TOKENS_FOR_A_RATE:
        return "too_short"
    return "buffered" if arrivals.is_buffered() else None


def _rate_of(arrivals: Arrivals, count: float) -> float | None:
    return None if why_no_rate(arrivals) else arrivals.rate_of(count) or None


def _phase_rates(tally: Tally, counts: _Counts, count: int) -> tuple[float | None, float | None]:
    answer = tally.answer.merged()
    if counts.window is answer:
        return None, _rate_of(answer, count)
    reasoning = count * tally.reasoning.total() / max(1, tally.text.total())
    if counts.in_window and counts.reasoning and counts.reasoning < count:
        reasoning = counts.reasoning
    return _rate_of(tally.reasoning.merged(), reasoning), _rate_of(answer, count - reasoning)


def _prompt_truncated(tally: Tally) -> bool:
    read = tally.usage.input_tokens if tally.usage and tally.end else None
    return bool(read and _far_fewer(read + _PROMPT_SLACK_TOKENS, tally.prompt_tokens, tally))


def _cut_short(tally: Tally, counts: _Counts) -> bool:
    limit = tally.prompt.max_tokens
    if not (limit and tally.end and tally.finish and tally.finish.kind == "token_limit"):
        return False
    if counts.output is not None:  # the limit is in the provider's tokens too
        return max(counts.output, tally.text.total()) < 0.8 * limit - MISMATCH_SLACK_TOKENS
    # Reasoning that nobody counted may have used up the limit.
    return (
        bool(tally.answer) and not counts.reasoning_unseen and _far_more(limit, tally.text.total())
    )


def hit_ceiling(tally: Tally) -> bool:
    if not (tally.finish and tally.finish.kind == "token_limit"):
        return False
    was_closed = any(notice.code == HIT_CEILING for notice in tally.notices)
    return was_closed or (tally.has_ceiling and not _cut_short(tally, _counts(tally)))


def _limit_ignored(tally: Tally, counts: _Counts) -> bool:
    """Only the answer is held to the limit, since some vendors leave reasoning out of theirs."""
    limit, answered = tally.prompt.max_tokens, tally.answer.total()
    if not limit:
        return False
    counted = counts.in_window if counts.window is tally.answer.merged() else None
    if counted is None:
        return _far_more(answered, limit)
    return counted > 1.25 * limit + MISMATCH_SLACK_TOKENS and answered > limit


def _effort_ignored(tally: Tally) -> bool:
    """With thinking off, templates still write an empty block, which is counted as a few tokens."""
    counted = tally.usage.reasoning_tokens if tally.usage else None
    thought = tally.reasoning.total("words") > 2 or (counted or 0) > MISMATCH_SLACK_TOKENS
    return tally.effort == "off" and thought


def _warnings(tally: Tally, counts: _Counts) -> tuple[str, ...]:
    """Doubts about the text wait for its end, since more text may settle them."""
    no_rate = why_no_rate(counts.window) if tally.text and tally.end else None
    finish = tally.finish.kind if tally.finish else None
    we_cut = hit_ceiling(tally)
    applies = {
        "prompt_truncated": _prompt_truncated(tally),
        "cut_short": not (tally.has_ceiling or we_cut) and _cut_short(tally, counts),
        "limit_ignored": not tally.has_ceiling and _limit_ignored(tally, counts),
        "effort_ignored": _effort_ignored(tally),
        "buffered": no_rate == "buffered" or (tally.end and lumps_of(tally.text)),
        "cold_start": tally.text and is_large_part(load_s(tally), tally.text.times_s[-1]),
        "too_short": no_rate == "too_short" and (tally.succeeded or counts.window),
        "count_mismatch": counts.mismatch and tally.text,
        "estimated_tokens": tally.end
        and tally.text
        and (counts.output is None or (counts.window and counts.in_window is None)),
        "hidden_reasoning": counts.reasoning_unseen,
        "hit_token_limit": finish == "token_limit" and not we_cut,
        HIT_CEILING: we_cut,
        "filtered": finish == "filtered",
        "no_answer": tally.succeeded and not (tally.answer or we_cut),
        "cached_prompt": tally.usage and tally.usage.cached_tokens and not tally.prompt.cache,
    }
    codes = [code for code, holds in applies.items() if holds]
    return tuple(dict.fromkeys(codes + [notice.code for notice in tally.notices]))


def figures_of(tally: Tally) -> Figures:
    if known := tally.figures:
        later = [notice.code for notice in tally.notices if notice.code not in known.warnings]
        return replace(known, warnings=(*known.warnings, *later)) if later else known
    counts = _counts(tally)
    window, text, answer = counts.window, tally.text, tally.answer.merged()
    count = counts.in_window or window.total()
    has_rate = why_no_rate(window) is None
    reasoning_rate, answer_rate = _phase_rates(tally, counts, count)
    estimated_output = max(1, text.total()) if text else None
    output_tokens = estimated_output if counts.output is None else counts.output
    usage = tally.usage or Usage(0.0, "")
    return Figures(
        status=tally.end.status if tally.end else None,
        connect_s=tally.sent.connect_s if tally.sent else None,
        ttft_s=text.times_s[0] if text else None,
        first_answer_s=answer.times_s[0] if answer else None,
        total_s=text.times_s[-1] if text else None,
        input_tokens=usage.input_tokens or None,
        output_tokens=output_tokens,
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
        call_done_s=tally.call_done_s,
        cached_tokens=usage.cached_tokens,
        cache_write_tokens=usage.cache_write_tokens,
        billed_input_tokens=usage.billed_input_tokens or usage.input_tokens or tally.prompt_tokens,
        billed_output_tokens=usage.billed_output_tokens or output_tokens,
    )


def text_unit(unit: Unit) -> TextUnit:
    """What stands in for the provider's tokens until their count is in."""
    return "standard_tokens" if unit == "tokens" else unit


def recent_rate(tally: Tally, now_s: float, unit: Unit, span_s: float = 1.0) -> float | None:
    """The speed at this moment. The provider's count is not in yet, so tokens are standard."""
    # Reasoning may yet turn out to be a summary, so the answer is timed alone once it can be.
    answering = tally.answer.total() >= FEWEST_TOKENS_FOR_A_RATE or tally.summarised
    measured = (tally.answer if answering or not tally.reasoning else tally.text).merged()
    return None if measured.is_buffered() else measured.recent_rate(now_s, span_s, text_unit(unit))
