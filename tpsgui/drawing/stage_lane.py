"""One lane's panel on stage: a few large figures, and as much of its text as fits."""

import re
from dataclasses import replace
from functools import lru_cache, partial

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from tpsgui.drawing import readouts
from tpsgui.drawing.block_layout import TextStyle
from tpsgui.drawing.fonts import font
from tpsgui.drawing.gauge import plain_gauge
from tpsgui.drawing.markdown import TextBlock
from tpsgui.drawing.names import fitted_title, widest_title_px
from tpsgui.drawing.patches import Patch, figure_patch, text_patch
from tpsgui.drawing.reply_blocks import CALL_MARK, reply_blocks
from tpsgui.drawing.runners import Runner
from tpsgui.drawing.scales import Dial
from tpsgui.drawing.scene import Scene
from tpsgui.drawing.shapes import RIGHT, text_width, wrapped
from tpsgui.drawing.text_painter import Scroll, TextPainter
from tpsgui.drawing.theme import Theme
from tpsgui.racing.snapshot import Snapshot, State
from tpsgui.text.formatting import DASH, duration, rough_duration
from tpsgui.text.phrases import SAVED_WITHOUT_TEXT
from tpsgui.wording.lane_text import lane_warnings
from tpsgui.wording.standings_text import SHORTFALL_MARK

_LEAST_HEIGHT_FOR_GAUGE_PX = 150
_NEEDLE_STEPS = 120
_LEAST_WARNING_PX = 7
_MOST_BLOCKS_IN_VIEW = 80


@lru_cache(maxsize=64)
def _warning_lines(titles: tuple[str, ...], width_px: float, size_px: int) -> list[str]:
    """A title is broken only if it is too long for a line of its own."""
    lines = [SHORTFALL_MARK]
    for title in titles:
        joined = f"{lines[-1]} {title}" if lines == [SHORTFALL_MARK] else f"{lines[-1]} · {title}"
        if text_width(joined, size_px) <= width_px or lines == [SHORTFALL_MARK]:
            lines[-1:] = wrapped(joined, width_px, size_px)
        else:
            lines += wrapped(title, width_px, size_px)
    return lines


def warning_patches(
    room: QRectF, lane: Snapshot, size_px: int, theme: Theme
) -> tuple[list[Patch], float]:
    """Every warning, at the top of the room, and where they end. The reply gives way to them."""
    if not (titles := tuple(lane_warnings(lane))):
        return [], room.top()
    lines = _warning_lines(titles, room.width(), size_px)
    while len(lines) * size_px * 1.25 > room.height() and size_px > _LEAST_WARNING_PX:
        lines = _warning_lines(titles, room.width(), size_px := size_px - 1)
    colour = theme.danger if lane.state is State.FAILED else theme.warning
    first = QRectF(room.left(), room.top(), room.width(), round(size_px * 1.25))
    boxes = [first.translated(0, number * first.height()) for number in range(len(lines))]
    patches = [text_patch(*each, size_px, colour) for each in zip(boxes, lines, strict=True)]
    return patches, boxes[-1].bottom() + 3


def time_readout(lane: Snapshot, runner: Runner) -> readouts.Readout:
    """On stage the time left is the track's, to the finish line, and not to the reply's end."""
    readout = readouts.finish(lane)
    if lane.task or lane.tally.end or lane.tally.finish:
        return readout
    if runner.share >= 1:
        return replace(readout, title="So far", value=duration(lane.now_s), provisional=True)
    value = f"≈ {rough_duration(runner.left_s)}" if runner.left_s else DASH
    return replace(readout, value=value)


def _blocks(lane: Snapshot) -> list[TextBlock]:
    if lane.tally.text and not lane.timeline.prompt.has_content:
        return [TextBlock("aside", SAVED_WITHOUT_TEXT)]
    reply, tally = reply_blocks(lane), lane.tally
    if not tally.answer:
        return reply.steps + reply.reasoning
    if not tally.reasoning:
        return reply.steps + reply.answer
    thought_s = max(0.0, tally.answer.times_s[0] - tally.reasoning.times_s[0])
    verb = "Summarised its reasoning" if tally.summarised else "Thought"
    return [*reply.steps, TextBlock("aside", f"{verb} for {duration(thought_s)}"), *reply.answer]


def _masked(blocks: list[TextBlock]) -> list[TextBlock]:
    """Only the shape of the words is left, and only of those that can be in view."""
    last = blocks[-_MOST_BLOCKS_IN_VIEW:]
    return [TextBlock("aside", re.sub(r"\S", "•", each.source), each.spaced) for each in last]


def _name_size_px(scene: Scene, width_px: float, most_px: int) -> int:
    """One size for all lanes. Long names are set smaller before they are cut."""
    fits_px = int(0.98 * most_px * width_px / max(1.0, widest_title_px(scene.titles, most_px)))
    return min(most_px, max(fits_px, round(0.75 * most_px), 13))


