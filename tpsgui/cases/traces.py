"""Traces, which record when requests came and how long they were, and the units that they use."""

import re
from typing import Literal, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from tpsgui.cases.exports import FIRST_CLOCK_S, Envelope, moment
from tpsgui.cases.replies import TokenCounts
from tpsgui.cases.rows import Fields, Unusable, plain_number, unpacked
from tpsgui.prompts.case import USUAL_BLOCK_TOKENS, Lengths
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_TOKENS

TimeUnit = Literal["s", "ms"]
UNIX_EPOCH_IN_DAYS = 25_569

_MOST_RATE_IN_MILLISECONDS, _LEAST_RATE_OF_SECONDS = 50, 500
"""Of a trace that is read in milliseconds. Between the two, either unit is believable."""
_BLOCK_SIZES = (USUAL_BLOCK_TOKENS, 16, 32, 64, 128, 256, 1024, 2048, 4096, 8, 4, 1)


class TraceLayout(NamedTuple):
    input_field: str
    output_field: str
    is_in_seconds: bool


TRACES = (
    TraceLayout("input_length", "output_length", False),  # Mooncake, Bailian
    TraceLayout("contexttokens", "generatedtokens", True),  # Azure
    TraceLayout("request tokens", "response tokens", True),  # BurstGPT
)


class UnknownUnit(UserError):
    """The user can give one of `choices` for this key of the plan's workload."""

    def __init__(self, question: str, key: str, choices: dict[str, str | int]) -> None:
        given = " or ".join(msgspec.json.encode(each).decode() for each in choices.values())
        super().__init__(
            f"{question} Set {key} = {given} under [workload], "
            f"or give `tpsgui traffic` --{key.replace('_', '-')}."
        )
        self.question, self.key, self.choices = question, key, choices


def _tokens(fields: Fields, name: str) -> int | None:
    if (value := fields.take(name)) is None and name not in fields:
        return None
    number = plain_number(name, value)
    if number > MAX_TOKENS:
        raise UserError(f'"{name}" is {number:,.0f}, over the limit of {MAX_TOKENS:,} tokens.')
    # Where a point separates thousands, 1.000 is not one.
    if not number.is_integer() or re.search(r"\.\d{3}$", str(value).strip()):
        raise UserError(f'"{name}" must be a whole number without separators, not {value!r}.')
    if not number:
        raise Unusable("A length of 0 tokens marks a request that failed.", "that failed")
    return int(number)


def read_trace_row(fields: Fields, layout: TraceLayout, envelope: Envelope) -> Lengths | None:
    """Fills in the envelope. None unless the row gives both lengths."""
    if (stamp := fields.take("timestamp")) is not None:
        if not (found := moment(stamp)):
            raise UserError(
                f"The timestamp {str(stamp)[:40]!r} is neither a plain number from 0 nor like "
                "2026-03-02 09:00:00.5."
            )
        envelope.at_s, envelope.utc_offset_s = found
        is_known = layout.is_in_seconds or "parent_chat_id" in fields
        envelope.lacks_time_unit = not is_known and found[0] < FIRST_CLOCK_S
    if (parent := str(fields.take("parent_chat_id"))) not in ("None", "", "-1"):
        envelope.trace = parent
    input_tokens, output_tokens = (
        _tokens(fields, layout.input_field),
        _tokens(fields, layout.output_field),
    )
    envelope.counts = TokenCounts(input_tokens, output_tokens)
    try:
        ids = msgspec.convert(
            unpacked(fields.take("hash_ids") or []), tuple[int, ...], strict=False
        )
    except msgspec.ValidationError:
        raise UserError('"hash_ids" must be a list of whole numbers.') from None
    return Lengths(input_tokens, output_tokens, ids) if input_tokens and output_tokens else None


def are_spreadsheet_days(stamps: NDArray[np.float64]) -> bool:
    """A date that lost its format counts days from 1900. A trace's times start near 0."""
    is_this_century = bool(stamps.min() > 40_000 and stamps.max() < 60_000)
    return is_this_century and bool(
        np.ptp(stamps) < 100 and (stamps * 1000 % 1 > 1e-6).mean() > 0.5
    )


def time_unit_of(stamps: NDArray[np.float64]) -> TimeUnit:
    """Mooncake's traces count whole milliseconds, and others in its layout count seconds."""
    if not (span := float(np.ptp(stamps))):
        return "ms"
    rate = 1000 * (len(stamps) - 1) / span
    are_whole = bool((stamps == stamps.round()).all())
    if are_whole and rate <= _MOST_RATE_IN_MILLISECONDS:
        return "ms"
    if rate >= (_LEAST_RATE_OF_SECONDS if are_whole else _MOST_RATE_IN_MILLISECONDS):
        return "s"
    raise UnknownUnit(
        f"Are the file's times in seconds or in milliseconds? It would have {rate / 1000:,.3g} "
        f"or {rate:,.3g} requests a second.",
        "time_unit",
        {"Seconds": "s", "Milliseconds": "ms"},
    )


def block_tokens_of(input_tokens: NDArray[np.int64], blocks: NDArray[np.int64]) -> int:
    """The size at which the rows' blocks, with or without a last partial one, cover their input."""
    for size in _BLOCK_SIZES:
        if (np.abs(input_tokens - blocks * size) < size).mean() >= 0.9:
            return size
    usual = round(float(np.median(input_tokens / blocks)))
    if (np.abs(input_tokens - blocks * usual) < usual).mean() >= 0.9 and len(blocks) >= 20:
        return usual
    raise UnknownUnit(
        'How many tokens does each of the trace\'s "hash_ids" stand for? Its lengths do not show.',
        "block_tokens",
        {f"{size} tokens": size for size in (16, 64, 256, 512)},
    )
