"""A running benchmark as a strip for each lane, to be read from across a room."""

from collections.abc import Sequence

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QScrollArea, QWidget

from tpsgui.bench.live import SHOWN_S, Strip
from tpsgui.drawing.shapes import (
    CENTRE,
    RIGHT,
    draw_badge,
    draw_figure,
    draw_text,
    faded,
    fill_rounded,
    fitting_size,
    text_width,
)
from tpsgui.drawing.theme import DARK, Theme
from tpsgui.text.formatting import DASH, duration, usd

_GAP_PX = 8
_LEAST_HEIGHT_PX, _MOST_HEIGHT_PX = 104, 250
_LEFT_SHARE = 0.46
_SLO_HEIGHT_SHARE = 0.5
"""The line stays at one height in every strip, and longer waits are cut off at the top."""


def _rate(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}"


def _figures(strip: Strip) -> dict[str, str]:
    return {
        "Offered/s": _rate(strip.offered_rate),
        "Served/s": _rate(strip.served_rate),
        "In flight": f"{strip.in_flight:,}",
        "Failed": f"{strip.errors:,}",
        "Spent": usd(strip.spent_usd) if strip.spent_usd else DASH,
    }


def _draw_words(
    painter: QPainter, box: QRectF, index: int, strip: Strip, colour: str, theme: Theme
) -> None:
    left, top, width, height = box.left(), box.top(), box.width(), box.height()
    name_px = max(13.0, min(0.13 * height, 0.04 * width))
    badge = QRectF(left, top, 1.35 * name_px, 1.35 * name_px)
    draw_badge(painter, badge, index, theme)
    name = QRectF(badge.right() + 8, top, width - badge.width() - 8, badge.height())
    draw_text(painter, name, strip.name, name_px, theme.text, strong=True)

    title_px = max(11.0, 0.7 * name_px)
    figure_px = max(15.0, min(0.17 * height, 0.055 * width))
    titles_top = box.bottom() - 1.2 * title_px
    figures_top = titles_top - 1.25 * figure_px
    figures = _figures(strip)
    for number, (title, text) in enumerate(figures.items()):
        cell = QRectF(left + number * width / len(figures), 0, width / len(figures) - 6, 0)
        ink = theme.danger if title == "Failed" and strip.errors else theme.text
        draw_figure(painter, cell.adjusted(0, figures_top, 0, titles_top), text, figure_px, ink)
        draw_text(
            painter, cell.adjusted(0, titles_top, 0, box.bottom()), title, title_px, theme.muted
        )

    middle = QRectF(left, badge.bottom(), width, figures_top - badge.bottom())
    load = f"with {strip.load}" if strip.load else ""
    room_px = width - text_width("at 88.8 requests a second  ", title_px)
    size_px = fitting_size("Rate-limited", room_px, round(0.68 * middle.height()), 16, True)
    draw_text(painter, middle, strip.headline, size_px, colour, strong=True)
    beside = middle.adjusted(text_width(strip.headline, size_px, True) + 10, 0, 0, 0)
    draw_text(
        painter, beside.translated(0, 0.36 * (size_px - title_px)), load, title_px, theme.muted
    )


def _draw_waits(painter: QPainter, box: QRectF, strip: Strip, top_s: float, theme: Theme) -> None:
    text_px = max(11.0, min(0.085 * box.height(), 16.0))
    caption = QRectF(box.left(), box.top(), box.width(), 1.4 * text_px)
    draw_text(painter, caption, f"Longest wait for the {strip.wait_title}", text_px, theme.muted)
    is_over = strip.recent_wait_s > (strip.limit_s or float("inf"))
    latest = duration(strip.recent_wait_s or None)
    draw_text(
        painter,
        caption,
        latest,
        1.3 * text_px,
        theme.danger if is_over else theme.text,
        RIGHT,
        True,
    )

    plot = box.adjusted(0, caption.height() + 4, 0, -1.4 * text_px)
    foot = QRectF(box.left(), plot.bottom() + 3, box.width(), 1.3 * text_px)
    draw_text(painter, foot, f"{SHOWN_S} s ago", text_px, theme.muted)
    draw_text(painter, foot, "now", text_px, theme.muted, RIGHT)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    step_px = plot.width() / SHOWN_S
    for number, second in enumerate(strip.seconds):
        left_px, width_px = round(plot.left() + number * step_px), max(1, round(0.72 * step_px))
        if wait_s := second.longest_wait_s:
            height_px = max(2.0, min(1.0, wait_s / top_s) * plot.height())
            ink = theme.danger if wait_s > (strip.limit_s or wait_s) else theme.good
            painter.fillRect(
                QRectF(left_px, plot.bottom() - height_px, width_px, height_px), QColor(ink)
            )
        if second.failed:  # a failure has no wait to show
            mark = QRectF(left_px - step_px, plot.top(), width_px + 2 * step_px, text_px)
            draw_text(painter, mark, "×", text_px, theme.danger, CENTRE, True)
    painter.fillRect(QRectF(plot.left(), plot.bottom(), plot.width(), 1), QColor(theme.faint))
    if strip.limit_s:
        level = plot.bottom() - plot.height() * strip.limit_s / top_s
        painter.setPen(QPen(QColor(theme.text), 1, Qt.PenStyle.DashLine))
        painter.drawLine(QPointF(plot.left(), level), QPointF(plot.right(), level))
        title = f" SLO {duration(strip.limit_s)} "
        tag = QRectF(plot.left(), level - 1.5 * text_px, text_width(title, text_px), 1.4 * text_px)
        painter.fillRect(tag, faded(theme.page, 0.8))
        draw_text(painter, tag, title, text_px, theme.text)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)


class _Strips(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.strips: Sequence[Strip] = ()
        self.theme = DARK

    def paintEvent(self, event: QPaintEvent) -> None:
        if not (strips := self.strips):
            return
        theme = self.theme
        pitch_px = min(_MOST_HEIGHT_PX, (self.height() + _GAP_PX) // len(strips))
        longest_s = max(second.longest_wait_s for strip in strips for second in strip.seconds)
        top_s = strips[0].limit_s / _SLO_HEIGHT_SHARE if strips[0].limit_s else longest_s or 1.0
        colours = {"good": theme.good, "strained": theme.warning, "bad": theme.danger}
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), QColor(theme.card))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index, strip in enumerate(strips):
                box = QRectF(0, index * pitch_px, self.width(), pitch_px - _GAP_PX)
                if not box.intersects(QRectF(event.rect())):
                    continue
                colour = colours.get(strip.health, theme.muted)
                alarmed = strip.health in ("strained", "bad")
                fill_rounded(painter, box, 10, faded(colour, 0.14) if alarmed else theme.page)
                margin_px = max(8.0, 0.08 * box.height())
                inner = box.adjusted(16, margin_px, -16, -margin_px)
                split_px = _LEFT_SHARE * inner.width()
                words = inner.adjusted(0, 0, split_px - inner.width(), 0)
                _draw_words(painter, words, index, strip, colour, theme)
                _draw_waits(painter, inner.adjusted(split_px + 16, 0, 0, 0), strip, top_s, theme)


class LiveView(QScrollArea):
    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName("Live")
        self._canvas = _Strips()
        self.setWidget(self._canvas)

    def show_strips(self, strips: Sequence[Strip], theme: Theme) -> None:
        self._canvas.strips, self._canvas.theme = strips, theme
        self._canvas.setMinimumHeight(len(strips) * _LEAST_HEIGHT_PX - _GAP_PX)
        self.setAccessibleDescription(" ".join(f"{s.name}: {s.headline}." for s in strips))
        self._canvas.update()
