"""What a diagnosis will send and cost, shown before anything is sent."""

from PySide6.QtWidgets import QWidget

from tpsgui.bench.diagnosing.preparing import forecast_diagnosis
from tpsgui.bench.estimates import Estimates
from tpsgui.system.errors import UserError
from tpsgui.text.phrases import listed
from tpsgui.ui.cap_dialog import CappedForecastDialog
from tpsgui.ui.kit.layouts import form
from tpsgui.ui.kit.widgets import label
from tpsgui.wording.diagnosis.page import host_beyond
from tpsgui.wording.diagnosis.progress import forecast_facts, forecast_notes


class DiagnosisDialog(CappedForecastDialog):
    """It is accepted to start, or with `wants_all_lanes` to forecast the whole line-up."""

    def __init__(self, parent: QWidget, estimates: Estimates, line_up_size: int) -> None:
        forecast = forecast_diagnosis(estimates)
        facts = forecast_facts(forecast)
        super().__init__(parent, "Why is it slow?", estimates, forecast.proposed_cap_usd, facts)
        self.wants_all_lanes = False
        if line_up_size > forecast.lanes:
            which = "both" if line_up_size == 2 else f"all {line_up_size}"
            self.add_button(f"Check {which} lanes…", self._ask_for_all_lanes)
        names = [
            " at ".join(filter(None, (name, host_beyond(name, target.description))))
            for name, target in zip(estimates.names, estimates.setup.targets, strict=True)
        ]
        self.lay_out(
            label("Why is it slow?", "heading"),
            label(listed(names), "large", wrap=True),
            form({**self.facts, **(self.cap_row if forecast.proposed_cap_usd else {})}),
            self.notes,
        )
        self.cap.textChanged.connect(self._show_forecast)
        self._show_forecast()
        self.accept_button.setFocus()

    def _ask_for_all_lanes(self) -> None:
        self.wants_all_lanes = True
        self.done(self.DialogCode.Accepted)

    def _show_forecast(self) -> None:
        try:
            self.check()
        except UserError:  # half typed, and said in full if the user tries to start
            self.estimates = self._uncapped
        forecast = forecast_diagnosis(self.estimates)
        facts = {name: e[:1].upper() + e[1:] for name, e in forecast_facts(forecast).items()}
        self.show_facts(facts, forecast_notes(forecast))
