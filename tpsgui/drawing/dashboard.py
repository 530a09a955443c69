"""One lane's instruments: gauge, first token, finish, the phase bar and the small print."""

from collections.abc import Iterator

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter

from tpsgui.drawing import readouts
from tpsgui.drawing.gauge import HEIGHT_SHARE, draw_needle, gauge_face
from tpsgui.drawing.patches import Patch, figure_patch, text_patch
from tpsgui.drawing.readouts import Readout
from tpsgui.drawing.scales import Dial
from tpsgui.drawing.shapes import faded, fill_rounded, qt_colour, text_width
from tpsgui.drawing.theme import Theme
from tpsgui.racing.ranking import READING_PACE
from tpsgui.racing.snapshot import Snapshot, State
from tpsgui.text.formatting import DASH
from tpsgui.wording.explanations import FIGURES

Explained = list[tuple[QRectF, str]]

COMPACT_HEIGHT_PX = 92

_GAUGE_WIDTH_SHARE = 0.5
_USUAL_GAUGE_PX = 150
_STACKED_READOUTS_PX = 104
_FOOT_PX = 34


def dashboard_height(width_px: float) -> int:
    """The height at which the gauge has its full share of the width."""
    gauge_px = width_px * _GAUGE_WIDTH_SHARE
    zoom = max(1.0, gauge_px / _USUAL_GAUGE_PX)
    return round(max(_STACKED_READOUTS_PX + 4, gauge_px * HEIGHT_SHARE + 3) + _FOOT_PX * zoom)


def _readout_patches(box: QRectF, readout: Readout, zoom: float, theme: Theme) -> list[Patch]:
    height = min(max(52, box.height() - 6), 62 * zoom)
    top = box.center().y() - height / 2
    caption_px = (12 if height >= 60 and box.width() >= 100 else 11) * zoom**0.7

    def row(start_share: float, end_share: float) -> QRectF:
        y = top + height * start_share
        return QRectF(box.left(), y, box.width(), height * (end_share - start_share))

    colour = theme.muted if readout.provisional or readout.value == DASH else theme.text
    fits = text_width(readout.detail, caption_px) <= box.width()
    detail_px = caption_px if fits else max(11, caption_px - 2)
    return [
        text_patch(row(0, 0.27), readout.title, caption_px, theme.muted),
        figure_patch(row(0.27, 0.7), readout.value, height * 0.38, colour),
        text_patch(row(0.7, 0.97), readout.detail, detail_px, theme.muted),
    ]


def _draw_phases(
    painter: QPainter, box: QRectF, lane: Snapshot, span_s: float, colour: str, theme: Theme
) -> None:
    figures, end_s = lane.figures, lane.clock_s
    if end_s <= 0:
        return
    text_s = end_s if figures.ttft_s is None else figures.ttft_s
    answer_s = end_s if figures.first_answer_s is None else figures.first_answer_s
    phases = (
        (0.0, text_s, faded(theme.muted, 0.55)),
        (text_s, answer_s, faded(colour, 0.42)),
        (answer_s, end_s, qt_colour(colour)),
    )
    left, top, width, height = box.left(), box.top(), box.width(), box.height()
    px_per_s = width / span_s
    filled = QRectF(left, top, min(width, end_s * px_per_s), height)
    painter.save()
    for start_s, stop_s, shade in phases:
        if stop_s > start_s:
            span_px = (stop_s - start_s) * px_per_s
            painter.setClipRect(QRectF(left + start_s * px_per_s, top, span_px, height))
            fill_rounded(painter, filled, height / 2, shade)
    painter.restore()


def _small_print(box: QRectF, lane: Snapshot, size_px: float) -> Iterator[tuple[QRectF, Readout]]:
    left = box.left()
    for item in readouts.small_print(lane):
        # Measured with the widest digit, so that a running count does not shove its neighbours.
        width = text_width("".join("0" if c.isdigit() else c for c in item.value), size_px) + 3
        if left + width <= box.right():
            yield QRectF(left, box.top(), width, box.height()), item
            left += width + size_px * 0.8


