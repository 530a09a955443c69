"""What must hold for any bytes, from the decoder through counting and figures to stored JSON."""

import dataclasses
import json
import math

import msgspec

from tests.support.timelines import progress_at, timeline
from tpsgui.measure.events import End
from tpsgui.measure.figures import figures_of
from tpsgui.measure.tally import Tally
from tpsgui.measure.timeline import Price, Timeline
from tpsgui.model.validation import check_timeline
from tpsgui.protocols.errors import StreamError, http_error
from tpsgui.protocols.fields import parse
from tpsgui.protocols.registry import PROTOCOLS
from tpsgui.providers.prices import Pricing, cost_of
from tpsgui.racing.snapshot import snapshots
from tpsgui.reports.request_json import result_of
from tpsgui.text.failures import FAILURES

_GAP_S = 0.125


def decoded(protocol, reads):
    decoder = PROTOCOLS[protocol].decoder("model")
    events = [e for n, data in enumerate(reads, 1) for e in decoder.feed(data, n * _GAP_S)]
    events += decoder.close()
    error, end_s = decoder.error, (len(reads) + 1) * _GAP_S
    assert error is None or error.kind in FAILURES
    ending = ("error", error.kind, error.cause) if error else ("ok",)
    return timeline(events, End(end_s, *ending))


def check_figures(whole):
    figures = figures_of(Tally.of(whole))
    for name in (field.name for field in dataclasses.fields(figures)):
        value = getattr(figures, name)
        assert not isinstance(value, int | float) or 0 <= value < math.inf, name
    for share in (0.3, 0.7):
        if estimate := snapshots([progress_at(whole, share * whole.events[-1].at_s)])[0].estimate:
            assert 0 < estimate.soonest_s <= estimate.remaining_s <= estimate.latest_s < math.inf


def check_stream(protocol, reads):
    return check_decoded(decoded(protocol, reads))


def check_decoded(whole):
    whole.cost = cost_of(whole, Tally.of(whole), Pricing(Price(1, 2)))
    check_figures(whole)
    result = result_of(whole)
    json.dumps(result, allow_nan=False, ensure_ascii=False).encode()
    imported = msgspec.json.decode(msgspec.json.encode(whole), type=Timeline)
    check_timeline(imported, private=False)
    assert result_of(imported) == result
    return result


def check_body(protocol, body):
    """As the body of an error, and as a model list."""
    http_error(400, {}, body).cause.encode()
    try:
        page = PROTOCOLS[protocol].model_page(parse(body), "http://127.0.0.1/models")
    except StreamError as error:
        error.cause.encode()
    else:
        msgspec.json.encode(page)
