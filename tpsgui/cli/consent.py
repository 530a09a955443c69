"""What the terminal asks or says before requests leave this computer."""

import sys
from contextlib import suppress

from tpsgui.cli.output import say
from tpsgui.run.setup import Setup
from tpsgui.store.settings import settings_file
from tpsgui.system.errors import UserError
from tpsgui.wording.explanations import RETENTION_NOTICE


def ask_about_prompt_keys(setup: Setup, allowed: bool) -> None:
    """Takes them out if the user asks. Raises UserError if nothing may be sent."""
    if allowed or not (warning := setup.prompt_key_warning):
        return
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise UserError(f"{warning} Take it out, or add --allow-key-in-prompt. Nothing was sent.")
    say(f"{warning}\n[r]emove it and send, [s]end anyway, or [C]ancel?")
    answer = sys.stdin.readline().strip().lower()
    if answer in ("r", "remove"):
        setup.remove_prompt_keys()
    elif answer not in ("s", "send"):
        raise UserError("Cancelled. Nothing was sent.")


def warn_before_sending(setup: Setup) -> None:
    for exposed in setup.exposed_origins:
        say(f"Warning: the key for {exposed} crosses the network unencrypted. Prefer https.")
    for target in setup.targets:
        if (model := target.lane.sent_model) != target.lane.model:
            say(f"The extra JSON changes {target.lane.model} to the model {model}.")


def mention_retention(setup: Setup) -> None:
    """Once. Settings that cannot be read or saved only mean that it is said again."""
    if not setup.leaves_computer:
        return
    file = settings_file(say)
    with suppress(UserError):
        if file.load().retention_notice_seen:
            return
    say(RETENTION_NOTICE)
    with suppress(UserError), file.editing() as settings:
        settings.retention_notice_seen = True
