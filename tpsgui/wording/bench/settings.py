"""Settings and their changes, in words."""

import json
from typing import Any

import msgspec

from tpsgui.decision.differences import Difference
from tpsgui.measure.timeline import Price
from tpsgui.model.plan import Slo
from tpsgui.text import formatting
from tpsgui.text.phrases import shortened
from tpsgui.wording.bench.measures import slo_text

_LONGEST_VALUE = 120
_TITLES = {
    "prompts": "prompt file",
    "input_tokens": "prompt length",
    "suite": "built-in cases",
    "field": "prompt field",
    "system": "system prompt",
    "output_tokens": "answer length",
    "max_tokens": "token limit",
    "cache": "cache mode",
    "max_rate": "highest rate",
    "duration_s": "seconds in a stage",
    "slo": "SLO",
    "checks": "answer checks",
    "prefer": "preference",
    "monthly_requests": "monthly volume",
    "incumbent": "vendor in use today",
    "warmup": "warm-up requests",
    "one_at_a_time": "taking turns",
    "timeout_s": "timeout in seconds",
    "spending_cap_usd": "spending cap in USD",
    "effort": "reasoning effort",
    "extra": "extra JSON",
    "earlier": "earlier conversation",
    "usd_per_hour": "price by the hour",
}
_NOT_QUOTED = ("prompt", "system", "earlier", "checks")
"""They hold the user's text, which a report leaves out unless it is asked for."""


def setting_title(setting: str) -> str:
    return _TITLES.get(setting, setting)


def _value_text(value: Any) -> str:
    match value:
        case bool():
            return "on" if value else "off"
        case int() | float():
            return f"{value:,.10g}"
        case Slo():
            return slo_text(value)
        case Price():
            return formatting.price(value)
        case str() if value:
            return value
    return json.dumps(msgspec.to_builtins(value), ensure_ascii=False) if value else "not set"


def change_text(difference: Difference, name_lane: bool = True) -> str:
    """Such as "reasoning effort from low to high"."""
    title = setting_title(difference.setting)
    title += f" of {difference.lane}" if name_lane and difference.lane else ""
    old, new = (shortened(_value_text(value), _LONGEST_VALUE) for value in difference.values)
    if old == new or difference.setting in _NOT_QUOTED:
        return title
    return f"{title} from {old} to {new}"
