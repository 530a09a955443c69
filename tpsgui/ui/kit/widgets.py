"""Small widgets in the house style. They show whatever text they are given as plain text."""

import html
from collections.abc import Callable, Sequence

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QAction, QIcon, QKeySequence, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from tpsgui.system.paths import resource

GAP_PX = 10
STRETCH = None

Part = QWidget | QLayout | None


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is HTML, so this makes it HTML that shows the text as it is."""
    return "<qt>" + html.escape(text).replace("\n", "<br>") + "</qt>" if text else ""


def native_keys(keys: str) -> str:
    """As this system writes them: Qt's Ctrl is ⌘ on macOS."""
    return (
        QKeySequence(keys)
        .toString(QKeySequence.SequenceFormat.NativeText)
        .replace("Return", "Enter")
    )


def without_mnemonic(text: str) -> str:
    return text.replace("&", "&&")


def icon(name: str) -> QIcon:
    return QIcon(str(resource(f"icons/{name}.svg")))


def set_role(widget: QWidget, role: str) -> None:
    """Pick one of the looks in `resources/style.qss`."""
    if widget.property("role") != role:
        widget.setProperty("role", role)
        widget.style().unpolish(widget)
        widget.style().polish(widget)


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    result = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    result.setProperty("role", role)
    if wrap:
        result.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return result


def show_message(target: QLabel, text: str, role: str = "") -> None:
    target.setText(text)
    set_role(target, role)
    target.setVisible(bool(text))


class ElidedLabel(QLabel):
    """One line that gives way to its neighbours, with the whole text on hover."""

    clicked = Signal()

    def __init__(self, role: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setProperty("role", role)

    def setText(self, text: str) -> None:
        if (line := " ".join(text.split())) != self.text():
            super().setText(line)
            self.setToolTip(tooltip(text))

    def minimumSizeHint(self) -> QSize:
        return QSize(20, super().minimumSizeHint().height())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.clicked.emit()
        event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), Qt.AlignmentFlag.AlignVCenter, text)


def button(
    text: str, on_click: Callable[[], object] | None = None, role: str = "", tip: str = ""
) -> QPushButton:
    result = QPushButton(text, autoDefault=False)
    result.setProperty("role", role)
    result.setToolTip(tooltip(tip))
    result.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if on_click:
        result.clicked.connect(lambda: on_click())
    return result


def menu_button(text: str, fill: Callable[[QMenu], None], role: str = "quiet") -> QPushButton:
    """The menu is filled each time it opens, so it is never out of date."""
    result = button(text, role=role)
    result.setProperty("opensMenu", True)
    menu = QMenu(result)

    def refill() -> None:
        for submenu in menu.findChildren(QMenu):
            submenu.deleteLater()
        menu.clear()
        fill(menu)

    menu.aboutToShow.connect(refill)
    result.setMenu(menu)
    return result


def pop_up_menu(owner: QPushButton) -> None:
    owner.menu().popup(owner.mapToGlobal(owner.rect().bottomLeft()))


def add_action(
    menu: QMenu,
    text: str,
    on_choose: Callable[[], object],
    enabled: bool = True,
    checked: bool | None = None,
) -> QAction:
    action = menu.addAction(without_mnemonic(text))
    action.setEnabled(enabled)
    action.setCheckable(checked is not None)
    action.setChecked(bool(checked))
    action.triggered.connect(lambda: on_choose())
    return action


def add_shortcut(owner: QWidget, keys: Sequence[str], on_press: Callable[[], object]) -> QAction:
    """It works anywhere in the window while `owner` is visible."""
    action = QAction(owner)
    action.setShortcuts([QKeySequence(key) for key in keys])
    action.triggered.connect(lambda: on_press())
    owner.addAction(action)
    return action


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
    caption = label(title)
    caption.setMinimumWidth(112)
    caption.setAlignment(Qt.AlignmentFlag.AlignTop)
    caption.setContentsMargins(0, 6, 0, 0)
    layout.addRow(caption, field)


def boxed(layout: QLayout) -> QWidget:
    widget = QWidget()
    widget.setLayout(layout)
    return widget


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
