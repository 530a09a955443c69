"""The server that knows when it really sent each token: the referee, or else the demo server."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import httpx
import msgspec

from tpsgui.demo.truth import TRUTH_PATH, Truth


@dataclass(frozen=True)
class Load:
    """So many requests: from workers, or else at a constant rate a second."""

    requests: int
    workers: int = 0
    rate: float = 0


@dataclass(frozen=True)
class Reference:
    base_url: str
    is_demo: bool
    pid: int

    @property
    def origin(self) -> str:
        return self.base_url.removesuffix("/v1")

    def model(self, ttft: int, tps: int, tokens: int, **more: int) -> str:
        """Both servers read their schedule from the model's name."""
        if self.is_demo:
            pace = {"ttft": ttft, "tps": tps, "tokens": tokens, "log": 1} | more
            return "sprinter:" + ",".join(f"{name}={value}" for name, value in pace.items())
        pace = {"ttft": ttft, "tps": tps, "n": tokens} | more
        return "_".join(f"{name}{value}" for name, value in pace.items())

    def take_truths(self) -> list[Truth]:
        reply = httpx.delete(self.origin + TRUTH_PATH, trust_env=False)
        return msgspec.json.decode(reply.content, type=list[Truth])


@contextmanager
def reference() -> Iterator[Reference]:
    referee = os.environ.get("TPSGUI_REFEREE")
    command = [sys.executable, referee] if referee else [sys.executable, "-m", "tpsgui.demo"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as server:
        assert server.stdout
        try:
            if not (base_url := server.stdout.readline().strip()):
                sys.exit(f"The reference server did not start: {' '.join(command)}")
            yield Reference(base_url, not referee, server.pid)
        finally:
            server.kill()