def _places_beside(top: QRectF, compact: bool) -> tuple[QRectF, QRectF, QRectF]:
    gauge_px = min(
        top.width() * _GAUGE_WIDTH_SHARE, top.height() / (1 if compact else HEIGHT_SHARE)
    )
    gap = 8 if compact else gauge_px * 0.12
    side_px = min(top.width() - gauge_px - gap, max(260, 1.2 * gauge_px))
    left = top.left() + (top.width() - gauge_px - gap - side_px) / 2
    gauge = QRectF(left, top.top(), gauge_px, top.height())
    if compact:
        first = QRectF(gauge.right() + gap, top.center().y() - 26, side_px / 2 - 5, 52)
        return gauge, first, first.translated(side_px / 2 + 5, 0)
    first = QRectF(gauge.right() + gap, top.top(), side_px, top.height() / 2)
    return gauge, first, first.translated(0, top.height() / 2)


class Dashboard:
    """Laid out for one box. Figures and needles draw apart, since needles move in every frame."""

    def __init__(self, box: QRectF) -> None:
        box = box.adjusted(0, 3, 0, 0)
        compact = box.height() - _FOOT_PX < _STACKED_READOUTS_PX
        foot_share = _FOOT_PX / (_USUAL_GAUGE_PX * HEIGHT_SHARE + _FOOT_PX)
        foot_px = 27 if compact else max(_FOOT_PX, box.height() * foot_share)
        top = box.adjusted(0, 0, 0, -foot_px)
        self.gauge, *self._places = _places_beside(top, compact)
        self.bar = QRectF(box.left(), top.bottom() + foot_px * 0.18, box.width(), foot_px * 0.2)
        self._line = QRectF(self.bar.bottomLeft(), box.bottomRight()).adjusted(0, 2, 0, 0)
        zoom = self.gauge.width() / _USUAL_GAUGE_PX
        self._zoom = max(1.0, zoom)
        self._small_px = 11 if compact else 12 * (foot_px / _FOOT_PX) ** 0.6

    def figures(self, lane: Snapshot, dial: Dial, theme: Theme) -> tuple[list[Patch], Explained]:
        """With where each figure is, and what it means."""
        speed, bar = readouts.speed(lane), self.bar
        patches = gauge_face(self.gauge, speed, dial, READING_PACE[lane.unit], theme)
        explained = [(self.gauge, speed.explanation)]
        times = (readouts.first_token(lane), readouts.finish(lane))
        for place, readout in zip(self._places, times, strict=True):
            patches += _readout_patches(place, readout, self._zoom, theme)
            explained.append((place, readout.explanation))
        patches.append(
            Patch(bar, theme, lambda p: fill_rounded(p, bar, bar.height() / 2, theme.raised))
        )
        explained.append((bar.adjusted(0, -3, 0, 3), FIGURES["phases"]))
        for place, item in _small_print(self._line, lane, self._small_px):
            patches.append(text_patch(place, item.value, self._small_px, theme.muted))
            explained.append((place, item.explanation))
        return patches, explained

    def draw_needle(
        self, painter: QPainter, lane: Snapshot, dial: Dial, colour: str, theme: Theme
    ) -> None:
        ended_early = lane.figures.status in ("error", "cancelled")
        draw_needle(painter, self.gauge, dial.needle_share, theme.muted if ended_early else colour)

    def draw_phases(
        self, painter: QPainter, lane: Snapshot, dial: Dial, colour: str, theme: Theme
    ) -> None:
        _draw_phases(painter, self.bar, lane, dial.span_s, colour, theme)


def state_colour(lane: Snapshot, colour: str, theme: Theme) -> str:
    if lane.state in (State.READY, State.QUEUED, State.STOPPED):
        return theme.muted
    return {
        State.FAILED: theme.danger,
        State.STALLED: theme.warning,
        State.UNFINISHED: theme.warning,
        State.NEEDS_RESULT: theme.warning,
    }.get(lane.state, colour)
