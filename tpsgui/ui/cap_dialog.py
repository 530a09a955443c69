"""A dialog with a field for a run's spending cap."""

from PySide6.QtWidgets import QWidget

from tpsgui.system.errors import UserError
from tpsgui.ui.kit.dialogs import Dialog
from tpsgui.ui.kit.inputs import OptionalNumber, with_unit


class CapDialog(Dialog):
    def __init__(self, parent: QWidget, title: str, action: str, cap_usd: float | None) -> None:
        super().__init__(parent, title, action)
        self.setMinimumWidth(540)
        self.cap = OptionalNumber("Spending cap in US dollars", "none", decimals=True)
        self.cap.set_number(cap_usd)
        self.cap_row = {"Spending cap": with_unit(self.cap, "USD for the whole run")}

    def check(self) -> None:
        if self.cap.number() == 0:
            raise UserError("A cap must be above 0. Leave it empty for none.")
