"""What the user is asked before requests leave this computer."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from tpsgui.measure.explanations import RETENTION_NOTICE
from tpsgui.race.entries import Entry
from tpsgui.system.addresses import is_loopback
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import confirm


async def may_send_unencrypted(parent: QWidget, context: Context, origin: str) -> bool:
    """Asked once for each origin while the window is open."""
    if origin not in context.unencrypted_allowed and await confirm(
        parent,
        "The key would travel unencrypted",
        f"{origin} uses plain HTTP, so anyone on the network in between can read the key. "
        "Use https:// if the server offers it.",
        "Send it anyway",
    ):
        context.unencrypted_allowed.add(origin)
    return origin in context.unencrypted_allowed


async def may_send(parent: QWidget, context: Context, entries: Sequence[Entry]) -> bool:
    for origin in filter(None, (entry.exposed_origin for entry in entries)):
        if not await may_send_unencrypted(parent, context, origin):
            return False
    remote = any(entry.job and not is_loopback(entry.job.url) for entry in entries)
    if remote and not context.settings.retention_notice_seen:
        if not await confirm(parent, "Your prompt leaves this computer", RETENTION_NOTICE, "Send"):
            return False
        context.change(retention_notice_seen=True)
    return True
