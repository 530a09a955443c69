"""Choosing a lane's provider and model."""

from contextlib import suppress

from msgspec.structs import replace
from PySide6.QtWidgets import QComboBox, QLayout, QLineEdit, QWidget

from tpsgui.measure.timeline import Lane
from tpsgui.providers.catalog import DEMO
from tpsgui.race.entries import providers_of
from tpsgui.system.errors import UserError
from tpsgui.ui.context import Context
from tpsgui.ui.dialogs import Dialog
from tpsgui.ui.race.model_picker import ModelPicker
from tpsgui.ui.race.pace_editor import PaceEditor
from tpsgui.ui.widgets import boxed, button, form, row

SET_UP_PROVIDER = 2
"""The dialog's result when the user leaves it for the Providers screen."""


class LaneDialog(Dialog):
    def __init__(self, parent: QWidget, context: Context, lane: Lane, is_new: bool) -> None:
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
        self.label_field = QLineEdit(lane.label, placeholderText="the model's name", maxLength=80)

        set_up = button("Set up…", lambda: self.done(SET_UP_PROVIDER), tip="Keys and endpoints")
        choice = row(self.provider_box, set_up)
        choice.setStretch(0, 1)
        chooser = boxed(choice)
        chooser.setMinimumWidth(420)
        self._real = boxed(form({"Model": self.picker}))
        self.lay_out(
            form({"Provider": chooser}), self._real, self.pace, form({"Label": self.label_field})
        )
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
        self.picker.list.doubleClicked.connect(self.accept)
        self.finished.connect(self.picker.stop)

    def lane(self) -> Lane:
        provider = self.provider_box.currentData()
        return replace(
            self._original,
            provider=provider,
            model=self.pace.model() if provider == DEMO else self.picker.field.text().strip(),
            base_url=self._original.base_url if self.provider_box.currentIndex() == 0 else "",
            label=self.label_field.text().strip(),
        )

    def check(self) -> None:
        if not self.lane().model:
            raise UserError("Pick a model, or type its name.")
        providers_of([self.lane()], self._context.racer.catalog)

    def _show_provider(self) -> None:
        simulated = self.provider_box.currentData() == DEMO
        self.pace.setVisible(simulated)
        self._real.setVisible(not simulated)
        self.problem.hide()
        self.picker.field.clear()
        try:
            self.picker.load(
                None if simulated else self._context.racer.catalog.for_lane(self.lane())
            )
        except UserError as error:
            self.picker.load(None, str(error))
