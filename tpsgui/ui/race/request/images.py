"""Images for a request: from files, from the clipboard, and as thumbnails."""

import base64
from pathlib import Path

from PySide6.QtCore import QBuffer, QMimeData, QMimeDatabase
from PySide6.QtGui import QImage, QPixmap

from tpsgui.prompts.prompt import Image
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_IMAGE_BYTES, MAX_IMAGES, MB

IMAGE_LIMITS = f"PNG, JPEG, GIF or WebP: up to {MAX_IMAGES}, of {MAX_IMAGE_BYTES // MB} MB each."


def _image(data: bytes, name: str) -> Image:
    if len(data) > MAX_IMAGE_BYTES:
        raise UserError(f"{name} is over the {MAX_IMAGE_BYTES // MB} MB limit for an image.")
    return Image(QMimeDatabase().mimeTypeForData(data).name(), base64.b64encode(data).decode())


def is_image_file(path: Path) -> bool:
    return QMimeDatabase().mimeTypeForFile(str(path)).name().startswith("image/")


def read_image(path: Path) -> Image:
    try:
        with path.open("rb") as file:
            return _image(file.read(MAX_IMAGE_BYTES + 1), path.name)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from error


def pasted_image(source: QMimeData) -> Image:
    buffer = QBuffer()
    QImage(source.imageData()).save(buffer, "PNG")  # type: ignore[call-overload]
    return _image(bytes(buffer.data().data()), "The pasted image")


def pixmap_of(image: Image) -> QPixmap:
    return QPixmap.fromImage(QImage.fromData(base64.b64decode(image.base64)))
