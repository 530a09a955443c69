"""Setting up the hosts of a saved race, with each address in view before a key is given."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace
from PySide6.QtWidgets import QComboBox, QGridLayout, QLineEdit, QWidget

from tpsgui.measure.timeline import Lane, Timeline
from tpsgui.providers.keys import clean_key
from tpsgui.providers.provider import Provider
from tpsgui.run.missing_hosts import MissingHost, missing_hosts
from tpsgui.system.threads import in_background
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import Dialog, accepted
from tpsgui.ui.kit.layouts import scrolling
from tpsgui.ui.kit.widgets import button, label
from tpsgui.ui.providers.editor import NO_KEYRING
from tpsgui.ui.providers.key_import import IMPORT_KEYS, import_keys

_NOTE = (
    "The race's prompt goes to these addresses. A key that you paste is kept in the system "
    "keyring, and sent only to the address beside it."
)


class MissingHostsDialog(Dialog):
    def __init__(self, parent: QWidget, context: Context, missing: Sequence[MissingHost]) -> None:
        super().__init__(parent, "Set up this race's hosts", "Save and race")
        self._missing, self._keys = missing, context.racer.keys
        self.key_fields = [QLineEdit(echoMode=QLineEdit.EchoMode.Password) for _ in missing]
        self.choices: dict[int, QComboBox] = {}
        grid = QGridLayout()
        grid.setSpacing(12)
        for line, (host, field) in enumerate(zip(missing, self.key_fields, strict=True)):
            address: QWidget = label(host.provider.base_url)
            if host.namesake:
                address = self.choices[line] = QComboBox()
                address.setAccessibleName(f"Address of {host.namesake.title}")
                address.addItems(
                    [f"Yours: {host.namesake.base_url}", f"The race's: {host.provider.base_url}"]
                )
                address.currentIndexChanged.connect(self._show_hints)
            title = (host.namesake or host.provider).title
            field.setAccessibleName(f"API key for {title}")
            field.setMinimumWidth(210)
            for place, cell in enumerate((label(title, "strong"), address, field)):
                grid.addWidget(cell, line, place)
        grid.setColumnStretch(1, 1)
        self._show_hints()
        heading = label("This race needs hosts that are not set up here", "strong")
        self.wants_import = False
        self.import_button = button(IMPORT_KEYS, self._ask_for_import)
        parts = (heading, label(_NOTE, wrap=True), scrolling(grid))
        self.lay_out(*parts, left_buttons=[self.import_button])
        self.key_fields[0].setFocus()

    def _ask_for_import(self) -> None:
        self.wants_import = True
        self.reject()

    def providers(self) -> list[Provider]:
        return [
            host.namesake if host.namesake and not self.choices[n].currentIndex() else host.provider
            for n, host in enumerate(self._missing)
        ]

    def typed_keys(self) -> list[str]:
        pairs = zip(self.key_fields, self.providers(), strict=True)
        return [field.text() and clean_key(field.text(), provider) for field, provider in pairs]

    def check(self) -> None:
        self.typed_keys()

    def _show_hints(self) -> None:
        for field, provider in zip(self.key_fields, self.providers(), strict=True):
            field.clear()  # it was meant for the other address
            hint = "Paste a key" if provider.needs_key else "Paste a key, if it needs one"
            field.setPlaceholderText("Your key is used" if self._keys.source(provider) else hint)


def _save(context: Context, provider: Provider, key: str) -> bool:
    catalog = context.racer.catalog
    if catalog.all().get(provider.name) != provider:
        catalog.save(provider)
    return not key or context.racer.keys.save(provider, key)


async def lanes_to_race_again(
    parent: QWidget, context: Context, timelines: Sequence[Timeline]
) -> list[Lane] | None:
    """The race's lanes, on this computer's providers. None if the user would rather not."""
    lanes = [each.lane for each in timelines]
    if not (missing := missing_hosts(timelines, context.racer.catalog, context.racer.keys)):
        return lanes
    dialog = MissingHostsDialog(parent, context, missing)
    if not await accepted(dialog):
        if not dialog.wants_import:
            return None
        if outcome := await import_keys(parent, context):
            context.news.emit(outcome)
        return await lanes_to_race_again(parent, context, timelines)
    providers, keys = dialog.providers(), dialog.typed_keys()
    for provider, key in zip(providers, keys, strict=True):
        if not await in_background(partial(_save, context, provider, key)):
            context.message.emit(NO_KEYRING)
    names = {host.name: each.name for host, each in zip(missing, providers, strict=True)}
    return [
        lane if lane.base_url else replace(lane, provider=names.get(lane.provider, lane.provider))
        for lane in lanes
    ]
