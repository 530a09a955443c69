"""The last lines of a lane's text, at a cost that does not grow with its length."""

import re

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QFont, QPainter, QTextLayout, QTextOption

from tpsgui.drawing.fonts import font
from tpsgui.drawing.theme import Theme
from tpsgui.measure.events import Text, WasReasoning
from tpsgui.measure.snapshot import Snapshot

_ENOUGH_CHARACTERS = 900
_MOST_CHARACTERS = 2500
_LINE_SPACING = 1.32
_MARKUP = re.compile(r"\*\*|^\*(?=\S)|(?<=\S)\*$|^```\w*|`|^#+ ", re.MULTILINE)


def _tail(lane: Snapshot) -> str:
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
    return re.sub(r"\s*\n", "\u2028", text)


def draw_text_tail(
    painter: QPainter, box: QRectF, lane: Snapshot, size_px: int, theme: Theme
) -> None:
    spacing = size_px * _LINE_SPACING
    if (room := int(box.height() / spacing)) < 2:
        return
    thinking = not lane.tally.answer
    face = QFont(font(size_px))
    face.setItalic(thinking)
    layout = QTextLayout(_tail(lane), face)
    option = QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    layout.setTextOption(option)
    layout.setCacheEnabled(True)
    layout.beginLayout()
    while (line := layout.createLine()).isValid():
        line.setLineWidth(box.width())
    layout.endLayout()
    painter.setPen(QColor(theme.muted if thinking else theme.text))
    for place, index in enumerate(range(max(0, layout.lineCount() - room), layout.lineCount())):
        layout.lineAt(index).draw(painter, QPointF(box.left(), box.top() + place * spacing))
