"""Running an export in another process."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import msgspec

from tpsgui.model.round import Round
from tpsgui.reports.formats import PromptChoice
from tpsgui.reports.race.choices import PictureOptions
from tpsgui.system.children import start_child
from tpsgui.system.errors import UserError
from tpsgui.system.pipes import read_messages, write_message
from tpsgui.system.threads import in_background


class RaceOrder(msgspec.Struct, tag=True):
    record: Round
    path: str
    options: PictureOptions | None = None


class ReportOrder(msgspec.Struct, tag=True):
    run_ids: list[str]
    path: str
    prompts: PromptChoice = "default"


class ChangesOrder(msgspec.Struct, tag=True):
    old_id: str
    new_id: str
    path: str


Order = RaceOrder | ReportOrder | ChangesOrder


class Update(msgspec.Struct):
    share: float
    done: bool = False
    error: str = ""


async def export_in_background(order: Order, progress: Callable[[float], None]) -> None:
    """Cancelling the task cancels the export, which then leaves no file."""
    loop = asyncio.get_running_loop()
    child = start_child("tpsgui.reports")
    orders, updates = child.stdin, child.stdout
    assert orders and updates

    def converse() -> Update:
        update = Update(0.0)
        with updates, suppress(OSError, ValueError, RuntimeError):  # either side has gone
            write_message(orders, order)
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
        raise UserError(
            last.error or f"The export of {Path(order.path).name} stopped unexpectedly."
        )
