"""The decision page in the window."""

from dataclasses import replace

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QAction, QResizeEvent
from PySide6.QtWidgets import QApplication, QLabel, QScrollArea, QSizePolicy

from tpsgui.drawing.rich_text import bullets, coloured, escaped
from tpsgui.drawing.theme import DARK, Theme
from tpsgui.ui.bench.vendor_table import VendorTable
from tpsgui.ui.kit.charts import ChartPanel
from tpsgui.ui.kit.layouts import STRETCH, Card, boxed, column, row
from tpsgui.ui.kit.widgets import ElidedLabel, button, label, show_message
from tpsgui.wording.bench.page import DecisionPage
from tpsgui.wording.table import Link, Table

_LEAST_PANEL_PX, _MOST_PANEL_PX = 200, 400


def _rich_label(role: str = "") -> QLabel:
    result = label(role=role, wrap=True)
    result.setTextFormat(Qt.TextFormat.RichText)
    return result


class DecisionView(QScrollArea):
    """The headline, the vendors and the charts fill the view. The reasons are below them."""

    requests_wanted = Signal(Link)

    def __init__(self) -> None:
        super().__init__(widgetResizable=True)
        self.setAccessibleName("Summary")
        self.page: DecisionPage | None = None
        self._theme = DARK
        self._context, self._mark = ElidedLabel("muted"), label(role="mark")
        self._headline, self._summary = _rich_label("headline"), label(role="lead", wrap=True)
        self.table = VendorTable(Table("", "", [], []), DARK)
        self.panels = [ChartPanel(DARK), ChartPanel(DARK)]
        self._wells = [Card(column(panel), "well") for panel in self.panels]
        self._charts = boxed(row(*self._wells, gap=10))
        for well in self._wells:
            well.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self._basis, self._notes = label(role="muted", wrap=True), _rich_label()
        self.disagreements = button("", self._open_disagreements, "link")
        top = row(self._context, self._mark)
        top.setStretch(0, 1)
        self.review_button = button("Review answers…", role="primary")
        self.judge_button = button("Ask a judge…")
        self._offer = boxed(row(self.review_button, self.judge_button, STRETCH))
        self._offer.setContentsMargins(0, 4, 0, 2)
        self._offer.hide()
        self._glance = column(top, self._headline, self._summary, self._offer, self.table, gap=4)
        self._glance.insertSpacing(4, 4)
        below = (self._basis, self._notes, row(self.disagreements, STRETCH), STRETCH)
        sheet = boxed(column(self._glance, self._charts, *below, gap=10))
        sheet.setContentsMargins(0, 0, 6, 0)
        self.setWidget(sheet)
        sheet.setAutoFillBackground(False)  # which `setWidget` turns on
        copy = QAction("Copy as text", self)
        copy.triggered.connect(
            lambda: QApplication.clipboard().setText(self.accessibleDescription())
        )
        self.addAction(copy)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)

    def show_page(self, page: DecisionPage, theme: Theme) -> None:
        if self.page is None or (page.vendors, theme) != (self.page.vendors, self._theme):
            self._show_table(page.vendors, theme)
        self.page, self._theme = page, theme
        self.setAccessibleDescription(page.text)
        self._context.setText(page.context)
        self._mark.setText(page.mark)
        before, name, after = map(escaped, page.advice.headline_parts)
        colour = theme.text if page.leader is None else theme.lane(page.leader)
        self._headline.setText(before + coloured(name, colour) + after)
        show_message(self._summary, page.advice.summary, "lead")
        for index, (panel, well) in enumerate(zip(self.panels, self._wells, strict=True)):
            well.setVisible(index < len(page.panels))
            if index < len(page.panels):
                panel.show_chart(page.panels[index], replace(theme, card=theme.page))
        self._charts.setVisible(bool(page.panels))
        self._basis.setText(page.basis)
        style = ".heading { font-weight: 600 } p, ul { margin: 4px 0; -qt-list-indent: 0 }"
        style += " ul { margin-left: 14px } li { margin-bottom: 3px }"
        notes = "".join(bullets(title, items) for title, items in page.notes.items())
        self._notes.setText(f"<style>{style}</style>{notes}")
        self.disagreements.setVisible(page.disagreements is not None)
        if page.disagreements:
            self.disagreements.setText(f"See the {page.disagreements.title}")
        self._fit_charts()

    def offer_votes(self, is_possible: bool) -> None:
        self._offer.setVisible(is_possible and bool(self.page and self.page.awaits_votes))
        self._fit_charts()

    def _show_table(self, table: Table, theme: Theme) -> None:
        old, self.table = self.table, VendorTable(table, theme)
        self._glance.replaceWidget(old, self.table)
        old.hide()
        old.deleteLater()
        self.table.setVisible(bool(table.rows))
        self.table.link_chosen.connect(self.requests_wanted)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_charts()

    def _fit_charts(self) -> None:
        used_px = self._glance.heightForWidth(self.viewport().width() - 6) + 12
        spare_px = self.viewport().height() - used_px
        self._charts.setFixedHeight(min(_MOST_PANEL_PX, max(_LEAST_PANEL_PX, spare_px)))

    def _open_disagreements(self) -> None:
        if self.page and self.page.disagreements:
            self.requests_wanted.emit(self.page.disagreements)
