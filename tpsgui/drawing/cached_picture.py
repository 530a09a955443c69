"""A part of a frame that is painted once, and then copied until its content changes."""

import math
from collections.abc import Callable

from PySide6.QtCore import QPoint
from PySide6.QtGui import QImage, QPainter, QTransform

from tpsgui.drawing.shapes import qt_colour


class CachedPicture:
    def __init__(self) -> None:
        self._key: object = ()
        self._image: QImage
        self._offset_px = (0.0, 0.0)
        """From the image's corner, which is on a whole pixel of the device, to the box's."""

    def draw(
        self,
        painter: QPainter,
        box: tuple[float, float, float, float],
        background: str,
        content: object,
        paint: Callable[[QPainter], object],
    ) -> None:
        """`paint` draws with the box's corner as its origin, and only when `content` is new.

        The box is its left, top, width and height: each call into Qt costs a frame dearly.
        """
        x, y, width, height = box
        to_device = painter.deviceTransform()
        if (scale := to_device.m11()) != 1:
            x, y = x * scale + to_device.dx(), y * scale + to_device.dy()
        if (key := (width, height, scale, background, content)) != self._key:
            size = (math.ceil(width * scale), math.ceil(height * scale))
            if min(size) <= 0:
                return
            self._key, self._image = key, QImage(*size, QImage.Format.Format_RGB32)
            self._offset_px = (x - round(x), y - round(y))
            self._image.fill(qt_colour(background))
            with QPainter(self._image) as inner:
                inner.setRenderHint(QPainter.RenderHint.Antialiasing)
                if scale != 1 or any(self._offset_px):
                    inner.setTransform(QTransform(scale, 0, 0, scale, *self._offset_px))
                paint(inner)
        corner = QPoint(round(x - self._offset_px[0]), round(y - self._offset_px[1]))
        if scale == 1:
            painter.drawImage(corner, self._image)
        else:  # a plain copy, in the device's own pixels, is far quicker than a scaled one
            world = painter.worldTransform()
            painter.setWorldTransform(to_device.inverted()[0] * world)
            painter.drawImage(corner, self._image)
            painter.setWorldTransform(world)
