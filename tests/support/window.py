"""The real window, on the event loop that the app itself uses."""

import asyncio
import functools
from contextlib import asynccontextmanager

import qasync
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog

from tests.support.racing import until
from tpsgui.providers.lanes import parse_lane
from tpsgui.ui.window import Window


def on_qt_loop(test):
    @functools.wraps(test)
    def run(**fixtures):
        with asyncio.Runner(loop_factory=qasync.QEventLoop) as runner:
            runner.run(test(**fixtures))

    return run


@asynccontextmanager
async def opened(*specs):
    window = Window()
    window.resize(1280, 720)
    window.show()
    window.activateWindow()
    try:
        await until(window.isActiveWindow)
        if specs:
            window.race.session.set_lanes([parse_lane(spec) for spec in specs])
        yield window
    finally:
        window.close()
        await window.context.close()
        window.deleteLater()


def click(button):
    assert button.isVisible() and button.isEnabled()
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)


async def press(window, key, modifier=Qt.KeyboardModifier.NoModifier):
    window.activateWindow()
    await until(window.isActiveWindow)
    QTest.keyClick(window.focusWidget() or window, key, modifier)


def type_into(field, text):
    field.selectAll()
    QTest.keyClicks(field, text)


def choose(menu_button, text):
    menu = menu_button.menu()
    menu.aboutToShow.emit()
    (action,) = [each for each in menu.actions() if each.text() == text]
    assert action.isEnabled()
    action.trigger()


async def dialog_of(window):
    def shown():
        return next((each for each in window.findChildren(QDialog) if each.isVisible()), None)

    await until(shown)
    return shown()


async def pick_file(window, path):
    dialog = await dialog_of(window)
    dialog.focusWidget().setText(str(path))
    dialog.accept()


def states(window):
    return [pane.header.state.text() for pane in window.race.board.panes]


async def race(window):
    """Click Race, and wait until the panes show its end."""
    screen = window.race
    before = screen.session.progress
    click(screen.prompt_bar.start_button)
    await until(lambda: screen.session.progress is not before)
    await until(lambda: set(states(window)) <= {"Finished", "Failed", "Stopped"})
    return screen.board.panes


def rows(table):
    lines, places = range(table.rowCount()), range(table.columnCount())
    return [[table.item(line, place).text() for place in places] for line in lines]
