"""What changes a reply's price besides its tokens: the tier, the speed and the region."""

import re

from tpsgui.protocols.fields import string_at

_USUAL = {"default", "standard", "standard_only", "auto", "on_demand", "global", "not_available"}
_TERMS = {
    "service_tier": ("service_tier", "serviceTier", "trafficType"),
    "speed": ("speed",),
    "region": ("inference_geo",),
}


def billing_terms(*holders: object) -> dict[str, str]:
    """Fields of a `Usage` event, from a usage report or a request. The usual ones are left out."""
    terms = {}
    for term, names in _TERMS.items():
        values = (string_at(holder, name).lower() for holder in holders for name in names)
        value = next(filter(None, values), "").removeprefix("on_demand_")  # as Vertex has it
        if value not in _USUAL and re.fullmatch(r"[a-z_]{1,24}", value):
            terms[term] = value
    return terms
