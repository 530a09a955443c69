"""Setting the prices of several lanes at once, in a plan or a saved benchmark."""

from collections.abc import Sequence

from PySide6.QtWidgets import QGridLayout, QWidget

from tpsgui.measure.timeline import Price
from tpsgui.system.errors import UserError
from tpsgui.text.formatting import lane_letter
from tpsgui.ui.kit.dialogs import Dialog
from tpsgui.ui.kit.inputs import OptionalNumber
from tpsgui.ui.kit.layouts import Part
from tpsgui.ui.kit.widgets import label
from tpsgui.ui.lanes.price_fields import PriceFields

_TITLES = ("USD per million tokens", "Input", "Output", "Cached input", "Cache write", "Or an hour")
LanePrice = Price | float | None
"""A number is the price of a server for an hour."""


class LanePricesDialog(Dialog):
    def __init__(
        self, parent: QWidget, title: str, lanes: Sequence[tuple[str, LanePrice]], unset: str
    ) -> None:
        super().__init__(parent, title, "Save")
        self.setMinimumWidth(780)
        self._names = [name for name, _ in lanes]
        self.lanes: list[PriceFields] = []
        self.hourly: list[OptionalNumber] = []
        self._grid = grid = QGridLayout()
        grid.setColumnStretch(0, 1)
        grid.setVerticalSpacing(4)
        for column, heading in enumerate(_TITLES):
            grid.addWidget(label(heading, "muted"), 0, column)
        for at, (name, price) in enumerate(lanes):
            fields = PriceFields(price if isinstance(price, Price) else None, name)
            hourly = OptionalNumber(f"Price of a server for an hour for {name}", "", decimals=True)
            hourly.set_number(None if isinstance(price, Price) else price)
            self.lanes.append(fields)
            self.hourly.append(hourly)
            grid.addWidget(label(f"{lane_letter(at)}  {name}", wrap=True), at + 1, 0)
            hints = (unset, unset, "as input", "as input", "")
            for column, (field, hint) in enumerate(zip([*fields.all, hourly], hints, strict=True)):
                field.setFixedWidth(96)
                field.setPlaceholderText(hint)
                grid.addWidget(field, at + 1, column + 1)
        self._shown = self._prices()

    def lay_out_with(self, note: str, *above: Part) -> None:
        heading = label(self.windowTitle(), "heading")
        self.lay_out(heading, label(note, "muted", wrap=True), *above, self._grid)

    def _prices(self) -> list[LanePrice]:
        prices: list[LanePrice] = []
        for name, fields, hourly in zip(self._names, self.lanes, self.hourly, strict=True):
            by_token, by_hour = fields.price(), hourly.number()
            if by_token and by_hour is not None:
                raise UserError(f"Give {name} prices for tokens or a price for an hour, not both.")
            prices.append(by_token or by_hour)
        return prices

    def changed_prices(self) -> dict[int, LanePrice]:
        return {at: price for at, price in enumerate(self._prices()) if price != self._shown[at]}

    def check(self) -> None:
        self.changed_prices()
