"""The race's charts, one to a tab."""

from collections.abc import Sequence

from PySide6.QtCore import Signal

from tpsgui.drawing.names import brief_title
from tpsgui.drawing.theme import Theme
from tpsgui.model.names import timeline_names
from tpsgui.racing.curves import amount_curve, speed_curve
from tpsgui.racing.snapshot import Snapshot
from tpsgui.text.phrases import simulated_mark
from tpsgui.ui.kit.charts import ChartView
from tpsgui.ui.kit.layouts import STRETCH, Card, Tabs, column, row
from tpsgui.ui.kit.widgets import ElidedLabel, button
from tpsgui.wording.chart import Chart
from tpsgui.wording.explanations import AMOUNTS
from tpsgui.wording.race_charts import amount_chart, earlier_lines, length_chart, speed_chart
from tpsgui.wording.waterfalls import lanes_waterfall, step_spans

_AMOUNT, _SPEED, _LENGTH, _WATERFALL = range(4)
_LENGTH_TITLE = "Finish time by length"


class RaceCharts(Card):
    step_chosen = Signal(int, int)
    """The indexes of a lane and of its step."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setAccessibleName("Charts")
        self.theme, self._tab = theme, _AMOUNT
        self._lanes: Sequence[Snapshot] = ()
        self._span_s, self._length = 0.0, 0
        self._showed_agents = self._short_titles = False
        self.set_earlier([])
        self.tabs = Tabs(["Tokens over time", "Speed", _LENGTH_TITLE, "Waterfall"], self._choose)
        self.caption = ElidedLabel("muted")
        self.plot = ChartView(theme)
        self.plot.row_chosen.connect(self._choose_step)
        self.turns_button = button(
            "Turn by turn…", role="small", tip="Each turn's wait, cached tokens and cost"
        )
        self.turns_button.hide()
        layout = column(row(self.tabs, self.turns_button, STRETCH, self.caption), self.plot, gap=2)
        layout.setStretch(1, 1)
        self.hold(layout, 12, 6)

    def show_lanes(self, lanes: Sequence[Snapshot], span_s: float, length: int) -> None:
        self._lanes, self._span_s, self._length = lanes, span_s, length
        self.turns_button.setVisible(any(e.timeline.first_step.earlier_turns for e in lanes))
        if (agents := any(lane.task for lane in lanes)) != self._showed_agents:
            self._showed_agents = agents
            self.tabs.choose(_WATERFALL if agents else _AMOUNT)
        self._draw()

    def set_earlier(self, lanes: Sequence[Snapshot | None]) -> None:
        self._earlier_amounts = earlier_lines(lanes, amount_curve)
        self._earlier_speeds = earlier_lines(lanes, speed_curve)

    def shorten_titles(self, short: bool) -> None:
        self.tabs.buttons[_LENGTH].setText("Length" if short else _LENGTH_TITLE)
        if short != self._short_titles:
            self._short_titles = short
            self._draw()

    def _choose(self, tab: int) -> None:
        self._tab, self.plot.rows_are_links = tab, tab == _WATERFALL
        self._draw()

    def _choose_step(self, lane: int, part: int) -> None:
        self.step_chosen.emit(lane, step_spans(self._lanes[lane])[part][0])

    def _chart(self) -> Chart:
        lanes, titles = self._lanes, timeline_names([lane.timeline for lane in self._lanes])
        names = [brief_title(title, titles) for title in titles]
        if self._tab == _AMOUNT:
            return amount_chart(lanes, names, self._earlier_amounts, self._span_s)
        if self._tab == _SPEED:
            return speed_chart(lanes, names, self._earlier_speeds, self._span_s)
        if self._tab == _LENGTH:
            return length_chart(lanes, names, self._length)
        return lanes_waterfall(lanes, names)

    def _draw(self) -> None:
        if not self._lanes:
            return
        amount = AMOUNTS[self._lanes[0].unit].capitalize()
        self.tabs.buttons[_AMOUNT].setText(amount if self._short_titles else f"{amount} over time")
        chart = self._chart()
        self.plot.show_chart(chart, self.theme)
        caption = chart.note
        if self._showed_agents and self._tab != _WATERFALL:
            caption = "Each lane's latest step only."
        mark = simulated_mark(lane.timeline.simulated for lane in self._lanes)
        self.caption.setText(f"{mark}. {caption}" if mark else caption)
        self.plot.setAccessibleName(f"{self.tabs.buttons[self._tab].text()}. {caption}")
