"""The panes, charts and standings, all drawn from one snapshot on one timer."""

import math
import time
from collections.abc import Callable
from functools import partial
from itertools import zip_longest

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QResizeEvent, QShowEvent
from PySide6.QtWidgets import QMenu, QSplitter, QWidget

from tpsgui.drawing.names import kept_colours, widest_title_px
from tpsgui.drawing.sampling import FEW_LANES, Sampler, frame_interval_ms
from tpsgui.drawing.scales import Dials
from tpsgui.measure.timeline import Timeline
from tpsgui.model.names import timeline_names
from tpsgui.racing.snapshot import Snapshot, State
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import inform
from tpsgui.ui.kit.layouts import GAP_PX, boxed, row
from tpsgui.ui.race.board.charts import RaceCharts
from tpsgui.ui.race.board.earlier_runs import EarlierRuns
from tpsgui.ui.race.board.pane import Pane
from tpsgui.ui.race.board.pane_grid import PaneGrid
from tpsgui.ui.race.board.standings_table import StandingsTable
from tpsgui.ui.race.player import Player
from tpsgui.ui.race.session import Session

_CALM_FRAME_MS = 250
_FRAMES_PER_ROUND, _FRAMES_PER_ROUND_OF_MANY = 6, 18
_LOWER_SHARE = 0.3
_STANDINGS_PX, _BESIDE_NAMES_PX, _CHARTS_PX = 460, 390, 660
_USUAL_LOWER_PX, _LEAST_LOWER_PX = 200, 150


