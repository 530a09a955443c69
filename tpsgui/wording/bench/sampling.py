"""What a run drew from its log, in words."""

from tpsgui.model.results import Results
from tpsgui.text.phrases import counted

_HOUR_S, _DAY_S = 3600, 86_400


def _log_text(span_s: float | None) -> str:
    if not span_s:
        return "a file of"
    if round(span_s / _DAY_S) > 1:
        return f"{round(span_s / _DAY_S)} days of"
    hours = round(span_s / _HOUR_S)
    return "a day of" if hours > 11 else f"{hours} hours of" if hours > 1 else "a log of"


def sample_text(results: Results) -> str:
    """Empty unless the run sent the user's own file."""
    sent = {sample.logged for sample in results.samples if sample.logged}
    if not (traffic := results.traffic) or not sent:
        return ""
    requests = counted(traffic.requests, "request")
    if len(sent) >= traffic.requests:
        return f"All {requests} of the file"
    drawn = counted(len(sent), "request")
    if traffic.conversations < traffic.requests:
        drawn += f" in {counted(len({each.conversation for each in sent}), 'conversation')}"
    return f"{drawn}, drawn from {_log_text(traffic.span_s)} {requests}"
