"""Runs the window on an event loop that Qt and asyncio share."""

import asyncio
import signal
import socket
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

from PySide6.QtCore import QSocketNotifier
from PySide6.QtWidgets import QApplication

from tpsgui.ui.window import Window


@contextmanager
def _closing_on_signals(window: Window) -> Iterator[None]:
    """Python handles a signal only when it next runs, so a socket wakes it from Qt's wait."""
    waker, woken = socket.socketpair()
    with waker, woken:
        waker.setblocking(False)
        notifier = QSocketNotifier(woken.fileno(), QSocketNotifier.Type.Read)
        notifier.activated.connect(lambda: woken.recv(64))
        signal.set_wakeup_fd(waker.fileno())
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: window.closed.set())
        try:
            yield
        finally:
            signal.set_wakeup_fd(-1)
            notifier.setEnabled(False)


def run_window(script: Callable[[Window], Coroutine[Any, Any, None]] | None = None) -> None:
    """Returns when the window has closed. `script` drives it from the start."""
    import qasync  # after PySide6, or it would look for PyQt

    application = QApplication(["tpsgui"])
    application.setQuitOnLastWindowClosed(False)  # tasks are wound up first

    async def main() -> None:
        window = Window()
        window.show()
        window.context.racer.warm_up(window.race.session.lanes)
        window.context.spawn(script(window) if script else window.bench.driver.carry_on())
        try:
            with _closing_on_signals(window):
                await window.closed.wait()
        finally:
            await window.context.close()

    with asyncio.Runner(loop_factory=qasync.QEventLoop) as runner:
        runner.run(main())
