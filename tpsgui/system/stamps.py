"""Reading a socket together with the time its bytes reached this machine."""

import os
import socket
import struct
import sys
import time
from contextlib import suppress

_READ_BYTES = 1 << 16  # a larger buffer is mapped afresh for each read, which is slow
_SO_TIMESTAMPNS = 35
_TIMESPEC = struct.Struct("ll")
_NOTE_BYTES = 64  # room for one control message with a timespec
_KERNEL_STAMPS = sys.platform == "linux" and not os.environ.get("TPSGUI_NO_KERNEL_STAMPS")


def ask_for_stamps(sock: socket.socket) -> None:
    """Linux can note arrivals itself, which holds even while this process waits for a core."""
    if _KERNEL_STAMPS:
        with suppress(OSError):  # some sandboxes lack the option
            sock.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)


def receive(sock: socket.socket) -> tuple[bytes, float, bool]:
    """The bytes, when the last of them arrived by `perf_counter`, and if the kernel said so."""
    if sys.platform != "linux" or not _KERNEL_STAMPS:
        return sock.recv(_READ_BYTES), time.perf_counter(), False
    data, notes, _, _ = sock.recvmsg(_READ_BYTES, _NOTE_BYTES)
    now_s, wall_ns = time.perf_counter(), time.time_ns()
    for _, _, note in notes:
        seconds, nanoseconds = _TIMESPEC.unpack(note)
        if (age_ns := wall_ns - seconds * 10**9 - nanoseconds) > 0:
            now_s -= age_ns / 1e9
    return data, now_s, bool(notes)
