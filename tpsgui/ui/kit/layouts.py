"""Rows, columns, forms, cards and tabs."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from tpsgui.ui.kit.widgets import button, label

GAP_PX = 10
STRETCH = None
_FRAME_SIZE = QSize(16, 40)  # a generous title bar and borders, which are unknown until shown
Part = QWidget | QLayout | None


class Tabs(QWidget):
    def __init__(self, titles: Sequence[str], on_choose: Callable[[int], object]) -> None:
        super().__init__()
        self.buttons = [button(title, role="tab") for title in titles]
        self._group = QButtonGroup(self)
        for index, tab in enumerate(self.buttons):
            tab.setCheckable(True)
            self._group.addButton(tab, index)
        self.buttons[0].setChecked(True)
        self._group.idToggled.connect(lambda index, checked: checked and on_choose(index))
        self.setLayout(row(*self.buttons, gap=2))

    def choose(self, index: int) -> None:
        self.buttons[index].setChecked(True)


def _fill(layout: QBoxLayout, parts: Sequence[Part], gap: int) -> None:
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(gap)
    for part in parts:
        if part is STRETCH:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)


def row(*parts: Part, gap: int = 8) -> QHBoxLayout:
    layout = QHBoxLayout()
    _fill(layout, parts, gap)
    return layout


def column(*parts: Part, gap: int = 8) -> QVBoxLayout:
    layout = QVBoxLayout()
    _fill(layout, parts, gap)
    return layout


def form(fields: dict[str, QWidget]) -> QFormLayout:
    layout = QFormLayout(horizontalSpacing=14, verticalSpacing=8)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for title, field in fields.items():
        add_field(layout, title, field)
    return layout


def add_field(layout: QFormLayout, title: str, field: QWidget) -> None:
    field.setAccessibleName(field.accessibleName() or title)
    layout.addRow(caption(title), field)


def caption(title: str) -> QWidget:
    """A field's title in a form."""
    result = label(title)
    result.setMinimumWidth(112)
    result.setAlignment(Qt.AlignmentFlag.AlignTop)
    result.setContentsMargins(0, 6, 0, 0)
    return result


def boxed(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


def scrolling(layout: QLayout) -> QScrollArea:
    """As large as its content asks, and scrolled only if the window cannot be."""
    area = QScrollArea(widgetResizable=True)
    layout.setContentsMargins(0, 0, 0, 0)
    area.setWidget(boxed(layout))
    area.setMinimumWidth(min(layout.sizeHint().width() + 12, 900))
    return area


class Card(QFrame):
    def __init__(self, layout: QLayout | None = None, role: str = "card") -> None:
        super().__init__()
        self.setProperty("role", role)
        if layout:
            self.hold(layout)

    def hold(self, layout: QLayout, across_px: int = 14, down_px: int = 10) -> None:
        layout.setContentsMargins(across_px, down_px, across_px, down_px)
        self.setLayout(layout)


def rule() -> QFrame:
    line = Card(role="rule")
    line.setFixedHeight(1)
    return line


def size_on_screen(window: QWidget, wanted: QSize) -> QSize:
    return wanted.boundedTo(window.screen().availableSize() - _FRAME_SIZE)
