"""The parent's handle on the demo server's process."""

import asyncio
import subprocess

from tpsgui.system.children import start_child, stop_child
from tpsgui.system.errors import UserError
from tpsgui.system.threads import in_background


class DemoServer:
    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._address: asyncio.Task[str] | None = None

    def launch(self) -> asyncio.Task[str]:
        """Start the server unless it is running."""
        if self._address is None or self._child is None or self._child.poll() is not None:
            self.close()
            self._child = child = start_child("tpsgui.demo")
            self._address = asyncio.create_task(in_background(lambda: _first_line(child)))
        return self._address

    async def base_url(self) -> str:
        if address := await asyncio.shield(self.launch()):
            return address
        raise UserError("The demo server could not start. Reinstall tpsgui.")

    def close(self) -> None:
        if self._address:
            self._address.cancel()
        if self._child:
            stop_child(self._child)
        self._child = self._address = None


def _first_line(child: subprocess.Popen[bytes]) -> str:
    assert child.stdout
    with child.stdout:
        return child.stdout.readline().decode().strip()
