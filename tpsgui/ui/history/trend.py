"""One lane's time to first token and speed, race by race."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from tpsgui.store.leaderboard import LaneSummary, TrendPoint
from tpsgui.text.phrases import marked
from tpsgui.ui.context import Context
from tpsgui.ui.kit.charts import ChartPanel
from tpsgui.ui.kit.layouts import row
from tpsgui.wording.chart import Axis, Chart, Limit, Series

_MOST_POINTS = 2000


class Trend(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.points: Sequence[TrendPoint] = ()
        self._context = context
        self.panels = [ChartPanel(context.theme, 11), ChartPanel(context.theme, 11)]
        layout = row(*self.panels, gap=24)
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def show_lane(self, lane: LaneSummary, points: Sequence[TrendPoint]) -> None:
        self.points = points = points[:: 1 + len(points) // _MOST_POINTS]
        model = lane.title.removeprefix(f"{lane.provider}/")
        theme, name = self._context.theme, marked(f"{lane.provider_title} {model}", lane.simulated)
        waits = [(point.at, point.ttft_s) for point in points]
        speeds = [(point.at, point.standard_tokens_per_s) for point in points]
        figures = (
            ("First token", "s", waits, lane.ttft_s),
            ("Standard tokens/s", "tokens/s", speeds, lane.standard_tokens_per_s),
        )
        for index, (title, unit, values, median) in enumerate(figures):
            known = [(at.timestamp(), value) for at, value in values if value is not None]
            chart = Chart(
                "trend",
                f"{title} of {name} over time",
                Axis(form="date", hidden=not known),
                Axis(unit=unit),
                [Series(index, known, style="dots")],
                limits=[Limit(median, "y", "median", "muted")] if median else [],
            )
            self.panels[index].show_chart(chart, theme)
