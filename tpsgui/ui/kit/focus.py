"""Moving the keyboard's focus. Every window calls `move_focus` in place of Qt's own order.

Qt would tab through widgets in the order of their making, skip those before a focus proxy, and
pass the focus of a widget that is hidden or disabled to the next button, ready to be pressed.
"""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QLayout, QScrollArea, QWidget


def _is_usable(widget: QWidget) -> bool:
    return widget.isVisible() and widget.isEnabled()


def _laid_out(layout: QLayout | None) -> Iterator[QWidget]:
    for index in range(layout.count() if layout else 0):
        if layout and (item := layout.itemAt(index)):
            yield from [widget] if (widget := item.widget()) else _laid_out(item.layout())


def _in_reading_order(widget: QWidget) -> Iterator[QWidget]:
    yield widget
    children = [each for each in widget.children() if isinstance(each, QWidget)]
    children.sort(key=lambda child: (child.y(), child.x()))
    for child in dict.fromkeys([*_laid_out(widget.layout()), *children]):
        if _is_usable(child) and not child.isWindow():
            yield from _in_reading_order(child)


def _is_stop(widget: QWidget) -> bool:
    if isinstance(widget, QAbstractButton) and widget.group():
        return True  # Qt leaves a group one stop, which need not be the chosen button
    if widget.focusProxy() or not widget.focusPolicy() & Qt.FocusPolicy.TabFocus:
        return False
    if isinstance(widget, QScrollArea):  # only for scrolling, where no field inside would
        inside = list(_in_reading_order(widget))[1:]
        return bool(widget.verticalScrollBar().maximum()) and not any(map(_is_stop, inside))
    return True


def _home_of(widget: QWidget) -> QWidget:
    """The main field of the screen or form that holds it, or else its nearest container."""
    containers = []
    while not widget.isWindow() and (parent := widget.parentWidget()):
        containers.append(widget := parent)
    usable = [each for each in containers if _is_usable(each)] or [widget]
    proxies = (each.focusProxy() for each in usable)
    return next((each for each in proxies if each and _is_usable(each)), usable[0])


def move_focus(window: QWidget, forward: bool) -> bool:
    current = window.focusWidget() or window
    if not _is_usable(current):
        _home_of(current).setFocus()
        return True
    order = list(_in_reading_order(window))[:: 1 if forward else -1]
    after = order.index(current) + 1 if current in order else 0
    stop = next(filter(_is_stop, order[after:] + order[:after]), current)
    stop.setFocus(Qt.FocusReason.TabFocusReason if forward else Qt.FocusReason.BacktabFocusReason)
    return True
