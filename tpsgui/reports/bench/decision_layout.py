"""The decision page as pieces to paint, for the window and the PDF."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from tpsgui.bench.analysis.decision_page import WHY, Bars, DecisionPage, Entry, Row
from tpsgui.drawing.charts.paint import draw_chart
from tpsgui.drawing.theme import Theme
from tpsgui.reports.bench.look import MARKS, PART_OPACITIES, outcome_colour
from tpsgui.reports.bench.typesetting import Piece, flow, group, panel, stack, text, text_width
from tpsgui.text.formatting import lane_letter
from tpsgui.text.phrases import shortened
from tpsgui.wording.chart import Chart

_NARROWEST, _SMALLEST_SCALE = 900.0, 0.62
_PADDING, _GAP, _BADGE = 14, 12, 22
_MANY_ROWS = 8
_CHART_HEIGHT = 190
_LEAST_CHART_HEIGHT, _MOST_CHART_HEIGHT, _CHART_HEIGHT_ON_PAPER = 150, 320, 220
_SMALLEST_ON_SCREEN, _LARGEST_ON_PAPER = 0.85, 0.78
_COLUMN, _COLUMN_WITH_NOTE, _MOST_FOR_NAMES = 96, 112, 390
_LONGEST_NAME = 80

Part = tuple[float, float, Piece]


def _line(points: Sequence[tuple[float, float]], pen: QPen) -> Piece:
    def draw(painter: QPainter) -> None:
        painter.setPen(pen)
        painter.drawPolyline([QPointF(*point) for point in points])

    return Piece(0, draw)


def _outline(width: float, height: float, colour: str) -> Piece:
    def draw(painter: QPainter) -> None:
        painter.setPen(QPen(QColor(colour), 1.5))
        painter.setBrush(Qt.BrushStyle.NoBrush)
        painter.drawRoundedRect(QRectF(1, 1, width - 2, height - 2), 8, 8)

    return Piece(height, draw)


def _tint(colour: str, opacity: float) -> str:
    return f"#{round(255 * opacity):02x}{colour[1:]}"


def _linked(piece: Piece, entry: Entry, left: float, width: float) -> Piece:
    area = QRectF(left - 6, -2, width + 12, piece.height + 4)
    return replace(piece, links=[(area, entry.link)] if entry.link else [])


def _one_line(words: str, size: float, width: float, colour: str) -> Piece:
    most = min(len(words), _LONGEST_NAME)
    while most > 2 and text_width(shortened(words, most), size, True) > width:
        most -= 1
    return text(shortened(words, most), size, width, colour, strong=True)


class _Layout:
    def __init__(
        self,
        page: DecisionPage,
        theme: Theme,
        width: float,
        chart_height: float,
        is_short: bool = False,
    ) -> None:
        self._page, self._theme, self._width = page, theme, width
        self._chart_height = chart_height
        self._is_dense = is_short or len(page.rows) > _MANY_ROWS
        count = len(page.columns)
        names = 72 + max((text_width(row.name, 14.5, True) for row in page.rows), default=0)
        status = 28 + max((text_width(row.status.text, 13, True) for row in page.rows), default=0)
        columns = sum(_COLUMN_WITH_NOTE if column.note else _COLUMN for column in page.columns)
        # A table that needs more room is laid out wider, and then shrunk to the page.
        self._table_width = width = max(width, min(_MOST_FOR_NAMES, names + status) + columns)
        names, status = min(names, 0.3 * width), min(status, 0.16 * width)
        self._column = min(190, (width - _PADDING - names - status) / max(1, count))
        self._columns_left = width - _PADDING - count * self._column
        self._status_left = (names + self._columns_left - status) / 2

    def _top(self) -> Piece:
        page, theme, width = self._page, self._theme, self._width
        before, name, _ = page.headline_parts
        colour = theme.lane(page.choice.lane) if page.choice else theme.text
        size = 28 if text_width(page.headline, 28, True) < width else 23
        room = width - text_width(page.mark, 11.5, True) - _GAP
        mark = text(page.mark, 11.5, width, theme.warning, strong=True, right=True)
        lines = [
            group([(0, 0, text(page.context, 13, room, theme.muted)), (0, 1, mark)]),
            text(page.headline, size, width, theme.text, True, tinted=(before, name, colour)),
            *[text(page.summary, 15, width, theme.muted)] * bool(page.summary),
        ]
        return stack(lines, 1)

    def _header(self) -> Piece:
        theme, parts = self._theme, []
        for index, column in enumerate(self._page.columns):
            width, right = self._column - 8, not column.is_test
            title = text(column.title, 12, width, theme.text, True, right)
            note = text(column.note, 11, width, theme.muted, right=right)
            heading = stack([title, note], -2) if column.note else title
            parts.append((self._columns_left + index * self._column + 8 * right, heading))
        parts.append((_PADDING, text("Vendor", 12, 100, theme.text, True)))
        parts.append((self._status_left, text("Result", 12, 100, theme.text, True)))
        height = max(piece.height for _, piece in parts)
        placed = group([(x, height - piece.height, piece) for x, piece in parts], 2)
        return replace(placed, space_above=8 if self._is_dense else 14, keep_with_next=True)

    def _entry(self, entry: Entry) -> Piece:
        theme, width = self._theme, self._column
        own = text_width(entry.text, 15, True)
        if entry.outcome is None:
            figure = text(entry.text, 15, width, theme.text, strong=True, right=True)
            return _linked(figure, entry, width - own, own)
        colour = outcome_colour(theme, entry.outcome)
        pen = QPen(QColor(colour), 2, c=Qt.PenCapStyle.RoundCap, j=Qt.PenJoinStyle.RoundJoin)
        parts: list[Part] = [(0, 5, _line(points, pen)) for points in MARKS[entry.outcome]]
        colour = theme.text if entry.outcome == "pass" else colour
        parts.append((19, 0, text(entry.text, 15, width - 19, colour, strong=True)))
        if entry.note:
            parts.append((0, 19, text(entry.note, 10.5, width - 6, theme.muted)))
        return _linked(group(parts), entry, 0, 19 + own)

    def _row(self, row: Row) -> Piece:
        theme, colour, letter = self._theme, self._theme.lane(row.lane), lane_letter(row.lane)
        inset = (_BADGE + 1 - text_width(letter, 12, True)) / 2
        initial = text(letter, 12, _BADGE, theme.card, strong=True)
        badge = group([(0, 0, panel(_BADGE, _BADGE, colour, 6)), (inset, 2.5, initial)])
        left = _PADDING + _BADGE + 9
        name = shortened(row.name, _LONGEST_NAME)
        status_colour = outcome_colour(theme, row.status.outcome)
        status_width = self._columns_left - self._status_left - 8
        cells = [
            (_PADDING, badge),
            (left, text(name, 14.5, self._status_left - left - 8, theme.text, strong=True)),
            (self._status_left, text(row.status.text, 13, status_width, status_colour, True)),
            *(
                (self._columns_left + index * self._column, self._entry(entry))
                for index, entry in enumerate(row.entries)
            ),
        ]
        padding = 6 if len(self._page.rows) > _MANY_ROWS else 10 if self._is_dense else 14
        height = max(piece.height for _, piece in cells) + padding
        parts: list[Part] = [(0, 0, panel(self._table_width, height, theme.page, 8))]
        parts += [(0, 0, _outline(self._table_width, height, colour))] * row.is_choice
        parts += [(x, (height - piece.height) / 2, piece) for x, piece in cells]
        return replace(group(parts), space_above=2 if self._is_dense else 4)

    def _legend(self, entries: Sequence[tuple[str, str]], width: float) -> Piece:
        parts: list[Part] = [(0, 0, Piece(0))]
        x = y = 0.0
        for name, colour in entries:
            own = min(text_width(name, 11.5), width - 16)
            if x + 16 + own > width:
                x, y = 0, y + 17
            parts.append((x, y + 3.5, panel(10, 10, colour, 3)))
            parts.append((x + 15, y, text(name, 11.5, own, self._theme.muted)))
            x += own + 30
        return group(parts)

    def _chart(self, chart: Chart, width: float) -> Piece:
        area = QRectF(0, 0, width, self._chart_height)
        theme = replace(self._theme, card=self._theme.page)

        def draw(painter: QPainter) -> None:
            draw_chart(painter, area, chart, theme)

        return Piece(self._chart_height, draw)

    def _bars(self, bars: Bars, width: float) -> Piece:
        theme, room = self._theme, self._chart_height - 40
        step = max(18, min(room / len(bars.bars), room / 4))
        left = min(0.42 * width, max(text_width(bar.name, 12.5, True) for bar in bars.bars)) + 10
        figures = max(text_width(bar.entry.text, 12.5, True) for bar in bars.bars) + 10
        remarks = max(text_width(bar.entry.note, 11) for bar in bars.bars)
        right = width - (remarks + 8 if remarks > 1 else 0)
        scale, top = (right - figures - left) / bars.longest, 14
        parts: list[Part] = []
        for index, bar in enumerate(bars.bars):
            x, y, colour = left, top + index * step, theme.lane(bar.lane)
            parts.append((0, y, _one_line(bar.name, 12.5, left - 9, colour)))
            for amount, opacity in zip(bar.parts, PART_OPACITIES, strict=False):
                if length := amount * scale:
                    piece = panel(max(1, length - 1), 14, _tint(colour, opacity), 3)
                    parts.append((x, y + 2, piece))
                    x += length
            figure = text(bar.entry.text, 12.5, right, theme.text, strong=True, right=True)
            parts.append((0, y, _linked(figure, bar.entry, 0, width)))
            parts.append((0, y + 1.5, text(bar.entry.note, 11, width, theme.muted, right=True)))
        if limit := bars.limit:
            x, own = left + limit.value * scale, text_width(limit.title, 11, True)
            pen = QPen(QColor(theme.danger), 1.2, Qt.PenStyle.DashLine)
            parts.append((x, top, _line([(0, 0), (0, (len(bars.bars) - 1) * step + 20)], pen)))
            parts.append((x - own / 2, -2, text(limit.title, 11, own, theme.danger, True)))
        shades = (_tint(theme.muted, opacity) for opacity in PART_OPACITIES)
        legend = self._legend(list(zip(bars.legend, shades, strict=False)), width)
        return stack([group(parts), legend], 10 * bool(bars.legend))

    def _panels(self) -> Piece:
        panels, theme = self._page.panels, self._theme
        width = (self._width + _GAP) / len(panels) - _GAP
        inner, contents = width - 2 * _PADDING, []
        for each in panels:
            title = text(each.title, 14.5, inner, theme.text, strong=True)
            heading = stack([title, text(each.note, 11.5, inner, theme.muted)])
            body = self._chart(each, inner) if isinstance(each, Chart) else self._bars(each, inner)
            contents.append(stack([heading, body], 8))
        back = panel(width, max(piece.height for piece in contents) + 22, theme.page, 10)
        parts: list[Part] = []
        for index, content in enumerate(contents):
            x = index * (width + _GAP)
            parts += [(x, 0, back), (x + _PADDING, 11, content)]
        return replace(group(parts), space_above=10)

    def at_a_glance(self) -> Iterator[Piece]:
        yield self._top()
        if self._page.rows:
            for piece in (self._header(), *map(self._row, self._page.rows)):
                yield piece.scaled(self._width / self._table_width)
        if self._page.panels:
            yield self._panels()

    def pieces(self) -> Iterator[Piece]:
        page, theme, width = self._page, self._theme, self._width
        yield from self.at_a_glance()
        if page.basis:
            yield replace(text(page.basis, 11.5, width, theme.muted), space_above=7)
        for title, sentences in page.notes.items():
            heading = text(title, 14.5, width, theme.text, strong=True)
            yield replace(heading, space_above=12, keep_with_next=True)
            for sentence in sentences:
                words = text(sentence, 13, width - 16, theme.text)
                bullet = group([(3, 0, text("•", 13, 16, theme.muted)), (16, 0, words)])
                yield replace(bullet, space_above=2)
            if title == WHY and (link := page.disagreements):
                label = f"See the {link.title}"
                piece = text(label, 13, width, theme.lanes[0], strong=True)
                piece = _linked(piece, Entry(label, link), 0, text_width(label, 13, True))
                yield replace(group([(16, 0, piece)]), space_above=4)


def screen_pieces(page: DecisionPage, theme: Theme, width: float, height: float) -> list[Piece]:
    """The headline, the vendors and the charts fill `height`, if they can do so legibly."""

    def spare(scale: float, is_short: bool) -> float:
        layout = _Layout(page, theme, width / scale, _LEAST_CHART_HEIGHT, is_short)
        return height / scale - flow([*layout.at_a_glance()]).height

    scale = width / _NARROWEST if width < _NARROWEST else min(1.15, max(1, width / 1300))
    left = spare(scale, is_short=False)
    if is_short := left < _CHART_HEIGHT - _LEAST_CHART_HEIGHT:
        left = spare(scale, is_short)
    if left < 0 and (smaller := height / (height / scale - left)) >= _SMALLEST_ON_SCREEN:
        scale, left = smaller, spare(smaller, is_short)
    chart_height = min(_MOST_CHART_HEIGHT, _LEAST_CHART_HEIGHT + max(0, left))
    layout = _Layout(page, theme, width / scale, chart_height, is_short)
    return [piece.scaled(scale) for piece in layout.pieces()]


def paper_pieces(page: DecisionPage, theme: Theme, width: float, height: float) -> list[Piece]:
    """The whole page shrinks to `height`, while it stays legible."""
    scale = _LARGEST_ON_PAPER
    while True:
        layout = _Layout(page, theme, width / scale, _CHART_HEIGHT_ON_PAPER)
        pieces = [piece.scaled(scale) for piece in layout.pieces()]
        if scale <= _SMALLEST_SCALE or flow(pieces).height <= height:
            return pieces
        scale -= 0.04
