"""Choosing a lane's provider, model and settings."""

from contextlib import suppress

from msgspec.structs import replace
from PySide6.QtWidgets import QComboBox, QLayout, QWidget

from tpsgui.measure.timeline import Lane, Price
from tpsgui.providers.provider import DEMO
from tpsgui.run.extra_json import parse_extra
from tpsgui.run.targets import providers_of
from tpsgui.system.errors import UserError
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import Dialog
from tpsgui.ui.kit.layouts import STRETCH, boxed, column, form, row
from tpsgui.ui.kit.widgets import button
from tpsgui.ui.lanes.model_picker import ModelPicker
from tpsgui.ui.lanes.options import LaneOptions
from tpsgui.ui.lanes.pace_editor import PaceEditor

SET_UP_PROVIDER = 2
"""The dialog's result when the user leaves it for the Providers screen."""


class LaneDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        context: Context,
        lane: Lane,
        is_new: bool,
        prices: dict[str, Price] | None = None,
    ) -> None:
        """Given `prices`, it shows those, and leaves the one entered to the caller to keep."""
        super().__init__(
            parent, "Add a lane" if is_new else "Edit lane", "Add" if is_new else "Save"
        )
        self._context, self._original = context, lane
        self.provider_box = QComboBox(maxVisibleItems=18)
        self.provider_box.setAccessibleName("Provider")
        self.provider_box.addItem("Demo (simulated)", DEMO)
        for name, provider in context.racer.catalog.all().items():
            self.provider_box.addItem(provider.title, name)
        if lane.base_url or self.provider_box.findData(lane.provider) < 0:
            self.provider_box.insertItem(0, f"{lane.provider} {lane.base_url}", lane.provider)
        self.provider_box.setCurrentIndex(self.provider_box.findData(lane.provider))
        self.picker = ModelPicker(context)
        self.pace = PaceEditor()
        self._keeps_price = prices is None
        self._prices = context.racer.prices.all() | (prices or {})
        self.options = LaneOptions(lane, self._prices.get(lane.price_key))

        set_up = button("Set up…", lambda: self.done(SET_UP_PROVIDER), tip="Keys and endpoints")
        choice = row(self.provider_box, set_up)
        choice.setStretch(0, 1)
        chooser = boxed(choice)
        chooser.setFixedWidth(350)
        self._real = boxed(form({"Model": self.picker}))
        who = column(form({"Provider": chooser}), self._real, self.pace, STRETCH)
        self.lay_out(row(who, column(self.options, STRETCH), gap=28))
        if layout := self.layout():
            layout.setSizeConstraint(QLayout.SizeConstraint.SetFixedSize)
        self._show_provider()
        if lane.provider != DEMO:
            self.picker.field.setText(lane.model)
            self.picker.setFocus()
        else:
            with suppress(UserError):
                self.pace.set_model(lane.model)
        self.provider_box.currentIndexChanged.connect(self._show_provider)
        self.picker.field.textChanged.connect(self._show_price)
        self.options.upstream.textChanged.connect(self._show_price)
        self.options.extra.textChanged.connect(self._show_price)
        self.picker.list.doubleClicked.connect(self.accept)
        self.finished.connect(self.picker.stop)

    def lane(self) -> Lane:
        return self._context.racer.secrets.masked(self.options.applied_to(self._bare_lane()))

    def check(self) -> None:
        self.picker.settle_search()
        lane, racer = self.lane(), self._context.racer
        if not lane.model:
            raise UserError("Pick a model, or type its name.")
        providers_of([lane], racer.catalog)
        price = self.options.prices.price()
        if (
            self._keeps_price
            and lane.provider != DEMO
            and price != self._prices.get(lane.price_key)
        ):
            racer.prices.set(lane, price)

    def _bare_lane(self) -> Lane:
        provider = self.provider_box.currentData()
        return Lane(
            provider,
            self.pace.model() if provider == DEMO else self.picker.field.text().strip(),
            self._original.base_url if self.provider_box.currentIndex() == 0 else "",
        )

    def _show_price(self) -> None:
        """A price belongs to a model. One that was only just typed stays."""
        options = self.options
        if not options.prices.is_modified:
            lane = replace(self._bare_lane(), upstream=options.upstream.text().strip())
            with suppress(UserError):  # half typed
                lane = replace(lane, extra=parse_extra(options.extra.toPlainText()))
            options.prices.show_price(self._prices.get(lane.price_key))

    def _show_provider(self) -> None:
        simulated = self.provider_box.currentData() == DEMO
        self.pace.setVisible(simulated)
        self._real.setVisible(not simulated)
        self.problem.hide()
        self.picker.field.clear()
        provider, problem = None, ""
        try:
            provider = (
                None if simulated else self._context.racer.catalog.for_lane(self._bare_lane())
            )
        except UserError as error:
            problem = str(error)
        self.picker.load(provider, problem)
        self.options.offer(provider)
