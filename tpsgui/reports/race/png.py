"""The result card as a picture."""

from collections.abc import Callable
from pathlib import Path

from PIL import Image
from PySide6.QtGui import QImage

from tpsgui.model.round import Round
from tpsgui.reports.race.choices import PictureOptions
from tpsgui.reports.race.frames import Film


def to_pillow(image: QImage) -> Image.Image:
    size = (image.width(), image.height())
    return Image.frombytes("RGB", size, bytes(image.constBits()), "raw", "BGRX")


def write(
    record: Round,
    path: Path,
    progress: Callable[[float], None],
    options: PictureOptions,
) -> None:
    to_pillow(Film(record, options).card()).save(path, "PNG")
