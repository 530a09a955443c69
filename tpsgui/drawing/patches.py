"""A picture made of patches, so that a frame repaints only those that have changed."""

from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QPainter, QRegion, QTransform

from tpsgui.drawing.shapes import LEFT, draw_figure, draw_text


class Patch(NamedTuple):
    box: QRectF
    """Holds all that it paints."""
    content: object
    """Equal contents in equal boxes look the same."""
    paint: Callable[[QPainter], object]


def text_patch(
    box: QRectF, text: str, size_px: float, colour: str, align: float = LEFT, strong: bool = False
) -> Patch:
    look = (text, size_px, colour, align, strong)
    return Patch(_around_line(box, size_px), look, lambda painter: draw_text(painter, box, *look))


def figure_patch(box: QRectF, text: str, size_px: float, colour: str, align: float = LEFT) -> Patch:
    look = (text, size_px, colour, align)
    return Patch(_around_line(box, size_px), look, lambda painter: draw_figure(painter, box, *look))


def _around_line(box: QRectF, size_px: float) -> QRectF:
    """A line of text is centred in its box, and can be a little wider, or taller."""
    spare_px = 0.7 * size_px - box.height() / 2
    return box.adjusted(-3, -spare_px, 3, spare_px)


class Patches:
    def __init__(self) -> None:
        self._patches: Sequence[Patch] = ()
        self._pixels: list[QRect] = []
        self._scale = 1.0

    def replace(self, patches: Sequence[Patch], scale: float = 1.0) -> QRegion:
        """Returns the region that must be repainted. Patches are listed from back to front."""
        before = self._patches if scale == self._scale else ()
        to_pixels, changed, pixels = QTransform.fromScale(scale, scale), QRegion(), []
        for new, old, old_pixels in zip_longest(patches, before, self._pixels):
            if new and old and (new is old or (new.content == old.content and new.box == old.box)):
                pixels.append(old_pixels)
                continue
            if old_pixels:
                changed += old_pixels
            if new:
                pixels.append(to_pixels.mapRect(new.box).toAlignedRect())
                changed += pixels[-1]
        self._patches, self._pixels, self._scale = patches, pixels, scale
        return changed

    def paint(self, painter: QPainter, region: QRegion) -> None:
        """The painter has the scale, and is clipped to the region."""
        for patch, pixels in zip(self._patches, self._pixels, strict=True):
            if region.intersects(pixels):
                patch.paint(painter)
