"""`tpsgui` alone, and `tpsgui race --window`."""

import argparse
import os
import sys
from typing import TYPE_CHECKING

from tpsgui.system.errors import UserError

if TYPE_CHECKING:
    from tpsgui.measure.timeline import Lane, Prompt
    from tpsgui.run.race import Race
    from tpsgui.run.setup import Options
    from tpsgui.ui.window import Window


def _check_display() -> None:
    """Without one Qt would abort with a message about plug-ins."""
    variables = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    if sys.platform == "linux" and not any(map(os.environ.get, variables)):
        raise UserError(
            "There is no display to open the window on. The terminal commands need none: "
            'try `tpsgui race "Hello" --lane demo/sprinter`, or see `tpsgui --help`.'
        )


def run(arguments: argparse.Namespace) -> int:
    _check_display()
    from tpsgui.ui.app import run_window

    run_window()
    return 0


def race_in_window(
    lanes: "list[Lane]",
    prompt: "Prompt",
    options: "Options",
    in_turn: bool,
    close_at_end: bool,
    allow_key: bool,
) -> "Race | None":
    _check_display()
    from tpsgui.ui.app import run_window

    race = None

    async def script(window: "Window") -> None:
        nonlocal race
        window.context.prompt_keys_allowed = allow_key
        window.race.borrow(
            [*map(window.context.racer.secrets.masked, lanes)], prompt, options, in_turn
        )
        try:
            if race := await window.race.start():
                await race.finished.wait()
        except UserError as error:
            print(f"tpsgui: {error}", file=sys.stderr)
            raise
        finally:
            window.context.prompt_keys_allowed = False
            if close_at_end:
                window.close()

    run_window(script)
    return race
