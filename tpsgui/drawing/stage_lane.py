"""One lane's panel on stage: a few large figures, and as much of its text as fits."""

from dataclasses import replace

from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from tpsgui.drawing import readouts
from tpsgui.drawing.cached_picture import CachedPicture
from tpsgui.drawing.fonts import font
from tpsgui.drawing.gauge import draw_plain_gauge
from tpsgui.drawing.markdown import Block
from tpsgui.drawing.names import fitted_title
from tpsgui.drawing.reply_blocks import CALL_MARK, reply_blocks
from tpsgui.drawing.runners import Runner
from tpsgui.drawing.scales import Dial
from tpsgui.drawing.scene import Scene
from tpsgui.drawing.shapes import RIGHT, draw_figure, draw_text, text_width
from tpsgui.drawing.text_painter import Scroll, TextPainter, TextStyle
from tpsgui.measure.explanations import warning_title
from tpsgui.measure.failures import failure_title
from tpsgui.measure.formatting import DASH, duration, rough_duration
from tpsgui.measure.snapshot import Snapshot, State
from tpsgui.measure.standings_text import SHORTFALL_MARK
from tpsgui.measure.wording import SAVED_WITHOUT_TEXT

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


def _blocks(lane: Snapshot) -> list[Block]:
    if lane.tally.text and not lane.timeline.prompt.has_content:
        return [Block("aside", SAVED_WITHOUT_TEXT)]
    reply, tally = reply_blocks(lane), lane.tally
    if not tally.answer:
        return reply.steps + reply.reasoning
    if not tally.reasoning:
        return reply.steps + reply.answer
    thought_s = max(0.0, tally.answer.times_s[0] - tally.reasoning.times_s[0])
    verb = "Summarised its reasoning" if tally.summarised else "Thought"
    return [*reply.steps, Block("aside", f"{verb} for {duration(thought_s)}"), *reply.answer]


class StageLane:
    def __init__(self) -> None:
        self._figures, self._words, self._text = CachedPicture(), CachedPicture(), TextPainter()
        self._content: object = None
        self._events = 0

    def draw(
        self,
        painter: QPainter,
        panel: QRectF,
        scene: Scene,
        index: int,
        dial: Dial,
        runner: Runner,
        due: bool,
    ) -> None:
        """Unless `due`, what was last painted will do."""
        lane, theme = scene.lanes[index], scene.theme
        roomy = panel.height() >= 230 and panel.width() >= 260
        box = panel.adjusted(16, 14, -16, -12) if roomy else panel.adjusted(10, 7, -10, -6)
        head_px = min(92, box.width() * 0.29) if roomy else 62
        head_px = head_px if panel.height() >= _LEAST_HEIGHT_FOR_GAUGE_PX else 16
        head = QRectF(box.left(), box.top(), box.width(), head_px + 19 * (head_px > 16))
        time = time_readout(lane, runner)
        if due or not lane.running:
            shown = (readouts.speed(lane), readouts.first_token(lane), time)
            self._content = (shown, round(dial.needle_share * _NEEDLE_STEPS), _remark(lane))
            self._events = len(lane.timeline.events)
        self._figures.draw(
            painter,
            head.adjusted(-6, 0, 0, 0),
            theme.card,
            (self._content, scene.name(index), theme, index),
            lambda inner: self._draw_head(inner, head, scene, index, dial, time),
        )
        text = QRectF(box.left(), head.bottom() + 3, box.width(), 0)
        text.setBottom(box.bottom())
        size_px = (17 if box.width() > 330 else 14) if roomy else 12
        style = TextStyle(text.width(), size_px, theme.lane(index), theme)
        content = (lane.tally, self._events, style)
        self._words.draw(
            painter, text, theme.card, content, lambda p: self._draw_text(p, text, lane, style)
        )

    def _draw_head(
        self,
        painter: QPainter,
        box: QRectF,
        scene: Scene,
        index: int,
        dial: Dial,
        time: readouts.Readout,
    ) -> None:
        lane, theme, colour = scene.lanes[index], scene.theme, scene.theme.lane(index)
        (title, subtitle), remark, speed = scene.name(index), _remark(lane), readouts.speed(lane)
        if (height := box.height() - 19) <= 0:
            note = remark or f"{speed.value} {speed.title}"
            name = box.adjusted(0, 0, -min(text_width(note, 12), box.width() / 2) - 6, 0)
            title = fitted_title(title, scene.titles, font(13, True), name.width())
            draw_text(painter, name, title, 13, colour, strong=True)
            rest = box.adjusted(name.width() + 4, 0, 0, 0)
            draw_text(painter, rest, note, 12, theme.warning if remark else theme.muted, RIGHT)
            return
        gauge = QRectF(box.left(), box.top(), height * 1.05, height)
        draw_plain_gauge(painter, gauge, speed, dial.needle_share, colour, theme)
        name = QRectF(gauge.right() + height * 0.17, box.top(), 0, height * 0.32)
        name.setRight(box.right())
        size_px = round(height * 0.24)
        title = fitted_title(title, scene.titles, font(size_px, True), name.width())
        draw_text(painter, name, title, size_px, colour, strong=True)
        for column, readout in enumerate((readouts.first_token(lane), time)):
            left, width = name.left() + column * name.width() / 2, name.width() / 2 - 3
            caption = QRectF(left, box.top() + height * 0.41, width, height * 0.2)
            draw_text(painter, caption, readout.title, max(11, height * 0.15), theme.muted)
            figure = QRectF(left, caption.bottom(), width - 4, height * 0.36)
            shade = theme.muted if readout.provisional else theme.text
            draw_figure(painter, figure, readout.value, height * 0.27, shade)
        # Remarks lie on the rule, so that they take no room from the answer.
        line = QRectF(box.left(), box.bottom() - 17, box.width(), 17)
        note = remark or subtitle
        draw_text(painter, line, note, 14, theme.warning if remark else theme.text, RIGHT)
        taken_px = min(line.width(), text_width(note, 14) + 8 * bool(note))
        painter.fillRect(line.adjusted(0, 8, -taken_px, -8), QColor(theme.border))

    def _draw_text(self, painter: QPainter, box: QRectF, lane: Snapshot, style: TextStyle) -> None:
        text, blocks = self._text, _blocks(lane)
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
