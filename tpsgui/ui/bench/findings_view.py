"""A benchmark's tables and caveats, as a page of text."""

from PySide6.QtWidgets import QTextBrowser

from tpsgui.decision.decision import Decision
from tpsgui.drawing.rich_text import bullets, style_sheet, table_text
from tpsgui.drawing.theme import Theme
from tpsgui.wording.bench.caveats import caveat_texts
from tpsgui.wording.bench.details import detail_tables


def details_page(decision: Decision, theme: Theme) -> str:
    first, *others = [table_text(table, theme) for table in detail_tables(decision)] or [""]
    return first and first + bullets("Caveats", caveat_texts(decision)) + "".join(others)


class FindingsView(QTextBrowser):
    def __init__(self, name: str) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.setPlaceholderText("Figures appear as requests finish.")
        self.document().setIndentWidth(18)
        self._shown = ""

    def show_page(self, page: str, theme: Theme) -> None:
        if page == self._shown:
            return
        self._shown, scrolled = page, self.verticalScrollBar().value()
        self.document().setDefaultStyleSheet(style_sheet(theme, self.fontInfo().pointSizeF()))
        self.setHtml(page)
        self.verticalScrollBar().setValue(scrolled)
