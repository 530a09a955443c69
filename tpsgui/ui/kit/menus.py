"""Menus and keyboard shortcuts."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import (
    QMenu,
    QPushButton,
    QWidget,
)

from tpsgui.ui.kit.widgets import button


def native_keys(keys: str) -> str:
    """As this system writes them: Qt's Ctrl is ⌘ on macOS."""
    return (
        QKeySequence(keys)
        .toString(QKeySequence.SequenceFormat.NativeText)
        .replace("Return", "Enter")
    )


def without_mnemonic(text: str) -> str:
    return text.replace("&", "&&")


def menu_button(text: str, fill: Callable[[QMenu], None], role: str = "quiet") -> QPushButton:
    """The menu is filled each time it opens, so it is never out of date."""
    result = button(text, role=role)
    result.setProperty("opensMenu", True)
    menu = QMenu(result)

    def refill() -> None:
        for submenu in menu.findChildren(QMenu):
            submenu.deleteLater()
        menu.clear()
        fill(menu)

    def leave() -> None:
        """The menu took the pointer's leaving, so the button would stay lit."""
        result.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False)
        result.update()

    menu.aboutToShow.connect(refill)
    menu.aboutToHide.connect(leave)
    result.setMenu(menu)
    return result


def pop_up_menu(owner: QPushButton) -> None:
    owner.menu().popup(owner.mapToGlobal(owner.rect().bottomLeft()))


def add_action(
    menu: QMenu,
    text: str,
    on_choose: Callable[[], object],
    enabled: bool = True,
    checked: bool | None = None,
) -> QAction:
    action = menu.addAction(without_mnemonic(text))
    action.setEnabled(enabled)
    action.setCheckable(checked is not None)
    action.setChecked(bool(checked))
    action.triggered.connect(lambda: on_choose())
    return action


def add_shortcut(owner: QWidget, keys: Sequence[str], on_press: Callable[[], object]) -> QAction:
    """It works anywhere in the window while `owner` is visible. A held key counts once."""
    action = QAction(owner, autoRepeat=False)
    action.setShortcuts([QKeySequence(key) for key in keys])
    action.triggered.connect(lambda: on_press())
    owner.addAction(action)
    return action
