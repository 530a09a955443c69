"""What benchmarks ask of the measuring process: unwatched and scheduled jobs, and reuse."""

import asyncio
import gc
import itertools
import sys
import threading
import time

import httpx
import pytest
from msgspec.structs import replace

from tests.engine.test_streams import FAILURES
from tests.support.chat import DONE, chunk, ending, reply, words
from tests.support.jobs import Heard, job_for
from tests.support.racing import run, until
from tests.support.server import HANG, chunked, hang_up, head, response
from tpsgui.engine import runner
from tpsgui.engine.attempt import Attempt
from tpsgui.engine.messages import Start
from tpsgui.measure.events import Sent, Text
from tpsgui.system.limits import MAX_STREAMS

pytestmark = pytest.mark.asyncio(loop_scope="module")

REPLY = chunked(chunk("a"), ending(1))


def sendings(heard):
    return [event for event in heard.events if isinstance(event, Sent)]


@pytest.mark.parametrize("secure", [False, True])
async def test_an_unwatched_job_reports_its_first_text_and_then_the_rest(send, serve, tls, secure):
    more = threading.Event()
    steps = chunked(chunk("a"), more, *words(100, 0.001), 0.3, chunk("z"), ending(102))
    heard = send(serve(steps, tls=tls if secure else None), watched=False)
    await until(lambda: heard.text)
    reports_so_far = len(heard.reports)
    more.set()
    assert (await heard.end()).status == "ok" and len(heard.reports) == reports_so_far + 1
    assert heard.text == "a" + " word" * 100 + "z"
    times_s = [event.at_s for event in heard.events if isinstance(event, Text)]
    assert times_s == sorted(times_s) and times_s[-1] - times_s[0] >= 0.4


@pytest.mark.parametrize(("steps", "kind", "cause", "answer"), FAILURES.values(), ids=FAILURES)
async def test_an_unwatched_job_fails_as_a_watched_one(send, serve, steps, kind, cause, answer):
    end = await (heard := send(serve(steps), watched=False)).end()
    assert (end.error_kind, heard.text) == (kind, answer) and cause in end.cause


async def test_only_text_earns_an_unwatched_job_more_time(send, serve):
    servers = [
        serve(head(), chunk("a"), itertools.cycle([b": ping\n\n", 0.02])),
        serve(head(), words(15, gap_s=0.1), ending(15)),
        serve(head(), chunk("a"), 0.05, chunk("b", finish="stop"), HANG),
        serve(chunked(chunk("a"), 0.05, DONE, HANG)),
    ]
    heard = [send(server, watched=False, timeout_s=1) for server in servers]
    assert [(await each.end()).error_kind for each in heard] == ["timeout", None, None, None]


@pytest.mark.parametrize("watched", [False, True])
async def test_a_stream_is_closed_at_its_ceiling(send, serve, watched):
    endless, exact = serve(head(), words(5000, 0.001)), serve(head(), words(200), ending(200))
    cut, whole = (send(each, watched=watched, most_tokens=200) for each in (endless, exact))
    assert [(await each.end()).status for each in (cut, whole)] == ["ok", "ok"]
    assert "hit_ceiling" in cut.notices and "hit_ceiling" not in whole.notices
    assert 200 < len(cut.text.split()) < 400 and "finish" in cut.kinds
    await until(endless.hung_up.is_set)


async def test_a_stopped_unwatched_job_keeps_its_text(racer, send, serve):
    more, written = threading.Event(), threading.Event()
    server = serve(head(), chunk("a"), more, chunk("b"), lambda _: written.set() or HANG)
    heard = send(server, watched=False)
    await until(lambda: heard.text)
    more.set()
    await until(written.is_set)
    racer.engine.cancel(heard.job_id)
    assert ((await heard.end()).status, heard.text) == ("cancelled", "ab")


@pytest.mark.parametrize("secure", [False, True])
async def test_a_connection_is_reused_after_a_reply_or_an_error(send, serve, tls, secure):
    answers = iter([REPLY, response(429, "no", {"Connection": "keep-alive"}), REPLY])
    server = serve(lambda _: next(answers), tls=tls if secure else None, keep_alive=True)
    found = []
    for _ in range(3):
        end = await (heard := send(server)).end()
        found.append((end.error_kind, heard.text, sendings(heard)[0].connect_s == 0))
    assert found == [(None, "a", False), ("rate_limit", "", True), (None, "a", True)]
    assert server.connections == 1


@pytest.mark.parametrize(
    "first", [b"".join(REPLY) + b"stray", chunked(chunk("a"), DONE, HANG), reply("a")]
)
async def test_a_connection_in_an_unknown_state_is_not_reused(send, serve, first):
    answers = iter([first, REPLY])
    server = serve(lambda _: next(answers), keep_alive=True)
    assert [(await send(server).end()).status for _ in range(2)] == ["ok", "ok"]
    assert server.connections == 2


async def test_a_job_connects_ahead_and_leaves_when_due(racer, send, serve):
    server, due_s = serve(REPLY), time.perf_counter() + 0.9
    heard = send(server, due_clock_s=due_s)
    assert racer.engine.in_flight == 0
    await until(lambda: server.connections)
    assert not server.requests or time.perf_counter() >= due_s
    assert (await heard.end()).status == "ok" and heard.reports[0].sent_clock_s >= due_s - 1e-4
    assert heard.notices in ([], ["client_lag"])


