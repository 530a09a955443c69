"""A vendor that bills what it sends, as an answer for `Server`."""

import itertools

from tests.support import chat
from tests.support.server import head, response
from tpsgui.model.plan import PlanLane

INPUT_USD, OUTPUT_USD = 2.5e-6, 10e-6
_TOKENS_IN_A_CHUNK = 25


class Vendor:
    """`length` gives the tokens of the nth reply, if no limit cuts it."""

    def __init__(self, length, obeys=True, hidden=0, gap_s=0.0, most_accepted=None, counts=True):
        self._length, self._obeys, self._hidden, self._gap_s = length, obeys, hidden, gap_s
        self._most_accepted, self._counts = most_accepted, counts
        self._numbers, self._bills_usd = itertools.count(), []
        self.limits = []

    @property
    def billed_usd(self):
        return sum(self._bills_usd)

    def __call__(self, request):
        limit = request.json.get("max_tokens")
        self.limits.append(limit)
        if self._most_accepted and limit > self._most_accepted:
            yield response(400, {"error": {"message": f"max_tokens is too large: {limit}"}})
            return
        input_tokens = len(request.body) // 4
        wanted = self._hidden + self._length(next(self._numbers))
        total = min(wanted, limit) if limit and self._obeys else wanted
        hidden = min(self._hidden, total)
        self._bills_usd.append(input_tokens * INPUT_USD + hidden * OUTPUT_USD)
        yield head()
        for sent in range(hidden, total, _TOKENS_IN_A_CHUNK):
            tokens = min(_TOKENS_IN_A_CHUNK, total - sent)
            yield self._gap_s
            yield chat.chunk(" word" * tokens)
            self._bills_usd.append(tokens * OUTPUT_USD)
        yield chat.chunk(finish="length" if total < wanted else "stop")
        if self._counts:
            yield chat.usage(total, input_tokens, hidden or None)
        yield chat.DONE


def priced(server, **settings):
    prices = {"input_usd_per_million": INPUT_USD * 1e6, "output_usd_per_million": OUTPUT_USD * 1e6}
    return PlanLane(server.lane(), **prices, **settings)
