"""Where every lane's time went, on one time axis. An agent's steps follow each other in its row."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QHelpEvent, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from tpsgui.drawing.fonts import font
from tpsgui.drawing.names import fitted_title, list_titles
from tpsgui.drawing.shapes import RIGHT, draw_text, faded, fill_rounded, text_width
from tpsgui.drawing.theme import Theme
from tpsgui.measure.phases import PhaseName, server_timing_s, spans_of
from tpsgui.measure.task import Step
from tpsgui.racing.snapshot import Snapshot, State
from tpsgui.text.formatting import duration, lane_letter
from tpsgui.ui.kit.widgets import tooltip

_PHASES: tuple[PhaseName, ...] = ("Waiting", "Reasoning", "Calling tools", "Answering")
_FOOT_PX = 20
_TALLEST_ROW_PX = 58
_TOTAL_PX = 118
_LEAST_ROW_FOR_LABELS_PX = 25
_LEAST_BAR_FOR_MARKS_PX = 24


def _shade(phase: PhaseName, colour: str, theme: Theme) -> QColor:
    if phase == "Waiting":
        return faded(theme.muted, 0.35)
    return faded(colour, {"Reasoning": 0.28, "Calling tools": 0.62}.get(phase, 1.0))


def _server_text(step: Step) -> str:
    timings = server_timing_s(step.tally).items()
    return ", ".join(f"{name} {duration(time_s)}" for name, time_s in timings)


def _total_text(lane: Snapshot) -> str:
    if lane.state is State.READY:
        return ""
    if not (lane.running or lane.state is State.FINISHED):
        return str(lane.state.value).lower()
    time = duration(sum(step.time_s for step in lane.steps))
    return f"{task.steps_text} · {time}" if (task := lane.task) else time


def _description(step: Step, number: int | None) -> str:
    title = f"Step {number}: {step.title}" if number else "Whole reply"
    lines = [f"{title.removesuffix(': ')}, {duration(step.time_s)}"]
    lines += (f"{span.phase}: {duration(span.to_s - span.from_s)}" for span in spans_of(step))
    if server := _server_text(step):
        lines.append(f"By the server's Server-Timing header: {server}")
    return "\n".join(lines)


class LanesWaterfall(QWidget):
    step_chosen = Signal(int, int)
    """The indexes of a lane and of its step."""

    def __init__(self, theme: Theme) -> None:
        super().__init__()
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setAccessibleName("Waterfall of all lanes")
        self.setMouseTracking(True)
        self._theme = theme
        self._lanes: Sequence[Snapshot] = ()
        self._bars: list[tuple[QRectF, int, int, Step]] = []

    def show_lanes(self, lanes: Sequence[Snapshot], theme: Theme) -> None:
        self._lanes, self._theme = lanes, theme
        spoken = (f"{lane.timeline.label}: {_total_text(lane)}" for lane in lanes)
        self.setAccessibleDescription(". ".join(spoken))
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        lanes, theme, self._bars = self._lanes, self._theme, []
        if not lanes:
            return
        titles = list_titles([lane.timeline for lane in lanes])
        name_px = min(self.width() * 0.24, max(text_width(t, 12, True) for t in titles) + 34)
        row_px = min(_TALLEST_ROW_PX, (self.height() - _FOOT_PX) / len(lanes))
        size_px = min(12, row_px)
        longest_s = max(sum(step.time_s for step in lane.steps) for lane in lanes) or 1.0
        # While lanes run the scale grows by doubling, so that the bars do not creep.
        span_s = longest_s if not any(lane.running for lane in lanes) else 2.0
        while span_s < longest_s:
            span_s *= 2
        px_per_s = (self.width() - name_px - _TOTAL_PX) / span_s
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index, lane in enumerate(lanes):
                line = QRectF(0, index * row_px, self.width(), row_px)
                labelled = row_px >= _LEAST_ROW_FOR_LABELS_PX
                height_px = min(22, row_px - 16) if labelled else row_px * 0.7
                bar = QRectF(name_px, line.bottom() - height_px - 2, 0, height_px)
                level = QRectF(4, bar.top(), self.width() - 8, height_px)
                title = fitted_title(titles[index], titles, font(12, True), name_px - 32)
                name = f"{lane_letter(index)}  {title}"
                draw_text(painter, level, name, size_px, theme.lane(index), strong=True)
                sound = lane.running or lane.state is State.FINISHED
                colour = theme.text if sound else theme.warning
                draw_text(painter, level, _total_text(lane), size_px, colour, RIGHT)
                for number, step in enumerate(lane.steps if lane.state is not State.READY else ()):
                    bar = QRectF(bar.right(), bar.top(), step.time_s * px_per_s, height_px)
                    self._bars.append((bar, index, number, step))
                    self._draw_step(painter, bar, step, theme.lane(index))
                    if labelled:
                        self._draw_label(painter, bar, step, lane)
            self._draw_legend(painter, name_px)

    def _draw_step(self, painter: QPainter, bar: QRectF, step: Step, colour: str) -> None:
        px_per_s = max(1.0, bar.width() - 2) / (step.time_s or 1)  # the gap parts the steps
        for span in spans_of(step) if step.time_s else ():
            width_px = max(1.5, (span.to_s - span.from_s) * px_per_s)
            box = QRectF(bar.left() + span.from_s * px_per_s, bar.top(), width_px, bar.height())
            fill_rounded(painter, box, 1.5, _shade(span.phase, colour, self._theme))
        if bar.width() < _LEAST_BAR_FOR_MARKS_PX:
            return
        # The header gives durations and no starts, so each is marked from the step's start.
        for time_s in server_timing_s(step.tally).values():
            at_px = bar.left() + min(time_s, step.time_s) * px_per_s
            mark = QRectF(at_px - 0.75, bar.top(), 1.5, bar.height())
            painter.fillRect(mark, QColor(self._theme.text))

    def _draw_label(self, painter: QPainter, bar: QRectF, step: Step, lane: Snapshot) -> None:
        server = _server_text(step)
        text = " · ".join(
            filter(None, (step.title * bool(lane.task), server and f"server: {server}"))
        )
        is_last = step.tally is lane.tally
        width_px = self.width() - bar.left() if is_last else bar.width() - 5
        if width_px > 24:
            box = QRectF(bar.left(), bar.top() - 14, width_px, 13)
            draw_text(painter, box, text, 11, self._theme.muted)

    def _draw_legend(self, painter: QPainter, left_px: float) -> None:
        theme, top_px = self._theme, self.height() - 14
        used = {span.phase for *_, step in self._bars for span in spans_of(step)}
        keys = [
            (each, _shade(each, theme.lane(0), theme), 14.0) for each in _PHASES if each in used
        ]
        marks = any(server_timing_s(step.tally) for *_, step in self._bars)
        for title, shade, width_px in [
            *keys,
            *[("Server-Timing", QColor(theme.text), 1.5)] * marks,
        ]:
            fill_rounded(painter, QRectF(left_px, top_px + 2, width_px, 9), 1, shade)
            box = QRectF(left_px + width_px + 5, top_px, text_width(title, 11), 13)
            draw_text(painter, box, title, 11, theme.muted)
            left_px = box.right() + 14

    def _bar_at(self, point: QPointF) -> tuple[QRectF, int, int, Step] | None:
        return next((e for e in self._bars if e[0].adjusted(0, -3, 0, 3).contains(point)), None)

    def event(self, event: QEvent) -> bool:
        if not (event.type() is QEvent.Type.ToolTip and isinstance(event, QHelpEvent)):
            return super().event(event)
        text = ""
        if found := self._bar_at(QPointF(event.pos())):
            _, lane, number, step = found
            text = _description(step, number + 1 if self._lanes[lane].task else None)
        QToolTip.showText(event.globalPos(), tooltip(text), self)
        return True

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        over = self._bar_at(event.position())
        self.setCursor(Qt.CursorShape.PointingHandCursor if over else Qt.CursorShape.ArrowCursor)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() is Qt.MouseButton.LeftButton and (
            found := self._bar_at(event.position())
        ):
            self.step_chosen.emit(found[1], found[2])
