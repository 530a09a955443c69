"""Reading a socket together with the time its bytes reached this machine."""

import socket
import struct
import sys
import time
from contextlib import suppress

_READ_BYTES = 1 << 16  # a larger buffer is mapped afresh for each read, which is slow
_SO_TIMESTAMPNS = 35
_TIMESPEC = struct.Struct("ll")


def ask_for_stamps(sock: socket.socket) -> None:
    """Linux can note arrivals itself, which holds even while this process waits for a core."""
    if sys.platform == "linux":
        with suppress(OSError):  # some sandboxes lack the option
            sock.setsockopt(socket.SOL_SOCKET, _SO_TIMESTAMPNS, 1)


def receive(sock: socket.socket) -> tuple[bytes, float]:
    """The bytes, and when the last of them arrived on the `perf_counter` clock."""
    if sys.platform != "linux":
        return sock.recv(_READ_BYTES), time.perf_counter()
    data, notes, _, _ = sock.recvmsg(_READ_BYTES, socket.CMSG_SPACE(_TIMESPEC.size))
    now_s, wall_ns = time.perf_counter(), time.time_ns()
    for _, _, note in notes:
        seconds, nanoseconds = _TIMESPEC.unpack(note)
        now_s -= max(0, wall_ns - seconds * 10**9 - nanoseconds) / 1e9
    return data, now_s
