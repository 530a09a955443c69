"""What private mode keeps: timings, counts and settings, and no text that could quote a prompt."""

import hmac
import re
import secrets
from typing import Any

import msgspec
from msgspec.structs import replace

from tpsgui.measure.events import Continuation, End, Event, Finish, Headers, Text, Usage
from tpsgui.measure.record import RaceRecord
from tpsgui.measure.timeline import Timeline

WITHHELD_CAUSE = "Private mode did not keep the message"
WITHHELD_FIELD = "withheld"
"""In a private lane's extra JSON, in place of what was left out. It is not for sending."""

# Extra JSON can hold text under any name, so only settings that are known to hold none stay.
_PLAIN_SETTINGS = {
    *("top_p", "top_k", "min_p", "seed", "temperature", "frequency_penalty", "presence_penalty"),
    *("service_tier", "speed", "reasoning", "reasoning_effort", "effort", "verbosity", "think"),
    *("thinking", "type", "enabled", "budget_tokens", "chat_template_kwargs", "enable_thinking"),
    *("provider", "sort", "allow_fallbacks", "options", "num_ctx", "num_gpu", "num_thread"),
    *("keep_alive", "cache_prompt", "ignore_eos"),
}
# Never saved, so that a guess at the withheld fields cannot be tested.
_SALT = secrets.token_bytes(32)


def without_text(record: RaceRecord) -> RaceRecord:
    return replace(
        record, private=True, lanes=[timeline_without_text(lane) for lane in record.lanes]
    )


def timeline_without_text(timeline: Timeline) -> Timeline:
    return replace(
        timeline,
        lane=replace(timeline.lane, extra=extra_without_text(timeline.lane.extra)),
        prompt=timeline.prompt.without_text(),
        typed_prompt=None,
        events=[_event(event) for event in timeline.events if not isinstance(event, Continuation)],
    )


def _is_plain(name: str, value: Any) -> bool:
    if name == "model":
        return isinstance(value, str) and bool(re.fullmatch(r"[\w./:@-]{1,200}", value))
    if name not in _PLAIN_SETTINGS or isinstance(value, list):
        return False
    if isinstance(value, dict):
        return all(_is_plain(*field) for field in value.items())
    return not isinstance(value, str) or (value.isascii() and value.isalnum() and len(value) <= 12)


def extra_without_text(extra: dict[str, Any]) -> dict[str, Any]:
    """A mark stands for what is left out, so that the leaderboard tells such lanes apart."""
    kept = {name: value for name, value in extra.items() if _is_plain(name, value)}
    if len(kept) < len(extra):
        whole = msgspec.json.encode(extra, order="sorted")
        kept[WITHHELD_FIELD] = hmac.digest(_SALT, whole, "sha256")[:4].hex()
    return kept


def _event(event: Event) -> Event:
    match event:
        case Text():
            return replace(event, text="")
        case Headers():
            return replace(event, headers={})
        case Usage():
            return replace(event, raw_json="{}")
        case Finish():
            return replace(event, reason=event.kind)
        case End(cause=str()):
            return replace(event, cause=WITHHELD_CAUSE)
    return event
