"""Faults of this computer are never charged to the vendor."""

import asyncio
import errno
import os
import signal
import sys
import threading
from contextlib import closing

import pytest

from tests.support.chat import chunk, reply
from tests.support.jobs import Heard, job_for
from tests.support.racing import until
from tests.support.server import HANG, head
from tpsgui.engine.client import Engine
from tpsgui.engine.failures import network_failure


@pytest.fixture
async def engine():
    with closing(Engine(print)) as engine:
        await engine.ready()
        yield engine


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="needs SIGSTOP")
async def test_requests_in_flight_during_a_freeze_say_so(engine, serve):
    frozen = threading.Event()
    scripts = [head(), HANG], [head(), frozen, chunk("a")], [head(), frozen, reply("a")[1:]]
    heard = [Heard() for _ in scripts]
    jobs = [job_for(serve(*s), timeout_s=t) for s, t in zip(scripts, (1, 30, 30), strict=True)]
    engine.start(list(zip(jobs, heard, strict=True)))
    await until(lambda: all("headers" in each.kinds for each in heard))
    os.kill(engine.pid, signal.SIGSTOP)
    frozen.set()
    await asyncio.sleep(1.2)
    os.kill(engine.pid, signal.SIGCONT)
    assert [(await each.end()).error_kind for each in heard] == ["engine", "engine", None]
    assert all(each.reports[-1].suspended and each.notices == ["client_lag"] for each in heard)

    engine.start([(job_for(serve(head(), chunk("a"))), later := Heard())])
    assert (await later.end()).error_kind == "cut" and not later.reports[-1].suspended


@pytest.mark.skipif(sys.platform != "linux", reason="needs prlimit")
async def test_running_out_of_open_files(engine, serve):
    import resource

    resource.prlimit(engine.pid, resource.RLIMIT_NOFILE, (3, 3))
    engine.start([(job_for(serve(reply("a"))), heard := Heard())])
    end = await heard.end()
    assert end.error_kind == "engine" and "open files" in end.cause


@pytest.mark.parametrize(
    ("code", "named"),
    [(errno.ENFILE, "open files"), (errno.EADDRNOTAVAIL, "ports"), (errno.ENOBUFS, "memory")],
)
def test_a_shortage_is_named(code, named):
    failure = network_failure(OSError(code, "no"), "http://127.0.0.1", None, sent=False)
    assert failure.kind == "engine" and named in failure.cause


@pytest.mark.parametrize("closed", [False, True])
async def test_a_listener_that_raises_costs_others_nothing(engine, serve, closed):
    raised = []
    asyncio.get_running_loop().set_exception_handler(lambda _, c: raised.append(c["exception"]))
    job, heard = job_for(serve(HANG if closed else reply("a"))), Heard()
    engine.start([(job, lambda _: 1 / 0), (job, heard), (job, lambda _: 1 / 0)])
    if closed:
        engine.close()
    assert (await heard.end()).status == ("cancelled" if closed else "ok")
    assert closed or (heard.kinds[0], heard.text) == ("sent", "a")
    assert {type(error) for error in raised} == {ZeroDivisionError}