class StageLane:
    def __init__(self, index: int, panel: QRectF) -> None:
        self._index, self._text = index, TextPainter()
        roomy = panel.height() >= 230 and panel.width() >= 260
        box = panel.adjusted(16, 14, -16, -12) if roomy else panel.adjusted(10, 7, -10, -6)
        head_px = min(92, box.width() * 0.29) if roomy else 62
        self._gauge_px = head_px if panel.height() >= _LEAST_HEIGHT_FOR_GAUGE_PX else 0
        self._head = QRectF(box)
        self._head.setHeight(self._gauge_px + 19 if self._gauge_px else 16)
        self._gauge = QRectF(box.left(), box.top(), self._gauge_px * 1.05, self._gauge_px)
        self._room = self.words = box.adjusted(0, self._head.height() + 3, 0, 0)
        self._size_px = (17 if box.width() > 330 else 14) if roomy else 12
        self._name_px = 0
        self._state: object = None
        self._speed: readouts.Readout
        self._figures: list[Patch] = []
        self.patches: list[Patch] = []

    def update(self, scene: Scene, dial: Dial, runner: Runner, figures_due: bool) -> None:
        """Figures cannot be read at 60 a second, so they wait to be due or for a new state."""
        lane, theme, colour = scene.lanes[self._index], scene.theme, scene.theme.lane(self._index)
        state = (lane.state, lane.figures.warnings)
        if figures_due or state != self._state or lane.state is State.WAITING:
            self._state, self._speed = state, readouts.speed(lane)
            self._figures = (
                self._head_patches(scene, runner) if self._gauge_px else self._line(scene)
            )
            warnings, below_px = warning_patches(self._room, lane, min(15, self._size_px), theme)
            self._figures += warnings
            height_px = max(0, int(self._room.bottom() - below_px))  # or lines would shift a pixel
            self.words = QRectF(self._room.left(), below_px, self._room.width(), height_px)
        share = round(dial.needle_share * _NEEDLE_STEPS) / _NEEDLE_STEPS
        gauge = (
            plain_gauge(self._gauge, self._speed, share, colour, theme) if self._gauge_px else []
        )
        style = TextStyle(self.words.width(), self._size_px, colour, theme)
        content = (lane.tally, len(lane.timeline.events), lane.running, bool(scene.aliases))
        blocks = _blocks(lane)
        if scene.masks_aliased_text and scene.aliases[self._index]:
            blocks = _masked(blocks)
        elif not scene.masks_aliased_text:
            blocks = scene.blinded(blocks)
        words = Patch(self.words, content, partial(self._draw_text, blocks, lane, style))
        self.patches = [*gauge, *self._figures, words]

    def _line(self, scene: Scene) -> list[Patch]:
        """A low panel has one line above its text."""
        box, theme, speed = self._head, scene.theme, f"{self._speed.value} {self._speed.title}"
        spare_px = box.width() - widest_title_px(scene.titles, 13) - 8
        speed = speed if text_width(speed, 12) <= spare_px else self._speed.value
        name = box.adjusted(0, 0, -text_width(speed, 12) - 6, 0)
        title = fitted_title(scene.titles[self._index], scene.titles, font(13, True), name.width())
        return [
            text_patch(name, title, 13, theme.lane(self._index), strong=True),
            text_patch(box.adjusted(name.width() + 4, 0, 0, 0), speed, 12, theme.muted, RIGHT),
        ]

    def _head_patches(self, scene: Scene, runner: Runner) -> list[Patch]:
        box, height, lane, theme = self._head, self._gauge_px, scene.lanes[self._index], scene.theme
        title, note = scene.name(self._index)
        name = QRectF(self._gauge.right() + height * 0.17, box.top(), 0, height * 0.32)
        name.setRight(box.right())
        self._name_px = self._name_px or _name_size_px(
            scene, name.width(), max(17, round(height * 0.24))
        )
        size_px = self._name_px
        title = fitted_title(title, scene.titles, font(size_px, True), name.width())
        patches = [text_patch(name, title, size_px, theme.lane(self._index), strong=True)]
        for column, readout in enumerate((readouts.first_token(lane), time_readout(lane, runner))):
            left, width = name.left() + column * name.width() / 2, name.width() / 2 - 3
            caption = QRectF(left, box.top() + height * 0.41, width, height * 0.2)
            patches.append(text_patch(caption, readout.title, max(11, height * 0.15), theme.muted))
            figure = QRectF(left, caption.bottom(), width - 7, height * 0.36)
            shade = theme.muted if readout.provisional else theme.text
            patches.append(figure_patch(figure, readout.value, height * 0.27, shade))
        # The subtitle lies on the rule, so that it takes no room from the answer.
        line = QRectF(box.left(), box.bottom() - 17, box.width(), 17)
        note_px = min(14, self._size_px - 1)
        taken_px = min(line.width(), text_width(note, note_px) + 8 if note else 0)
        rule = line.adjusted(0, 8, -taken_px, -8)
        return [
            *patches,
            text_patch(line, note, note_px, theme.muted, RIGHT),
            Patch(rule, None, lambda painter: painter.fillRect(rule, QColor(theme.border))),
        ]

    def _draw_text(
        self, blocks: list[TextBlock], lane: Snapshot, style: TextStyle, painter: QPainter
    ) -> None:
        if (box := self.words).height() < style.size_px:
            painter.fillRect(box, QColor(style.theme.card))
            return
        text = self._text
        text.show(blocks, style)
        scroll = text.end(box.height())
        if scroll == Scroll():  # the text does not fill its box yet
            painter.fillRect(box, QColor(style.theme.card))
        text.draw(painter, box, scroll, lane.running)
        if blocks and blocks[scroll.block].kind == "call" and scroll != Scroll():
            above = reversed(range(scroll.block + 1))
            name = next((i for i in above if blocks[i].source.startswith(CALL_MARK)), None)
            if name is not None:  # the tool's name stays in view
                layout = text.layout(name)
                strip = QRectF(box.left(), box.top(), box.width(), layout.height_px - layout.gap_px)
                painter.fillRect(strip, QColor(style.theme.card))
                text.draw(painter, strip, Scroll(name, layout.gap_px), fade_top=False)
