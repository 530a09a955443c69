"""The markers that say where caching stops."""

import hashlib
import secrets
from collections.abc import Iterator

from msgspec.structs import replace

from tpsgui.bench.workloads.order import CaseOrder
from tpsgui.model.plan import Plan
from tpsgui.model.run import Request
from tpsgui.prompts.case import Case
from tpsgui.prompts.prompt import TOOLS
from tpsgui.run.setup import Setup
from tpsgui.system.addresses import origin
from tpsgui.text.phrases import listed

MODE_NOTES = {
    "none": "Cache mode “none”: each request opens with a fresh number, so no cache can help.",
    "prefix": "Cache mode “prefix”: caches can hold what they would in production.",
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
    In the "prefix" mode, the turns of a logged conversation share one.
    """

    def __init__(self, setup: Setup) -> None:
        self._mode, self._cases = setup.plan.workload.cache_mode, setup.cases
        self._order = CaseOrder(setup.plan, setup.cases)
        self._salt = secrets.token_bytes(16)
        self._twins = _twins(setup)
        self._marker_tokens = setup.count_tokens(sample_marker(setup.plan))

    def marked(self, request: Request, attempt: int) -> Request:
        case = self._cases[request.case]
        request = replace(request, logged=case.logged)
        if self._mode == "exact":
            return request
        twins = self._twins[request.lane]
        shares_prefix = self._mode == "prefix" and len(twins) > 1
        use = f"{request.place} {attempt}" if attempt else self._use(request, case)
        return replace(
            request,
            marker=self._named(f"{use} {twins.index(request.lane)}"),
            lane_marker=self._named(f"lane {request.lane}") if shares_prefix else "",
            marker_tokens=self._marker_tokens * self._marker_count(case, shares_prefix),
        )

    def _use(self, request: Request, case: Case) -> str:
        if not (self._mode == "prefix" and case.logged and case.warmth):
            return request.place
        lap = self._order.of(request).lap
        return (
            f"{request.repeat} {request.stage} {lap} {case.logged.conversation} {case.warmth.visit}"
        )

    def _marker_count(self, case: Case, has_lane_marker: bool) -> int:
        """Of those that a bill should not count. A trace's lengths leave room for its marker."""
        if not case.warmth or case.lengths:
            return 0
        has_tools = bool(case.prompt.tools)
        everywhere = 1 + bool(case.prompt.system) + has_tools
        if self._mode == "none":
            return everywhere
        own = 2 if has_tools and case.warmth.part == TOOLS else 1
        return own + everywhere if has_lane_marker else own

    def _named(self, name: str) -> str:
        digest = hashlib.blake2b(name.encode(), digest_size=8, key=self._salt).digest()
        return _marker(int.from_bytes(digest))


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
