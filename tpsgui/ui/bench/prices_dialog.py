"""Setting the prices of several lanes at once, in a plan or a saved benchmark."""

from collections.abc import Sequence

from PySide6.QtWidgets import QGridLayout, QWidget

from tpsgui.measure.timeline import Price
from tpsgui.model.names import lane_names
from tpsgui.model.results import Results
from tpsgui.text.formatting import lane_letter
from tpsgui.text.phrases import shortened
from tpsgui.ui.kit.dialogs import Dialog
from tpsgui.ui.kit.inputs import OptionalNumber, with_unit
from tpsgui.ui.kit.layouts import Part, form
from tpsgui.ui.kit.widgets import label
from tpsgui.ui.lanes.price_fields import PriceFields

_TITLES = ("USD per million tokens", "Input", "Output", "Cached input", "Cache write")
_NOTE = (
    "Costs, the recommendation and reports follow, and nothing is sent. A lane without prices "
    "keeps the costs that it ran with. Cached tokens without a price are charged as input."
)


def _own_price(results: Results, lane: int) -> Price | None:
    """From the plan, or else the user's saved price as the lane's requests were charged."""
    costs = (sample.cost for sample in results.samples if sample.lane == lane)
    charged = (cost.bill.price for cost in costs if cost and cost.bill and cost.source == "own")
    return results.plan.plan_lanes[lane].price or next(charged, None)


class LanePricesDialog(Dialog):
    def __init__(
        self, parent: QWidget, title: str, lanes: Sequence[tuple[str, Price | None]], unset: str
    ) -> None:
        super().__init__(parent, title, "Save")
        self.setMinimumWidth(660)
        self.lanes = [PriceFields(price, name) for name, price in lanes]
        self._shown = [fields.price() for fields in self.lanes]
        self._grid = grid = QGridLayout()
        grid.setColumnStretch(0, 1)
        grid.setVerticalSpacing(4)
        for column, heading in enumerate(_TITLES):
            grid.addWidget(label(heading, "muted"), 0, column)
        for at, ((name, _), fields) in enumerate(zip(lanes, self.lanes, strict=True)):
            grid.addWidget(label(f"{lane_letter(at)}  {name}", wrap=True), at + 1, 0)
            for column, field in enumerate(fields.all, 1):
                field.setFixedWidth(96)
                field.setPlaceholderText("as input" if column > 2 else unset)
                grid.addWidget(field, at + 1, column)

    def lay_out_with(self, note: str, *below: Part) -> None:
        heading = label(self.windowTitle(), "heading")
        self.lay_out(heading, label(note, "muted", wrap=True), self._grid, *below)

    def changed_prices(self) -> dict[int, Price | None]:
        entered = enumerate(fields.price() for fields in self.lanes)
        return {lane: price for lane, price in entered if price != self._shown[lane]}

    def check(self) -> None:
        self.changed_prices()


class PricesDialog(LanePricesDialog):
    def __init__(self, parent: QWidget, results: Results) -> None:
        lanes = [
            (shortened(name, 120), _own_price(results, at))
            for at, name in enumerate(lane_names(results))
        ]
        super().__init__(parent, "Prices and volume", lanes, "as it ran")
        self.monthly_requests = OptionalNumber("Requests a month", "unknown")
        self.monthly_requests.set_number(results.plan.monthly_requests)
        volume = form({"Your volume": with_unit(self.monthly_requests, "requests a month")})
        self.lay_out_with(_NOTE, volume)
