"""Running an export in another process."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from tpsgui.measure.record import RaceRecord
from tpsgui.system.children import start_child
from tpsgui.system.errors import UserError
from tpsgui.system.pipes import read_messages, write_message
from tpsgui.system.threads import in_background


class Order(msgspec.Struct):
    record: RaceRecord
    path: str


class Update(msgspec.Struct):
    share: float
    done: bool = False
    error: str = ""


async def export_in_background(
    record: RaceRecord, path: Path, progress: Callable[[float], None]
) -> None:
    """Cancelling the task cancels the export, which then leaves no file."""
    loop = asyncio.get_running_loop()
    child = start_child("tpsgui.reports")
    orders, updates = child.stdin, child.stdout
    assert orders and updates

    def converse() -> Update:
        update = Update(0.0)
        with updates, suppress(OSError, ValueError, RuntimeError):  # either side has gone
            write_message(orders, Order(record, str(path)))
            for update in read_messages(updates, Update):
                loop.call_soon_threadsafe(progress, update.share)
        child.wait()
        return update

    try:
        last = await in_background(converse)
    finally:
        with suppress(OSError):
            orders.close()
    if not last.done:
        raise UserError(last.error or f"The export of {path.name} stopped unexpectedly.")
