"""All that is known about one reply, as rows of text for the inspector and `tpsgui inspect`."""

import re

from tpsgui.measure.events import (
    Continuation,
    Detail,
    End,
    Event,
    Finish,
    Headers,
    Notice,
    Sent,
    Text,
    Usage,
)
from tpsgui.measure.gaps import gaps_of, median_gap_s, stalls_in
from tpsgui.measure.phases import server_timing_s
from tpsgui.measure.timeline import ToolCall
from tpsgui.model.redaction import REQUEST_ID_HEADER
from tpsgui.racing.snapshot import Snapshot
from tpsgui.text import formatting
from tpsgui.text.formatting import DASH, count, duration, rate
from tpsgui.text.phrases import counted, printable
from tpsgui.wording.call_text import indented_json
from tpsgui.wording.explanations import cost_source
from tpsgui.wording.lane_text import tokens_text

Rows = list[tuple[str, ...]]

EVENT_TITLES = (">Time, ms", ">Gap, ms", ">Tokens", "Event", "")

_RATE_LIMIT = re.compile(r"rate-?limit|retry-after")
_LONGEST_DETAIL = 500
_MOST_STALLS_LISTED = 8


def _headers(lane: Snapshot) -> dict[str, str]:
    return lane.tally.headers.headers if lane.tally.headers else {}


def request_id(headers: dict[str, str]) -> str:
    """By which the vendor can find the request in its own logs."""
    return ", ".join(value for name, value in headers.items() if REQUEST_ID_HEADER.search(name))


def reply_facts(lane: Snapshot) -> Rows:
    timeline, tally, figures = lane.timeline, lane.tally, lane.figures
    cost = timeline.cost
    counts = {
        "in": figures.input_tokens,
        "reasoning": figures.reasoning_tokens,
        "cached": tally.usage.cached_tokens if tally.usage else None,
    }
    known = [f"{count(number)} {name}" for name, number in counts.items() if number is not None]
    tokens = ", ".join([f"{tokens_text(lane)} out", *known] if figures.output_tokens else known)
    facts = {
        "Endpoint": timeline.endpoint
        or ("the simulated demo server" if timeline.simulated else ""),
        "Protocol": timeline.protocol,
        "Requested model": timeline.lane.sent_model,
        "Returned model": tally.detail.model,
        "Served by": tally.detail.upstream,
        "Request id": request_id(_headers(lane)),
        "Finish reason": tally.finish.reason if tally.finish else "",
        "Provider's tokens": tokens,
        "Standard tokens": f"{count(tally.text.total(), figures.standard_is_estimate)} streamed",
        "Cost": f"{formatting.cost(cost)} {cost_source(cost)}".lstrip(DASH + " "),
    }
    for number, call in enumerate(timeline.tool_calls(), start=1):
        facts[f"Tool call {number}"] = f"{_call_title(call, lane)} {call.arguments_json}".rstrip()
    if cost and cost.bill:
        facts["Per million tokens"] = formatting.price(cost.bill.price)
    limits = [(name, value) for name, value in _headers(lane).items() if _RATE_LIMIT.search(name)]
    return [*((name, value or "not reported") for name, value in facts.items()), *limits]


def timings(lane: Snapshot) -> Rows:
    """Ours beside the server's, which leave out the network."""
    figures, theirs = lane.figures, lane.tally.detail.timings
    ttft_s, total_s = figures.ttft_s, figures.total_s
    durations = {
        "load_s": ("Loading the model", None),
        "queue_s": ("Queueing", None),
        "prompt_s": ("Reading the prompt", None),
        "ttft_s": ("First token", ttft_s),
        "generation_s": ("Generating", total_s - ttft_s if total_s and ttft_s else None),
        "total_s": ("Total", total_s),
        "inter_token_s": ("Between tokens", figures.inter_token_s),
    }
    rows: Rows = [
        (title, duration(ours), duration(theirs.get(name)))
        for name, (title, ours) in durations.items()
        if ours is not None or name in theirs
    ]
    ours = rate(figures.tokens_per_s, figures.rate_is_estimate)
    return [
        *rows,
        *(
            (printable(name), DASH, duration(time_s))
            for name, time_s in server_timing_s(lane.tally).items()
        ),
        ("Std tokens/s", rate(figures.standard_tokens_per_s, figures.standard_is_estimate), DASH),
        ("Provider's tokens/s", ours, rate(theirs.get("tokens_per_s"))),
    ]


def _call_title(call: ToolCall, lane: Snapshot) -> str:
    is_whole = call.arguments is not None
    state = "complete" if is_whole and lane.tally.succeeded else "last piece"
    fault = ", not a valid JSON object" if lane.tally.end and not is_whole else ""
    return f"{call.name or 'name not saved'} ({state} at {duration(call.done_s)}{fault})"


def call_list(lane: Snapshot) -> str:
    """Each tool call with its time and indented arguments. Empty for a reply without any."""
    return "\n\n".join(
        f"Call {number}: {_call_title(call, lane)}\n{indented_json(call.arguments_json)}".rstrip()
        for number, call in enumerate(lane.timeline.tool_calls(), start=1)
    )


def header_rows(lane: Snapshot) -> Rows:
    status = lane.tally.headers
    return [
        ("HTTP status", str(status.status) if status else DASH),
        *sorted(_headers(lane).items()),
    ]


def gap_summary(lane: Snapshot) -> str:
    text = lane.tally.text
    if not (gaps := gaps_of(text)):
        return "Fewer than two pieces of text arrived, so there are no gaps to measure."
    stalls = stalls_in(gaps)
    listed = ", ".join(
        f"{duration(stall.length_s)} at {duration(stall.from_s)}"
        for stall in stalls[:_MOST_STALLS_LISTED]
    )
    return (
        f"{len(text):,} pieces of text arrived, "
        f"holding {text.total() / len(text):.1f} standard tokens each on average. "
        f"Median gap {duration(median_gap_s(gaps))}, longest {duration(text.longest_gap_s)}. "
        + (f"{counted(len(stalls), 'stall')}: {listed}." if stalls else "No stalls.")
    )


def _describe(event: Event) -> tuple[str, str]:
    match event:
        case Text():
            return event.phase.replace("_", " "), repr(
                event.text
            ) if event.text else f"{event.characters} characters"
        case Sent():
            return "request sent", event.started_at
        case Headers():
            return "headers", f"HTTP {event.status}"
        case Usage():
            return "usage", event.raw_json
        case Detail():
            timed = (f"{name} {value:g}" for name, value in event.timings.items())
            hidden = "hidden reasoning" if event.hidden_reasoning else ""
            return "detail", ", ".join(filter(None, (event.model, event.upstream, hidden, *timed)))
        case Finish():
            return "finish", event.reason
        case Continuation():
            return "to send back", f"{' '.join(event.call_ids)} {event.state_json}"
        case Notice():
            return "notice", f"{event.code} {event.detail}"
        case End():
            return "end", f"{event.status} {event.cause or ''}"
    return "</think>", "the text until here was reasoning"


def event_row(events: list[Event], index: int) -> tuple[str, ...]:
    event = events[index]
    gap_ms = 1000 * (event.at_s - events[index - 1].at_s) if index else 0
    kind, detail = _describe(event)
    tokens = str(event.standard_tokens) if isinstance(event, Text) else ""
    gap = f"{gap_ms:,.1f}" if gap_ms > 0 else ""
    return f"{1000 * event.at_s:,.1f}", gap, tokens, kind, detail[:_LONGEST_DETAIL]