async def test_under_load_a_job_waits_for_a_connection_to_come_free(send, serve):
    more = threading.Event()
    server = serve(more, REPLY, keep_alive=True)
    first = send(server)
    await until(lambda: first.events)
    second = send(server, due_clock_s=time.perf_counter() + 2)
    await asyncio.sleep(0.1)
    more.set()
    assert (await second.end()).status == "ok" and server.connections == 1


@pytest.mark.parametrize("steps", [REPLY, response(429), [head(), chunk("a"), hang_up]])
async def test_a_request_leaves_nothing_for_the_garbage_collector(serve, steps):
    """The measuring process seldom collects, so a cycle would keep the request's body."""
    heard, job = Heard(), job_for(serve(steps), body=bytes(bytearray(b"{}")))
    gc.disable()
    try:
        runner.JobRunner(heard).handle(Start({0: job}))
        await heard.end()
        await asyncio.sleep(0.01)  # httpx's generators close on later turns
        holders = [each for each in gc.get_objects() if type(each) in (Attempt, httpx.Request)]
        assert not any(
            getattr(e, "_job", 0) is job or getattr(e, "content", 0) is job.body for e in holders
        )
    finally:
        gc.enable()


async def test_a_job_follows_another_on_its_connection(send, serve):
    more = threading.Event()
    server = serve(more, REPLY, keep_alive=True)
    first = send(server)
    second = send(server, after=first.job_id)
    await until(lambda: server.requests)
    await asyncio.sleep(0.05)
    assert len(server.requests) == 1
    more.set()
    assert (await second.end()).status == "ok"
    assert (await send(server, after=first.job_id).end()).status == "ok"
    assert server.connections == 1


async def test_jobs_that_follow_a_failure_end_unsent(send, serve):
    server = serve(response(500))
    first = send(server)
    second = send(server, after=first.job_id)
    third = send(server, after=second.job_id)
    await third.end()
    await (fourth := send(server, after=first.job_id)).end()
    for heard in second, third, fourth:
        assert heard.kinds == ["end"] and heard.events[0].status == "cancelled"
    assert len(server.requests) == 1


async def test_withdrawing_spares_what_was_sent(racer, send, serve):
    more = threading.Event()
    server = serve(more, REPLY)
    sent = send(server)
    waiting = [send(server, after=sent.job_id)]
    waiting += [send(server, due_clock_s=time.perf_counter() + 60) for _ in range(MAX_STREAMS)]
    await until(lambda: sent.events)
    assert racer.engine.in_flight == 1
    racer.engine.withdraw(*(each.job_id for each in [sent, *waiting]))
    assert {(await each.end()).status for each in waiting} == {"cancelled"}
    more.set()
    assert (await sent.end()).status == "ok" and len(server.requests) == 1


async def test_a_job_that_is_due_past_the_limit_of_streams_says_so(serve, monkeypatch):
    monkeypatch.setattr(runner, "MAX_STREAMS", 1)
    more, heard = threading.Event(), [Heard(), Heard()]
    job = job_for(serve(more, reply("a")), due_clock_s=time.perf_counter())
    runner.JobRunner(lambda report: heard[report.job_id](report)).handle(Start({0: job, 1: job}))
    await until(lambda: all(each.events for each in heard))
    more.set()
    assert {(await each.end()).error_kind for each in heard} == {None, "engine"}


async def test_the_demo_server_keeps_connections(racer):
    results = [(await run(racer, "demo/sprinter:ttft=50,tps=100,tokens=5"))[0] for _ in range(2)]
    assert [(r["status"], r["connect_s"] == 0) for r in results] == [("ok", False), ("ok", True)]


async def test_an_interim_response_is_passed_over(send, serve):
    heard = send(serve(b"HTTP/1.1 103 Early Hints\r\n\r\n", REPLY))
    assert ((await heard.end()).status, heard.text) == ("ok", "a")


async def test_a_header_cannot_add_another_or_show_a_key(racer, serve):
    server, heard = serve(REPLY), Heard()
    racer.engine.start([(replace(job_for(server), headers={"Key": "hunter2\r\nX: y"}), heard)])
    end = await heard.end()
    assert end.error_kind == "bad_request" and "hunter2" not in end.cause and not server.requests


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has kernel stamps")
@pytest.mark.parametrize("switch", ["", "1"])
async def test_kernel_stamps_can_be_switched_off(monkeypatch, switch):
    monkeypatch.setenv("TPSGUI_NO_KERNEL_STAMPS", switch)
    code = (
        "import socket, time; from tpsgui.system.stamps import *\n"
        "a, b = socket.socketpair(type=socket.SOCK_DGRAM); ask_for_stamps(b); a.send(b'x')\n"
        "time.sleep(0.05); before_s = time.perf_counter(); exit(receive(b)[1] >= before_s)"
    )
    child = await asyncio.create_subprocess_exec(sys.executable, "-c", code)
    assert await child.wait() == bool(switch)
