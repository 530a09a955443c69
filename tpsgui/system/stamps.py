"""Reading a socket together with the time its bytes reached this machine."""

import os
import socket
import struct
import sys
import threading
import time
from contextlib import suppress

_READ_BYTES = 1 << 16
_SO_TIMESTAMPNS = 35
_TIMESPEC = struct.Struct("ll")
_NOTE_BYTES = 64  # room for one control message with a timespec
_KERNEL_STAMPS = sys.platform == "linux" and not os.environ.get("TPSGUI_NO_KERNEL_STAMPS")


class _ReadBuffer(threading.local):
    """A new buffer for each read, shrunk to a token's few bytes, would fill the heap with holes."""

    def __init__(self) -> None:
        self.view = memoryview(bytearray(_READ_BYTES))


_BUFFER = _ReadBuffer()


def ask_for_stamps(sock: socket.socket) -> bool:
    """Linux can note arrivals itself, which holds even while this process waits for a core."""
    if _KERNEL_STAMPS:
        with suppress(OSError):  # some sandboxes lack the option
            sock.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)
            return True
    return False


def receive(sock: socket.socket) -> tuple[bytes, float, bool]:
    """The bytes, when the last of them arrived by `perf_counter`, and if the kernel said so."""
    view = _BUFFER.view
    if sys.platform != "linux" or not _KERNEL_STAMPS:
        return view[: sock.recv_into(view)].tobytes(), time.perf_counter(), False
    size_bytes, notes, _, _ = sock.recvmsg_into((view,), _NOTE_BYTES)
    now_s, wall_ns = time.perf_counter(), time.time_ns()
    for _, _, note in notes:
        seconds, nanoseconds = _TIMESPEC.unpack(note)
        if (age_ns := wall_ns - seconds * 10**9 - nanoseconds) > 0:
            now_s -= age_ns / 1e9
    return view[:size_bytes].tobytes(), now_s, bool(notes)
