"""The race's charts and its waterfall."""

from collections.abc import Sequence

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from tpsgui.drawing.cached_picture import CachedPicture
from tpsgui.drawing.chart import Chart, seconds_text
from tpsgui.drawing.curves import Points, amount_curve, projection, speed_curve
from tpsgui.drawing.names import brief_title, list_titles
from tpsgui.drawing.theme import Theme
from tpsgui.racing.snapshot import Snapshot
from tpsgui.racing.standings import Crossover, Pace, crossovers
from tpsgui.text.formatting import axis_number, lane_letter
from tpsgui.text.phrases import shortened, simulated_mark
from tpsgui.ui.kit.layouts import STRETCH, Card, Tabs, column, row
from tpsgui.ui.kit.widgets import ElidedLabel, tooltip
from tpsgui.ui.race.waterfall import LanesWaterfall
from tpsgui.wording.explanations import AMOUNTS, UNIT_NAMES, UNITS
from tpsgui.wording.standings_text import SHORTFALL_MARK

_AMOUNT, _SPEED, _LENGTH, _WATERFALL = range(4)
_LENGTH_TITLE = "Finish time by length"
_MOST_NAMED_LANES = 6
_TELLING_RATIO = 1.02
_TELLING_TOKENS = 5
_LONGEST_NAME = 22
_MOST_CROSSOVER_LABELS = 3


def _room_for_names(lanes: Sequence[Snapshot]) -> float:
    return 1.18 if len(lanes) <= _MOST_NAMED_LANES else 1.04


def _is_telling(crossing: Crossover, paces: Sequence[Pace | None]) -> bool:
    """Lines that start together, or run together, cross by chance."""
    ahead, behind = paces[crossing.overtaker_index], paces[crossing.overtaken_index]
    faster = ahead and behind and ahead.tokens_per_s > _TELLING_RATIO * behind.tokens_per_s
    return bool(faster) and crossing.tokens >= _TELLING_TOKENS


def _told(crossing: Crossover) -> str:
    ahead, behind = lane_letter(crossing.overtaker_index), lane_letter(crossing.overtaken_index)
    return f"{ahead} passes {behind} at {crossing.tokens:,.0f}"


class ChartView(QWidget):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.theme, self.chart = theme, Chart()
        self._picture = CachedPicture()

    def paintEvent(self, event: QPaintEvent) -> None:
        box, chart, theme = QRectF(self.rect()), self.chart, self.theme
        with QPainter(self) as painter:
            self._picture.draw(
                painter,
                (0, 0, self.width(), self.height()),
                theme.card,
                chart,
                lambda p: chart.draw(p, box, theme),
            )


