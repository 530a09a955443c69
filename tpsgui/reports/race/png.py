"""The result card as a picture."""

from collections.abc import Callable
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QSize
from PySide6.QtGui import QImage

from tpsgui.measure.record import RaceRecord
from tpsgui.reports.race.frames import Film

_SIZE = QSize(1920, 1080)


def to_pillow(image: QImage) -> Image.Image:
    size = (image.width(), image.height())
    return Image.frombytes("RGB", size, bytes(image.constBits()), "raw", "RGBX")


def write(record: RaceRecord, path: Path, progress: Callable[[float], None]) -> None:
    to_pillow(Film(record, _SIZE).card()).save(path, "PNG")
