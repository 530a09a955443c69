from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QPlainTextEdit

from tests.support.racing import until
from tests.support.window import choose, click, dialog_of, on_qt_loop, opened, press
from tpsgui import __version__
from tpsgui.run import calibration
from tpsgui.store.calibration import latest_calibration
from tpsgui.ui.error_dialog import ErrorReporter


def said(dialog):
    return " ".join(each.text() for each in dialog.findChildren(QLabel))


@on_qt_loop
async def test_about_and_the_shortcuts():
    async with opened() as window:
        choose(window.help_button, "About tpsgui")
        about = await dialog_of(window)
        assert __version__ in said(about) and "MIT licence" in said(about)
        click(about.accept_button)
        await press(window, Qt.Key.Key_F1)
        assert "blind mode" in said(await dialog_of(window))


@on_qt_loop
async def test_the_machine_can_be_checked_again(monkeypatch):
    monkeypatch.setattr(calibration, "ROUNDS", 1)
    async with opened() as window:
        choose(window.help_button, "Check this machine…")
        dialog = await dialog_of(window)
        await until(dialog.again_button.isEnabled)
        first = latest_calibration()
        assert dialog.outcome.text() == first.sentence
        click(dialog.again_button)
        await until(dialog.again_button.isEnabled)
        assert latest_calibration() != first


@on_qt_loop
async def test_an_unexpected_error_is_shown_and_logged_once_without_its_message(home):
    def send(key):
        raise ValueError(f"bad header {key}")

    key = "sk-" + "secret" * 3
    async with opened() as window:
        reporter = ErrorReporter(window)
        for _ in range(2):
            try:
                send(key)
            except ValueError as error:
                reporter.report(error)
        shown = (await dialog_of(window)).findChild(QPlainTextEdit).toPlainText()
    logged = (home / "errors.log").read_text()
    assert logged.count(shown) == 1 and shown.endswith("ValueError") and key not in logged
