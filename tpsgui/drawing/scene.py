"""What an audience sees of a race, and the frame that every such picture has."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from PySide6.QtCore import QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter

from tpsgui.drawing.names import numbered_title
from tpsgui.drawing.shapes import CENTRE, RIGHT, draw_text, faded, fill_rounded, text_width
from tpsgui.drawing.theme import Theme
from tpsgui.measure.formatting import day_and_time, lane_letter
from tpsgui.measure.record import RaceRecord
from tpsgui.measure.snapshot import Snapshot
from tpsgui.measure.wording import simulated_mark

WIDTH, HEIGHT = 1280, 720
MARGIN = 28
_HEADER_HEIGHT = 78
_FOOTER_HEIGHT = 40


@dataclass(frozen=True)
class Scene:
    title: str
    lanes: Sequence[Snapshot]
    theme: Theme
    answer_tokens: int
    recorded: str = ""
    """When and where, if this is not live."""
    blind: bool = False
    footnote: str = ""

    def name(self, index: int) -> tuple[str, str]:
        """A title and a subtitle, with no address in either."""
        lane = self.lanes[index]
        timeline, upstream = lane.timeline, lane.tally.detail.upstream
        simulated = "Simulated" if timeline.simulated else ""
        if self.blind:
            return f"Lane {lane_letter(index)}", simulated
        servers = list(dict.fromkeys(each.timeline.lane.base_url for each in self.lanes))
        servers = [url for url in servers if url]
        provider = timeline.provider_title
        if timeline.lane.base_url:
            provider = f"Server {servers.index(timeline.lane.base_url) + 1}" * (len(servers) > 1)
        parts = (simulated or provider, upstream and f"served by {upstream}", timeline.lane.note)
        return numbered_title(timeline), " · ".join(filter(None, parts))


def recorded_note(record: RaceRecord) -> str:
    when = datetime.fromisoformat(record.created_at)
    place = f", {record.location}" if record.location else ""
    mode = ", one lane at a time" if record.one_at_a_time else ""
    return f"Recorded {day_and_time(when)} {record.time_zone}{place}{mode}"


def _draw_marks(painter: QPainter, scene: Scene, line: QRectF) -> float:
    """Returns where the marks begin."""
    marks = (
        ("Recorded" if scene.recorded else "", scene.theme.muted),
        (simulated_mark(lane.timeline.simulated for lane in scene.lanes), scene.theme.warning),
    )
    right = line.right()
    for mark, colour in marks:
        if text := mark.upper():
            width = text_width(text, 14, strong=True) + 24
            pill = QRectF(right - width, line.center().y() - 15, width, 30)
            fill_rounded(painter, pill, 15, faded(colour, 0.18))
            draw_text(painter, pill, text, 14, colour, CENTRE, strong=True)
            right -= width + 8
    return right


@contextmanager
def framed(painter: QPainter, size: QSize, scene: Scene) -> Iterator[QRectF]:
    """Scales to the size, draws header and footer, and yields the room between them."""
    theme = scene.theme
    painter.save()
    painter.fillRect(0, 0, size.width(), size.height(), QColor(theme.page))
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setLayoutDirection(Qt.LayoutDirection.LayoutDirectionAuto)  # a widget's is fixed
    scale = min(size.width() / WIDTH, size.height() / HEIGHT)
    painter.scale(scale, scale)
    page = QRectF(MARGIN, 0, size.width() / scale - 2 * MARGIN, size.height() / scale)

    header = QRectF(MARGIN, 4, page.width(), _HEADER_HEIGHT - 4)
    header.setRight(_draw_marks(painter, scene, header) - 12)
    title = " ".join(scene.title[:400].split())
    size_px = 28 if text_width(title, 28, strong=True) <= header.width() else 21
    draw_text(painter, header, title, size_px, theme.text, strong=True)
    footer = QRectF(MARGIN, page.bottom() - _FOOTER_HEIGHT, page.width(), _FOOTER_HEIGHT)
    draw_text(painter, footer, "tpsgui", 15, theme.muted, RIGHT, strong=True)
    note = "   ·   ".join(filter(None, (scene.recorded, scene.footnote)))
    draw_text(painter, footer.adjusted(0, 0, -70, 0), note, 14, theme.muted)
    try:
        yield page.adjusted(0, _HEADER_HEIGHT, 0, -_FOOTER_HEIGHT)
    finally:
        painter.restore()
