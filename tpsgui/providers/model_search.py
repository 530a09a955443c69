"""Finding a model among hosts' offers, from a name that may be half typed."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from tpsgui.providers.model_names import compare_models, parse_model, short_model
from tpsgui.providers.offers import Offer

LONGEST_QUERY = 300
_PIECE = re.compile(r"[^\W\d_]+|\d+(?:[.p]\d+)*(?:x\d+)?(?:[bmton](?![a-z]))?")
_SIBLING_DISTANCE = 100
# Part of a host's name for its ordinary service, unlike "specdec", "lite" or "free".
_ORDINARY_VARIANTS = {"versatile", "instant", "turbo"}


def _pieces(text: str) -> list[str]:
    text = re.sub(r"(?<![a-z])v(?=\d)", "", text.casefold())
    return [re.sub(r"(?<=\d)[.p](?=\d)", "", piece) for piece in _PIECE.findall(text)]


@dataclass(eq=False)
class HostedModel:
    """One model, with every host's spelling of it."""

    offers: list[Offer]

    @cached_property
    def title(self) -> str:
        """The plainest spelling that most hosts use."""
        uses = Counter(short_model(offer.model).lower() for offer in self.offers)
        return min(uses, key=lambda n: (bool(parse_model(n).variant), ":" in n, -uses[n], len(n)))

    @cached_property
    def hosts(self) -> set[str]:
        return {offer.provider.name for offer in self.offers}

    @cached_property
    def _terms(self) -> set[str]:
        name = self.offers[0].name
        terms = {piece for offer in self.offers for piece in _pieces(offer.model)}
        return terms | name.words | set(name.versions)

    def distance(self, query: str) -> int | None:
        """0 for the same model, more for each word missing or half typed, None for no likeness."""
        if compare_models(query, self.title) == "same":
            return 0
        name, asked, pieces = self.offers[0].name, parse_model(query), _pieces(query)
        if pieces and all(any(term.startswith(p) for term in self._terms) for p in pieces):
            unasked = sum(not word.startswith(tuple(pieces)) for word in name.words)
            half_typed = sum(p not in self._terms and f"{p}b" not in self._terms for p in pieces)
            other_version = bool(asked.versions) and not set(pieces) >= set(name.versions[:1])
            return 1 + unasked + half_typed + other_version
        is_sibling = asked.words and asked.words == name.words
        return _SIBLING_DISTANCE + (asked.versions != name.versions) if is_sibling else None

    def is_a_size_of(self, query: str) -> bool:
        """The query is this model's name with only the size left out."""
        sizes = " ".join(self.offers[0].name.sizes)
        is_sizeless = bool(sizes) and not parse_model(query).sizes
        return is_sizeless and compare_models(f"{query} {sizes}", self.title) == "same"

    def best_offers(self, query: str) -> list[Offer]:
        """One for each host: the copy that was asked for, or else the plainest and newest."""
        wanted = set(parse_model(query).variant.split())

        def rank(offer: Offer) -> tuple[object, ...]:
            name = offer.name
            variant = set(name.variant.split())
            newest = -int(re.sub(r"\D", "", name.date) or 0)
            unusual = len(variant - _ORDINARY_VARIANTS)
            return (len(wanted - variant), name.is_quantised, unusual, len(variant), newest)

        best: dict[str, Offer] = {}
        for offer in sorted(self.offers, key=rank):
            best.setdefault(offer.provider.name, offer)
        return [offer for offer in self.offers if best[offer.provider.name] is offer]


def hosted_models(offers: Iterable[Offer]) -> list[HostedModel]:
    alike: dict[object, list[HostedModel]] = defaultdict(list)
    for offer in offers:
        models = alike[offer.name.words, offer.name.versions]
        for model in models:
            # Against all, since a name that leaves a part out is the same as two that differ in it.
            if all(compare_models(offer.model, each.model) == "same" for each in model.offers):
                model.offers.append(offer)
                break
        else:
            models.append(HostedModel([offer]))
    return [model for models in alike.values() for model in models]


def search(models: Sequence[HostedModel], query: str, ready: Collection[str]) -> list[HostedModel]:
    """The likeliest first. With no query, those that the most hosts can race."""
    query = query.strip()
    distances = {model: model.distance(query) if query else 0 for model in models}
    return sorted(
        (model for model in models if distances[model] is not None),
        key=lambda model: (
            distances[model],
            -len(model.hosts.intersection(ready)),
            -len(model.hosts),
            model.title,
        ),
    )
