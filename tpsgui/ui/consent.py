"""What the user is asked before requests leave this computer."""

from PySide6.QtWidgets import QWidget

from tpsgui.run.setup import Setup
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import Dialog, accepted, confirm
from tpsgui.ui.kit.widgets import label
from tpsgui.wording.explanations import RETENTION_NOTICE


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


async def _may_send_prompt_keys(parent: QWidget, context: Context, setup: Setup) -> bool:
    """Takes the keys out of the prompts if the user asks."""
    if not (warning := setup.prompt_key_warning):
        return True
    for secrets in (target.credentials.masked for target in setup.targets):
        context.keys_in_prompt |= {secrets[mask] for mask in setup.prompt_masks if mask in secrets}
    context.change(prompt=context.settings.prompt)  # masks those keys in the saved prompt too
    if context.prompt_keys_allowed:
        return True
    title, remove = "There is a key in the prompt", True

    def send_anyway() -> None:
        nonlocal remove
        remove = False
        dialog.accept()

    dialog = Dialog(parent, title, "Remove it and send")
    dialog.add_button("Send anyway", send_anyway)
    note = label("Either way, tpsgui masks it in results and exports.", "muted", wrap=True)
    dialog.lay_out(label(title, "strong"), label(warning, wrap=True), note)
    if (agreed := await accepted(dialog)) and remove:
        setup.remove_prompt_keys()
    return agreed


async def may_send(parent: QWidget, context: Context, setup: Setup) -> bool:
    if not await _may_send_prompt_keys(parent, context, setup):
        return False
    for origin in setup.exposed_origins:
        if not await may_send_unencrypted(parent, context, origin):
            return False
    if setup.leaves_computer and not context.settings.retention_notice_seen:
        if not await confirm(parent, "Your prompt leaves this computer", RETENTION_NOTICE, "Send"):
            return False
        context.change(retention_notice_seen=True)
    return True
