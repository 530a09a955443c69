"""The Help menu, with the list of shortcuts and the About box."""

import platform

from PySide6.QtCore import qVersion
from PySide6.QtWidgets import QGridLayout, QLabel, QMenu, QWidget

from tpsgui import __version__
from tpsgui.system.paths import data_dir
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import Dialog, accepted
from tpsgui.ui.kit.layouts import STRETCH, column, row
from tpsgui.ui.kit.menus import add_action, native_keys
from tpsgui.ui.kit.widgets import icon, label
from tpsgui.ui.machine_check import check_machine

SHORTCUTS = {
    "Anywhere": {
        "Ctrl+1": "Race; 2, 3 and 4 for the other screens",
        "F11": "Present",
        "Ctrl+,": "Settings",
        "F1": "This list",
        "Ctrl+Q": "Quit",
    },
    "Racing": {
        "Ctrl+Return": "Race",
        "Ctrl+Shift+Return": "Send as a follow-up",
        "Esc": "Stop, or close a replay",
        "Return": "On a gauge: explain its figures",
        "Ctrl+N": "Add a lane",
        "Ctrl+O": "Load a prompt from a file",
    },
    "Replaying": {"Space": "Play or pause", ",": "Step back", ".": "Step forward"},
    "Presenting": {
        "Space": "Start",
        "Right": "Next prompt of the show (Left goes back)",
        "T": "Type a prompt",
        "S": "Switch between the result and the lanes",
        "P": "Play the prompt's rehearsal",
        "A": "Read the answers (↓ and ↑ scroll, 1 to 9 enlarge one)",
        "Shift+A": "Record the room's blind vote for that lane (= is a tie)",
        "R": "Reveal the names",
        "B": "Hide or show the names (blind mode)",
        "C": "Turn the countdown on or off",
        "L": "Start or stop looping",
        "Esc": "Stop, or leave",
    },
}


async def show_shortcuts(parent: QWidget) -> None:
    sections = []
    for title, keys in SHORTCUTS.items():
        grid = QGridLayout()
        grid.setColumnMinimumWidth(0, 130)
        grid.setColumnStretch(1, 1)
        for line, (key, action) in enumerate(keys.items()):
            grid.addWidget(label(native_keys(key), "strong"), line, 0)
            grid.addWidget(label(action), line, 1)
        sections.append(column(label(title, "muted"), grid, gap=4))
    dialog = Dialog(parent, "Keyboard shortcuts", "Close", reject="")
    halves = (column(*sections[:2], STRETCH, gap=16), column(*sections[2:], STRETCH, gap=16))
    dialog.lay_out(label("Keyboard shortcuts", "heading"), row(*halves, gap=36))
    dialog.setMinimumSize(dialog.sizeHint())  # or Qt keeps it to two thirds of the screen
    await accepted(dialog)


async def _show_about(parent: QWidget) -> None:
    picture = QLabel()
    picture.setPixmap(icon("tpsgui").pixmap(56, 56))
    versions = f"Python {platform.python_version()}, Qt {qVersion()}"
    name = column(label(f"tpsgui {__version__}", "heading"), label(versions, "muted"), gap=0)
    dialog = Dialog(parent, "About tpsgui", "Close", reject="")
    dialog.lay_out(
        row(picture, name, STRETCH, gap=14),
        label("Races LLM providers side by side, and measures their speed correctly.", wrap=True),
        label(f"It sends no telemetry. Your results are in {data_dir()}.", wrap=True),
        label(
            "MIT licence. It uses Qt and PySide6 under the LGPL 3, and the Inter typeface under "
            "the SIL Open Font License.",
            "muted",
            wrap=True,
        ),
    )
    await accepted(dialog)


def show_manual(parent: QWidget, context: Context) -> None:
    """It stays open beside the window, so that its steps can be followed."""
    from tpsgui.ui.manual import Manual

    manual = parent.findChild(Manual) or Manual(parent, context.theme)
    manual.show()
    manual.activateWindow()


def fill_help_menu(parent: QWidget, context: Context, menu: QMenu) -> None:
    add_action(menu, "Manual", lambda: show_manual(parent, context))
    add_action(menu, "Keyboard shortcuts\tF1", lambda: context.spawn(show_shortcuts(parent)))
    add_action(menu, "Check this machine…", lambda: context.spawn(check_machine(parent, context)))
    menu.addSeparator()
    add_action(menu, "About tpsgui", lambda: context.spawn(_show_about(parent)))
