"""The demo server's process, which prints its address on a free loopback port."""

import asyncio
import gc
import os
import sys
import threading

from tpsgui.demo.server import Server


def _exit_with_parent() -> None:
    sys.stdin.buffer.read()
    os._exit(0)


def main() -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    server = Server()
    gc.freeze()  # keeps full collections, which delay tokens, short
    print(server.base_url, flush=True)
    # Windows' default loop cannot watch a socket for readiness.
    with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
        runner.run(server.serve())


if __name__ == "__main__":
    main()
