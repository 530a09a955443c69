"""The last lines of a lane's text, at a cost that does not grow with its length."""

import re
from unicodedata import bidirectional

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QPainter, QTextLayout, QTextOption

from tpsgui.drawing.fonts import font
from tpsgui.drawing.theme import Theme
from tpsgui.measure.events import Text, WasReasoning
from tpsgui.measure.snapshot import Snapshot

_ENOUGH_CHARACTERS = 900
_MOST_CHARACTERS = 2500
_LINE_SPACING = 1.32
_MARKUP = re.compile(r"\*\*|^\*(?=\S)|(?<=\S)\*$|^```\w*|`|^#+ ", re.MULTILINE)


def _last_paragraphs(lane: Snapshot) -> list[str]:
    """It starts at a line break if it can, so that the lines do not rewrap as text comes."""
    answering = bool(lane.tally.answer)
    pieces: list[str] = []
    characters = 0
    any_phase = False
    for event in reversed(lane.timeline.events):
        if isinstance(event, WasReasoning):
            if answering:
                break
            any_phase = True
        elif isinstance(event, Text) and (any_phase or (event.phase == "answer") == answering):
            if characters > _ENOUGH_CHARACTERS and "\n" in event.text:
                pieces.append(event.text.rpartition("\n")[2])
                break
            pieces.append(event.text)
            if (characters := characters + event.characters) > _MOST_CHARACTERS:
                break
    text = _MARKUP.sub("", "".join(reversed(pieces))[-2 * _MOST_CHARACTERS :]).strip()
    return re.split(r"\s*\n", text)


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
    for paragraph in reversed(_last_paragraphs(lane)):
        layout = _laid_out(paragraph, face, box.width())
        lines[:0] = [(layout, index) for index in range(layout.lineCount())]
        if len(lines) >= room:
            break
    painter.setPen(QColor(theme.muted if thinking else theme.text))
    for place, (layout, index) in enumerate(lines[-room:]):
        layout.lineAt(index).draw(painter, QPointF(box.left(), box.top() + place * spacing))
