"""A part of a frame that is painted once, and then copied until its content changes."""

import math
from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter


class CachedPicture:
    def __init__(self) -> None:
        self._key: object = ()
        self._image = QImage()

    def draw(
        self,
        painter: QPainter,
        box: QRectF,
        background: str,
        content: object,
        paint: Callable[[QPainter], object],
    ) -> None:
        """`paint` draws in the painter's coordinates, and only when `content` is new."""
        to_device = painter.deviceTransform()
        scale = to_device.m11()
        size = (math.ceil(box.width() * scale), math.ceil(box.height() * scale))
        if min(size) <= 0:
            return
        if (key := (size, scale, background, content)) != self._key:
            self._key, self._image = key, QImage(*size, QImage.Format.Format_RGB32)
            self._image.setDevicePixelRatio(scale)
            self._image.fill(QColor(background))
            with QPainter(self._image) as inner:
                inner.setRenderHint(QPainter.RenderHint.Antialiasing)
                inner.setLayoutDirection(Qt.LayoutDirection.LayoutDirectionAuto)
                inner.translate(-box.topLeft())
                paint(inner)
        # On a whole pixel of the device, where drawing is a plain copy.
        corner = QPointF(to_device.map(box.topLeft()).toPoint())
        painter.drawImage(to_device.inverted()[0].map(corner), self._image)
