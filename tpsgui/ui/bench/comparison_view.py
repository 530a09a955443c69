"""Several saved benchmarks, compared by location."""

from PySide6.QtWidgets import QWidget

from tpsgui.drawing.theme import Theme
from tpsgui.ui.bench.findings_view import FindingsView
from tpsgui.ui.kit.layouts import STRETCH, column, row
from tpsgui.ui.kit.widgets import ElidedLabel


class ComparisonView(QWidget):
    def __init__(self, report_button: QWidget) -> None:
        super().__init__()
        self.title = ElidedLabel("heading")
        self.findings = FindingsView("Comparison")
        self.setLayout(column(row(self.title, STRETCH, report_button), self.findings, gap=12))

    def show_page(self, runs: int, page: str, theme: Theme) -> None:
        self.title.setText(f"{runs} benchmarks, by location")
        self.findings.show_page(page, theme)
