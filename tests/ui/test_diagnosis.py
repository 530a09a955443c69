from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLabel

from tests.support.chat import reply
from tests.support.racing import until
from tests.support.server import response
from tests.support.window import choose, click, dialog_of, on_qt_loop, opened, press
from tpsgui.measure.timeline import Price
from tpsgui.providers.lanes import parse_lane
from tpsgui.providers.prices import OwnPrices
from tpsgui.store.history import History
from tpsgui.ui.diagnosis.forecast_dialog import DiagnosisDialog
from tpsgui.ui.diagnosis.window import DiagnosisWindow

CONTROL = Qt.KeyboardModifier.ControlModifier
QUICK = "demo/sprinter:ttft=0,tps=5000,tokens=5"


async def started(window, dialog):
    click(dialog.accept_button)
    await until(lambda: [each for each in window.findChildren(DiagnosisWindow) if each.isVisible()])
    return window.findChildren(DiagnosisWindow)[-1]


@on_qt_loop
async def test_a_lane_is_diagnosed_from_its_menu_and_found_again_in_the_history():
    async with opened(QUICK, "demo/thinker") as window:
        history = window.context.racer.history
        choose(window.race.board.panes[0].header.menu_button, "Why is it slow?")
        dialog = await dialog_of(window)
        assert dialog.facts["Requests"].text().startswith("About 51") and not history.runs()
        view = await started(window, dialog)
        await until(view.copy_button.isVisible)
        click(view.copy_button)
        assert view.page.headline.text() in QApplication.clipboard().text()
        assert view.mark.isVisible()
        view.close()

        choose(window.race.board.panes[1].header.menu_button, "Why is it slow?")
        (await started(window, await dialog_of(window))).close()
        await until(lambda: [run.state for run in history.runs()] == ["interrupted", "complete"])

        window.show_screen(window.history)
        window.history.tabs.choose(2)
        saved = window.history.diagnoses
        await until(saved.open_button.isEnabled)
        saved.table.selectRow(1)
        click(saved.open_button)
        reopened = await dialog_of(window)
        assert reopened.page.headline.text() in QApplication.clipboard().text()


@on_qt_loop
async def test_a_check_that_fails_says_why_and_does_not_lose_the_before(serve):
    server = serve(*reply("a", " b"))
    async with opened(server.lane()) as window:
        choose(window.race.board.panes[0].header.menu_button, "Why is it slow?")
        view = await started(window, await dialog_of(window))
        await until(view.again_button.isVisible)

        async def checked_again(*steps):
            server.steps, last = steps, view.found
            click(view.again_button)
            await until(lambda: [e for e in view.findChildren(DiagnosisDialog) if e.isVisible()])
            click(view.findChildren(DiagnosisDialog)[-1].accept_button)
            await until(lambda: view.found is not last and view.again_button.isVisible())
            return " ".join(each.text() for each in view.page.findChildren(QLabel))

        working = server.steps
        assert "Server error HTTP 502" in await checked_again(response(502, "restarting"))
        assert f"127.0.0.1:{server.port}" in view.about.text()
        assert "Compared with" in await checked_again(*working)


@on_qt_loop
async def test_the_quit_key_works_during_a_diagnosis():
    async with opened("demo/thinker") as window:
        choose(window.race.board.panes[0].header.menu_button, "Why is it slow?")
        await press(await started(window, await dialog_of(window)), Qt.Key.Key_Q, CONTROL)
        assert window.closed.is_set()
    assert [run.state for run in History(print).runs()] == ["interrupted"]


@on_qt_loop
async def test_the_forecast_grows_with_its_notes(serve):
    lane = serve(reply("a")).lane()
    OwnPrices(print).set(parse_lane(lane), Price(1, 2))
    async with opened(lane) as window:
        choose(window.race.board.panes[0].header.menu_button, "Why is it slow?")
        dialog = await dialog_of(window)
        field_height = dialog.cap.height()
        dialog.cap.setText("0.001")
        dialog.layout().activate()
        assert "stop it early" in dialog.notes.text() and dialog.cap.height() == field_height
        dialog.reject()
