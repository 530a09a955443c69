"""What a log holds, and what a run draws from it."""

from datetime import datetime

from tpsgui.cases.log import RequestLog
from tpsgui.model.plan import Workload
from tpsgui.prompts.traffic import Traffic
from tpsgui.text.formatting import request_rate, rough_duration
from tpsgui.text.phrases import counted, listed


def file_names(workload: Workload) -> str:
    names = workload.file_names
    return listed(names) if len(names) <= 3 else f"{names[0]} and {len(names) - 1} more"


def omission_counts(log: RequestLog) -> list[str]:
    """The commonest first."""
    return [f"{count:,} {why}" for why, count in log.notes.omissions.most_common()]


def requests_text(traffic: Traffic) -> str:
    """With their conversations, if any has more than one turn."""
    requests = counted(traffic.requests, "request")
    if traffic.conversations < traffic.requests:
        requests += f" in {counted(traffic.conversations, 'conversation')}"
    return requests


def traffic_facts(log: RequestLog) -> dict[str, str]:
    """By their titles. What the log does not say is left out."""
    traffic, average = log.traffic, log.traffic.average
    facts = {
        "Export of": log.tool,
        "Requests": _requests(traffic.requests, traffic.conversations),
        "Left out": ", ".join(omission_counts(log)),
        "Time": _period(traffic),
    }
    if traffic.peak_rate:
        facts["Busiest minute"] = f"{request_rate(traffic.peak_rate)} requests a second"
    if traffic.monthly_requests:
        facts["At this pace"] = f"{counted(traffic.monthly_requests, 'request')} a month"
    facts["Input tokens"] = _tokens(traffic, traffic.input_tokens, average.input_tokens)
    if traffic.output_tokens and average.output_tokens:
        facts["Output tokens"] = _tokens(traffic, traffic.output_tokens, average.output_tokens)
    facts["Repeated"] = f"{traffic.repeated_share:.0%} of the input, which a cache could hold"
    return {title: fact for title, fact in facts.items() if fact}


def _tokens(traffic: Traffic, total: int, average: float) -> str:
    if traffic.left_out and round(total / traffic.requests) != round(average):
        return f"{total:,}; with the calls that were left out, {average:,.0f} a request"
    return f"{total:,}, or {average:,.0f} a request"


def _requests(requests: int, conversations: int) -> str:
    if conversations == requests:
        return f"{requests:,}"
    return f"{requests:,} in {counted(conversations, 'conversation')}"


def _period(traffic: Traffic) -> str:
    if not (traffic.first_at and traffic.last_at):
        return rough_duration(traffic.span_s) if traffic.span_s else ""
    first, last = map(datetime.fromisoformat, (traffic.first_at, traffic.last_at))
    end = f"{last:%H:%M}" if first.date() == last.date() else f"{last:%Y-%m-%d %H:%M}"
    return f"{first:%Y-%m-%d %H:%M} to {end} {last:%Z}"


def drawn_note(traffic: Traffic, drawn: int, is_stretch: bool) -> str:
    """`drawn` is how many requests each lane gets at most."""
    whole = counted(traffic.requests, "prompt")
    if traffic.conversations < traffic.requests:
        whole = requests_text(traffic)
    if drawn >= traffic.requests:
        return f"The file holds {whole}."
    if is_stretch:
        return f"The file holds {whole}. Its busiest stretch of {drawn:,} is replayed."
    return f"The file holds {whole}. A fair sample of {drawn:,} is drawn from all of it."