class Board(QSplitter):
    frame_shown = Signal()
    edit_wanted = Signal(int)
    key_wanted = Signal(int)
    inspect_wanted = Signal(int)

    def __init__(
        self,
        context: Context,
        source: Callable[[], Session | Player],
        fill_menu: Callable[[int, QMenu], None],
        tab_stop_before: QWidget,
    ) -> None:
        super().__init__(Qt.Orientation.Vertical, handleWidth=GAP_PX)
        self.lanes: list[Snapshot] = []
        self.colours: list[int] = []
        """For each lane on screen, its number among the theme's colours."""
        self.theme = context.theme
        self._line_up: list[Timeline] = []
        self._context, self._source, self._fill_menu = context, source, fill_menu
        self._tab_stop_before = tab_stop_before
        self._dials, self._sampler = Dials(), Sampler()
        self.earlier_runs = EarlierRuns()
        self._earlier: list[Snapshot | None] = []
        self._names_px = 0.0
        self._frames = 0
        self._last_frame_s = 0.0
        self._timer = QTimer(self, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(context.racer.engine.deliver)  # or tokens wait a frame more
        self._timer.timeout.connect(self._draw_frame)

        settings = context.settings
        self.grid = PaneGrid()
        self.charts = RaceCharts(context.theme)
        self.standings = StandingsTable(context.theme, settings.unit, settings.answer_tokens)
        self.standings.setMinimumWidth(_STANDINGS_PX)
        lower = row(self.charts, self.standings, gap=GAP_PX)
        lower.setStretch(0, 9)
        lower.setStretch(1, 5)
        self._lower = boxed(lower)
        self.addWidget(self.grid)
        self.addWidget(self._lower)
        self.setCollapsible(0, False)
        self.setSizes([round(10_000 * (1 - _LOWER_SHARE)), round(10_000 * _LOWER_SHARE)])
        self.standings.changed.connect(self._compare_differently)
        context.theme_changed.connect(self._change_theme)

    @property
    def panes(self) -> list[Pane]:
        return self.grid.panes

    def refresh(self, rescale: bool = False) -> None:
        """Draw everything now, and keep drawing for as long as anything moves."""
        self._keep_colours()
        source, self._earlier = self._source(), []
        if isinstance(source, Session):
            self._earlier = self.earlier_runs.follow(source.progress, self.standings.unit)
        self.charts.set_earlier(self._earlier)
        if rescale:
            self._dials.reset()
            self.charts.plot.show_whole()
            self.standings.table.scrollToTop()
        self._last_frame_s = time.perf_counter()
        timelines = [lane.timeline for lane in source.progress]
        self._match_pane_count(len(timelines))
        names = timeline_names(timelines)
        for pane in self.panes:
            pane.set_titles(names)
        self._names_px = widest_title_px(names, 13, strong=False)
        self._share_width()
        self._draw_frame(everything=True)

    def _share_width(self) -> None:
        """The standings take what their names need, as long as the charts can spare it."""
        wanted_px = min(_BESIDE_NAMES_PX + self._names_px, self.width() - _CHARTS_PX)
        self.standings.setMinimumWidth(max(_STANDINGS_PX, round(wanted_px)))

    def _keep_colours(self) -> None:
        source, saved = self._source(), self._context.settings.lane_colours
        timelines = [lane.timeline for lane in source.progress]
        colours = list(range(len(timelines)))
        if isinstance(source, Session):
            before = self._line_up or timelines
            if len(saved) == len(before):
                colours = kept_colours(before, saved, timelines)
            self._line_up = timelines
            self._context.settings.lane_colours = colours
            borrowed = source.lanes != self._context.settings.lanes
            if saved and colours != saved and not borrowed:
                self._context.change(lane_colours=colours)
        if colours != self.colours:
            self.colours = colours
            self._apply_theme()

    def _draw_frame(self, everything: bool = False) -> None:
        calm = self._context.reduced_motion
        now_s = time.perf_counter()
        elapsed_s, self._last_frame_s = now_s - self._last_frame_s, now_s
        source = self._source()
        source.tick()
        self._frames += 1
        # The costly parts take turns, so that no frame has them all. Many lanes take longer.
        few = len(source.progress) <= FEW_LANES
        turns = _FRAMES_PER_ROUND if few else _FRAMES_PER_ROUND_OF_MANY
        turn = self._frames % turns
        everything |= calm or not self.isVisible()
        due = everything or not source.running or turn == 1
        self.lanes = lanes = self._sampler.sample(source.progress, self.standings.unit, due)
        dials = self._dials.advance(lanes, math.inf if calm else elapsed_s)
        self._match_pane_count(len(lanes))
        moving = (self._dials.moving or source.running) and self.isVisible()
        everything |= not moving
        for index, (pane, lane, dial) in enumerate(zip(self.panes, lanes, dials, strict=True)):
            every_other = everything or turn % 2 == index % 2
            once = everything or turn == 2 + index % (turns - 2)
            if few or every_other:
                figures_due = every_other if lane.state is State.WAITING else once
                pane.show_lane(lane, dial, figures_due)
        if everything or turn == 0:
            self.charts.show_lanes(lanes, dials[0].span_s, self.standings.answer_tokens)
        if everything or self._frames % (2 * turns) == turns - 1:
            self.standings.show_lanes(lanes)
            for pane, earlier in zip_longest(self.panes, self._earlier[: len(self.panes)]):
                pane.show_change(earlier, self.standings.answer_tokens)
        interval_ms = _CALM_FRAME_MS if calm else frame_interval_ms(len(lanes))
        if not moving:
            self._timer.stop()
        elif not self._timer.isActive() or self._timer.interval() != interval_ms:
            self._timer.start(interval_ms)
        self.frame_shown.emit()

    def _match_pane_count(self, count: int) -> None:
        while len(self.panes) > count:
            self.grid.remove_last()
        for index in range(len(self.panes), count):
            pane = Pane(index, self.theme, partial(self._fill_menu, index))
            pane.edit_wanted.connect(partial(self.edit_wanted.emit, index))
            pane.key_wanted.connect(partial(self.key_wanted.emit, index))
            pane.header.inspect_button.clicked.connect(
                lambda _=False, at=index: self.inspect_wanted.emit(at)
            )
            pane.details_wanted.connect(partial(self._explain, index))
            self.grid.add(pane)
            if index == count - 1:
                self._put_in_tab_order()

    def resizeEvent(self, event: QResizeEvent) -> None:
        """In a low window the lanes come first, and in the lowest they are alone."""
        spare_px = self.height() - self.grid.minimumHeight() - GAP_PX
        self._lower.setMinimumHeight(min(_USUAL_LOWER_PX, max(_LEAST_LOWER_PX, spare_px)))
        self._lower.setVisible(spare_px >= _LEAST_LOWER_PX)
        self._share_width()
        self.charts.shorten_titles(self.width() < 2.3 * _STANDINGS_PX)
        super().resizeEvent(event)

    def minimumSizeHint(self) -> QSize:
        return self.grid.minimumSize()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.refresh(rescale=True)
        self._put_in_tab_order()

    def _put_in_tab_order(self) -> None:
        """Qt would tab to a new pane last, after the charts."""
        before = self._tab_stop_before
        for stop in (stop for pane in self.panes if self.isVisible() for stop in pane.tab_stops()):
            QWidget.setTabOrder(before, stop)
            before = stop

    def _explain(self, index: int, text: str) -> None:
        self._context.spawn(
            inform(self, f"About the figures of {self.panes[index].header.title.text()}", text)
        )

    def _compare_differently(self) -> None:
        unit, length = self.standings.unit, self.standings.answer_tokens
        self._context.change(unit=unit, unit_chosen=True, answer_tokens=length)
        self.refresh(rescale=True)

    def _change_theme(self) -> None:
        self._apply_theme()
        self.refresh()

    def _apply_theme(self) -> None:
        self.theme = self._context.theme.with_lane_colours(self.colours)
        for pane in self.panes:
            pane.set_theme(self.theme)
        self.charts.theme = self.theme
        self.standings.set_theme(self.theme)
