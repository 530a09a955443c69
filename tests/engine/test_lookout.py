"""Without the kernel's stamps, a first token is read in the middle of other streams' work."""

import socket
import time

import pytest

from tests.support.chat import reply
from tests.support.jobs import in_this_process, job_for
from tpsgui.engine.lag import LoopLagMonitor
from tpsgui.engine.lookout import Lookout
from tpsgui.engine.stream import StampedStream


@pytest.fixture(autouse=True)
def no_kernel_stamps(monkeypatch):
    monkeypatch.setattr("tpsgui.system.stamps._KERNEL_STAMPS", False)


@pytest.mark.parametrize("awaits_first_text", [True, False])
async def test_only_a_first_text_is_read_before_the_loop_turns(awaits_first_text):
    monitor = LoopLagMonitor()
    waiting, busy = StampedStream(monitor), StampedStream(monitor)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        await waiting.connect(*listener.getsockname())
        waiting.release()
        waiting.begin_reading_first()
        if not awaits_first_text:
            waiting.end_reading_first()
        with listener.accept()[0] as server:
            server.sendall(b"token")
            time.sleep(0.01)
            await busy.write(b"another request")
            written_clock_s = time.perf_counter()
            assert await waiting.read(100) == b"token"
    waiting.close()
    assert (waiting.clock_s < written_clock_s) == awaits_first_text


async def test_every_stream_is_watched_until_its_first_text_and_stays_whole(serve, monkeypatch):
    watched, watch = [], Lookout.watch

    def noting(lookout, fd, reader):
        watched.append(lookout)
        watch(lookout, fd, reader)

    monkeypatch.setattr(Lookout, "watch", noting)
    server = serve(reply("one", " two", " three"))
    heard = await in_this_process(*(job_for(server, watched=n % 2 == 0) for n in range(12)))
    assert [each.text for each in heard] == ["one two three"] * 12
    assert len(watched) == 12 and not watched[0]._readers
