"""A report as A4 pages, set by Qt's text layout. It needs no display."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QRectF, QSizeF, Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QFont,
    QImage,
    QPageSize,
    QPainter,
    QPdfWriter,
    QTextBlock,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextTable,
    QTextTableCell,
)

from tpsgui.drawing.charts.paint import draw_chart
from tpsgui.drawing.fonts import font
from tpsgui.drawing.rich_text import (
    bullets,
    coloured,
    escaped,
    lane_text,
    paragraph,
    style_sheet,
    table_text,
)
from tpsgui.drawing.theme import WARNING_TINT, Theme
from tpsgui.reports.bench.document import Answers, Block, Bullets, Document, Plots, document_of
from tpsgui.reports.bench.inputs import BenchReport
from tpsgui.reports.headless import application
from tpsgui.text.phrases import printable, shortened
from tpsgui.wording.bench.page import DecisionPage
from tpsgui.wording.chart import Chart
from tpsgui.wording.table import Table

# In 96ths of an inch. Type is laid out at a finer grain, since sizes round to whole dots.
_DOTS = 4
_PAGE = QSizeF(794, 1123)
_BODY = QRectF(52, 56, 690, 1003)
_CHART = QSizeF(334, 200)
_ROOM_AFTER_A_HEADING = 70
_ANSWERS_ACROSS = 3
_NEW_PAGE = QTextFormat.PageBreakFlag.PageBreak_AlwaysBefore


class _Setter:
    """Writes rich text. Each chart is a blank picture in it, which is drawn over as lines."""

    def __init__(self, theme: Theme) -> None:
        self._theme, self.charts = theme, list[Chart]()

    def _grid(self, cells: Sequence[str], across: int, style: str = "") -> str:
        rows = (cells[start : start + across] for start in range(0, len(cells), across))
        opening = f'<td width="{100 // across}%" style="{style}">'
        table = '<table width="100%" cellspacing="4" style="margin-top: 8px"><tr>'
        return "".join(
            f"{table}{opening}{f'</td>{opening}'.join(row)}</td></tr></table>" for row in rows
        )

    def _chart(self, chart: Chart) -> str:
        self.charts.append(chart)
        title = coloured(escaped(chart.title), self._theme.text)
        size = f'width="{_CHART.width()}" height="{_CHART.height()}"'
        note = f'<span class="note">{escaped(chart.note)}</span>'
        return f'<p>{title}<br>{note}</p><p><img src="blank" {size}></p>'

    def _answers(self, answers: Answers) -> Iterator[str]:
        yield paragraph(answers.title, "heading") + paragraph(answers.prompt, "note")
        yield paragraph(answers.expected and f"Expected: {answers.expected}")
        cards = [
            f"<p>{lane_text(lane, escaped(name), self._theme)}</p>{paragraph(said)}"
            for lane, name, said in answers.replies
        ]
        across = 2 if len(cards) == 4 else min(len(cards), _ANSWERS_ACROSS)
        yield self._grid(cards, across, f"background: {self._theme.page}; padding: 8px")

    def _block(self, block: Block) -> str:
        match block:
            case str():
                return paragraph(block)
            case Bullets():
                return bullets(block.title, block.items)
            case Table():
                return table_text(block, self._theme)
            case Plots():
                return self._grid([*map(self._chart, block.charts)], 2, "padding-right: 4px")
            case Answers():
                return "".join(self._answers(block))

    def _front(self, page: DecisionPage) -> Iterator[str]:
        theme, (before, name, after) = self._theme, map(escaped, page.advice.headline_parts)
        mark = page.mark and coloured(escaped(page.mark), theme.warning) + "<br>"
        yield f'<p class="note" style="margin-top: 14px">{mark}{escaped(page.context)}</p>'
        name = coloured(name, theme.text if page.leader is None else theme.lane(page.leader))
        yield f'<p class="title">{before}{name}{after}</p>'
        yield paragraph(page.advice.summary, "lead")
        if page.vendors.rows:
            yield table_text(page.vendors, theme, titled=False)
        if page.panels:
            yield self._block(Plots(page.panels))
        yield paragraph(page.basis, "note")
        yield from (bullets(title, items) for title, items in page.notes.items())

    def text(self, document: Document) -> Iterator[str]:
        yield f"<p>{coloured(escaped(document.title), self._theme.text)}</p>"
        yield paragraph(document.byline, "note")
        if document.front:
            yield from self._front(document.front)
        for section in document.sections:
            starts_page = document.front and section is document.sections[0]
            style = "page-break-before: always; margin-top: 0" if starts_page else ""
            yield f'<p class="section" style="{style}">{escaped(section.title)}</p>'
            yield from map(self._block, section.blocks)


def _blocks(text: QTextDocument) -> Iterator[QTextBlock]:
    block = text.begin()
    while block.isValid():
        yield block
        block = block.next()


def _is_heading(block: QTextBlock) -> bool:
    cursor = QTextCursor(block)
    cursor.movePosition(QTextCursor.MoveOperation.NextCharacter)
    is_bold = cursor.charFormat().fontWeight() == QFont.Weight.DemiBold
    return is_bold and cursor.currentTable() is None


def _keep_together(text: QTextDocument) -> None:
    """Moves to the next page what a page break would tear. Qt has no such rules of its own."""
    layout, page_height = text.documentLayout(), text.pageSize().height()

    def is_torn(top: float, bottom: float) -> bool:
        return top // page_height < bottom // page_height and bottom - top < page_height / 2

    for block in _blocks(text):
        cursor, top = QTextCursor(block), layout.blockBoundingRect(block).top()
        if _is_heading(block):
            following = block.next()
            while following.isValid() and _is_heading(following):
                following = following.next()
            bottoms = [layout.blockBoundingRect(following).top() + _ROOM_AFTER_A_HEADING * _DOTS]
            if table := QTextCursor(following).currentTable():
                bottoms.append(layout.frameBoundingRect(table).bottom())
            if any(is_torn(top, bottom) for bottom in bottoms):
                style = block.blockFormat()
                style.setPageBreakPolicy(_NEW_PAGE)
                style.setTopMargin(0)
                cursor.setBlockFormat(style)
        elif (
            (cards := cursor.currentTable())
            and cards.rows() == 1
            and cards.firstPosition() == block.position()
            and is_torn(top, layout.frameBoundingRect(cards).bottom())
        ):
            cards_style = cards.format()
            cards_style.setPageBreakPolicy(_NEW_PAGE)
            cards.setFormat(cards_style)
        elif (
            (table := cursor.currentTable())
            and (row := table.cellAt(cursor).row()) > 1
            and table.cellAt(row, 0).firstPosition() == block.position()
        ):
            ends = (cell.lastCursorPosition().block() for cell in _cells(table, row))
            if is_torn(top, max(layout.blockBoundingRect(end).bottom() for end in ends)):
                # A page break inside a cell leaves a blank page, so the row above fills this one.
                for cell in _cells(table, row - 1):
                    padded = cell.format().toTableCellFormat()
                    padded.setBottomPadding(-top % page_height / _DOTS)
                    cell.setFormat(padded)


def _cells(table: QTextTable, row: int) -> list[QTextTableCell]:
    return [table.cellAt(row, column) for column in range(table.columns())]


def _laid_out(html: str, theme: Theme, writer: QPdfWriter) -> QTextDocument:
    text, typeface = QTextDocument(documentMargin=0, indentWidth=14), QFont(font(12))
    typeface.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    text.setDefaultFont(typeface)
    text.setDefaultStyleSheet(style_sheet(theme, 8))
    blank = QImage(1, 1, QImage.Format.Format_RGB32)
    blank.fill(QColor(theme.card))
    text.addResource(QTextDocument.ResourceType.ImageResource, QUrl("blank"), blank)
    text.documentLayout().setPaintDevice(writer)
    text.setPageSize(_BODY.size() * _DOTS)
    text.setHtml(html)
    _keep_together(text)
    text.markContentsDirty(0, text.characterCount())  # after a partial layout, Qt skips some blocks
    return text


def _draw_margins(painter: QPainter, document: Document, theme: Theme, page: str) -> None:
    painter.setFont(font(10, strong=True))
    if document.simulated_mark:
        band = QRectF(_BODY.left(), 24, _BODY.width(), 20)
        painter.fillRect(band, QColor(WARNING_TINT))
        painter.setPen(QColor(theme.warning))
        painter.drawText(band, Qt.AlignmentFlag.AlignCenter, document.simulated_mark)
    foot = QRectF(_BODY.left(), _PAGE.height() - 44, _BODY.width(), 20)
    painter.setFont(font(9))
    painter.setPen(QColor(theme.muted))
    painter.drawText(foot, Qt.AlignmentFlag.AlignLeft, printable(shortened(document.title, 90)))
    painter.drawText(foot, Qt.AlignmentFlag.AlignRight, page)


def write_document(document: Document, theme: Theme, path: Path) -> None:
    application()
    buffer = QBuffer()  # writing to a file, Qt would keep quiet about a full disk
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer, setter = QPdfWriter(buffer), _Setter(theme)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF())
    writer.setResolution(96 * _DOTS)
    writer.setTitle(document.title)
    writer.setCreator("tpsgui")
    text = _laid_out("".join(setter.text(document)), theme, writer)
    pictures = (block for block in _blocks(text) if block.text() == "\ufffc" and _has_image(block))
    places = [text.documentLayout().blockBoundingRect(each).topLeft() / _DOTS for each in pictures]
    with QPainter(writer) as painter:
        painter.scale(_DOTS, _DOTS)
        for number in range(text.pageCount()):
            if number:
                writer.newPage()
            _draw_margins(painter, document, theme, f"Page {number + 1} of {text.pageCount()}")
            top, size = number * _BODY.height(), text.pageSize()
            painter.save()
            painter.translate(_BODY.left(), _BODY.top() - top)
            painter.save()
            painter.scale(1 / _DOTS, 1 / _DOTS)
            text.drawContents(painter, QRectF(0, top * _DOTS, size.width(), size.height()))
            painter.restore()
            for place, chart in zip(places, setter.charts, strict=True):
                if top <= place.y() < top + _BODY.height():
                    draw_chart(painter, QRectF(place, _CHART), chart, theme, 9)
            painter.restore()
    path.write_bytes(buffer.data().data())


def _has_image(block: QTextBlock) -> bool:
    return block.begin().fragment().charFormat().isImageFormat()


def write(report: BenchReport, path: Path) -> None:
    write_document(document_of(report), report.theme, path)
