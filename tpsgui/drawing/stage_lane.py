"""One lane's panel on stage: a few large figures, and as much of its text as fits."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from tpsgui.drawing import readouts
from tpsgui.drawing.block_layout import TextStyle
from tpsgui.drawing.fonts import font
from tpsgui.drawing.gauge import plain_gauge
from tpsgui.drawing.markdown import TextBlock
from tpsgui.drawing.names import fitted_title, widest_title_px
from tpsgui.drawing.parts import Part, figure_part, text_part
from tpsgui.drawing.reply_blocks import CALL_MARK, reply_blocks
from tpsgui.drawing.runners import Runner
from tpsgui.drawing.scales import Dial
from tpsgui.drawing.scene import Scene
from tpsgui.drawing.shapes import RIGHT, text_width
from tpsgui.drawing.text_painter import Scroll, TextPainter
from tpsgui.racing.snapshot import Snapshot, State
from tpsgui.text.failures import failure_title
from tpsgui.text.formatting import DASH, duration, rough_duration
from tpsgui.text.phrases import SAVED_WITHOUT_TEXT
from tpsgui.wording.explanations import warning_title
from tpsgui.wording.standings_text import SHORTFALL_MARK

_LEAST_HEIGHT_FOR_GAUGE_PX = 150
_NEEDLE_STEPS = 120


def _remark(lane: Snapshot) -> str:
    if lane.tally.end and lane.state is State.FAILED:
        return f"{SHORTFALL_MARK} {failure_title(lane.tally.end)}"
    if (task := lane.task) and task.remark:
        return f"{SHORTFALL_MARK} {task.remark.capitalize()}"
    codes = sorted(lane.figures.warnings, key=lambda code: code not in lane.figures.shortfalls)
    return f"{SHORTFALL_MARK} {' · '.join(map(warning_title, codes))}" * bool(codes)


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
        self._gauge_px = head_px * (panel.height() >= _LEAST_HEIGHT_FOR_GAUGE_PX)
        self._head = QRectF(box)
        self._head.setHeight(self._gauge_px + 19 if self._gauge_px else 16)
        self._gauge = QRectF(box.left(), box.top(), self._gauge_px * 1.05, self._gauge_px)
        self._words = box.adjusted(0, self._head.height() + 3, 0, 0)
        self._size_px = (17 if box.width() > 330 else 14) if roomy else 12
        self._name_px = 0
        self._state: State | None = None
        self._speed: readouts.Readout
        self._figures: list[Part] = []

    def parts(self, scene: Scene, dial: Dial, runner: Runner, figures_due: bool) -> list[Part]:
        """Figures cannot be read at 60 a second, so they wait to be due or for a new state."""
        lane, theme, colour = scene.lanes[self._index], scene.theme, scene.theme.lane(self._index)
        if figures_due or lane.state is not self._state or lane.state is State.WAITING:
            self._state, self._speed = lane.state, readouts.speed(lane)
            self._figures = self._head_parts(scene, runner) if self._gauge_px else self._line(scene)
        share = round(dial.needle_share * _NEEDLE_STEPS) / _NEEDLE_STEPS
        gauge = (
            plain_gauge(self._gauge, self._speed, share, colour, theme) if self._gauge_px else []
        )
        style = TextStyle(self._words.width(), self._size_px, colour, theme)
        content = (lane.tally, len(lane.timeline.events), lane.running)
        words = Part(self._words, content, partial(self._draw_text, _blocks(lane), lane, style))
        return [*gauge, *self._figures, words]

    def _line(self, scene: Scene) -> list[Part]:
        """A low panel has one line above its text."""
        box, theme, remark = self._head, scene.theme, _remark(scene.lanes[self._index])
        note = remark or f"{self._speed.value} {self._speed.title}"
        name = box.adjusted(0, 0, -min(text_width(note, 12), box.width() / 2) - 6, 0)
        title = fitted_title(scene.titles[self._index], scene.titles, font(13, True), name.width())
        rest = box.adjusted(name.width() + 4, 0, 0, 0)
        return [
            text_part(name, title, 13, theme.lane(self._index), strong=True),
            text_part(rest, note, 12, theme.warning if remark else theme.muted, RIGHT),
        ]

    def _head_parts(self, scene: Scene, runner: Runner) -> list[Part]:
        box, height, lane, theme = self._head, self._gauge_px, scene.lanes[self._index], scene.theme
        (title, subtitle), remark = scene.name(self._index), _remark(lane)
        name = QRectF(self._gauge.right() + height * 0.17, box.top(), 0, height * 0.32)
        name.setRight(box.right())
        self._name_px = self._name_px or _name_size_px(scene, name.width(), round(height * 0.24))
        size_px = self._name_px
        title = fitted_title(title, scene.titles, font(size_px, True), name.width())
        parts = [text_part(name, title, size_px, theme.lane(self._index), strong=True)]
        for column, readout in enumerate((readouts.first_token(lane), time_readout(lane, runner))):
            left, width = name.left() + column * name.width() / 2, name.width() / 2 - 3
            caption = QRectF(left, box.top() + height * 0.41, width, height * 0.2)
            parts.append(text_part(caption, readout.title, max(11, height * 0.15), theme.muted))
            figure = QRectF(left, caption.bottom(), width - 7, height * 0.36)
            shade = theme.muted if readout.provisional else theme.text
            parts.append(figure_part(figure, readout.value, height * 0.27, shade))
        # Remarks lie on the rule, so that they take no room from the answer.
        line = QRectF(box.left(), box.bottom() - 17, box.width(), 17)
        note = remark or subtitle
        taken_px = min(line.width(), text_width(note, 14) + 8 * bool(note))
        rule = line.adjusted(0, 8, -taken_px, -8)
        return [
            *parts,
            text_part(line, note, 14, theme.warning if remark else theme.text, RIGHT),
            Part(rule, None, lambda painter: painter.fillRect(rule, QColor(theme.border))),
        ]

    def _draw_text(
        self, blocks: list[TextBlock], lane: Snapshot, style: TextStyle, painter: QPainter
    ) -> None:
        text, box = self._text, self._words
        text.show(blocks, style)
        scroll = text.end(box.height())
        text.draw(painter, box, scroll, lane.running)
        if blocks and blocks[scroll.block].kind == "call" and scroll != Scroll():
            above = reversed(range(scroll.block + 1))
            name = next((i for i in above if blocks[i].source.startswith(CALL_MARK)), None)
            if name is not None:  # the tool's name stays in view
                layout = text.layout(name)
                strip = QRectF(box.left(), box.top(), box.width(), layout.height_px - layout.gap_px)
                painter.fillRect(strip, QColor(style.theme.card))
                text.draw(painter, strip, Scroll(name, layout.gap_px), fade_top=False)
