"""Where the PDF's pages break."""

import pytest
from PySide6.QtCore import QBuffer
from PySide6.QtGui import QPdfWriter, QTextCursor

from tpsgui.drawing.rich_text import paragraph, table_text
from tpsgui.drawing.theme import LIGHT
from tpsgui.reports.bench import pdf
from tpsgui.reports.bench.document import Plots
from tpsgui.wording.chart import Chart
from tpsgui.wording.table import Heading, Table, TableCell


def pages_of(lines_above, html):
    """For each block after the filler, its row in a table and the pages that it is on."""
    writer = QPdfWriter(buffer := QBuffer())
    writer.setResolution(96 * pdf._DOTS)
    text = pdf._laid_out(paragraph("filler") * lines_above + html, LIGHT, writer)
    height, found = text.pageSize().height(), []
    for block in pdf._blocks(text):
        if block.text() not in ("", "filler"):
            box, cursor = text.documentLayout().blockBoundingRect(block), QTextCursor(block)
            row = table.cellAt(cursor).row() if (table := cursor.currentTable()) else None
            found.append((row, {box.top() // height, (box.bottom() - 1) // height}))
    del text, writer, buffer
    return found


def table(rows):
    cells = [[TableCell("Vendor"), TableCell("word " * 70, note="range")]] * rows
    return table_text(Table("key", "Title", [Heading("Name"), Heading("Words")], cells), LIGHT)


@pytest.mark.parametrize("lines_above", range(40, 58, 2))
def test_a_heading_stays_with_its_charts_or_its_short_table(qapp, lines_above):
    charts = pdf._Setter(LIGHT)._block(Plots([Chart("key", "Chart")]))
    for content in (charts, table(4)):
        found = pages_of(lines_above, paragraph("Section", "section") + content)
        assert len(set().union(*(pages for _, pages in found))) == 1


@pytest.mark.parametrize("lines_above", range(4))
def test_no_row_of_a_long_table_is_torn(qapp, lines_above):
    found = pages_of(lines_above, table(30))
    assert set().union(*(pages for _, pages in found)) == {0, 1, 2}
    for row in range(1, 31):
        assert len(set().union(*(pages for at, pages in found if at == row))) == 1
