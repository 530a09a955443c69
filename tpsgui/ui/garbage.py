"""Collecting garbage on the window's thread alone.

Python collects on whichever thread happens to allocate, and a Qt object that is destroyed on
another thread than its own crashes the program.
"""

import gc

from PySide6.QtCore import QObject, QTimer

_INTERVAL_MS = 1000
_YOUNG_PER_FULL = 60


class Collector(QObject):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._young_collections = 0
        gc.disable()
        gc.freeze()  # what exists by now lives on, and skipping it keeps collections short
        timer = QTimer(self, interval=_INTERVAL_MS)
        timer.timeout.connect(self._collect)
        timer.start()

    def _collect(self) -> None:
        if gc.get_count()[0] > gc.get_threshold()[0]:
            self._young_collections += 1
            gc.collect(1 if self._young_collections % _YOUNG_PER_FULL else 2)