class Charts(Card):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setAccessibleName("Charts")
        self._chart = _AMOUNT
        self._titles: list[str] = []
        self._earlier: list[tuple[int, Points, Points]] = []
        self._frame: tuple[Sequence[Snapshot], float, int] | None = None
        self.tabs = Tabs(["Tokens over time", "Speed", _LENGTH_TITLE, "Waterfall"], self._choose)
        self.caption = ElidedLabel("muted")
        self.plot = ChartView(theme)
        self.waterfall = LanesWaterfall(theme)
        self.waterfall.hide()
        self._showed_agents = self._short_titles = False
        self.hold(
            column(row(self.tabs, STRETCH, self.caption), self.plot, self.waterfall, gap=2), 10, 6
        )

    def show_lanes(self, lanes: Sequence[Snapshot], span_s: float, answer_tokens: int) -> None:
        self._frame = (lanes, span_s, answer_tokens)
        if (agents := any(lane.task for lane in lanes)) != self._showed_agents:
            self._showed_agents = agents
            self.tabs.choose(_WATERFALL if agents else _AMOUNT)
        self._draw()

    def set_earlier(self, lanes: Sequence[Snapshot | None]) -> None:
        """Each lane's last run on the same prompt, to be drawn beneath the present one."""
        known = ((index, lane) for index, lane in enumerate(lanes) if lane)
        self._earlier = [(index, amount_curve(lane), speed_curve(lane)) for index, lane in known]

    def shorten_titles(self, short: bool) -> None:
        self.tabs.buttons[_LENGTH].setText("Length" if short else _LENGTH_TITLE)
        if short != self._short_titles:
            self._short_titles = short
            self._draw()

    def _choose(self, chart: int) -> None:
        self._chart = chart
        self.plot.setVisible(chart != _WATERFALL)
        self.waterfall.setVisible(chart == _WATERFALL)
        self._draw()

    def _draw(self) -> None:
        if self._frame is None:
            return
        lanes, span_s, answer_tokens = self._frame
        amount = AMOUNTS[lanes[0].unit].capitalize()
        self.tabs.buttons[_AMOUNT].setText(amount if self._short_titles else f"{amount} over time")
        self._titles = list_titles([lane.timeline for lane in lanes])
        self.plot.chart = Chart(axis_number, seconds_text) if self._chart == _LENGTH else Chart()
        self.plot.update()
        self.plot.setToolTip("")
        if self._chart == _WATERFALL:
            self.waterfall.show_lanes(lanes, self.plot.theme)
            caption = "Click a bar to inspect it."
        elif self._chart == _LENGTH:
            caption = self._draw_lengths(lanes, answer_tokens)
        else:
            caption = self._draw_over_time(lanes, span_s)
            caption = ("Pale lines are last time. " * bool(self._earlier) + caption).strip()
        if self._showed_agents and self._chart != _WATERFALL:
            caption = "Each lane's latest step only."
        mark = simulated_mark(lane.timeline.simulated for lane in lanes)
        self.caption.setText(f"{mark}. {caption}" if mark else caption)
        self.plot.setAccessibleName(f"{self.tabs.buttons[self._chart].text()}. {caption}")

    def _name(self, lanes: Sequence[Snapshot], index: int, x: float, y: float) -> None:
        title = shortened(brief_title(self._titles[index], self._titles), _LONGEST_NAME)
        text = (
            f"{SHORTFALL_MARK} " * bool(lanes[index].figures.shortfalls)
            + lane_letter(index)
            + (f"  {title}" if len(lanes) <= _MOST_NAMED_LANES else "")
        )
        self.plot.chart.label(
            x, y, text, self.plot.theme.lane(index), beside=self._chart != _AMOUNT
        )

    def _draw_over_time(self, lanes: Sequence[Snapshot], span_s: float) -> str:
        top = 0.0
        for index, amounts, speeds in self._earlier:
            xs, ys = amounts if self._chart == _AMOUNT else speeds
            self.plot.chart.ghost(xs, ys, self.plot.theme.lane(index))
            span_s, top = max([span_s, *xs[-1:]]), max([top, *ys])
        for index, lane in enumerate(lanes):
            colour = self.plot.theme.lane(index)
            xs, ys = amount_curve(lane) if self._chart == _AMOUNT else speed_curve(lane)
            self.plot.chart.curve(xs, ys, colour)
            if self._chart == _AMOUNT and (ahead := projection(lane))[0]:
                self.plot.chart.curve(*ahead, colour, dashed=True)
                xs, ys = ahead
            if xs:
                self._name(lanes, index, min(xs[-1], span_s), ys[-1])
                top = max(top, *ys)
        if top and (now_s := max(lane.now_s * lane.running for lane in lanes)):
            self.plot.chart.curve([now_s, now_s], [0.0, top], self.plot.theme.faint, dashed=True)
        started = any(lane.clock_s for lane in lanes)
        margin = 1.04 if self._chart == _AMOUNT else _room_for_names(lanes)
        self.plot.chart.right = span_s * margin if started else 10.0
        self.plot.chart.top = top or 400.0
        unit = UNITS[lanes[0].unit][0]
        if self._chart == _SPEED:
            return f"{unit.capitalize()} over the last half second."
        if any(lane.estimate for lane in lanes):
            return "Dashes project the finish."
        hidden = any("hidden_reasoning" in lane.figures.warnings for lane in lanes)
        return "Only text that was sent is drawn, not hidden reasoning." * hidden

    def _draw_lengths(self, lanes: Sequence[Snapshot], answer_tokens: int) -> str:
        paces = [None if lane.figures.call_done_s else lane.pace for lane in lanes]
        most = 2.0 * answer_tokens
        top = 0.0
        for index, pace in enumerate(paces):
            if pace:
                xs = [0.0, min(most, pace.head_start_tokens), most]
                ys = [pace.time_for_s(tokens) for tokens in xs]
                self.plot.chart.curve(xs, ys, self.plot.theme.lane(index))
                self._name(lanes, index, most, ys[-1])
                top = max(top, ys[-1])
        theme = self.plot.theme
        found = [c for c in crossovers(paces, most) if _is_telling(c, paces)]
        self.plot.chart.dots = [(c.tokens, c.time_s, theme.text) for c in found]
        earliest = sorted(found, key=lambda c: c.time_s)[:_MOST_CROSSOVER_LABELS]
        for place, crossing in enumerate(sorted(earliest, key=lambda c: c.tokens)):
            # Named high up, where the lines leave room.
            x, y = crossing.tokens, max(crossing.time_s, top * (1 - 0.17 * place))
            self.plot.chart.curve([x, x], [crossing.time_s, y], theme.muted, dashed=True)
            self.plot.chart.label(x, y, _told(crossing), theme.text, beside=True)
        self.plot.setToolTip(
            tooltip("\n".join(f"{_told(c)} {AMOUNTS[lanes[0].unit]}" for c in found))
        )
        self.plot.chart.right, self.plot.chart.top = most * _room_for_names(lanes), top or 10.0
        called = any(lane.figures.call_done_s for lane in lanes)
        return f"Length in {UNIT_NAMES[lanes[0].unit]}." + " Tool calls are left out." * called
