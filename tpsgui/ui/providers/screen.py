"""The Providers screen: the list, the chosen provider's editor, and the vocabulary."""

from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QScrollArea, QWidget

from tpsgui.providers.discovery import find_local_servers
from tpsgui.providers.provider import Provider
from tpsgui.system.errors import UserError
from tpsgui.ui.context import Context
from tpsgui.ui.kit.dialogs import accepted, choose_file, inform
from tpsgui.ui.kit.layouts import GAP_PX, Card, boxed, column, row
from tpsgui.ui.kit.widgets import ElidedLabel, button, label
from tpsgui.ui.providers.editor import ProviderEditor
from tpsgui.ui.providers.key_import import IMPORT_KEYS, import_keys
from tpsgui.ui.providers.local_servers import LocalServersDialog
from tpsgui.ui.providers.provider_list import ProviderList, entry_of


class ProvidersScreen(QWidget):
    lane_wanted = Signal(str)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._providers: dict[str, Provider] = {}
        self._editors: dict[str | None, ProviderEditor] = {}
        self.editor: ProviderEditor | None = None
        self.list = ProviderList(context)
        self.list.chosen.connect(self._edit)
        self.add_button = self.list.add_button
        self.add_button.clicked.connect(self._add)
        self.find_button = button("Find local servers", lambda: context.spawn(self._find_local()))
        self.import_button = button(IMPORT_KEYS, lambda: context.spawn(self._import_keys()))
        side = Card(column(self.list, self.import_button, self.find_button))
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
        self.setFocusProxy(self.list)
        context.racer.vocabulary.on_change = self._show_vocabulary
        self._show_vocabulary()
        context.theme_changed.connect(self.reload)

    def showEvent(self, event: QShowEvent) -> None:
        self.reload()

    def select(self, name: str) -> None:
        self.list.search.clear()
        self.reload(name)
        if name in self._providers:
            self._edit(name).key.setFocus()

    def reload(self, chosen: str = "") -> None:
        """List the providers again, and leave the editor as it is."""
        try:
            self._providers = self._context.racer.catalog.all()
        except UserError as error:
            self._context.message.emit(str(error))
        entries = (entry_of(each, self._context.racer.keys) for each in self._providers.values())
        self.list.show_entries(entries, chosen or self.list.current)
        if self.editor is None:
            self._choose_first()

    def _choose_first(self) -> None:
        self.list.search.clear()
        self.list.choose(next(iter(self.list.names()), ""))

    def _add(self) -> None:
        self.list.choose("")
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
        if self.list.current:
            self._edit(self.list.current)
        else:
            self._choose_first()

    async def _find_local(self) -> None:
        self.find_button.setEnabled(False)
        try:
            servers = await find_local_servers(self._providers.values())
        finally:
            self.find_button.setEnabled(True)
        dialog = LocalServersDialog(self, servers)
        if await accepted(dialog) and dialog.chosen:
            self.lane_wanted.emit(dialog.chosen)

    async def _import_keys(self) -> None:
        if not (outcome := await import_keys(self, self._context)):
            return
        for editor in [each for each in self._editors.values() if not each.has_changes]:
            self._editors = {key: e for key, e in self._editors.items() if e is not editor}
            editor.discard()  # it shows the key and address of before
            self.editor = None if editor is self.editor else self.editor
        self.list.choose("")
        self.reload()
        await inform(self, "Keys imported", outcome)

    async def _choose_vocabulary(self) -> None:
        if path := await choose_file(self, "Choose o200k_base.tiktoken"):
            await self._context.racer.vocabulary.install(path)

    def _show_vocabulary(self) -> None:
        vocabulary = self._context.racer.vocabulary
        self.vocabulary_status.setText(vocabulary.status)
        self.vocabulary_button.setVisible(vocabulary.count_tokens is None)
