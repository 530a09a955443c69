"""Asking before a key in the prompt is sent."""

import sys
from collections.abc import Sequence

from tpsgui.cli.output import say
from tpsgui.race.entries import Entry, prompt_key_warning
from tpsgui.system.errors import UserError


def should_remove_keys(entries: Sequence[Entry], allowed: bool) -> bool:
    """False to send the prompt as it is. Raises UserError if nothing may be sent."""
    if allowed or not (warning := prompt_key_warning(entries)):
        return False
    if not (sys.stdin.isatty() and sys.stderr.isatty()):
        raise UserError(f"{warning} Take it out, or add --allow-key-in-prompt. Nothing was sent.")
    say(f"{warning}\n[r]emove it and send, [s]end anyway, or [C]ancel?")
    answer = sys.stdin.readline().strip().lower()
    if answer not in ("r", "remove", "s", "send"):
        raise UserError("Cancelled. Nothing was sent.")
    return answer.startswith("r")
