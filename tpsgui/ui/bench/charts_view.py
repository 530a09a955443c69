"""A benchmark's charts, two to a row."""

import math
from collections.abc import Sequence

from PySide6.QtWidgets import QGridLayout, QScrollArea, QWidget

from tpsgui.drawing.shapes import text_width
from tpsgui.drawing.theme import Theme
from tpsgui.text.formatting import axis_number
from tpsgui.ui.kit.layouts import STRETCH, boxed, column
from tpsgui.ui.kit.plot import Plot
from tpsgui.ui.kit.widgets import ElidedLabel, label
from tpsgui.wording.chart import PEAK_TITLE, Chart

_MOST_POINTS = 400


class ChartView(QWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.title, self.axes = ElidedLabel("strong"), ElidedLabel("muted")
        self.note = label(role="muted", wrap=True)
        self.plot = Plot(theme)
        self.plot.setMinimumHeight(190)
        self.plot.setMaximumHeight(320)
        self._chart: Chart | None = None
        self.plot.view.getViewBox().sigResized.connect(lambda: self._draw())
        self.setLayout(column(self.title, self.axes, self.plot, self.note, STRETCH, gap=1))

    def show_chart(self, chart: Chart, theme: Theme) -> None:
        if (chart, theme) == (self._chart, self.plot.theme):
            return
        self._chart = chart
        self.title.setText(chart.title)
        self.axes.setText(f"{chart.y.label}, by {chart.x.label[0].lower()}{chart.x.label[1:]}")
        self.note.setText(chart.note)
        self.plot.setAccessibleName(f"{chart.title}. {chart.note}")
        self.plot.set_theme(theme)
        self._draw()

    def _draw(self) -> None:
        if (chart := self._chart) is None:
            return
        plot, log = self.plot, chart.x.log

        def placed(x: float) -> float:
            return math.log10(max(x, 1e-9)) if log else x

        def x_text(x: float) -> str:
            if chart.key == "progress" and (x < 1 or x % 1):
                return ""  # there is no such round
            return axis_number(float(f"{10**x:.2g}") if log else x)

        plot.set_axes(x_text, axis_number)
        ticks = [(placed(tick), axis_number(tick)) for tick in chart.x.ticks]
        plot.view.getAxis("bottom").setTicks([ticks] if ticks else None)
        plot.begin()
        all_xs, top = [x for x, _ in ticks] + [0.0] * (not log), 0.0
        for series in filter(lambda series: series.points, chart.series):
            points = (
                series.points[:-1][:: 1 + len(series.points) // _MOST_POINTS] + series.points[-1:]
            )
            xs, ys = [placed(x) for x, _ in points], [y for _, y in points]
            colour = plot.theme.lane(series.lane)
            if chart.style != "dots":
                plot.curve(xs, ys, colour)
            if chart.style != "lines" or len(xs) == 1:
                plot.dots(xs, ys, colour, 7 if len(xs) > 1 else 11)
            plot.label(xs[-1], ys[-1], f" {series.name}", colour, beside=True)
            all_xs, top = all_xs + xs, max(top, *ys)
        limit = chart.limit
        if limit and limit.axis == "x":
            all_xs.append(limit.value)
        low, high = min(all_xs, default=0.0), max(all_xs, default=1.0)
        margin = 0.03 * (high - low) or 0.5
        if limit and limit.axis == "x":
            plot.curve([limit.value] * 2, [0.0, top], plot.theme.text, dashed=True)
            plot.label(limit.value, 0.1 * top, f" {limit.title}", plot.theme.text, beside=True)
        elif limit:
            top = max(top, limit.value)
            plot.curve([low, high + margin], [limit.value] * 2, plot.theme.text, dashed=True)
            plot.label(low, limit.value, limit.title, plot.theme.text)
        names_px = 12 + max(text_width(series.name, 11, True) for series in chart.series)
        lines_px = max(names_px, plot.view.getViewBox().width() - names_px)
        room = (high - low + 2 * margin) * names_px / lines_px
        if chart.peak:  # its title stands to the left, clear of the names
            plot.curve([chart.peak] * 2, [0.0, top], plot.theme.muted, dashed=True)
            aside = (high - low) * (text_width(PEAK_TITLE, 11, True) / 2 + 12) / lines_px
            plot.label(chart.peak - aside, 0.55 * top, PEAK_TITLE, plot.theme.muted)
        plot.end((low - margin, high + max(room, 2 * margin)), top or 1.0)


class ChartsView(QScrollArea):
    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName("Charts")
        self.views: list[ChartView] = []
        self._grid = QGridLayout()
        self._grid.setSpacing(20)
        self._grid.setColumnStretch(0, 1)
        self._grid.setColumnStretch(1, 1)
        self.setWidget(boxed(column(self._grid, STRETCH)))

    def show_charts(self, charts: Sequence[Chart], theme: Theme) -> None:
        for index in range(len(self.views), len(charts)):
            self.views.append(ChartView(theme))
            self._grid.addWidget(self.views[index], *divmod(index, 2))
        for index, view in enumerate(self.views):
            view.setVisible(index < len(charts))
            if index < len(charts):
                view.show_chart(charts[index], theme)
