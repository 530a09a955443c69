"""Dialogs with a field for a run's spending cap."""

from collections.abc import Iterable, Mapping

from PySide6.QtWidgets import QWidget

from tpsgui.bench.estimates import Estimates
from tpsgui.system.errors import UserError
from tpsgui.ui.kit.dialogs import Dialog
from tpsgui.ui.kit.inputs import OptionalNumber, with_unit
from tpsgui.ui.kit.widgets import label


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


class CappedForecastDialog(CapDialog):
    """Its facts and notes follow the cap in its field. `estimates` are those to start with."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        estimates: Estimates,
        cap_usd: float | None,
        facts: Mapping[str, str],
    ) -> None:
        super().__init__(parent, title, "Start", cap_usd)
        self.estimates = self._uncapped = estimates
        self.facts = {name: label("", "strong") for name in facts}
        for value in self.facts.values():
            value.setContentsMargins(0, 6, 0, 0)
        self.notes = label("", "muted", wrap=True)

    def check(self) -> None:
        super().check()
        self.estimates = self._uncapped.with_cap(self.cap.number())

    def show_facts(self, facts: Mapping[str, str], notes: Iterable[str]) -> None:
        for name, text in facts.items():
            self.facts[name].setText(text)
        self.notes.setText("\n\n".join(notes))
        if self.isVisible():  # a further note would otherwise squeeze the fields
            self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))
