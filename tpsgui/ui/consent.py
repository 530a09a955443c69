"""What the user is asked before requests leave this computer."""

from collections.abc import Sequence
from typing import Literal

from PySide6.QtWidgets import QWidget

from tpsgui.measure.explanations import RETENTION_NOTICE
from tpsgui.race.entries import Entry, prompt_key_warning
from tpsgui.system.addresses import is_loopback
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import Dialog, accepted, confirm
from tpsgui.ui.kit.widgets import label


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


async def ask_about_prompt_keys(
    parent: QWidget, context: Context, entries: Sequence[Entry]
) -> Literal["send", "remove", "cancel"]:
    if not (warning := prompt_key_warning(entries)):
        return "send"
    for entry in entries:
        secrets = entry.credentials.masked
        context.keys_in_prompt |= {secrets[mask] for mask in entry.prompt_masks if mask in secrets}
    context.change(prompt=context.settings.prompt)  # masks those keys in the saved prompt too
    if context.prompt_keys_allowed:
        return "send"
    title, choice = "There is a key in the prompt", "remove"

    def send_anyway() -> None:
        nonlocal choice
        choice = "send"
        dialog.accept()

    dialog = Dialog(parent, title, "Remove it and send")
    dialog.add_button("Send anyway", send_anyway)
    note = label("Either way, tpsgui masks it in results and exports.", "muted", wrap=True)
    dialog.lay_out(label(title, "strong"), label(warning, wrap=True), note)
    if not await accepted(dialog):
        return "cancel"
    return "send" if choice == "send" else "remove"


async def may_send(parent: QWidget, context: Context, entries: Sequence[Entry]) -> bool:
    """For a race. If the user asks, this takes the keys out of the entries' prompts."""
    choice = await ask_about_prompt_keys(parent, context, entries)
    if choice == "remove":
        context.racer.remove_prompt_keys(entries)
    return choice != "cancel" and await may_leave_computer(parent, context, entries)


async def may_leave_computer(parent: QWidget, context: Context, entries: Sequence[Entry]) -> bool:
    for origin in filter(None, (entry.exposed_origin for entry in entries)):
        if not await may_send_unencrypted(parent, context, origin):
            return False
    remote = any(entry.job and not is_loopback(entry.job.url) for entry in entries)
    if remote and not context.settings.retention_notice_seen:
        if not await confirm(parent, "Your prompt leaves this computer", RETENTION_NOTICE, "Send"):
            return False
        context.change(retention_notice_seen=True)
    return True
