"""Words for the list of a model's hosts, and for imported keys."""

import re
from collections.abc import Sequence
from datetime import datetime

from tpsgui.measure.timeline import Price
from tpsgui.providers.env_file import FoundKey
from tpsgui.providers.hosts import Hosts
from tpsgui.providers.keys import KEYRING, MEMORY
from tpsgui.providers.provider import Provider
from tpsgui.text.formatting import DASH, rate
from tpsgui.text.phrases import counted
from tpsgui.wording.explanations import UNITS

_SOURCES = {KEYRING: "In the keyring", MEMORY: "In memory", None: "Needs none"}


def prices_text(price: Price | None) -> str:
    if price is None:
        return DASH
    rates = (price.input_usd_per_million, price.output_usd_per_million)
    return " / ".join(re.sub(r"0{1,2}$", "", f"${each:,.4f}") for each in rates)


def key_state(hosts: Hosts, provider: Provider) -> str:
    if hosts.refused_key(provider):
        return "Key refused" if hosts.key_sources[provider.name] else "Needs a key"
    if not hosts.is_set_up(provider):
        return "Needs a key" if provider.base_url and provider.key_env else "Needs setting up"
    if not provider.preset.offers_models:
        return "Needs a deployment"
    return _SOURCES.get(hosts.key_sources[provider.name], "In the environment")


def readiness(ready: int, others: int) -> str:
    if not ready:
        return f"{counted(others, 'host')}, and none is ready. Paste a key, or import yours."
    rest = f" {others} more {'needs' if others == 1 else 'need'} setting up." if others else ""
    return f"{counted(ready, 'host')} {'is' if ready == 1 else 'are'} ready to race.{rest}"


def last_race(standard_tokens_per_s: float | None, is_estimate: bool, when: datetime) -> str:
    days = (datetime.now().astimezone().date() - when.date()).days
    day = {0: "today", 1: "yesterday"}.get(days, f"{when.day} {when:%b %Y}")
    return f"{rate(standard_tokens_per_s, is_estimate)} {UNITS['standard_tokens'][0]}, {day}"


def found_key(found: FoundKey) -> str:
    replaces = ", in place of the saved key" if found.replaces_key else ""
    return f"{found.variable}, for {found.provider.base_url}{replaces}"


def imported(found: Sequence[FoundKey]) -> str:
    titles = ", ".join(each.provider.title for each in found)
    return f"Imported {counted(len(found), 'key')}: {titles}."
