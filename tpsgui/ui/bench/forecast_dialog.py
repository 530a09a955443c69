"""What a benchmark will take, shown before anything is sent."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLineEdit, QScrollArea, QWidget

from tpsgui.bench.forecast import Forecast, forecast_of
from tpsgui.model.loads import load_of
from tpsgui.model.results import Results
from tpsgui.system.errors import UserError
from tpsgui.text.formatting import disk_space, rough_duration, spending, usd
from tpsgui.ui.cap_dialog import CapDialog, CappedForecastDialog
from tpsgui.ui.kit.layouts import STRETCH, boxed, column, form
from tpsgui.ui.kit.widgets import label, show_message

_TYPING_MS = 300


class ForecastDialog(CappedForecastDialog):
    """It proposes a cap if the plan has none, and says what the cap in its field would do."""

    def __init__(self, parent: QWidget, forecast: Forecast, cap_usd: float | None) -> None:
        cap_usd = cap_usd or forecast.proposed_cap_usd
        super().__init__(parent, "Before it starts", forecast.estimates, cap_usd, _facts(forecast))
        location = self.estimates.setup.options.location or ""
        self.location = QLineEdit(location, placeholderText="such as London office", maxLength=200)
        fields = form({**self.facts, **self.cap_row, "Your location": self.location})
        # Many notes would otherwise squeeze the figures and the cap on a low screen.
        scroller = QScrollArea(widgetResizable=True)
        scroller.setWidget(boxed(column(self.notes, STRETCH)))
        scroller.setMinimumHeight(min(200, 40 * (len(forecast.notes) + 2)))
        self.setMinimumWidth(680)
        self.lay_out(label("Before it starts", "heading"), fields, scroller)
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._typing.timeout.connect(self._show_forecast)
        self.cap.textChanged.connect(lambda: self._typing.start())
        self._show_forecast()

    def _show_forecast(self) -> None:
        problem = ""
        try:
            self.check()
        except UserError as error:
            problem = str(error)
        show_message(self.problem, problem, "danger")
        forecast = forecast_of(self.estimates)
        self.show_facts(_facts(forecast), forecast.notes)


def _facts(forecast: Forecast) -> dict[str, str]:
    load = load_of(forecast.estimates.setup.plan)
    heaviest = load.label(load.stage(load.highest_rate or load.levels[-1]))
    up_to = "Up to " if load.finds_capacity else ""
    facts = {
        "Load on each lane": f"Up to {heaviest}" if len(load.levels) > 1 else heaviest.capitalize(),
        "Requests": f"{up_to}{forecast.requests:,}, and {forecast.warmups:,} to warm up",
        "Time": f"{up_to or '≈ '}{rough_duration(forecast.duration_s)}",
        "Disk space": f"≈ {disk_space(forecast.disk_bytes)}",
        "Likely cost": "unknown" if forecast.likely_usd is None else usd(forecast.likely_usd, True),
        "At most": "unknown" if forecast.most_usd is None else usd(forecast.most_usd),
    }
    if all(lane.why_free for lane in forecast.estimates.lanes):
        del facts["Likely cost"], facts["At most"]
    return facts


def resume_dialog(parent: QWidget, results: Results) -> CapDialog:
    cap_usd = results.cap_to_finish_usd or results.plan.spending_cap_usd
    dialog = CapDialog(parent, "Resume", "Resume", cap_usd)
    dialog.cap.setPlaceholderText("as before")
    note = "Finished requests are kept, and only the rest are sent."
    if results.spent_usd:
        whole_usd = results.spent_usd * results.planned_requests / len(results.samples)
        spent, whole = (
            spending(each, results.some_unpriced) for each in (results.spent_usd, whole_usd)
        )
        note += f" They cost {spent}, so the whole run should come to {whole}."
    if results.cap_to_finish_usd:
        note += (
            f" Its cap was {usd(results.plan.spending_cap_usd)}. The one below should finish it."
        )
    dialog.lay_out(
        label("Resume the benchmark", "heading"), label(note, wrap=True), form(dialog.cap_row)
    )
    return dialog
