"""The markers that say where caching stops, and what a plan's cases leave for caches to hold."""

import hashlib
import secrets
from collections import Counter
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from tpsgui.model.plan import Plan
from tpsgui.model.run import Request
from tpsgui.prompts.case import Case
from tpsgui.run.setup import Setup
from tpsgui.system.addresses import origin
from tpsgui.text.phrases import listed

MODE_NOTES = {
    "none": "Cache mode “none”: each request opens with a fresh number, so no cache can help.",
    "prefix": "Cache mode “prefix”: tools, system prompt and history can be cached.",
    "exact": "Cache mode “exact”: prompts are sent unchanged, so all of each can be cached.",
}


def _marker(number: int) -> str:
    return f"{number % 10**12:012d} (ignore this number)\n\n"


def sample_marker(plan: Plan) -> str:
    """As long as those that will be sent."""
    return "" if plan.workload.cache_mode == "exact" else _marker(618_033_988_749)


def _twins(setup: Setup) -> list[list[int]]:
    """For each lane, the lanes on its origin and model, which share a cache. It is among them."""
    caches = [(origin(each.provider.base_url), each.lane.sent_model) for each in setup.targets]
    return [[lane for lane, other in enumerate(caches) if other == cache] for cache in caches]


class Markers:
    """Lanes share a request's marker, unless they would then warm each other's cache.

    They are new each time a run starts or resumes, so a request is never sent twice as it was.
    """

    def __init__(self, setup: Setup) -> None:
        self._mode = setup.plan.workload.cache_mode
        self._salt = secrets.token_bytes(16)
        self._twins = _twins(setup)

    def marked(self, request: Request, attempt: int) -> Request:
        if self._mode == "exact":
            return request
        twins = self._twins[request.lane]
        shares_prefix = self._mode == "prefix" and len(twins) > 1
        return replace(
            request,
            marker=self._named(f"{request.place} {twins.index(request.lane)} {attempt}"),
            lane_marker=self._named(f"lane {request.lane}") if shares_prefix else "",
        )

    def _named(self, name: str) -> str:
        digest = hashlib.blake2b(name.encode(), digest_size=8, key=self._salt).digest()
        return _marker(int.from_bytes(digest))


def _prefix(case: Case) -> object:
    """Cases that agree in this start alike."""
    return case.prompt.system, case.prompt.tools, case.lengths and case.lengths.block_ids[:1]


def shared_prefix_cases(cases: Sequence[Case]) -> list[int]:
    """The first case of each prefix that several cases have, the most common prefix first."""
    prefixes = list(map(_prefix, cases))
    first = {prefix: number for number, prefix in reversed(list(enumerate(prefixes)))}
    return [first[prefix] for prefix, count in Counter(prefixes).most_common() if count > 1]


def has_shared_prefix(cases: Sequence[Case]) -> list[bool]:
    """For each case. A workload of one case shares all of it with its own repeats."""
    prefixes = list(map(_prefix, cases))
    counts = Counter(prefixes)
    return [counts[prefix] > 1 or len(cases) == 1 for prefix in prefixes]


def cache_notes(setup: Setup) -> Iterator[str]:
    if (mode := setup.plan.workload.cache_mode) == "none":
        return
    yield f"{MODE_NOTES[mode]} The likely cost assumes hits; the highest cost does not."
    for twins in sorted({tuple(each) for each in _twins(setup) if len(each) > 1}):
        names = listed(setup.targets[lane].label for lane in twins)
        if mode == "prefix":
            yield f"{names} share a cache, so the prompts of each open with a number of its own."
        else:
            yield (
                f"{names} share a cache, and in this mode each fills it for the others. "
                "Cache mode “prefix” keeps them apart."
            )
