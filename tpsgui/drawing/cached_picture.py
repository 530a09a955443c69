"""A part of a frame that is painted once, and then copied until its content changes."""

import math
from collections.abc import Callable

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter


class CachedPicture:
    def __init__(self) -> None:
        self._key: object = ()
        self._image = QImage()
        self._offset = QPointF()
        """From the image's corner, which is on a whole pixel of the device, to the box's."""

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
        scale, corner = to_device.m11(), to_device.map(box.topLeft())
        if (key := (box.size(), scale, background, content)) != self._key:
            size = (math.ceil(box.width() * scale), math.ceil(box.height() * scale))
            if min(size) <= 0:
                return
            self._key, self._image = key, QImage(*size, QImage.Format.Format_RGB32)
            self._offset = corner - corner.toPoint()
            self._image.fill(QColor(background))
            with QPainter(self._image) as inner:
                inner.setRenderHint(QPainter.RenderHint.Antialiasing)
                inner.setLayoutDirection(Qt.LayoutDirection.LayoutDirectionAuto)
                inner.translate(self._offset)
                inner.scale(scale, scale)
                inner.translate(-box.topLeft())
                paint(inner)
        if scale != 1:  # a plain copy, in the device's own pixels, is far quicker
            world = painter.worldTransform()
            painter.setWorldTransform(to_device.inverted()[0] * world)
            painter.drawImage((corner - self._offset).toPoint(), self._image)
            painter.setWorldTransform(world)
        else:
            painter.drawImage(box.topLeft() - self._offset, self._image)
