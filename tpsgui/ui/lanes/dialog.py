"""Choosing a lane's provider, key, model and settings, in one dialog."""

from contextlib import suppress
from typing import TYPE_CHECKING

from msgspec.structs import replace
from PySide6.QtCore import QSize, Qt
from PySide6.QtWidgets import QScrollArea, QSizePolicy, QStackedWidget, QWidget

from tpsgui.measure.timeline import Lane, Price
from tpsgui.providers.provider import DEMO, Provider
from tpsgui.run.extra_json import parse_extra
from tpsgui.run.targets import providers_of
from tpsgui.system.errors import UserError
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import Dialog
from tpsgui.ui.kit.layouts import (
    STRETCH,
    Card,
    Tabs,
    boxed,
    caption,
    column,
    row,
    size_on_screen,
)
from tpsgui.ui.kit.widgets import ElidedLabel, button, show_message
from tpsgui.ui.lanes.model_picker import ModelPicker
from tpsgui.ui.lanes.options import LaneOptions
from tpsgui.ui.lanes.pace_editor import PaceEditor
from tpsgui.ui.providers.provider_list import NOT_SET_UP, ProviderEntry, ProviderList, entry_of

if TYPE_CHECKING:
    from tpsgui.ui.providers.editor import ProviderEditor

_OWN_ADDRESS = "@"
"""Stands in the list for a lane's own URL, or for a provider that was removed."""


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
        self._keeps_price = prices is None
        self._prices = context.racer.prices.all() | (prices or {})
        self.providers = ProviderList(context)
        self.heading, self.key_note = ElidedLabel("heading"), ElidedLabel("muted")
        self.change_button = button("Change…", self._change_key, "quiet", "The key or address")
        self.editor: ProviderEditor | None = None
        """Asks for the key or the address, while the provider lacks one."""
        self.picker = ModelPicker(context)
        self.pace = PaceEditor()
        self.options = LaneOptions(lane, self._prices.get(lane.price_key))
        self._arrange()

        listed = lane.provider == DEMO or lane.provider in context.racer.catalog.all()
        self._has_own_address = bool(lane.base_url) or not listed
        self._list_providers(_OWN_ADDRESS if self._has_own_address else lane.provider)
        self._show_provider()
        if lane.provider != DEMO:
            self.picker.field.setText(lane.model)
            self._focus_next_step()
        else:
            self.providers.setFocus()
            with suppress(UserError):
                self.pace.set_model(lane.model)
        self.providers.chosen.connect(self._show_provider)
        self.providers.list.itemClicked.connect(self._focus_next_step)
        self.providers.add_button.clicked.connect(self.add_endpoint)
        self.picker.field.textChanged.connect(self._show_price)
        self.options.upstream.textChanged.connect(self._show_price)
        self.options.extra.textChanged.connect(self._show_price)
        self.picker.list.doubleClicked.connect(self.accept)
        self.finished.connect(self.picker.stop)
        self.finished.connect(self._close_editor)

    def _arrange(self) -> None:
        self._real = boxed(row(caption("Model"), self.picker, gap=14))
        self.picker.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._key_row = boxed(row(self.key_note, self.change_button, STRETCH, gap=2))
        self._steps = column(self._key_row, self._real, self.pace, gap=10)
        self._steps.addStretch(0)
        self._steps.setStretchFactor(self._real, 1)
        pages = QStackedWidget()
        for page in (boxed(self._steps), boxed(column(self.options, STRETCH))):
            scroller = QScrollArea(widgetResizable=True)
            scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            scroller.setWidget(page)
            pages.addWidget(scroller)
        self.tabs = Tabs(["Model", "Settings"], pages.setCurrentIndex)
        top = row(self.heading, self.tabs)
        top.setStretch(0, 1)
        side = Card()
        side.hold(column(self.providers), 8, 8)
        side.setFixedWidth(240)
        self.lay_out(row(side, column(top, pages), gap=20))
        self.resize(size_on_screen(self, QSize(820, 560)))

    @property
    def _provider_name(self) -> str:
        """Empty while a new endpoint is being entered."""
        name = self.providers.current
        return self._original.provider if name == _OWN_ADDRESS else name

    def lane(self) -> Lane:
        return self._context.racer.secrets.masked(self.options.applied_to(self._bare_lane()))

    def accept(self) -> None:
        """A key or address that was typed is saved first."""

        async def save_first(editor: "ProviderEditor") -> None:
            try:
                if await editor.save() and self.picker.field.text().strip():
                    Dialog.accept(self)
            except UserError as error:
                show_message(self.problem, str(error), "danger")

        if not (self.editor and self.editor.has_changes):
            super().accept()
        elif self.picker.field.text().strip():
            self.editor.spawn(save_first(self.editor))
        else:
            self.editor.save_button.click()

    def check(self) -> None:
        self.picker.settle_search()
        lane, racer = self.lane(), self._context.racer
        if not lane.model:
            self.tabs.choose(0)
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
        provider = self._provider_name
        return Lane(
            provider,
            self.pace.model() if provider == DEMO else self.picker.field.text().strip(),
            self._original.base_url if self.providers.current == _OWN_ADDRESS else "",
        )

    def _list_providers(self, current: str) -> None:
        racer, lane = self._context.racer, self._original
        own = (
            [ProviderEntry(_OWN_ADDRESS, lane.base_url or lane.provider)]
            if self._has_own_address
            else []
        )
        known = [entry_of(each, racer.keys) for each in racer.catalog.all().values()]
        entries = [*own, *known, ProviderEntry(DEMO, "Demo (simulated)")]
        self._entries = {entry.name: entry for entry in entries}
        self.providers.show_entries(entries, current)

    def _show_price(self) -> None:
        """A price belongs to a model. One that was only just typed stays."""
        options = self.options
        if not options.prices.is_modified:
            lane = replace(self._bare_lane(), upstream=options.upstream.text().strip())
            with suppress(UserError):  # half typed
                lane = replace(lane, extra=parse_extra(options.extra.toPlainText()))
            options.prices.show_price(self._prices.get(lane.price_key))

    def _show_provider(self) -> None:
        entry = self._entries.get(self.providers.current)
        simulated = self._provider_name == DEMO
        self.pace.setVisible(simulated)
        self._real.setVisible(not simulated)
        self.picker.field.clear()
        self._close_editor()
        if entry is None or entry.group == NOT_SET_UP:
            self._open_editor()
        self._describe_provider(fetch=self.editor is None)

    def _describe_provider(self, fetch: bool) -> None:
        entry = self._entries.get(self.providers.current)
        self.problem.hide()
        self.heading.setText(entry.title if entry else "New endpoint")
        self.key_note.setText(entry.explanation if entry else "")
        self._key_row.setVisible(bool(self.key_note.text()) and self.editor is None)
        provider: Provider | None = None
        problem = ""
        try:
            if entry and entry.name != DEMO:
                provider = self._context.racer.catalog.for_lane(self._bare_lane())
        except UserError as error:
            problem = str(error)
        if fetch:
            self.picker.load(provider, problem)
        else:
            self.picker.show_known(provider, "Connect to list the models, or type a name.")
        self.options.offer(provider)

    def _open_editor(self) -> None:
        from tpsgui.ui.providers.editor import ProviderEditor  # httpx would slow the launch

        provider = self._context.racer.catalog.all().get(self._provider_name)
        self.editor = ProviderEditor(self._context, provider, brief=True)
        self.editor.saved.connect(self._saved)
        self.editor.connected.connect(self._connected)
        self._steps.insertWidget(0, self.editor)
        self.editor.show()
        self._key_row.hide()

    def _close_editor(self) -> None:
        if self.editor:
            self.editor.discard()
        self.editor = None

    def _change_key(self) -> None:
        self._open_editor()
        self._focus_next_step()

    def add_endpoint(self) -> None:
        self.providers.choose("")
        self._show_provider()
        self._focus_next_step()

    def _saved(self, name: str) -> None:
        self.providers.search.clear()
        self._list_providers(name)
        self._describe_provider(fetch=False)

    def _connected(self, provider: Provider, outcome: str) -> None:
        self._close_editor()
        self._describe_provider(fetch=False)
        self.picker.show_known(provider, outcome)
        self.picker.take_only_model()
        self._focus_next_step()

    def _focus_next_step(self) -> None:
        self.tabs.choose(0)
        (
            self.editor or (self.pace.type_box if self._provider_name == DEMO else self.picker)
        ).setFocus()
