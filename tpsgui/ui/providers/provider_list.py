"""The searchable list of providers, with those that are ready to race first."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from PySide6.QtCore import QEvent, QModelIndex, QObject, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QPainter
from PySide6.QtWidgets import (
    QApplication,
    QLineEdit,
    QListWidget,
    QListWidgetItem,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from tpsgui.drawing.fonts import font
from tpsgui.drawing.shapes import RIGHT, draw_text, text_width
from tpsgui.providers.keys import Keys
from tpsgui.providers.provider import Provider
from tpsgui.system.addresses import is_loopback
from tpsgui.ui.context import Context
from tpsgui.ui.kit.layouts import column
from tpsgui.ui.kit.widgets import button, tooltip

_GROUPS = READY, NOT_SET_UP, LOCAL = "Ready", "Needs a key", "Servers on this computer"
_NAME_ROLE, _NOTE_ROLE = Qt.ItemDataRole.UserRole, Qt.ItemDataRole.UserRole + 1
_NOTE_PX = 11


class ProviderEntry(NamedTuple):
    name: str
    title: str
    group: str = READY
    note: str = ""
    explanation: str = ""


def entry_of(provider: Provider, keys: Keys) -> ProviderEntry:
    name, title = provider.name, provider.title
    if provider.base_url and (source := keys.source(provider)):
        note = "key saved" if keys.is_pasted(provider) else "key found"
        return ProviderEntry(name, title, READY, note, f"Uses the key from {source}.")
    if not provider.base_url or provider.needs_key or provider.cloud:
        return ProviderEntry(name, title, NOT_SET_UP)
    unused = provider.is_preset and not provider.saved.base_url and is_loopback(provider.base_url)
    return ProviderEntry(name, title, LOCAL if unused else READY, "", provider.base_url)


class _WithNotes(QStyledItemDelegate):
    def __init__(self, parent: QWidget, context: Context) -> None:
        super().__init__(parent)
        self._context = context

    def initStyleOption(
        self, option: QStyleOptionViewItem, index: QModelIndex | QPersistentModelIndex
    ) -> None:
        super().initStyleOption(option, index)
        if note := index.data(_NOTE_ROLE):
            room_px = int(option.rect.width() - text_width(note, _NOTE_PX) - 30)
            option.text = option.fontMetrics.elidedText(option.text, option.textElideMode, room_px)

    def paint(
        self,
        painter: QPainter,
        option: QStyleOptionViewItem,
        index: QModelIndex | QPersistentModelIndex,
    ) -> None:
        super().paint(painter, option, index)
        if note := index.data(_NOTE_ROLE):
            box = option.rect.toRectF().adjusted(0, 0, -8, 0)
            draw_text(painter, box, note, _NOTE_PX, self._context.theme.good, RIGHT)


class ProviderList(QWidget):
    chosen = Signal(str)

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self.search = QLineEdit(placeholderText="Search providers", clearButtonEnabled=True)
        self.search.setAccessibleName("Search providers")
        self.search.textChanged.connect(self._narrow)
        self.search.installEventFilter(self)
        self.add_button = button("+ Add an endpoint", tip="Any server that is not in the list")
        self.list = QListWidget()
        self.list.setAccessibleName("Providers")
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setItemDelegate(_WithNotes(self.list, context))
        self.list.currentItemChanged.connect(self._current_changed)
        self.setLayout(column(self.search, self.add_button, self.list))
        self.setFocusProxy(self.search)

    @property
    def current(self) -> str:
        item = self.list.currentItem()
        return (item and item.data(_NAME_ROLE)) or ""

    def names(self) -> list[str]:
        """Those that fit the search, from the top."""
        shown = (item.data(_NAME_ROLE) for item in self._items() if not item.isHidden())
        return list(filter(None, shown))

    def choose(self, name: str) -> None:
        """An unknown name leaves nothing chosen."""
        names = [item.data(_NAME_ROLE) for item in self._items()]
        self.list.setCurrentRow(names.index(name) if name in names else -1)

    def show_entries(self, entries: Iterable[ProviderEntry], current: str) -> None:
        """`chosen` is not emitted."""
        entries = list(entries)
        self.list.blockSignals(True)
        self.list.clear()
        for group in _GROUPS:
            heading = QListWidgetItem(group, self.list)
            heading.setFlags(Qt.ItemFlag.NoItemFlags)
            heading.setFont(font(11, strong=True))
            heading.setForeground(QColor(self._context.theme.muted))
            for entry in (each for each in entries if each.group == group):
                item = QListWidgetItem(entry.title, self.list)
                item.setData(_NAME_ROLE, entry.name)
                item.setData(_NOTE_ROLE, entry.note)
                item.setData(Qt.ItemDataRole.AccessibleTextRole, f"{entry.title}. {group}")
                item.setToolTip(tooltip(entry.explanation))
        self.choose(current)
        self.list.blockSignals(False)
        self._narrow()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """From the search field, arrows move in the list and Enter takes the first match."""
        if not isinstance(event, QKeyEvent) or event.type() is not QEvent.Type.KeyPress:
            return False
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            return QApplication.sendEvent(self.list, event)
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.search.text():
            if (names := self.names()) and self.current not in names:
                self.choose(names[0])
            if names and (item := self.list.currentItem()):
                self.list.itemClicked.emit(item)
            return True
        return False

    def _current_changed(self) -> None:
        if self.current:
            self.chosen.emit(self.current)

    def _items(self) -> Iterator[QListWidgetItem]:
        return (self.list.item(index) for index in range(self.list.count()))

    def _narrow(self) -> None:
        wanted, group_is_empty = self.search.text().strip().lower(), True
        for item in reversed(list(self._items())):
            if name := item.data(_NAME_ROLE):
                item.setHidden(wanted not in f"{item.text()} {name}".lower())
                group_is_empty &= item.isHidden()
            else:
                item.setHidden(group_is_empty)
                group_is_empty = True
