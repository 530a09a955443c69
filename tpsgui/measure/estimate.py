"""When a running reply will finish: remaining tokens over recent rate, as an 80% range.

Length is the unknown. It is spread around the best evidence there is, given that the reply is at
least as long as what has already arrived. Lengths are in standard tokens.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from statistics import NormalDist, fmean
from typing import Literal

from tpsgui.measure.arrivals import Arrivals
from tpsgui.measure.figures import recent_rate
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Evidence, Reply

LengthBasis = Literal["own_replies", "other_replies", "cut_replies", "asked", "usual", "general"]

SHORTEST_REMAINING_S = 0.1
_RATE_SPAN_S = 4.0
_NORMAL = NormalDist()
_QUANTILES = (0.1, 0.5, 0.9)
_RANGE_SCORE = _NORMAL.inv_cdf(_QUANTILES[-1])
_REPEAT_PEAK = 4.0
_OVERRUN_THAT_ENDS_A_PEAK = 0.2
_SCATTER_THAT_ENDS_A_PEAK = 0.1
_BEYOND_A_CUT = 1.5

_TOKENS_PER = {"token": 1, "word": 1.3, "line": 12, "sentence": 25, "paragraph": 110}
_NUMBER_WORDS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]
_ASKED_LENGTH = re.compile(
    rf"\b(\d{{1,3}}(?:,\d{{3}})?|\d{{4,6}}|{'|'.join(_NUMBER_WORDS)})[ -](?:short )?"
    rf"({'|'.join(_TOKENS_PER)})s?\b"
)
_INSTRUCTION_CHARACTERS = 500


@dataclass(frozen=True)
class Length:
    """A bell curve over the length's logarithm, with its own width on each side of the median."""

    median_tokens: float
    spread_below: float
    spread_above: float
    peak: float = 0.0
    """Draws the middle 80% of the lengths towards the median, and leaves the tails as they are."""

    def remaining(self, seen_tokens: float) -> list[float]:
        """The low, middle and high number of tokens still to come."""
        seen_tokens = max(1.0, seen_tokens)
        overrun = math.log(seen_tokens / self.median_tokens)
        # A reply past its guess discredits the guess.
        above = max(self.spread_above, min(1.0, 2 * overrun), overrun / 3)
        power = 1 + self.peak * min(1.0, max(0.0, 1 - overrun / _OVERRUN_THAT_ENDS_A_PEAK))

        def spread(side: float) -> float:
            return above if side > 0 else self.spread_below

        passed = _NORMAL.cdf(_bent(overrun / spread(overrun), 1 / power))
        scores = (_NORMAL.inv_cdf(passed + (1 - passed) * share) for share in _QUANTILES)
        return [
            self.median_tokens * math.exp(spread(score) * _bent(score, power)) - seen_tokens
            for score in scores
        ]


def _bent(score: float, power: float) -> float:
    if abs(score) >= _RANGE_SCORE:
        return score
    return math.copysign(_RANGE_SCORE * (abs(score) / _RANGE_SCORE) ** power, score)


# A reply can be a single line, but is seldom many times the usual length.
_ANY_ANSWER = Length(300, 1.5, 0.8)
_ANY_REASONING = Length(300, 1.0, 1.0)


@dataclass(frozen=True)
class FinishEstimate:
    soonest_s: float
    remaining_s: float
    latest_s: float
    remaining_tokens: float
    basis: LengthBasis


def merged_text(tally: Tally) -> Arrivals:
    """Without reasoning the text is the answer, whose bursts the figures have merged already."""
    return (tally.text if tally.reasoning else tally.answer).merged()


def reply_of(tally: Tally) -> Reply | None:
    """None unless the reply ran to its end or to a token limit: others tell nothing of length."""
    kind = tally.finish.kind if tally.finish else "complete"
    text = tally.answer or (tally.text if kind == "token_limit" else None)
    if not tally.succeeded or not text or kind == "filtered":
        return None
    merged, cut_at = text.merged(), (tally.prompt.max_tokens or 0) if kind != "complete" else None
    rate = None if merged.is_buffered() else merged.rate()
    answer_tokens = max(1, tally.answer.total())
    return Reply(answer_tokens, tally.reasoning.total(), merged.times_s[0], rate, cut_at)


def _if_repeated(reply: Reply, max_tokens: int | None) -> Reply | None:
    """The reply under today's limit. None if it was cut at a lower one, so its end is unknown."""
    if reply.cut_at_tokens is None or reply.cut_at_tokens == (max_tokens or 0):
        return reply
    if not max_tokens or max_tokens > reply.cut_at_tokens:
        return None
    total = round((reply.answer_tokens + reply.reasoning_tokens) * max_tokens / reply.cut_at_tokens)
    reasoning = min(total, reply.reasoning_tokens)
    return Reply(max(1, total - reasoning), reasoning, reply.first_answer_s, None, max_tokens)


def _repeated(replies: Sequence[Reply], max_tokens: int | None) -> list[Reply]:
    return [known for reply in replies if (known := _if_repeated(reply, max_tokens))]


