import asyncio
import select
import socket
from contextlib import ExitStack

from tpsgui.system import loops


def test_windows_loop_serves_more_sockets_than_one_select_takes(monkeypatch):
    real_select, sizes = select.select, []

    def counting_select(readers, writers, others, timeout):
        sizes.append(max(len(readers), len(writers)))
        return real_select(readers, writers, others, timeout)

    async def exchange(pairs):
        loop = asyncio.get_running_loop()
        reads = asyncio.gather(*(loop.sock_recv(near, 1) for near, _ in pairs))
        await asyncio.sleep(0.01)
        for number, (_, far) in enumerate(pairs):
            far.send(bytes([number]))
        return await reads

    monkeypatch.setattr(loops, "_SOCKETS_PER_SELECT", 4)
    monkeypatch.setattr(select, "select", counting_select)
    with ExitStack() as stack, asyncio.Runner(loop_factory=loops.WindowsLoop) as runner:
        pairs = [tuple(map(stack.enter_context, socket.socketpair())) for _ in range(10)]
        for near, _ in pairs:
            near.setblocking(False)
        assert runner.run(exchange(pairs)) == [bytes([number]) for number in range(10)]
    assert max(sizes) == 4
