"""Qt for drawing into files, with no display."""

import functools
import sys

from PySide6.QtGui import QGuiApplication


@functools.cache
def application() -> object:
    # On Windows the offscreen platform sees no system fonts, so CJK and emoji would be boxes.
    platform = "windows" if sys.platform == "win32" else "offscreen"
    return QGuiApplication.instance() or QGuiApplication(["tpsgui", "-platform", platform])
