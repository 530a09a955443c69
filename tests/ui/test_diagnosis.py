from PySide6.QtWidgets import QApplication

from tests.support.racing import until
from tests.support.window import choose, click, dialog_of, on_qt_loop, opened
from tpsgui.ui.diagnosis.window import DiagnosisWindow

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
