"""Read-only tables in the house style."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QHeaderView, QTableView, QTableWidget, QTableWidgetItem

from tpsgui.text.phrases import without_overrides
from tpsgui.ui.kit.widgets import tooltip

_Index = QModelIndex | QPersistentModelIndex
_ROOT = QModelIndex()


def alignment(title: str) -> Qt.AlignmentFlag:
    """A title that starts with ">" makes a right-aligned column."""
    side = Qt.AlignmentFlag.AlignRight if title.startswith(">") else Qt.AlignmentFlag.AlignLeft
    return side | Qt.AlignmentFlag.AlignVCenter


def style_table(table: QTableView, name: str, row_px: int) -> None:
    table.setAccessibleName(name)
    table.setShowGrid(False)
    table.setWordWrap(False)
    table.setTabKeyNavigation(False)
    table.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
    table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
    table.verticalHeader().hide()
    table.verticalHeader().setMinimumSectionSize(row_px)
    table.verticalHeader().setDefaultSectionSize(row_px)
    table.horizontalHeader().setHighlightSections(False)
    table.horizontalHeader().setMinimumSectionSize(20)


class _Rows(QAbstractTableModel):
    def __init__(self, titles: Sequence[str], parent: QTableView) -> None:
        super().__init__(parent)
        self.titles = titles
        self.count = 0
        self.row_at: Callable[[int], Sequence[str]] = lambda _: ()

    def rowCount(self, parent: _Index = _ROOT) -> int:
        return 0 if parent.isValid() else self.count

    def columnCount(self, parent: _Index = _ROOT) -> int:
        return len(self.titles)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> object:
        if orientation is Qt.Orientation.Vertical:
            return None
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return alignment(self.titles[section])
        return self.titles[section].lstrip(">") if role == Qt.ItemDataRole.DisplayRole else None

    def data(self, index: _Index, role: int = 0) -> object:
        if role == Qt.ItemDataRole.TextAlignmentRole:
            return alignment(self.titles[index.column()])
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        text = without_overrides(self.row_at(index.row())[index.column()])
        return text if role == Qt.ItemDataRole.DisplayRole else tooltip(text)


class TextTable(QTableView):
    """Rows are made only as they come into view, so there can be any number. Ctrl+C copies."""

    def __init__(
        self,
        name: str,
        titles: Sequence[str],
        rows: Sequence[Sequence[str]] = (),
        widths_px: Sequence[int] = (),
    ) -> None:
        """A column of width 0, or else the last, takes the room that is left."""
        super().__init__()
        style_table(self, name, row_px=29)
        self._rows = _Rows(titles, self)
        self.setModel(self._rows)
        header = self.horizontalHeader()
        header.setStretchLastSection(0 not in widths_px)
        for index, width_px in enumerate(widths_px):
            if width_px:
                header.resizeSection(index, width_px)
            else:
                header.setSectionResizeMode(index, QHeaderView.ResizeMode.Stretch)
        self.show_rows(len(rows), rows.__getitem__)

    def show_rows(self, count: int, row_at: Callable[[int], Sequence[str]]) -> None:
        self._rows.beginResetModel()
        self._rows.count, self._rows.row_at = count, row_at
        self._rows.endResetModel()

    def set_titles(self, titles: Sequence[str]) -> None:
        self._rows.titles = titles
        self._rows.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(titles) - 1)

    def texts(self) -> list[Sequence[str]]:
        return [self._rows.row_at(index) for index in range(self._rows.count)]

    def chosen_rows(self) -> list[int]:
        return sorted(index.row() for index in self.selectionModel().selectedRows())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            lines = ("\t".join(self._rows.row_at(index)) for index in self.chosen_rows())
            QApplication.clipboard().setText("\n".join(lines))
        else:
            super().keyPressEvent(event)


def plain_table(name: str, titles: Sequence[str], row_px: int = 30) -> QTableWidget:
    table = QTableWidget(0, len(titles))
    style_table(table, name, row_px)
    for index, title in enumerate(titles):
        heading = QTableWidgetItem(title.lstrip(">"))
        heading.setTextAlignment(alignment(title))
        table.setHorizontalHeaderItem(index, heading)
    return table
