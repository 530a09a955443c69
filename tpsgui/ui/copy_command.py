"""Puts a race or a benchmark on the clipboard as a command."""

import dataclasses
from contextlib import suppress

from PySide6.QtWidgets import QApplication

from tpsgui.model.plan import Plan
from tpsgui.model.redaction import with_edited_lanes
from tpsgui.model.run import RunKind
from tpsgui.run.command_line import KEY_VARIABLE, command_line
from tpsgui.run.setup import Options
from tpsgui.system.errors import UserError
from tpsgui.system.threads import in_background
from tpsgui.ui.context import Context

COPY_COMMAND = "Copy as a command"


async def copy_command(context: Context, kind: RunKind, plan: Plan, options: Options) -> None:
    racer = context.racer
    plan = with_edited_lanes(plan, racer.secrets.masked)
    lanes = [lane.as_lane() for lane in plan.plan_lanes]

    def own_keys() -> list[str]:
        found = []
        for lane in lanes:
            with suppress(UserError):  # the command itself will say what is missing
                found += racer.keys.secrets_of(racer.catalog.for_lane(lane))
        return found

    options = dataclasses.replace(options, private=options.private or context.settings.private)
    command = command_line(kind, plan, options, await in_background(own_keys))
    QApplication.clipboard().setText(command.text)
    news = [f"The {kind} is on the clipboard, as a command for bash or zsh."]
    if command.needs_key_variable:
        news.append(f"Put the endpoint's key in {KEY_VARIABLE} first.")
    if command.removed_a_key:
        news.append("A key in the prompt was left out.")
    context.news.emit(" ".join(news))
    await context.save_secrets(lanes)
