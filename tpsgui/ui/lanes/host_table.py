"""A model's hosts, a row for each spelling: tick it, see its price, or paste its key."""

from collections.abc import Mapping, Sequence
from functools import partial

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPixmap
from PySide6.QtWidgets import QCheckBox, QGridLayout, QLabel, QLineEdit, QScrollArea, QWidget

from tpsgui.drawing.shapes import badge_pixmap
from tpsgui.drawing.theme import Theme
from tpsgui.providers.hosts import Hosts
from tpsgui.providers.offers import Offer
from tpsgui.text.formatting import DASH
from tpsgui.ui.kit.layouts import STRETCH, boxed, row, rule
from tpsgui.ui.kit.widgets import ElidedLabel, button, label, tooltip
from tpsgui.wording.hosts import key_state, prices_text

_TITLES = ("", "", "Host", "Its name for the model", "Input / output, a million tokens")
_COLUMNS = (*_TITLES, "Your last race", "Key")
_NAME_COLUMN, _FIGURE_COLUMNS = 3, (4, 5)
_BADGE_PX, _ROW_PX, _KEY_PX, _HOST_PX = 22, 38, 150, 170


class HostTable(QScrollArea):
    ticked = Signal(str, bool)
    """With the lane's spec."""
    key_entered = Signal(str, str)
    set_up_wanted = Signal(str)

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.boxes: dict[str, QCheckBox] = {}
        """By each lane's spec."""
        self.key_fields: dict[str, QLineEdit] = {}
        """By provider."""
        self._badges: dict[str, QLabel] = {}

    def show_offers(self, offers: Sequence[Offer], hosts: Hosts, raced: Mapping[str, str]) -> None:
        """A list that arrives late takes neither the focus nor a half-typed key."""
        typed = {name: field.text() for name, field in self.key_fields.items()}
        focused = [name for name, each in (self.boxes | self.key_fields).items() if each.hasFocus()]
        position_px = self.verticalScrollBar().value()
        self.boxes, self.key_fields, self._badges = {}, {}, {}
        grid = QGridLayout()
        grid.setHorizontalSpacing(12)
        grid.setVerticalSpacing(0)
        grid.setContentsMargins(0, 0, 6, 0)
        self._add_row(grid, [label(title, "muted") for title in _COLUMNS if offers], 26)
        for offer in offers:
            grid.addWidget(rule(), grid.rowCount(), 0, 1, len(_COLUMNS))
            self._add_row(grid, self._cells(offer, hosts, raced), _ROW_PX)
        grid.setColumnStretch(_NAME_COLUMN, 1)
        grid.setColumnMinimumWidth(len(_COLUMNS) - 1, _KEY_PX)
        grid.setRowStretch(grid.rowCount(), 1)
        if old := self.takeWidget():
            old.setParent(self)
            old.deleteLater()  # one of its signals may be running
        self.setWidget(boxed(grid))
        self.verticalScrollBar().setValue(position_px)
        for name, field in self.key_fields.items():
            field.setText(typed.get(name, ""))
        for name in focused:
            if widget := (self.boxes | self.key_fields).get(name):
                widget.setFocus()

    def show_ticks(self, lane_numbers: Mapping[str, int], theme: Theme) -> None:
        """The ticked rows get the letters that their lanes will have."""
        for spec, box in self.boxes.items():
            box.setChecked(spec in lane_numbers)
            number = lane_numbers.get(spec)
            badge = QPixmap() if number is None else badge_pixmap(number, theme, _BADGE_PX)
            self._badges[spec].setPixmap(badge)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Enter in a key's field saves the key, and does not also close the dialog."""
        if not (isinstance(event, QKeyEvent) and event.type() is QEvent.Type.KeyPress):
            return super().eventFilter(watched, event)
        for name, field in self.key_fields.items():
            is_enter = event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
            if field is watched and is_enter and field.text():
                self.key_entered.emit(name, field.text())
                return True
        return False

    def _add_row(self, grid: QGridLayout, cells: Sequence[QWidget], height_px: int) -> None:
        line = grid.rowCount()
        grid.setRowMinimumHeight(line, height_px)
        for place, cell in enumerate(cells):
            if place in _FIGURE_COLUMNS and isinstance(cell, QLabel):
                cell.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
                cell.setContentsMargins(0, 0, 14, 0)
            grid.addWidget(cell, line, place)

    def _cells(self, offer: Offer, hosts: Hosts, raced: Mapping[str, str]) -> list[QWidget]:
        spec, title = offer.lane.spec, offer.provider.title
        box = self.boxes[spec] = QCheckBox()
        box.setAccessibleName(f"{title}, {offer.model}")
        box.clicked.connect(lambda checked: self.ticked.emit(spec, checked))
        badge = self._badges[spec] = label()
        badge.setFixedWidth(_BADGE_PX)
        host, model = label(role="strong"), ElidedLabel("faded", Qt.TextElideMode.ElideLeft)
        host.setText(host.fontMetrics().elidedText(title, Qt.TextElideMode.ElideRight, _HOST_PX))
        model.setText(offer.model)
        model.clicked.connect(box.click)
        variant = label(offer.name.variant, "muted")
        if offer.name.is_quantised:
            variant = label("quantised", "warning")
        name = boxed(row(model, variant, STRETCH))
        figures = (label(prices_text(hosts.price(offer))), label(raced.get(spec, DASH), "faded"))
        return [box, badge, host, name, *figures, self._key_cell(offer, hosts)]

    def _key_cell(self, offer: Offer, hosts: Hosts) -> QWidget:
        provider, state = offer.provider, key_state(hosts, offer.provider)
        if provider.name in hosts.ready:
            problem = hosts.problems.get(provider.name)
            cell = label("No answer", "warning") if problem else label(f"✓ {state}", "good")
            cell.setToolTip(tooltip(str(problem or provider.base_url)))
            return cell
        wants_key = provider.key_env or hosts.refused_key(provider)
        if not (wants_key and provider.base_url and provider.preset.offers_models):
            return button("Set up…", partial(self.set_up_wanted.emit, provider.name), "small")
        if provider.name in self.key_fields:
            return label(state, "faded")
        hint = "Refused. Paste a key" if state == "Key refused" else "Paste a key"
        field = QLineEdit(echoMode=QLineEdit.EchoMode.Password, placeholderText=hint)
        field.setAccessibleName(f"API key for {provider.title}")
        field.setFixedWidth(_KEY_PX)
        field.installEventFilter(self)
        self.key_fields[provider.name] = field
        return field
