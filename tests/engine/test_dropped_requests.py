"""A request is sent again only if the server never read it. Every other drop is a failure."""

import asyncio
import select
import socket
import struct
import time

import pytest

from tests.support.chat import chunk, ending
from tests.support.jobs import in_this_process, job_for
from tests.support.racing import run
from tests.support.server import Listener, Server, chunked, read_request, response
from tpsgui.engine.connection import Connection
from tpsgui.engine.lag import LoopLagMonitor

pytestmark = pytest.mark.asyncio(loop_scope="module")

REPLY = b"".join(chunked(chunk("a"), ending(1)))


class SecondRequest(Server):
    """Answers the first request on each connection, and leaves the second to `misbehave`."""

    def __init__(self, misbehave):
        super().__init__()
        self.misbehave = misbehave

    def converse(self, sock):
        self.connections += 1
        read_request(sock)
        sock.sendall(REPLY)
        self.misbehave(sock)

    def shutdown_request(self, sock):
        sock.close()


def closes_unread(sock):
    """As when the request arrives just as the server's idle timer runs out."""
    select.select([sock], [], [], 5)


def drops(after_s, reset=False, says=b""):
    def misbehave(sock):
        read_request(sock)
        time.sleep(after_s)
        sock.sendall(says)
        if reset:
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    return misbehave


@pytest.mark.parametrize(
    ("misbehave", "kind"),
    [
        (drops(0), "cut"),
        (drops(0.15), "cut"),
        (drops(0.15, reset=True), "cut"),
        (drops(0, says=response(408)), "server"),
    ],
    ids=["at once", "after 150 ms", "with a reset", "with 408"],
)
async def test_a_request_that_was_read_and_dropped_has_failed(racer, misbehave, kind):
    with SecondRequest(misbehave) as server:
        first, second = [(await run(racer, server.lane()))[0] for _ in range(2)]
    assert (first["status"], second["error_kind"], second["sent_again"]) == ("ok", kind, False)
    assert server.connections == 1


async def test_a_server_that_keeps_connections_and_resets_one_at_once_has_failed():
    def answers_then_resets(sock):
        read_request(sock)
        sock.sendall(REPLY)
        drops(0, reset=True)(sock)

    with SecondRequest(answers_then_resets) as server:
        heard = await in_this_process(*(job_for(server, after=n) for n in (None, 0, 1)))
    assert [each.events[-1].error_kind for each in heard] == [None, None, "cut"]


async def test_a_request_that_crossed_a_close_is_sent_again_and_says_so(racer):
    with SecondRequest(closes_unread) as server:
        first, second = [(await run(racer, server.lane()))[0] for _ in range(2)]
    assert (first["sent_again"], second["sent_again"], second["answer"]) == (False, True, "a")
    assert "sent_again" in second["warnings"] and server.connections == 2


@pytest.mark.parametrize("says", [b"", response(408)])
async def test_a_connection_that_closed_before_its_request_was_due_is_replaced(send, says):
    with SecondRequest(lambda sock: time.sleep(0.3) or sock.sendall(says)) as server:
        await send(server).end()
        holder = send(server, due_clock_s=time.perf_counter() + 0.5)
        assert (await holder.end()).status == "ok" and "sent_again" in holder.notices


async def test_a_new_connection_that_is_turned_away_has_failed(send):
    class Refuser(Listener):
        connections = 0

        def converse(self, _):
            self.connections += 1

    with Refuser() as server:
        server.url = server.origin
        end = await send(server, due_clock_s=time.perf_counter() + 0.6).end()
    assert (end.error_kind, server.connections) == ("cut", 1)


@pytest.mark.parametrize(("after_s", "resent"), [(0.01, True), (0.6, False)])
async def test_far_away_a_close_within_the_round_trip_had_crossed(monkeypatch, after_s, resent):
    monkeypatch.setattr(Connection, "round_trip_s", 0.4)
    with SecondRequest(drops(after_s)) as server:
        _, second = await in_this_process(job_for(server), job_for(server, after=0))
    assert (second.events[-1].status == "ok", "sent_again" in second.notices) == (resent, resent)


async def test_slow_handshakes_are_the_vendors_wait(racer, send, serve, tls):
    server = serve(REPLY, tls=tls)
    await send(server).end()
    server.accepting.clear()
    start_s = time.perf_counter() + 0.3
    heard = [send(server, due_clock_s=start_s + number / 100) for number in range(48)]
    await asyncio.sleep(1.0)
    server.accepting.set()
    assert {(await each.end()).status for each in heard} == {"ok"}
    sent = [each.events[0] for each in heard]
    late_s = [each.reports[0].sent_clock_s - start_s - n / 100 for n, each in enumerate(heard)]
    # Had any waited for its turn to connect, it would be later than connecting explains.
    assert all(each.connect_s + 0.15 > late > 0.1 for each, late in zip(sent, late_s, strict=True))


@pytest.mark.parametrize(("due_in_s", "stall_s", "ours"), [(0.05, 0.4, False), (-0.5, 0, True)])
async def test_only_our_own_lateness_is_a_light_load(send, serve, tls, due_in_s, stall_s, ours):
    server = serve(REPLY, tls=tls)
    server.accepting.clear()
    heard = send(server, due_clock_s=time.perf_counter() + 0.1 + due_in_s)
    await asyncio.sleep(stall_s)
    server.accepting.set()
    assert (await heard.end()).status == "ok" and ("light_load" in heard.notices) == ours


async def test_a_computer_that_is_behind_uses_connections_that_come_free(serve, monkeypatch):
    monkeypatch.setattr(LoopLagMonitor, "is_behind", True)
    monkeypatch.setattr("tpsgui.engine.transport._MOST_OPENING_WHEN_BEHIND", 1)
    server = serve(REPLY, keep_alive=True)
    heard = await in_this_process(*[job_for(server, due_clock_s=time.perf_counter())] * 20)
    assert {each.text for each in heard} == {"a"} and server.connections < 15
