"""The dialog that measures tpsgui's own error on this machine."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QProgressBar, QWidget

from tpsgui.run.calibration import calibrate
from tpsgui.system.errors import UserError
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import Dialog, accepted
from tpsgui.ui.kit.widgets import button, label, show_message


class MachineCheck(Dialog):
    def __init__(self, parent: QWidget, context: Context) -> None:
        super().__init__(parent, "Check this machine", "Close", reject="")
        self._context = context
        self.setMinimumWidth(520)
        self.bar = QProgressBar(maximum=100, textVisible=False)
        self.bar.setAccessibleName("Progress of the check")
        self.heading, self.outcome = label(), label(wrap=True)
        self.outcome.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.outcome.setMinimumHeight(100)
        self.again_button = button("Check again", self._start)
        self._buttons.insert(0, self.again_button)
        note = label("Reports quote the latest check. Other busy programs make it worse.", "muted")
        self.lay_out(self.heading, self.bar, self.outcome, note)
        self._start()

    def _start(self) -> None:
        self.bar.setValue(0)
        self.again_button.setEnabled(False)
        show_message(self.heading, "How exactly does tpsgui measure here?", "strong")
        self.outcome.setText("Racing the built-in server, which knows when it sent each token…")
        self.checking = self._context.spawn(self._check())

    async def _check(self) -> None:
        try:
            found = await calibrate(
                self._context.racer, lambda share: self.bar.setValue(round(100 * share))
            )
        except UserError as error:
            self.outcome.setText(str(error))
        else:
            self.outcome.setText(found.sentence)
            if found.meets_targets and not found.lagged_requests:
                show_message(self.heading, "This machine measures well.", "good")
            else:
                show_message(self.heading, "Distrust small gaps on this machine.", "warning")
        self.again_button.setEnabled(True)


async def check_machine(parent: QWidget, context: Context) -> None:
    dialog = MachineCheck(parent, context)
    try:
        await accepted(dialog)
    finally:
        dialog.checking.cancel()
