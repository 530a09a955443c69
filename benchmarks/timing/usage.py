"""The CPU time and memory of a client's processes, sampled while they run."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil

_SAMPLE_EVERY_S = 0.2


@dataclass
class Usage:
    cpu_s: float = 0.0
    peak_mb: float = 0.0


@contextmanager
def usage(server_pid: int) -> Iterator[Usage]:
    """Of this thread and of every descendant but the server. It is complete on leaving."""
    used, done = Usage(), threading.Event()
    cpu_by_pid_s: dict[int, float] = {}

    def sample() -> None:
        while not done.wait(_SAMPLE_EVERY_S):
            resident_bytes = 0
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    if process.pid != server_pid:
                        cpu_by_pid_s[process.pid] = sum(process.cpu_times()[:2])
                        resident_bytes += process.memory_info().rss
            used.peak_mb = max(used.peak_mb, resident_bytes / 2**20)

    sampler, began_s = threading.Thread(target=sample), time.thread_time()
    sampler.start()
    try:
        yield used
    finally:
        done.set()
        sampler.join()
    used.cpu_s = time.thread_time() - began_s + sum(cpu_by_pid_s.values())
