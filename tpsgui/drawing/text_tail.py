"""The last lines of a lane's text, at a cost that does not grow with its length."""

from unicodedata import bidirectional
from weakref import WeakKeyDictionary

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QTextLayout, QTextOption

from tpsgui.drawing.fonts import font
from tpsgui.drawing.plain_lines import PlainLines
from tpsgui.drawing.theme import Theme
from tpsgui.measure.call_text import calls_text
from tpsgui.measure.events import TOOL_PHASES, Text, WasReasoning
from tpsgui.measure.snapshot import Snapshot
from tpsgui.measure.tally import Tally

_LINE_SPACING = 1.32
_MOST_CALL_CHARACTERS = 2500


class _Tail:
    """One reply's last lines. Each event is read once."""

    def __init__(self) -> None:
        self._seen = 0
        self._reasoning, self._prose = PlainLines(), PlainLines()
        self._calls = ""
        self.call_heading = ""

    def lines(self, lane: Snapshot) -> list[str]:
        fresh = lane.timeline.events[self._seen :]
        self._seen += len(fresh)
        called = False
        for event in fresh:
            if isinstance(event, WasReasoning):
                self._reasoning, self._prose = self._prose, PlainLines()
            elif isinstance(event, Text) and event.phase in TOOL_PHASES:
                called = True
            elif isinstance(event, Text):
                (self._prose if event.phase == "answer" else self._reasoning).add(event.text)
        if called:
            calls = calls_text(lane.timeline)
            self._calls = calls[-_MOST_CALL_CHARACTERS:]
            self.call_heading = calls[calls.rfind("\n→ ") + 1 :].partition("\n")[0][:200]
        if not lane.tally.answer:
            return self._reasoning.lines()
        return [*self._prose.lines(), *filter(None, self._calls.split("\n"))]


# A lane gets a new tally whenever its events start afresh.
_TAILS: WeakKeyDictionary[Tally, _Tail] = WeakKeyDictionary()


def last_lines(lane: Snapshot) -> list[str]:
    if lane.tally not in _TAILS:
        _TAILS[lane.tally] = _Tail()
    return _TAILS[lane.tally].lines(lane)


def _laid_out(paragraph: str, face: QFont, width_px: float) -> QTextLayout:
    """Each has a layout of its own, so that it runs and aligns in its own direction."""
    layout = QTextLayout(paragraph, face)
    option = QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    first = next((way for c in paragraph if (way := bidirectional(c)) in ("L", "R", "AL")), "L")
    if first != "L":
        option.setTextDirection(Qt.LayoutDirection.RightToLeft)
        option.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignAbsolute)
    layout.setTextOption(option)
    layout.setCacheEnabled(True)
    layout.beginLayout()
    while (line := layout.createLine()).isValid():
        line.setLineWidth(width_px)
    layout.endLayout()
    return layout


def draw_text_tail(
    painter: QPainter, box: QRectF, lane: Snapshot, size_px: int, theme: Theme
) -> None:
    spacing = size_px * _LINE_SPACING
    if (room := int(box.height() / spacing)) < 2:
        return
    thinking = not lane.tally.answer
    face = QFont(font(size_px))
    face.setItalic(thinking)
    lines: list[tuple[QTextLayout, int]] = []
    for paragraph in reversed(last_lines(lane)):
        layout = _laid_out(paragraph, face, box.width())
        lines[:0] = [(layout, index) for index in range(layout.lineCount())]
        if len(lines) >= room:
            break
    heading = _TAILS[lane.tally].call_heading
    if heading and len(lines) >= room and all(each.text() != heading for each, _ in lines[-room:]):
        lines[-room] = (_laid_out(heading, face, box.width()), 0)  # the tool's name stays in view
    painter.setPen(QColor(theme.muted if thinking else theme.text))
    for place, (layout, index) in enumerate(lines[-room:]):
        layout.lineAt(index).draw(painter, QPointF(box.left(), box.top() + place * spacing))
