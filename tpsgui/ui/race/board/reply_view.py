"""A lane's text: plain while it streams, Markdown once it has finished."""

import html
import textwrap
from typing import Literal

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QTextCharFormat, QTextCursor
from PySide6.QtWidgets import QAbstractSlider, QTextBrowser

from tpsgui.drawing.theme import Theme
from tpsgui.measure.call_text import calls_text
from tpsgui.measure.events import TOOL_PHASES, Event, Text, WasReasoning
from tpsgui.measure.snapshot import Snapshot
from tpsgui.measure.timeline import Timeline
from tpsgui.ui.race.board import markdown

# Qt lays a paragraph out afresh on every change, so an endless one is shown in parts.
_LONGEST_PARAGRAPH = 1200
_MOST_TURNS_SHOWN = 3
_LONGEST_MARKDOWN = 100_000

_Kind = Literal["reasoning", "prose", "calls"]


class ReplyView(QTextBrowser):
    def __init__(self, theme: Theme) -> None:
        super().__init__()
        # Or Qt would repaint the pane and the window beneath it for every line.
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setOpenLinks(False)
        self.setUndoRedoEnabled(False)
        self.setMinimumHeight(20)
        self.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse
            | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self.document().setDocumentMargin(0)
        self.document().setIndentWidth(22)
        option = self.document().defaultTextOption()
        option.setTextDirection(Qt.LayoutDirection.LayoutDirectionAuto)
        self.document().setDefaultTextOption(option)
        self._theme = theme
        self._lane: Snapshot | None = None
        self._timeline: Timeline | None = None
        self._reasoning_choice: bool | None = None
        self._following = True
        self._seen = 0
        self._first_event: Event | None = None
        self._formatted = self._caret_shown = False
        self._kind: _Kind | None = None
        self._calls_shown = ""
        bar = self.verticalScrollBar()
        bar.rangeChanged.connect(self._follow)
        bar.actionTriggered.connect(self._scrolled)
        self.selectionChanged.connect(self._selection_changed)

    @property
    def reasoning_shown(self) -> bool:
        """Unless the user chose, reasoning folds away once a finished answer can take its place."""
        if self._reasoning_choice is not None:
            return self._reasoning_choice
        return not (self._formatted and self._lane and self._lane.tally.answer)

    def toggle_reasoning(self) -> None:
        self._reasoning_choice = not self.reasoning_shown
        self._redraw()

    def set_theme(self, theme: Theme) -> None:
        self._theme = theme
        self._redraw()

    def show_lane(self, lane: Snapshot) -> None:
        events = lane.timeline.events
        if lane.timeline is not self._timeline:
            self._timeline, self._reasoning_choice, self._following = lane.timeline, None, True
            self._restart()
        elif self._seen and (len(events) < self._seen or events[0] is not self._first_event):
            self._restart()
        self._lane = lane
        if self._caret_shown != (writing := bool(lane.running and lane.tally.text)):
            self._caret_shown = writing
            self.viewport().update()
        fresh = events[self._seen :]
        phases = {event.phase for event in fresh if isinstance(event, Text)}
        calls = self._calls_shown
        if not phases.isdisjoint(TOOL_PHASES) or (calls and phases):
            calls = calls_text(lane.timeline)
        # Calls stand last, so anything but more of the last call needs a fresh start.
        outdated = self._calls_shown and (
            not phases.issubset(TOOL_PHASES) or not calls.startswith(self._calls_shown)
        )
        if outdated or any(isinstance(event, WasReasoning) for event in fresh):
            self._restart()
            fresh = _as_now_understood(events)
        if not self._seen and events and (transcript := _transcript(lane.timeline)):
            self._insert("reasoning", transcript)
            self._kind = None
        self._seen, self._first_event = len(events), events[0] if events else None
        # Formatting would take a selection away, so it waits for the selection to go.
        if lane.tally.end and not self._formatted and not self.textCursor().hasSelection():
            self._formatted = True
            if self._format(lane.timeline):
                return
        self._append(fresh)
        if more := calls[len(self._calls_shown) :]:
            self._insert("calls", more)
            self._calls_shown = calls

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), QColor(self._theme.card))
        super().paintEvent(event)
        if self._caret_shown:
            self._draw_caret()

    def _draw_caret(self) -> None:
        end = QTextCursor(self.document())
        end.movePosition(QTextCursor.MoveOperation.End)
        leftwards = end.block().textDirection() is Qt.LayoutDirection.RightToLeft
        box = self.cursorRect(end).adjusted(0, 1, 0, -1).translated(-6 if leftwards else 3, 0)
        box.setWidth(3)
        with QPainter(self.viewport()) as painter:
            painter.fillRect(box, QColor(self._theme.muted))

    def _restart(self) -> None:
        self.clear()
        self._seen = 0
        self._formatted = False
        self._kind, self._calls_shown = None, ""

    def _redraw(self) -> None:
        self._restart()
        if self._lane:
            self.show_lane(self._lane)

    def _append(self, events: list[Event]) -> None:
        runs: list[tuple[_Kind, list[str]]] = []
        for event in events:
            if not isinstance(event, Text) or event.phase in TOOL_PHASES:
                continue
            kind: _Kind = "prose" if event.phase == "answer" else "reasoning"
            if kind == "prose" or self.reasoning_shown:
                if not runs or runs[-1][0] != kind:
                    runs.append((kind, []))
                runs[-1][1].append(event.text)
        for kind, pieces in runs:
            self._insert(kind, "".join(pieces))

    def _insert(self, kind: _Kind, text: str) -> None:
        cursor = QTextCursor(self.document())
        cursor.movePosition(QTextCursor.MoveOperation.End)
        selection = self.textCursor()
        anchor, position = selection.anchor(), selection.position()
        if kind != self._kind:
            if not (text := text.lstrip()):
                return
            if cursor.positionInBlock():
                text = "\n\n" + text
            self._kind = kind
        style = QTextCharFormat()
        style.setFontItalic(kind == "reasoning")
        style.setForeground(QColor(self._theme.muted if kind == "reasoning" else self._theme.text))
        if kind == "calls":
            style.setFontFamilies(["monospace"])
            style.setProperty(QTextCharFormat.Property.FontPixelSize, 12)
        cursor.beginEditBlock()
        for start in range(0, len(text), _LONGEST_PARAGRAPH):
            piece = text[start : start + _LONGEST_PARAGRAPH]
            if cursor.positionInBlock() > _LONGEST_PARAGRAPH:
                piece = piece.replace(" ", "\n", 1) if " " in piece else "\n" + piece
            cursor.insertText(piece, style)
        cursor.endEditBlock()
        if anchor != position and (selection.anchor(), selection.position()) != (anchor, position):
            self._select(anchor, position)  # a selection that reaches the end would grow with it

    def _select(self, anchor: int, position: int) -> None:
        cursor, scrolled = QTextCursor(self.document()), self.verticalScrollBar().value()
        cursor.setPosition(anchor)
        cursor.setPosition(position, QTextCursor.MoveMode.KeepAnchor)
        self.setTextCursor(cursor)
        self.verticalScrollBar().setValue(scrolled)

    def _format(self, timeline: Timeline) -> bool:
        reasoning, answer = timeline.texts()
        reasoning = (_transcript(timeline) + reasoning * self.reasoning_shown).strip()
        calls = calls_text(timeline)
        if len(reasoning) + len(answer) + len(calls) > _LONGEST_MARKDOWN:
            return False
        scrolled = 0 if self._following else self.verticalScrollBar().value()
        self._following = False
        thoughts = f'<p class="reasoning">{html.escape(reasoning)}</p>' if reasoning else ""
        self.document().setDefaultStyleSheet(markdown.css(self._theme))
        self.setHtml(thoughts + markdown.to_html(answer) + markdown.code_box(calls))
        self.verticalScrollBar().setValue(scrolled)
        return True

    def _follow(self) -> None:
        # Set here, as a style sheet clears it, and then every widget beneath repaints with the bar.
        self.verticalScrollBar().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        if self._following and not self.textCursor().hasSelection():
            self.verticalScrollBar().setValue(self.verticalScrollBar().maximum())

    def _scrolled(self, action: QAbstractSlider.SliderAction) -> None:
        bar = self.verticalScrollBar()
        self._following = bar.sliderPosition() >= bar.maximum() - 2 and not self._formatted

    def _selection_changed(self) -> None:
        lane = self._lane
        waiting = lane and lane.tally.end and self._seen and not self._formatted
        if lane and waiting and not self.textCursor().hasSelection():
            self.show_lane(lane)


def _transcript(timeline: Timeline) -> str:
    """How the conversation got here, a line for each turn."""
    messages = timeline.prompt.messages if timeline.prompt.earlier else ()
    return "".join(
        f"{'You' if message.role == 'user' else 'Model'}: "
        f"{textwrap.shorten(message.text[:400], 90, placeholder='…')}\n"
        for message in messages[-_MOST_TURNS_SHOWN:]
    ) + "\n" * bool(messages)


def _as_now_understood(events: list[Event]) -> list[Event]:
    """The text, with what came before a lone `</think>` marked as the reasoning that it was."""
    close = max((i for i, e in enumerate(events) if isinstance(e, WasReasoning)), default=0)
    texts = (e for e in events[:close] if isinstance(e, Text) and e.phase not in TOOL_PHASES)
    before = (Text(e.at_s, "reasoning", e.text) for e in texts)
    return [*before, *events[close:]]
