"""A measuring process with more to read than it can, whose waits must not count as a server's."""

import asyncio

import pytest

from tests.support.chat import chunk, ending
from tests.support.jobs import in_this_process, job_for
from tests.support.server import HANG, chunked, head, response
from tpsgui.engine.lag import Turns
from tpsgui.engine.stream import StampedStream


@pytest.fixture
def delay_reads(monkeypatch):
    """Makes reads wait for their turn, as behind other streams. Urgent ones have their own wait."""

    def delay_reads(usual_s, urgent_s=0.0):
        take_turn = StampedStream._take_turn

        def grant(turn, wait_s):
            asyncio.get_running_loop().call_later(wait_s, lambda: turn.done() or turn.set_result(0))

        class SlowTurns(Turns):
            def take(self, urgent=False):
                turn = asyncio.get_running_loop().create_future()
                grant(turn, urgent_s if urgent else usual_s)
                return turn

            def hurry(self, turn):
                grant(turn, urgent_s)

        def slowly(stream):
            stream._monitor.turns = SlowTurns()
            return take_turn(stream)

        monkeypatch.setattr(StampedStream, "_take_turn", slowly)

    return delay_reads


def redirecting(request):
    if request.path.startswith("/v1"):
        return [response(307, "moved", {"Location": "/v2", "Connection": "keep-alive"})]
    return chunked(chunk("a") + ending(1))


@pytest.mark.parametrize("unread", ["text", "handshake"])
async def test_what_lay_unread_is_not_the_servers_timeout(serve, tls, monkeypatch, unread):
    timeouts, timeout = [], asyncio.timeout

    def noting(delay_s):
        timeouts.append(timeout(delay_s))
        return timeouts[-1]

    def never_granted(turns, urgent=False):
        turn = asyncio.get_running_loop().create_future()
        if timeouts:
            timeouts[0].reschedule(asyncio.get_running_loop().time() + 0.02)
        else:  # the turn in which the request is set up
            turn.set_result(None)
        return turn

    monkeypatch.setattr("tpsgui.engine.attempt._STARVED_S", 0.01)
    monkeypatch.setattr(asyncio, "timeout", noting)
    monkeypatch.setattr(Turns, "take", never_granted)
    server = serve(head(), chunk("a"), HANG, tls=tls if unread == "handshake" else None)
    (heard,) = await in_this_process(job_for(server))
    assert (heard.events[-1].error_kind, "sent" in heard.kinds) == ("engine", unread == "text")


async def test_a_cut_stream_is_read_at_once(serve, delay_reads):
    delay_reads(30)
    (heard,) = await in_this_process(job_for(serve(head(), chunk("a"), 0.02), timeout_s=10))
    assert (heard.text, heard.events[-1].error_kind) == ("a", "cut")


async def test_a_redirect_goes_first_and_any_wait_of_ours_is_noted(serve, delay_reads):
    delay_reads(30, urgent_s=0.015)
    (heard,) = await in_this_process(job_for(serve(redirecting, keep_alive=True), timeout_s=10))
    assert heard.text == "a" and {"redirected", "client_lag"} <= set(heard.notices)
