"""Ctrl+C, for commands that have something to wind up."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

EXIT_INTERRUPTED = 130


@contextmanager
def handling(*numbers: signal.Signals, by: Callable[[], object]) -> Iterator[None]:
    usual_handlers = {number: signal.signal(number, lambda *_: by()) for number in numbers}
    try:
        yield
    finally:
        for number, handler in usual_handlers.items():
            signal.signal(number, handler)


def interrupt() -> None:
    raise KeyboardInterrupt


def ending_signals() -> list[signal.Signals]:
    """Ctrl+C, `kill` and the terminal's closing, unless the caller had us ignore them."""
    found = (getattr(signal, name, None) for name in ("SIGINT", "SIGTERM", "SIGHUP"))
    return [each for each in found if each and signal.getsignal(each) != signal.SIG_IGN]
