"""The Providers screen: the list, the chosen provider's editor, and the vocabulary."""

from functools import partial

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QIcon, QPixmap, QShowEvent
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QScrollArea, QWidget

from tpsgui.providers.discovery import find_local_servers
from tpsgui.providers.provider import Provider
from tpsgui.system.errors import UserError
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import accepted, choose_file
from tpsgui.ui.kit.layouts import GAP_PX, Card, boxed, column, row
from tpsgui.ui.kit.widgets import ElidedLabel, button, icon, label
from tpsgui.ui.providers.editor import ProviderEditor
from tpsgui.ui.providers.local_servers import LocalServersDialog

_NAME_ROLE = Qt.ItemDataRole.UserRole


def _key_mark(has_key: bool) -> QIcon:
    """A blank keeps the names in line."""
    blank = QPixmap(16, 16)
    blank.fill(Qt.GlobalColor.transparent)
    return icon("key") if has_key else QIcon(blank)


class ProvidersScreen(QWidget):
    lane_wanted = Signal(str)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._providers: dict[str, Provider] = {}
        self._editors: dict[str | None, ProviderEditor] = {}
        self.editor: ProviderEditor | None = None
        self.search = QLineEdit(placeholderText="Search providers", clearButtonEnabled=True)
        self.search.setAccessibleName("Search providers")
        self.search.textChanged.connect(self._narrow)
        self.list = QListWidget()
        self.list.setAccessibleName("Providers")
        self.list.setIconSize(QSize(14, 14))
        self.list.currentItemChanged.connect(
            lambda item: item and self._edit(item.data(_NAME_ROLE))
        )
        self.add_button = button("Add an endpoint", self._add)
        self.find_button = button("Find local servers", lambda: context.spawn(self._find_local()))
        side = Card(column(self.search, self.list, self.find_button, self.add_button))
        side.setFixedWidth(250)

        self._editor_place = row()
        detail = Card()
        self._editor_place.setContentsMargins(16, 10, 16, 10)
        scroller = QScrollArea(widgetResizable=True)
        scroller.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        scroller.setWidget(boxed(self._editor_place))
        detail.hold(column(scroller), 10, 10)
        self._editor_place.addStretch(0)
        self.vocabulary_status = ElidedLabel("muted")
        self.vocabulary_button = button(
            "Choose the file…",
            lambda: context.spawn(self._choose_vocabulary()),
            tip="On a closed network, fetch o200k_base.tiktoken elsewhere and choose it here.",
        )
        tokens = row(label("Tokenizer", "strong"), self.vocabulary_status, self.vocabulary_button)
        tokens.setStretch(1, 1)
        right = column(detail, Card(tokens), gap=GAP_PX)
        right.setStretch(0, 1)
        self.setLayout(row(side, right, gap=GAP_PX))
        self.setFocusProxy(self.search)
        context.racer.vocabulary.on_change = self._show_vocabulary
        self._show_vocabulary()

    def showEvent(self, event: QShowEvent) -> None:
        self.reload()

    def select(self, name: str) -> None:
        self.search.clear()
        self.reload(name)
        if name in self._providers:
            self._edit(name).key.setFocus()

    def reload(self, chosen: str = "") -> None:
        """List the providers again, and leave the editor as it is."""
        current = self.list.currentItem()
        chosen = chosen or (current.data(_NAME_ROLE) if current else "")
        try:
            self._providers = self._context.racer.catalog.all()
        except UserError as error:
            self._context.message.emit(str(error))
        self.list.blockSignals(True)
        self.list.clear()
        for name, provider in self._providers.items():
            self.list.addItem(item := self._item(provider))
            if name == chosen:
                self.list.setCurrentItem(item)
        self.list.blockSignals(False)
        self._narrow()
        if self.editor is None:
            self.list.setCurrentRow(0)

    def _item(self, provider: Provider) -> QListWidgetItem:
        has_key = self._context.racer.keys.source(provider) is not None
        item = QListWidgetItem(_key_mark(has_key), provider.title)
        status = "has a key" if has_key else "needs a key" if provider.needs_key else "needs no key"
        item.setToolTip(status.capitalize())
        item.setData(Qt.ItemDataRole.AccessibleTextRole, f"{provider.title}, {status}")
        item.setData(_NAME_ROLE, provider.name)
        return item

    def _narrow(self) -> None:
        wanted = self.search.text().strip().lower()
        for index in range(self.list.count()):
            item = self.list.item(index)
            item.setHidden(wanted not in f"{item.text()} {item.data(_NAME_ROLE)}".lower())

    def _add(self) -> None:
        self.list.setCurrentRow(-1)
        self._edit(None).name.setFocus()

    def _edit(self, name: str | None) -> ProviderEditor:
        """Editors are kept, so that a look at another provider loses nothing that was typed."""
        if self.editor:
            self.editor.hide()
        if name not in self._editors:
            editor = ProviderEditor(self._context, self._providers[name] if name else None)
            editor.saved.connect(partial(self._saved, editor))
            editor.removed.connect(partial(self._removed, editor))
            editor.lane_wanted.connect(self.lane_wanted)
            self._editor_place.insertWidget(0, editor, 1)
            self._editors[name] = editor
        self.editor = self._editors[name]
        self.editor.show()
        return self.editor

    def _saved(self, editor: ProviderEditor, name: str) -> None:
        self._editors = {key: e for key, e in self._editors.items() if e is not editor}
        self._editors[name] = editor
        self.reload(name if editor is self.editor else "")

    def _removed(self, editor: ProviderEditor) -> None:
        self._editors = {key: e for key, e in self._editors.items() if e is not editor}
        editor.discard()
        self.reload()
        if item := self.list.currentItem():
            self._edit(item.data(_NAME_ROLE))
        else:
            self.list.setCurrentRow(0)

    async def _find_local(self) -> None:
        self.find_button.setEnabled(False)
        try:
            servers = await find_local_servers(self._providers.values())
        finally:
            self.find_button.setEnabled(True)
        dialog = LocalServersDialog(self, servers)
        if await accepted(dialog) and dialog.chosen:
            self.lane_wanted.emit(dialog.chosen)

    async def _choose_vocabulary(self) -> None:
        if path := await choose_file(self, "Choose o200k_base.tiktoken"):
            await self._context.racer.vocabulary.install(path)

    def _show_vocabulary(self) -> None:
        vocabulary = self._context.racer.vocabulary
        self.vocabulary_status.setText(vocabulary.status)
        self.vocabulary_button.setVisible(vocabulary.count_tokens is None)
