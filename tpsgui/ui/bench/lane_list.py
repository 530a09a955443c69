"""The lanes of a plan."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from msgspec.structs import asdict, replace
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QPlainTextEdit, QWidget

from tpsgui.drawing.names import lane_title
from tpsgui.drawing.shapes import badge_pixmap
from tpsgui.measure import formatting
from tpsgui.measure.timeline import Lane, Price
from tpsgui.measure.wording import counted, marked
from tpsgui.model.plan import PlanLane
from tpsgui.providers.provider import DEMO
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_LANES
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import Dialog, accepted
from tpsgui.ui.kit.layouts import STRETCH, column, row
from tpsgui.ui.kit.widgets import button, label, tooltip
from tpsgui.ui.lanes.dialog import LaneDialog


def plan_lane(lane: Lane) -> PlanLane:
    """A demo lane goes by its title, where a real one's provider and model say more."""
    return PlanLane.of(replace(lane, label=lane_title(lane)) if lane.provider == DEMO else lane)


def _description(planned: PlanLane, own_prices: dict[str, Price]) -> str:
    lane, turns = planned.as_lane(), len(planned.earlier) // 2
    is_demo, model = lane.provider == DEMO, f"{lane.provider}/{lane.sent_model}"
    price = planned.price or own_prices.get(lane.price_key)
    parts = (
        marked(planned.label or model, is_demo),
        lane.sent_model * bool(planned.label and not is_demo),
        formatting.price(price) if price else "",
        f"continues a conversation of {counted(turns, 'turn')}" * bool(turns),
        lane.base_url * (not planned.label),
    )
    return " · ".join(filter(None, parts))


class LaneList(QWidget):
    def __init__(self, context: Context, race_lanes: Callable[[], Sequence[Lane]]) -> None:
        super().__init__()
        self.lanes: list[PlanLane] = []
        self._context = context
        self.list = QListWidget()
        self.list.setProperty("role", "boxed")
        self.list.setAccessibleName("Lanes of the benchmark")
        self.list.setFixedHeight(116)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setIconSize(QSize(16, 16))
        self.add_button = button("Add…", lambda: context.spawn(self._edit(None)), "quiet")
        self.edit_button = button(
            "Edit…", lambda: context.spawn(self._edit(self.list.currentRow())), "quiet"
        )
        self.list.itemActivated.connect(self.edit_button.click)
        self.remove_button = button("Remove", self._remove, "quiet")
        self.conversation_button = button(
            "Conversation…", lambda: context.spawn(self._show_conversation()), "quiet"
        )
        self.list.currentRowChanged.connect(
            lambda at: self.conversation_button.setVisible(
                0 <= at < len(self.lanes) and bool(self.lanes[at].earlier)
            )
        )
        self.copy_button = button(
            "Use the race's line-up",
            lambda: self.set_lanes([*map(plan_lane, race_lanes())]),
            "quiet",
        )
        buttons = row(
            self.add_button,
            self.edit_button,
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
        self.list.clear()
        own_prices = {}
        with suppress(UserError):  # starting the plan reports a damaged file of prices
            own_prices = self._context.racer.prices.all()
        for index, lane in enumerate(self.lanes):
            name = _description(lane, own_prices)
            badge = QIcon(badge_pixmap(index, self._context.theme, 16))
            badge.addPixmap(badge_pixmap(index, self._context.theme, 16), QIcon.Mode.Selected)
            item = QListWidgetItem(badge, name)
            item.setToolTip(tooltip(f"{name}\n{lane.lane}"))
            self.list.addItem(item)
        self.list.setCurrentRow(0)
        self.add_button.setEnabled(len(lanes) < MAX_LANES)
        self.edit_button.setEnabled(bool(lanes))
        self.remove_button.setEnabled(bool(lanes))

    def _remove(self) -> None:
        self.set_lanes([lane for at, lane in enumerate(self.lanes) if at != self.list.currentRow()])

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

    async def _edit(self, index: int | None) -> None:
        lanes = list(self.lanes)
        last = lanes[-1].as_lane() if lanes else Lane(DEMO, "")
        draft = Lane(last.provider, "", last.base_url) if index is None else lanes[index].as_lane()
        prices = {each.as_lane().price_key: each.price for each in lanes if each.price}
        dialog = LaneDialog(self, self._context, draft, index is None, prices)
        if not await accepted(dialog):
            return
        lane = plan_lane(dialog.lane())
        if price := dialog.options.prices.price():  # in the plan, so that it travels with the file
            lane = replace(lane, **asdict(price))
        if index is None:
            lanes.append(lane)
        else:
            lanes[index] = replace(lane, earlier=lanes[index].earlier)
        self.set_lanes(lanes)
