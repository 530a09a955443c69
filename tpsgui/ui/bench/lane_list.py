"""The lanes of a plan."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from msgspec.structs import asdict, replace
from PySide6.QtCore import QSize
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QHeaderView, QPlainTextEdit, QTableWidgetItem, QWidget

from tpsgui.drawing.shapes import badge_pixmap
from tpsgui.measure.timeline import Lane, Price
from tpsgui.model.names import names_of
from tpsgui.model.plan import PlanLane
from tpsgui.model.terms import priced
from tpsgui.providers.catalog import Catalog
from tpsgui.providers.provider import DEMO
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_LANES
from tpsgui.text import formatting
from tpsgui.text.phrases import counted, marked, shortened, without_overrides
from tpsgui.ui.bench.prices_dialog import LanePrice, LanePricesDialog
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import Dialog, accepted
from tpsgui.ui.kit.layouts import STRETCH, column, row
from tpsgui.ui.kit.tables import plain_table
from tpsgui.ui.kit.widgets import button, label, tooltip
from tpsgui.ui.lanes.dialog import LaneDialog
from tpsgui.ui.lanes.hosts_dialog import HostsDialog

_ROW_PX = 26
_PRICE_COLUMN = 2
_PRICES_NOTE = (
    "Changes are kept in the plan. A lane without a price uses your saved one, or the provider's "
    "where it gives one. For a server of your own, give only its price for an hour."
)


def planned_names(planned: Sequence[PlanLane], catalog: Catalog) -> list[str]:
    """As the benchmark's report will give them."""
    lanes, titles = [each.as_lane() for each in planned], [""] * len(planned)
    for at, lane in enumerate(lanes):
        with suppress(UserError):  # starting the plan reports a provider that is not set up
            titles[at] = catalog.for_lane(lane).title
    names = names_of(lanes, titles)
    return [marked(name, lane.provider == DEMO) for name, lane in zip(names, lanes, strict=True)]


def _price_of(planned: PlanLane, own_prices: dict[str, Price]) -> LanePrice:
    if planned.usd_per_hour is not None:
        return planned.usd_per_hour
    return planned.price or own_prices.get(planned.as_lane().price_key)


def _model_and_price(planned: PlanLane, own_prices: dict[str, Price]) -> tuple[str, str]:
    lane, turns = planned.as_lane(), len(planned.earlier) // 2
    price = _price_of(planned, own_prices)
    model = (
        lane.sent_model,
        lane.base_url or (lane.provider if planned.label else ""),
        "your vendor today" if planned.incumbent else "",
        f"continues a conversation of {counted(turns, 'turn')}" if turns else "",
    )
    price_text = formatting.price(price) if isinstance(price, Price) else "Set a price…"
    if isinstance(price, float | int):
        price_text = f"{formatting.usd(price)} an hour for each server"
    return " · ".join(filter(None, model)), price_text


def _priced(lane: Lane, price: Price | None) -> PlanLane:
    """The price is kept in the plan, so that it travels with the file."""
    return replace(PlanLane.of(lane), **asdict(price)) if price else PlanLane.of(lane)


