"""One lane's time to first token and speed, race by race."""

from collections.abc import Sequence

from PySide6.QtWidgets import QWidget

from tpsgui.store.leaderboard import LaneSummary, TrendPoint
from tpsgui.text.formatting import axis_number
from tpsgui.text.phrases import marked
from tpsgui.ui.context import Context
from tpsgui.ui.kit.layouts import column, row
from tpsgui.ui.kit.plot import Plot, seconds_text
from tpsgui.ui.kit.widgets import ElidedLabel

_MOST_POINTS = 2000
_LEAST_MARGIN_S = 30


class Trend(QWidget):
    def __init__(self, context: Context) -> None:
        super().__init__()
        self.points: Sequence[TrendPoint] = ()
        self._context = context
        self._titles = [ElidedLabel("strong"), ElidedLabel("strong")]
        self._plots = [Plot(context.theme, dated=True), Plot(context.theme, dated=True)]
        self._plots[0].set_axes(None, seconds_text)
        self._plots[1].set_axes(None, axis_number)
        halves = (column(*pair, gap=2) for pair in zip(self._titles, self._plots, strict=True))
        layout = row(*halves, gap=24)
        layout.setStretch(0, 1)
        layout.setStretch(1, 1)
        self.setLayout(layout)

    def show_lane(self, lane: LaneSummary, points: Sequence[TrendPoint]) -> None:
        self.points = points = points[:: 1 + len(points) // _MOST_POINTS]
        model = lane.title.removeprefix(f"{lane.provider}/")
        theme, name = self._context.theme, marked(f"{lane.provider_title} {model}", lane.simulated)
        times_s = [point.at.timestamp() for point in points] or [lane.last_at.timestamp()]
        margin_s = max(_LEAST_MARGIN_S, 0.04 * (max(times_s) - min(times_s)))
        span = (min(times_s) - margin_s, max(times_s) + margin_s)
        figures = {
            "First token": ([point.ttft_s for point in points], lane.ttft_s),
            "Standard tokens/s": (
                [p.standard_tokens_per_s for p in points],
                lane.standard_tokens_per_s,
            ),
        }
        for index, (title, (values, median)) in enumerate(figures.items()):
            plot = self._plots[index]
            known = [(at_s, v) for at_s, v in zip(times_s, values, strict=False) if v is not None]
            self._titles[index].setText(f"{title} of {name} over time")
            plot.setAccessibleName(self._titles[index].text())
            plot.set_theme(theme)
            plot.begin()
            if median:
                plot.curve(span, (median, median), theme.muted, dashed=True)
                plot.label(span[0], median, "median", theme.muted)
            plot.dots([at_s for at_s, _ in known], [value for _, value in known], theme.lane(index))
            plot.end(span, max((value for _, value in known), default=1.0))
