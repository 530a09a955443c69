"""Runs the window on an event loop that Qt and asyncio share."""

import asyncio
import gc
import signal
import socket
import sys
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any

from PySide6.QtCore import QSocketNotifier
from PySide6.QtWidgets import QApplication

from tpsgui.drawing.inline_text import load_parsers
from tpsgui.system.threads import in_background
from tpsgui.ui.error_dialog import ErrorReporter
from tpsgui.ui.garbage import Collector
from tpsgui.ui.window import Window

_FIRST_PAINT_S = 0.1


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


def _report_unexpected_errors(window: Window) -> None:
    reporter = ErrorReporter(window)
    sys.excepthook = lambda _, error, __: reporter.report(error)
    asyncio.get_running_loop().set_exception_handler(
        lambda _, facts: reporter.report(facts["exception"]) if "exception" in facts else None
    )


async def _warm_up(window: Window) -> None:
    await asyncio.sleep(_FIRST_PAINT_S)  # the helpers would take the processor from it
    window.context.racer.warm_up(window.race.session.lanes)
    await in_background(load_parsers)


def run_window(script: Callable[[Window], Coroutine[Any, Any, None]] | None = None) -> None:
    """Returns when the window has closed. `script` drives it from the start."""
    import qasync  # after PySide6, or it would look for PyQt

    sys.setswitchinterval(0.001)  # or a thread that saves a race would hold up frames
    gc.disable()  # until the Collector takes over
    application = QApplication(["tpsgui"])
    application.setDesktopFileName("tpsgui")
    application.setQuitOnLastWindowClosed(False)  # tasks are wound up first

    async def main() -> None:
        window = Window()
        _report_unexpected_errors(window)
        Collector(window)
        window.restore_geometry()
        window.show()
        context = window.context
        context.spawn(_warm_up(window))
        if script:
            context.spawn(script(window))
        elif context.settings.scheduled_benchmark:
            context.spawn(window.bench.driver.carry_on())
        try:
            with _closing_on_signals(window):
                await window.closed.wait()
        finally:
            if script is None:
                window.remember_geometry()
            await context.close()

    with asyncio.Runner(loop_factory=qasync.QEventLoop) as runner:
        runner.run(main())
