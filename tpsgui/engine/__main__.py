"""The measuring process. Threads serve its pipes, so that a busy parent never delays a stamp."""

import asyncio
import gc
import os
import queue
import socket
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from tpsgui.engine.messages import Command, Job, LoadVocabulary, Report, Start
from tpsgui.engine.runner import JobRunner
from tpsgui.measure.events import End, Text
from tpsgui.system.certificates import tls_context
from tpsgui.system.errors import UserError
from tpsgui.system.loops import timing_loop
from tpsgui.system.pipes import read_messages, write_message
from tpsgui.system.stamps import ask_for_stamps
from tpsgui.system.tokenizer import load_local

_BATCH_S, _BATCH_UNDER_LOAD_S = 0.005, 0.025
_LOAD_JOBS = 100
"""With this many, waking the pipe's threads in both processes is a large share of the work."""
_MOST_THREADS = 64
_OBJECTS_BEFORE_COLLECTING = 100_000


class Outbox:
    def __init__(self) -> None:
        self._pending: list[Report] = []
        self._job_ids: set[int] = set()
        self._texts: dict[int, Report] = {}
        """By job, its latest pending report, if that ends in text."""
        self._batches: queue.SimpleQueue[list[Report]] = queue.SimpleQueue()
        threading.Thread(target=self._write, daemon=True).start()

    def add(self, report: Report) -> None:
        if not self._pending:
            wait_s = _BATCH_S if len(self._job_ids) < _LOAD_JOBS else _BATCH_UNDER_LOAD_S
            asyncio.get_running_loop().call_later(wait_s, self._flush)
        if isinstance(report.events[-1], End):
            self._job_ids.discard(report.job_id)
        else:
            self._job_ids.add(report.job_id)
        # One report of many tokens costs the parent far less than a report for each.
        earlier = self._texts.pop(report.job_id, None)
        if earlier and isinstance(report.events[-1], Text):
            earlier.events += report.events
            earlier.packed_texts += report.packed_texts
            report = earlier
        else:
            self._pending.append(report)
        if isinstance(report.events[-1], Text):
            self._texts[report.job_id] = report

    def say_ready(self) -> None:
        self._batches.put([])

    def _flush(self) -> None:
        self._batches.put(self._pending)
        self._pending, self._texts = [], {}

    def _write(self) -> None:
        with suppress(OSError):  # the parent is gone, which the reading thread sees too
            while True:
                write_message(sys.stdout.buffer, self._batches.get())


async def _warm_up() -> None:
    """A process's first request loads code and certificates, so make one that nobody times."""

    async def reply(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await reader.readuntil(b"{}")
        writer.write(b'HTTP/1.1 200 OK\r\n\r\ndata: {"choices":[{"delta":{"content":"a"}}]}\n\n')
        writer.close()

    with suppress(UserError):  # each lane that needs the client certificate says what is wrong
        tls_context()
    ended = asyncio.Event()
    runner = JobRunner(lambda report: ended.set() if isinstance(report.events[-1], End) else None)
    async with await asyncio.start_server(reply, "127.0.0.1") as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        runner.handle(Start({0: Job(url, {}, b"{}", "openai-chat", "", [], 2.0)}))
        await ended.wait()


async def _serve() -> None:
    loop = asyncio.get_running_loop()
    outbox = Outbox()
    runner = JobRunner(outbox.add)
    # A slow name lookup or certificate check must not keep other lanes' waiting for a thread.
    loop.set_default_executor(ThreadPoolExecutor(_MOST_THREADS))
    await _warm_up()
    # A collection stops the loop for 10 ms or more, and a successful request leaves no cycles.
    gc.freeze()
    gc.set_threshold(_OBJECTS_BEFORE_COLLECTING)

    def read_commands() -> None:
        try:
            for command in read_messages(sys.stdin.buffer, Command):
                if isinstance(command, LoadVocabulary):
                    runner.vocabulary = load_local()
                    outbox.say_ready()
                else:
                    loop.call_soon_threadsafe(runner.handle, command)
        except Exception:  # the parent would wait for ever on a process that no longer listens
            traceback.print_exc()
        os._exit(0)

    threading.Thread(target=read_commands, daemon=True).start()
    outbox.say_ready()
    await asyncio.Event().wait()


def main() -> None:
    # The kernel takes a moment to start stamping, so one socket keeps it switched on.
    with socket.socket() as keeper:
        ask_for_stamps(keeper)
        with asyncio.Runner(loop_factory=timing_loop) as runner:
            runner.run(_serve())


if __name__ == "__main__":
    main()
