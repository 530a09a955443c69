"""Read-only tables in the house style."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QTableView, QTableWidget, QTableWidgetItem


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


def plain_table(name: str, titles: Sequence[str], row_px: int = 30) -> QTableWidget:
    table = QTableWidget(0, len(titles))
    style_table(table, name, row_px)
    for index, title in enumerate(titles):
        heading = QTableWidgetItem(title.lstrip(">"))
        heading.setTextAlignment(alignment(title))
        table.setHorizontalHeaderItem(index, heading)
    return table
