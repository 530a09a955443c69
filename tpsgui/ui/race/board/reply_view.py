"""A lane's text in its pane: formatted as it streams, and it can be scrolled and selected."""

import textwrap

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import (
    QFocusEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QAbstractSlider, QApplication

from tpsgui.drawing.block_layout import TextStyle, utf16_length
from tpsgui.drawing.inline_text import shown_text
from tpsgui.drawing.markdown import TextBlock
from tpsgui.drawing.reply_blocks import reply_blocks
from tpsgui.drawing.shapes import qt_colour
from tpsgui.drawing.text_painter import Position, Scroll, TextPainter
from tpsgui.drawing.theme import Theme
from tpsgui.measure.timeline import Message, Timeline
from tpsgui.racing.snapshot import Snapshot
from tpsgui.ui.kit.menus import add_shortcut

_MOST_TURNS_SHOWN = 3
_BAR_PX = 10  # always left free, so that the text does not wrap anew when the bar appears
_LINE_PX = 20
_STEPS_PER_BLOCK = 100  # the bar counts in blocks, since text out of view has no known height
_CHANGES_PER_BAR_UPDATE, _FEW_BLOCKS = 16, 8

_Action = QAbstractSlider.SliderAction


class ReplyView(QAbstractScrollArea):
    def __init__(self, theme: Theme, colour: str) -> None:
        super().__init__()
        self.setProperty("role", "reply")
        # Or Qt would repaint the pane and the window beneath it for every line.
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.viewport().setCursor(Qt.CursorShape.IBeamCursor)
        self.setMinimumHeight(20)
        self._theme, self._colour, self._size_px = theme, colour, 13
        self._text = TextPainter()
        self._blocks: list[TextBlock] = []
        self._placeholder = ""
        self._lane: Snapshot | None = None
        self._shown: object = None
        self._shown_reasoning = False
        self._changes = 0
        self._reasoning_choice: bool | None = None
        self._scroll: Scroll | None = None
        """None while the view follows the end of the text."""
        self._anchor = self._cursor = Position(0, 0)
        self.verticalScrollBar().actionTriggered.connect(self._bar_moved)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        for title, keys, act in (
            ("Copy", "Ctrl+C", self.copy),
            ("Select all", "Ctrl+A", self.selectAll),
        ):
            action = add_shortcut(self, [keys], act)
            action.setText(title)
            action.setShortcutContext(Qt.ShortcutContext.WidgetShortcut)

    @property
    def reasoning_shown(self) -> bool:
        """Unless the user chose, reasoning folds away when the answer starts."""
        if self._reasoning_choice is not None:
            return self._reasoning_choice
        return not (self._lane and self._lane.tally.answer)

    def toggle_reasoning(self) -> None:
        self._reasoning_choice = not self.reasoning_shown
        if self._lane:
            self.show_lane(self._lane)
            if self._reasoning_choice and not self._lane.running:
                self._scroll_to(Scroll())

    def set_theme(self, theme: Theme, colour: str) -> None:
        self._theme, self._colour = theme, colour
        self._refresh()

    def set_text_size(self, size_px: int) -> None:
        if size_px != self._size_px:
            self._size_px = size_px
            self._refresh()

    def placeholderText(self) -> str:
        return self._placeholder

    def setPlaceholderText(self, text: str) -> None:
        if text != self._placeholder:
            self._placeholder = text
            self._refresh()

    def toPlainText(self) -> str:
        return self._text_between(Position(0, 0), self._last_position())

    def selectedText(self) -> str:
        return self._text_between(*sorted((self._anchor, self._cursor)))

    def selectAll(self) -> None:
        self._anchor, self._cursor = Position(0, 0), self._last_position()
        self.viewport().update()

    def copy(self) -> None:
        if text := self.selectedText():
            QApplication.clipboard().setText(text)

    def show_blocks(self, blocks: list[TextBlock], from_the_end: bool = False) -> None:
        """A finished text that belongs to no lane."""
        self._lane = self._shown = None
        self._blocks, self._scroll = blocks, None if from_the_end else Scroll()
        self._anchor = self._cursor = Position(0, 0)
        self._refresh()

    def show_lane(self, lane: Snapshot) -> None:
        same_reply = self._lane is not None and self._lane.tally is lane.tally
        had_reasoning, self._lane = self._shown_reasoning, lane
        if not same_reply:
            self._reasoning_choice = None
        self._shown_reasoning = self.reasoning_shown and bool(lane.tally.reasoning)
        shown = (lane.tally, len(lane.timeline.events), self._shown_reasoning)
        if shown == self._shown:
            return
        self._shown = shown
        reply = reply_blocks(lane)
        reasoning = reply.reasoning if self._shown_reasoning else []
        blocks = _transcript(lane.timeline.first_step) + reply.steps + reasoning + reply.answer
        if not same_reply or (had_reasoning != self._shown_reasoning and self._blocks):
            self._scroll, self._anchor, self._cursor = None, Position(0, 0), Position(0, 0)
        self._blocks = blocks
        self._changes += 1
        self._refresh(not lane.running or self._changes % _CHANGES_PER_BAR_UPDATE == 0)

    def _refresh(self, with_bar: bool = True) -> None:
        placeholder = [TextBlock("aside", self._placeholder)] if self._placeholder else []
        style = TextStyle(self.width() - _BAR_PX, self._size_px, self._colour, self._theme)
        self._text.show(self._blocks or placeholder, style)
        bar = self.verticalScrollBar()
        if with_bar or not bar.maximum() or len(self._blocks) < _FEW_BLOCKS:
            # Set here, as a style sheet clears it, and then every widget beneath would repaint.
            bar.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
            end = self._bar_value(self._end())
            bar.setPageStep(max(1, len(self._blocks) * _STEPS_PER_BLOCK - end))
            bar.setMaximum(end)
            if not bar.isSliderDown():
                bar.setValue(self._bar_value(self._top()))
        self.viewport().update()

    def _end(self) -> Scroll:
        return self._text.end(self.viewport().height()) if self._blocks else Scroll()

    def _top(self) -> Scroll:
        return self._end() if self._scroll is None else min(self._scroll, self._end())

    def _bar_value(self, scroll: Scroll) -> int:
        share = scroll.hidden_px and scroll.hidden_px / self._text.layout(scroll.block).height_px
        return round((scroll.block + share) * _STEPS_PER_BLOCK)

    def _scroll_to(self, scroll: Scroll) -> None:
        self._scroll = scroll if scroll < self._end() else None
        self._refresh()

    def _scroll_by(self, down_px: float) -> None:
        self._scroll_to(self._text.moved(self._top(), down_px))

    def _bar_moved(self, action: int) -> None:
        bar, page_px = self.verticalScrollBar(), self.viewport().height() - _LINE_PX
        steps_px = {
            _Action.SliderSingleStepAdd: _LINE_PX,
            _Action.SliderSingleStepSub: -_LINE_PX,
            _Action.SliderPageStepAdd: page_px,
            _Action.SliderPageStepSub: -page_px,
        }
        if _Action(action) in steps_px:
            self._scroll_by(steps_px[_Action(action)])
        elif bar.sliderPosition() >= bar.maximum():
            self._scroll_to(self._end())
        else:
            index, share = divmod(bar.sliderPosition() / _STEPS_PER_BLOCK, 1)
            index = min(int(index), len(self._blocks) - 1)
            self._scroll_to(Scroll(index, round(share * self._text.layout(index).height_px)))

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        """The view paints from its own scroll position, not from the bar's."""

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._refresh()

    def wheelEvent(self, event: QWheelEvent) -> None:
        before = self._top()
        self._scroll_by(-(event.pixelDelta().y() or event.angleDelta().y() / 40 * _LINE_PX))
        event.setAccepted(self._top() != before)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Home:
            self._scroll_to(Scroll())
        elif event.key() == Qt.Key.Key_End:
            self._scroll_to(self._end())
        else:
            super().keyPressEvent(event)

    def focusInEvent(self, event: QFocusEvent) -> None:
        self.setAccessibleDescription(self.toPlainText())  # for screen readers
        super().focusInEvent(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() is Qt.MouseButton.LeftButton:
            self._anchor = self._cursor = self._position_at(event.position())
            self.viewport().update()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton:
            y_px = event.position().y()
            self._scroll_by(min(0, y_px) + max(0, y_px - self.viewport().height()))
            self._scroll, self._cursor = self._top(), self._position_at(event.position())

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._blocks:
            index = self._position_at(event.position()).block
            self._anchor = Position(index, 0)
            self._cursor = Position(index, utf16_length(shown_text(self._blocks[index])))
            self.viewport().update()

    def paintEvent(self, event: QPaintEvent) -> None:
        viewport, card = self.viewport(), qt_colour(self._theme.card)
        width_px, height_px = viewport.width(), viewport.height()
        writing = bool(self._lane and self._lane.running and self._lane.tally.text and self._blocks)
        start, end = sorted((self._anchor, self._cursor))
        with QPainter(viewport) as painter:
            painter.fillRect(width_px - _BAR_PX, 0, _BAR_PX, height_px, card)
            box, selection = (
                QRectF(0, 0, width_px, height_px),
                (start, end) if start < end else None,
            )
            bottom_px = round(self._text.draw(painter, box, self._top(), writing, selection))
            if bottom_px < height_px:
                painter.fillRect(0, bottom_px, width_px, height_px, card)

    def _position_at(self, point: QPointF) -> Position:
        if not self._blocks:
            return Position(0, 0)
        *_, (index, top_px) = self._text.in_view(self._top(), max(1.0, point.y()))
        layout = self._text.layout(index)
        if point.y() > top_px + layout.height_px:
            return self._last_position()
        return Position(index, layout.offset_at(point - QPointF(0, top_px)))

    def _last_position(self) -> Position:
        if not self._blocks:
            return Position(0, 0)
        return Position(len(self._blocks) - 1, utf16_length(shown_text(self._blocks[-1])))

    def _text_between(self, start: Position, end: Position) -> str:
        pieces: list[str] = []
        for index, block in enumerate(self._blocks[start.block : end.block + 1], start.block):
            first = 2 * start.offset if index == start.block else 0
            units = shown_text(block).encode("utf-16-le", "replace")
            text = units[first : 2 * end.offset if index == end.block else None]
            if pieces and not block.continued:
                pieces.append("\n\n" if block.spaced else "\n")
            marker = f"{block.marker} " if block.marker and text and not first else ""
            pieces.append(marker + text.decode("utf-16-le", "ignore"))
        return "".join(pieces)


def _gist(message: Message) -> str:
    calls = (f"→ {call.name}" for call in message.calls)
    results = (f"← {result.text[:400]}" for result in message.results)
    return " ".join([*results, message.text[:400], *calls, *["[image]"] * len(message.images)])


def _transcript(timeline: Timeline) -> list[TextBlock]:
    """How the conversation got here, a line for each turn."""
    messages = timeline.prompt.messages if timeline.prompt.earlier and timeline.events else ()
    return [
        TextBlock(
            "aside",
            f"{'You' if message.role == 'user' else 'Model'}: "
            + textwrap.shorten(_gist(message)[:400], 90, placeholder="…"),
        )
        for message in messages[-_MOST_TURNS_SHOWN:]
    ]
