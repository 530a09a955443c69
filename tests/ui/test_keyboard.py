"""The window by keyboard alone, and clicks that were not meant."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from tests.support.keyboard import keyboard_faults, name_of, tab_stops
from tests.support.racing import until
from tests.support.window import click, dialog_of, on_qt_loop, opened, press, race
from tpsgui.ui.kit.dialogs import confirm
from tpsgui.ui.present.show import Act

QUICK = "demo/sprinter:ttft=10,tps=2000,tokens=30"


@on_qt_loop
async def test_enter_presses_the_button_that_has_the_focus():
    async with opened() as window:
        for tabs, focused, agreed in ((0, "Cancel", False), (1, "Delete", True)):
            asked = window.context.spawn(confirm(window, "Delete?", "For good.", "Delete"))
            dialog = await dialog_of(window)
            for _ in range(tabs):
                await press(dialog, Qt.Key.Key_Tab)
            await until(dialog.focusWidget)
            assert name_of(dialog.focusWidget()) == focused
            plain = Qt.KeyboardModifier.NoModifier
            held = QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_Return, plain, autorep=True)
            QApplication.sendEvent(dialog.focusWidget(), held)
            assert dialog.isVisible()
            await press(dialog, Qt.Key.Key_Return)
            assert await asked is agreed


@on_qt_loop
async def test_after_a_follow_up_the_focus_is_in_the_prompt():
    async with opened(QUICK) as window:
        await race(window)
        bar = window.race.prompt_bar
        bar.follow_up_button.setFocus()
        await press(window, Qt.Key.Key_Space)
        await until(lambda: window.race.session.followed_up and not window.race.busy)
        assert window.focusWidget() is bar.editor


@on_qt_loop
async def test_a_click_on_the_stage_starts_nothing():
    async with opened(QUICK) as window:
        window.present(True)
        QTest.mouseClick(window.stage, Qt.MouseButton.LeftButton)
        assert (window.stage.show_runner.act, window.race.busy) == (Act.READY, False)


@on_qt_loop
async def test_tab_reaches_everything_in_reading_order_and_shows_where_it_is():
    async with opened(QUICK) as window:
        await race(window)
        window.race.session.insert(1, window.race.session.lanes[0])
        await until(window.race.board.panes[1].isVisible)
        names = [name_of(stop) for stop in tab_stops(window)]
        assert names.index("Lane A reply") < names.index("Lane B menu") < names.index("Speed")
        for tab in window.tabs.buttons:
            click(tab)
            assert keyboard_faults(window) == []


@on_qt_loop
async def test_tab_reaches_every_page_of_the_inspector():
    async with opened(QUICK) as window:
        await race(window)
        click(next(stop for stop in tab_stops(window) if name_of(stop) == "Inspect lane A"))
        (inspector := await dialog_of(window)).activateWindow()
        await until(inspector.isActiveWindow)
        assert keyboard_faults(inspector) == []
