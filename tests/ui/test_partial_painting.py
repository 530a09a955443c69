"""A frame that keeps what it can of the last one looks like one painted afresh."""

import pytest
from PySide6.QtCore import QRectF, QSize
from PySide6.QtGui import QColor, QImage, QPainter, QRegion

from tests.support.timelines import ending, finished, stream, timeline
from tpsgui.drawing.block_layout import TextStyle
from tpsgui.drawing.markdown import MarkdownStream
from tpsgui.drawing.scales import Dials
from tpsgui.drawing.scene import Scene
from tpsgui.drawing.stage import StagePainter
from tpsgui.drawing.text_painter import TextPainter
from tpsgui.drawing.theme import DARK
from tpsgui.racing.replay import Replay
from tpsgui.racing.snapshot import snapshots
from tpsgui.ui.race.board.dashboard_view import DashboardView

REPLY = (
    "A **connection that stays open** saves a round trip, and `Keep-Alive: timeout=5` says for how "
    "long. See [the standard](http://example.com/rfc) &amp; its errata — “quoted”, naïve.\n\n"
    "- An item that is long enough to run over several lines of a narrow pane, and then some\n"
    "> A quotation that is long enough to run over several lines of a narrow pane as well\n"
    "```python\nprint('a line of code that is long enough to wrap twice in a narrow pane', 12)\n"
    "x = 1\n```\n|a|b|\n|-|-|\n|one cell that wraps in its column|2|\n\n"
    "مرحبا بالعالم هذا نص طويل بما يكفي ليلتف على أكثر من سطر واحد\n" + "Unbroken" * 20
)


def blank(width, height):
    image = QImage(width, height, QImage.Format.Format_RGB32)
    image.fill(QColor(DARK.card))
    return image


def painted(text, blocks, from_top=False):
    image = blank(200, 120)
    text.show(blocks, TextStyle(200, 13, DARK.lane(0), DARK))
    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        scroll = text.moved(text.end(120), -60 * from_top)
        text.draw(painter, QRectF(image.rect()), scroll, caret=True)
    return image


@pytest.mark.parametrize("step", [2, 23, 150])
def test_text_laid_out_as_it_streams_is_the_text_laid_out_at_once(qapp, step):
    markdown, text = MarkdownStream(), TextPainter()
    for start in range(0, len(REPLY), step):
        markdown.add(REPLY[start : start + step])
        blocks = markdown.blocks()
        assert painted(text, blocks) == painted(TextPainter(), blocks), REPLY[: start + step]
    assert painted(text, blocks, True) == painted(TextPainter(), blocks, True)


def moments(count):
    thinker = timeline(stream(0.2, 90, 50, "reasoning"), stream(0.9, 300, 200), ending())
    others = [finished(0.1 * n + 0.1, 700 - 40 * n, 300 + 20 * n) for n in range(count - 1)]
    replay, dials = Replay([thinker, *others]), Dials()
    for step in range(13):
        replay.seek(replay.duration_s * step / 12)
        lanes = snapshots(replay.progress)
        yield lanes, dials.advance(lanes)


@pytest.mark.parametrize("count", [2, 8, 16])
def test_the_stage_repaints_all_that_has_changed(qapp, count):
    def paint(stage, image, *frame):
        region = stage.show(QSize(1280, 720), *frame)
        with QPainter(image) as painter:
            painter.setClipRegion(region)
            stage.draw(painter, region)
        return region

    stage, kept, regions = StagePainter(), blank(1280, 720), []
    for lanes, dials in moments(count):
        frame, fresh = (Scene("Title", lanes, DARK, 400), dials), blank(1280, 720)
        regions.append(paint(stage, kept, *frame))
        paint(StagePainter(), fresh, *frame)
        assert kept == fresh
    assert regions[0] == QRegion(kept.rect()) and regions.count(regions[0]) < 4


@pytest.mark.parametrize("size", [(200, 92), (200, 142), (420, 240)])
def test_a_dashboard_repaints_all_that_has_changed(qapp, size):
    def grabbed(view, lanes, dials):
        view.resize(*size)
        view.show_lane(lanes[0], dials[0], DARK.lane(0), DARK, figures_due=True)
        return view.grab().toImage()

    kept = DashboardView()
    for moment in moments(2):
        assert grabbed(kept, *moment) == grabbed(DashboardView(), *moment)