def asked_tokens(prompt: str) -> float | None:
    """The length that a prompt asks for at its start or end, as in "about 300 words"."""
    ends = f"{prompt[:_INSTRUCTION_CHARACTERS]}\n{prompt[-_INSTRUCTION_CHARACTERS:]}"
    found = _ASKED_LENGTH.findall(ends.lower())
    if not found:
        return None
    number, unit = found[-1]
    count = _NUMBER_WORDS.index(number) + 1 if number.isalpha() else int(number.replace(",", ""))
    return count * _TOKENS_PER[unit] or None


def _length_from(lengths: Sequence[int], doubt: float) -> Length:
    """Replies to one prompt are often the very same text, and otherwise can differ widely."""
    logs = [math.log(max(1, length)) for length in lengths]
    middle = fmean(logs)
    scatter = math.sqrt(fmean([(log - middle) ** 2 for log in logs]))
    spread = math.hypot(scatter, doubt / len(logs) ** 0.25)
    agreement = max(0.0, 1 - scatter / _SCATTER_THAT_ENDS_A_PEAK)
    return Length(math.exp(middle), spread, spread, _REPEAT_PEAK * agreement)


def _answer_length(evidence: Evidence) -> tuple[Length, LengthBasis]:
    own, others = evidence.own_replies, evidence.other_replies
    if lengths := [reply.answer_tokens for reply in _repeated(own, evidence.max_tokens)]:
        return _length_from(lengths, 0.15), "own_replies"
    # Another server's own limit, or a cut before its answer began, says nothing of this answer.
    alike = [
        r for r in others if r.cut_at_tokens is None or (r.cut_at_tokens and r.answer_tokens > 1)
    ]
    if lengths := [reply.answer_tokens for reply in _repeated(alike, evidence.max_tokens)]:
        return _length_from(lengths, 0.5), "other_replies"
    guess, basis = _guessed_length(evidence)
    reached = max((reply.answer_tokens for reply in (*own, *others)), default=0)
    if _BEYOND_A_CUT * reached > guess.median_tokens:
        return Length(_BEYOND_A_CUT * reached, 0.25, 0.7), "cut_replies"
    return guess, basis


def _guessed_length(evidence: Evidence) -> tuple[Length, LengthBasis]:
    if evidence.asked_tokens:
        return Length(evidence.asked_tokens, 0.3, 0.3), "asked"
    if usual := evidence.usual_reply:
        # It may rest on a single reply to a quite different prompt, so it counts for half.
        median_tokens = math.sqrt(usual.answer_tokens * _ANY_ANSWER.median_tokens)
        return replace(_ANY_ANSWER, median_tokens=median_tokens), "usual"
    return _ANY_ANSWER, "general"


def _remaining_tokens(tally: Tally, evidence: Evidence, answer: Length) -> list[float]:
    remaining = answer.remaining(tally.answer.total())
    earlier = _repeated(evidence.own_replies, evidence.max_tokens)
    own = [reply.reasoning_tokens for reply in earlier if reply.reasoning_tokens]
    if (tally.reasoning or own) and not tally.answer:
        reasoning = _length_from(own, 0.3) if own else _ANY_REASONING
        thinking = reasoning.remaining(tally.reasoning.total())
        remaining = [sum(pair) for pair in zip(remaining, thinking, strict=True)]
    if evidence.max_tokens:
        # The limit counts the provider's tokens, and a reply that met it shows how many of ours.
        cut = [r.answer_tokens + r.reasoning_tokens for r in earlier if r.cut_at_tokens]
        most, written = max(cut, default=0), tally.text.total()
        ceiling = max(1, (most if most > written else evidence.max_tokens) - written)
        remaining = [min(tokens, ceiling) for tokens in remaining]
    return remaining


def _rates(recent: float, doubt: float, evidence: Evidence) -> tuple[float, float, float]:
    """The fast, likely and slow rate for the rest of the reply.

    An earlier reply to this prompt has seen the text that is still to come, stalls included. So its
    rate is the likely one, unless today's differs by more than chance explains.
    """
    before = evidence.own_replies[-1].tokens_per_s if evidence.own_replies else None
    if before is None or before <= 0:
        before = recent
    trust = 1 / (1 + (math.log(recent / before) / (2 * doubt)) ** 4)
    likely = recent + trust * (before - recent)
    return max(before, recent * (1 + doubt)), likely, min(before, recent / (1 + doubt))


def finish_estimate(tally: Tally, now_s: float, evidence: Evidence) -> FinishEstimate | None:
    """None once the text has ended, and until there is a rate to go by."""
    if tally.sent is None or tally.end or tally.finish:
        return None
    earlier = evidence.own_replies[-1] if evidence.own_replies else evidence.usual_reply
    rate = recent_rate(tally, now_s, "standard_tokens", _RATE_SPAN_S)
    wait_s, rate_doubt = 0.0, 0.02 + 0.5 / math.sqrt(max(1, len(merged_text(tally))))
    if rate is None and earlier:
        rate = earlier.tokens_per_s
        wait_s = 0.0 if tally.text else max(0.0, earlier.first_answer_s - now_s)
    if not rate:
        return None
    answer, basis = _answer_length(evidence)
    remaining = _remaining_tokens(tally, evidence, answer)
    soonest_s, remaining_s, latest_s = (
        max(SHORTEST_REMAINING_S, wait_s + tokens / tokens_per_s)
        for tokens, tokens_per_s in zip(remaining, _rates(rate, rate_doubt, evidence), strict=True)
    )
    return FinishEstimate(soonest_s, remaining_s, latest_s, remaining[1], basis)
