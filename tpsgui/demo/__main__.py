"""The demo server's process, which prints its address on a free loopback port."""

import asyncio
import gc
import os
import sys
import threading

from tpsgui.demo.server import Server
from tpsgui.system.loops import timing_loop


def _exit_with_parent() -> None:
    sys.stdin.buffer.read()
    os._exit(0)


def main() -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    server = Server()
    gc.freeze()  # keeps full collections, which delay tokens, short
    print(server.base_url, flush=True)
    with asyncio.Runner(loop_factory=timing_loop) as runner:
        runner.run(server.serve())


if __name__ == "__main__":
    main()
