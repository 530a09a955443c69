"""Saying once that a prompt which leaves this computer may be kept."""

from collections.abc import Sequence
from contextlib import suppress

from tpsgui.cli.output import say
from tpsgui.measure.explanations import RETENTION_NOTICE
from tpsgui.race.entries import Entry
from tpsgui.store.settings import settings_file
from tpsgui.system.addresses import is_loopback
from tpsgui.system.errors import UserError


def mention_retention(entries: Sequence[Entry]) -> None:
    """Settings that cannot be read or saved only mean that it is said again."""
    if all(entry.job is None or is_loopback(entry.job.url) for entry in entries):
        return
    file = settings_file(say)
    with suppress(UserError):
        if file.load().retention_notice_seen:
            return
    say(RETENTION_NOTICE)
    with suppress(UserError), file.editing() as settings:
        settings.retention_notice_seen = True
