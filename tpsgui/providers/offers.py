"""Who serves which model: from each provider's own list, or else from the offline price data."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass

from tpsgui.measure.timeline import Lane
from tpsgui.providers.model_names import ModelName, parse_model
from tpsgui.providers.provider import Provider

# The price data and some lists hold models that write no text.
_CANNOT_RACE = re.compile(r"embed|rerank|whisper|tts|transcribe|realtime|moderation|:batch", re.I)


@dataclass(frozen=True, eq=False)
class Offer:
    provider: Provider
    model: str
    """As this provider spells it."""

    @property
    def lane(self) -> Lane:
        return Lane(self.provider.name, self.model)

    @property
    def name(self) -> ModelName:
        return parse_model(self.model)


def offers_of(provider: Provider, listed: list[str]) -> list[Offer]:
    """A provider's own list goes first, since the price data keeps models that are gone."""
    preset = provider.preset
    models = listed or [
        model
        for model in _priced_models(preset.price_id)
        if re.search(preset.priced_models, model)
        and not (preset.model_list and preset.model_list.hides(model))
    ]
    return [Offer(provider, model) for model in models if not _CANNOT_RACE.search(model)]


def _spellings(clause: object) -> Iterator[str]:
    for inner in getattr(clause, "or_", ()):
        yield from _spellings(inner)
    if exact := getattr(clause, "equals", ""):
        yield exact


@functools.cache
def _priced_models(price_id: str) -> list[str]:
    if not price_id:
        return []
    from genai_prices.data import providers  # slow to load

    models = (m for each in providers if each.id == price_id for m in each.models)
    # An entry's id is not always a name that can be sent: Fireworks' lack their folders.
    names = (
        model.id if model.is_match(model.id) else next(_spellings(model.match), "")
        for model in models
        if not model.deprecated
    )
    return list(filter(None, names))
