"""Blocking work that must hold up neither the event loop nor the program's exit."""

import asyncio
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

Result = TypeVar("Result")


async def in_background(work: Callable[[], Result]) -> Result:
    """Like `asyncio.to_thread`, whose pool would wait at exit for a keyring prompt or download."""
    outcome: Future[Result] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(outcome)


def lower_thread_priority() -> None:
    """Of the calling thread. Only Linux gives each thread a priority that Python can set."""
    if sys.platform == "linux":
        with suppress(OSError):  # it may be lower already
            os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 10)