class LaneList(QWidget):
    def __init__(self, context: Context, race_lanes: Callable[[], Sequence[Lane]]) -> None:
        super().__init__()
        self.lanes: list[PlanLane] = []
        self._context = context
        titles = ("Lane", "Model", "Price of a million tokens")
        self.list = plain_table("Lanes of the benchmark", titles, _ROW_PX)
        self.list.setSelectionMode(self.list.SelectionMode.SingleSelection)
        self.list.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.list.setIconSize(QSize(16, 16))
        self.add_button = button("Add…", lambda: context.spawn(self._add()), "quiet")
        self.edit_button = button(
            "Edit…", lambda: context.spawn(self._edit(self.list.currentRow())), "quiet"
        )
        self.prices_button = button("Prices…", lambda: context.spawn(self._set_prices()), "quiet")
        self.list.cellActivated.connect(
            lambda _, at: (self.prices_button if at == _PRICE_COLUMN else self.edit_button).click()
        )
        self.list.cellClicked.connect(self._on_cell_clicked)
        self._is_pricing = False
        self.remove_button = button("Remove", self._remove, "quiet")
        self.conversation_button = button(
            "Conversation…", lambda: context.spawn(self._show_conversation()), "quiet"
        )
        self.list.currentCellChanged.connect(
            lambda at, *_: self.conversation_button.setVisible(
                0 <= at < len(self.lanes) and bool(self.lanes[at].earlier)
            )
        )
        self.copy_button = button(
            "Use the race's line-up",
            lambda: self.set_lanes([*map(PlanLane.of, race_lanes())]),
            "quiet",
        )
        buttons = row(
            self.add_button,
            self.edit_button,
            self.prices_button,
            self.remove_button,
            self.conversation_button,
            STRETCH,
            self.copy_button,
            gap=0,
        )
        self.setLayout(column(self.list, buttons, gap=3))
        context.theme_changed.connect(lambda: self.set_lanes(self.lanes))

    def set_lanes(self, lanes: Sequence[PlanLane]) -> None:
        self.lanes = list(lanes)
        self.list.setRowCount(0)
        self.list.setRowCount(len(lanes))
        header_px = self.list.horizontalHeader().sizeHint().height()
        self.list.setFixedHeight(header_px + _ROW_PX * max(1, len(lanes)) + 2)
        own_prices, theme = self._own_prices(), self._context.theme_for(self.lanes)
        names = planned_names(self.lanes, self._context.racer.catalog)
        for index, lane in enumerate(self.lanes):
            badge = QIcon(badge_pixmap(index, theme, 16))
            badge.addPixmap(badge_pixmap(index, theme, 16), QIcon.Mode.Selected)
            for at, text in enumerate((names[index], *_model_and_price(lane, own_prices))):
                item = QTableWidgetItem(QIcon() if at else badge, without_overrides(text))
                item.setToolTip(tooltip(f"{text}\n{lane.lane}"))
                self.list.setItem(index, at, item)
        self.list.setCurrentCell(0, 0)
        self.prices_button.setEnabled(bool(lanes))
        self.add_button.setEnabled(len(lanes) < MAX_LANES)
        self.edit_button.setEnabled(bool(lanes))
        self.remove_button.setEnabled(bool(lanes))

    def _own_prices(self) -> dict[str, Price]:
        with suppress(UserError):  # starting the plan reports a damaged file of prices
            return self._context.racer.prices.all()
        return {}

    def _on_cell_clicked(self, _: int, at: int) -> None:
        if at == _PRICE_COLUMN:
            self.prices_button.click()

    def _remove(self) -> None:
        self.set_lanes([lane for at, lane in enumerate(self.lanes) if at != self.list.currentRow()])

    async def _set_prices(self) -> None:
        if self._is_pricing:  # a double click asks twice
            return
        lanes, self._is_pricing = list(self.lanes), True
        try:
            names = planned_names(lanes, self._context.racer.catalog)
            own_prices = self._own_prices()
            named = [
                (shortened(name, 120), _price_of(lane, own_prices))
                for name, lane in zip(names, lanes, strict=True)
            ]
            dialog = LanePricesDialog(self, "Prices", named, "not set")
            dialog.lay_out_with(_PRICES_NOTE)
            dialog.lanes[max(0, self.list.currentRow())].input.setFocus()
            if await accepted(dialog):
                for at, price in dialog.changed_prices().items():
                    lanes[at] = priced(lanes[at], price)
                self.set_lanes(lanes)
        finally:
            self._is_pricing = False

    async def _show_conversation(self) -> None:
        lanes, index = list(self.lanes), self.list.currentRow()
        said = (f"{each.role.capitalize()}:\n{each.text}" for each in lanes[index].earlier)
        text = QPlainTextEdit("\n\n".join(said), readOnly=True)
        text.setAccessibleName("Earlier turns")
        text.setMinimumSize(560, 320)
        dialog = Dialog(self, "Conversation", "Remove these turns", reject="Keep them")
        dialog.lay_out(label("This lane is sent these turns before each prompt."), text)
        if await accepted(dialog):
            lanes[index] = replace(lanes[index], earlier=())
            self.set_lanes(lanes)

    def _plan_prices(self) -> dict[str, Price]:
        return {each.as_lane().price_key: each.price for each in self.lanes if each.price}

    async def _add(self) -> None:
        kept = [each.as_lane() for each in self.lanes]
        draft = Lane(kept[-1].provider, "", kept[-1].base_url) if kept else Lane(DEMO, "")
        dialog = HostsDialog(self, self._context, kept, draft, self._plan_prices())
        if await accepted(dialog):
            *others, last = dialog.lanes
            added = [*map(PlanLane.of, others), _priced(last, dialog.entered_price)]
            self.set_lanes(self.lanes + added)

    async def _edit(self, index: int) -> None:
        lanes = list(self.lanes)
        dialog = LaneDialog(self, self._context, lanes[index].as_lane(), False, self._plan_prices())
        if await accepted(dialog):
            old, price = lanes[index], dialog.options.prices.price()
            lanes[index] = replace(
                _priced(dialog.lane(), price),
                earlier=old.earlier,
                incumbent=old.incumbent,
                usd_per_hour=None if price else old.usd_per_hour,
            )
            self.set_lanes(lanes)
