"""The CPU time and memory of a client's processes, sampled while they run."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import numpy as np
import psutil

_SAMPLE_EVERY_S = 0.2


@dataclass
class ProcessUsage:
    is_measuring: bool = False
    """It is one of tpsgui's measuring processes."""
    clocks_s: list[float] = field(default_factory=list)
    cpu_s: list[float] = field(default_factory=list)
    own_peak_mb: float = 0.0
    """Without the libraries' code, which processes share. Only Linux tells that apart."""

    def cpu_between_s(self, start_clock_s: float, end_clock_s: float) -> float:
        return float(np.ptp(np.interp([start_clock_s, end_clock_s], self.clocks_s, self.cpu_s)))


@dataclass
class Usage:
    cpu_s: float = 0.0
    peak_mb: float = 0.0
    processes: dict[int, ProcessUsage] = field(default_factory=dict)

    def cpu_before_s(self, clock_s: float) -> float:
        """Of the descendants."""
        every = self.processes.values()
        return float(sum(np.interp(clock_s, each.clocks_s, each.cpu_s, left=0) for each in every))


@contextmanager
def usage(server_pid: int) -> Iterator[Usage]:
    """Of this thread and of every descendant but the server. It is complete on leaving."""
    used, done = Usage(), threading.Event()

    def resident_mb(process: psutil.Process) -> float:
        cpu_s, memory = sum(process.cpu_times()[:2]), process.memory_info()
        now_mb, shared_mb = memory.rss / 2**20, getattr(memory, "shared", 0) / 2**20
        its = used.processes.setdefault(process.pid, ProcessUsage())
        its.clocks_s.append(time.perf_counter())
        its.cpu_s.append(cpu_s)
        its.own_peak_mb = max(its.own_peak_mb, now_mb - shared_mb)
        its.is_measuring = its.is_measuring or "tpsgui.engine" in process.cmdline()
        return now_mb

    def sample() -> None:
        while not done.wait(_SAMPLE_EVERY_S):
            total_mb = 0.0
            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    total_mb += 0 if process.pid == server_pid else resident_mb(process)
            used.peak_mb = max(used.peak_mb, total_mb)

    sampler, began_s = threading.Thread(target=sample), time.thread_time()
    sampler.start()
    try:
        yield used
    finally:
        done.set()
        sampler.join()
    used.cpu_s = time.thread_time() - began_s + sum(e.cpu_s[-1] for e in used.processes.values())
