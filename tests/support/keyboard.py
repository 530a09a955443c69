"""Going through a window by Tab alone."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
    QPlainTextEdit,
)


def name_of(widget):
    text = widget.text() if isinstance(widget, QAbstractButton) else ""
    return widget.accessibleName() or text or type(widget).__name__


def tab_stops(window):
    """Once round, from wherever the focus is."""
    stops = []
    while True:
        QTest.keyClick(window.focusWidget() or window, Qt.Key.Key_Tab)
        if window.focusWidget() in stops:
            return stops
        stops.append(window.focusWidget())


def _shows_focus(widget):
    widget.clearFocus()
    without = widget.grab().toImage()
    widget.setFocus(Qt.FocusReason.TabFocusReason)
    return widget.grab().toImage() != without


def _needs_a_stop(widget):
    """A field inside another is part of it."""
    if isinstance(widget.parent(), QComboBox | QAbstractSpinBox | QLineEdit):
        return False
    return widget.isVisible() and widget.isEnabled()


def keyboard_faults(window):
    stops = tab_stops(window)
    kinds = (QAbstractButton, QLineEdit, QPlainTextEdit, QComboBox, QAbstractSpinBox)
    controls = (each for kind in kinds for each in window.findChildren(kind))
    wanted = (c for c in controls if c.window() is window and c.isVisible() and _needs_a_stop(c))
    faults = [f"Tab never reaches {name_of(each)}" for each in wanted if each not in stops]
    return faults + [f"{name_of(e)} hides its focus" for e in stops if not _shows_focus(e)]
