"""Where a reply's time went, step by step."""

from PySide6.QtCore import QRectF
from PySide6.QtGui import QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from tpsgui.drawing.shapes import RIGHT, draw_text, faded, fill_rounded
from tpsgui.drawing.theme import Theme
from tpsgui.racing.snapshot import Snapshot
from tpsgui.text.formatting import duration

_ROW_PX = 25
_TITLE_PX = 100
_VALUE_PX = 90


def steps_of(lane: Snapshot) -> dict[str, float | None]:
    """When each step ended. Connecting comes before the clock starts."""
    figures, headers = lane.figures, lane.tally.headers
    return {
        "Connect": figures.connect_s,
        "Headers": headers.at_s if headers else None,
        "First token": figures.ttft_s,
        "First answer": figures.first_answer_s,
        "Last token": figures.total_s,
    }


class Waterfall(QWidget):
    def __init__(self, colour: str, theme: Theme) -> None:
        super().__init__()
        self._steps: dict[str, float | None] = {}
        self._colour, self._theme = colour, theme
        self.setAccessibleName("Waterfall")

    def show_lane(self, lane: Snapshot) -> None:
        self._steps = steps_of(lane)
        self.setFixedHeight(_ROW_PX * len(self._steps))
        self.update()
        spoken = (f"{title} {duration(at_s)}" for title, at_s in self._steps.items())
        self.setAccessibleDescription(", ".join(spoken))

    def paintEvent(self, event: QPaintEvent) -> None:
        theme = self._theme
        connect_s, *marks_s = self._steps.values()
        ends_s = [connect_s, *(None if s is None else s + (connect_s or 0) for s in marks_s)]
        track_px = self.width() - _TITLE_PX - _VALUE_PX
        px_per_s = (track_px - 3) / max(filter(None, ends_s), default=1)
        waiting = faded(theme.muted, 0.55)
        shades = (
            faded(theme.muted, 0.3),
            waiting,
            waiting,
            faded(self._colour, 0.42),
            self._colour,
        )
        start_s = 0.0
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for index, (title, shown_s) in enumerate(self._steps.items()):
                line = QRectF(0, index * _ROW_PX, self.width(), _ROW_PX)
                draw_text(painter, line, title, 13, theme.muted)
                value = ("at " if index and shown_s is not None else "") + duration(shown_s)
                draw_text(painter, line, value, 13, theme.text, RIGHT)
                if (end_s := ends_s[index]) is not None:
                    width = max(3.0, (end_s - start_s) * px_per_s)
                    bar = QRectF(_TITLE_PX + start_s * px_per_s, line.top() + 7, width, 11)
                    fill_rounded(painter, bar, 2.5, shades[index])
                    start_s = end_s
