"""Keeps the computer from sleeping, and the system from slowing a process that has no window."""

import ctypes
import sys
import threading

_POWER_THROTTLING, _POWER_THROTTLING_VERSION = 4, 1
_EXECUTION_SPEED, _IGNORE_TIMER_RESOLUTION = 0x1, 0x4


class StayAwake:
    """From `begin` to `end`, where the desktop allows it. Closing a laptop's lid still sleeps."""

    def __init__(self, screen_too: bool = False) -> None:
        self._screen_too = screen_too
        self._ended = threading.Event()

    def begin(self) -> None:
        self.end()
        self._ended = threading.Event()
        # A desktop can be slow to answer, and wakepy must enter and leave on one thread.
        threading.Thread(target=self._hold, args=(self._ended,), daemon=True).start()

    def end(self) -> None:
        self._ended.set()

    def _hold(self, ended: threading.Event) -> None:
        import appnope
        from wakepy import keep

        mode = keep.presenting if self._screen_too else keep.running
        with mode(on_fail="pass"), appnope.nope_scope():
            ended.wait()


def run_at_full_speed() -> None:
    """For the rest of this process's life."""
    if sys.platform == "darwin":
        import appnope

        appnope.nope()
    elif sys.platform == "win32":
        ctypes.windll.winmm.timeBeginPeriod(1)
        this_process = ctypes.c_void_p(-1)
        # Windows 10 refuses the second flag, and then keeps the first setting.
        for flags in (_EXECUTION_SPEED, _EXECUTION_SPEED | _IGNORE_TIMER_RESOLUTION):
            turned_off = (ctypes.c_ulong * 3)(_POWER_THROTTLING_VERSION, flags, 0)
            ctypes.windll.kernel32.SetProcessInformation(
                this_process, _POWER_THROTTLING, turned_off, ctypes.sizeof(turned_off)
            )
