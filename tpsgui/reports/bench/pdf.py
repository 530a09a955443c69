"""The report as A4 pages. It needs no display."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QRectF
from PySide6.QtGui import QPageSize, QPainter, QPdfWriter

from tpsgui.bench.analysis.table_parts import Table
from tpsgui.drawing.charts.paint import draw_chart
from tpsgui.drawing.theme import Theme
from tpsgui.reports.bench import look
from tpsgui.reports.bench.decision_layout import paper_pieces
from tpsgui.reports.bench.document import (
    Answers,
    Block,
    Bullets,
    Document,
    Paragraph,
    Plots,
    document_of,
)
from tpsgui.reports.bench.inputs import Run
from tpsgui.reports.bench.pdf_tables import table_rows
from tpsgui.reports.bench.typesetting import (
    DOT_WIDTH,
    WIDTH,
    Piece,
    group,
    paginate,
    panel,
    place,
    stack,
    text,
    text_width,
    with_dot,
)
from tpsgui.reports.headless import application
from tpsgui.text.phrases import shortened
from tpsgui.wording.chart import Chart

_PAGE_WIDTH, _PAGE_HEIGHT = 794, 1123
_LEFT, _TOP, _BOTTOM = (_PAGE_WIDTH - WIDTH) / 2, 56, 64
_BODY, _NOTE = 11, 9
_CHART_WIDTH, _CHART_HEIGHT = 340, 200
_GUTTER = 10
_ANSWERS_ACROSS = 3


def _heading(title: str, size: float = 12.5, space_above: float = 18) -> Piece:
    piece = group([(0, 0, text(title, size, strong=True))], padding_below=2)
    return replace(piece, space_above=space_above, keep_with_next=True)


def _bullet(item: str, size: float, width: float = WIDTH) -> Piece:
    return group([(2, 0, text("•", size)), (14, 0, text(item, size, width - 14))])


def _legend(names: dict[int, str], theme: Theme) -> Piece:
    parts, x, y, below = [], 0.0, 0.0, 0.0
    for lane, name in names.items():
        width = min(WIDTH - DOT_WIDTH, text_width(name, 10))
        if x and x + DOT_WIDTH + width > WIDTH:
            x, y = 0, below
        entry = with_dot(lane, text(name, 10, width), 10, theme)
        parts.append((x, y, entry))
        x, below = x + DOT_WIDTH + width + 16, max(below, y + entry.height)
    return group(parts, padding_below=2)


def _chart(chart: Chart, theme: Theme) -> Piece:
    def draw(painter: QPainter) -> None:
        draw_chart(painter, QRectF(0, 0, _CHART_WIDTH, _CHART_HEIGHT), chart, theme, 9)

    title = text(chart.title, _BODY, _CHART_WIDTH, strong=True)
    note = text(chart.note, _NOTE, _CHART_WIDTH - 16, look.MUTED)
    return stack([title, Piece(_CHART_HEIGHT, draw), note], 3)


def _plots(plots: Plots, theme: Theme) -> Iterator[Piece]:
    legend = _legend(plots.names, theme)
    yield replace(legend, space_above=10, keep_with_next=True)
    for start in range(0, len(plots.charts), 2):
        pair = enumerate(plots.charts[start : start + 2])
        row = group([(n * (_CHART_WIDTH + _GUTTER), 0, _chart(chart, theme)) for n, chart in pair])
        yield replace(row, space_above=10, header=legend)


def _answers(answers: Answers, theme: Theme) -> Iterator[Piece]:
    yield _heading(answers.title, _BODY, 12)
    yield replace(text(answers.prompt, 10, colour=look.MUTED), keep_with_next=True)
    if answers.expected:
        yield replace(text(f"Expected: {answers.expected}", 10), keep_with_next=True)
    count = len(answers.replies)
    across = min(count, _ANSWERS_ACROSS + (count % 4 == 0))
    width = (WIDTH + _GUTTER) / across - _GUTTER
    for start in range(0, count, across):
        cards = [
            stack(
                [
                    with_dot(lane, text(name, 10, width - 20 - DOT_WIDTH, strong=True), 10, theme),
                    text(said, 9.5, width - 20),
                ],
                4,
            )
            for lane, name, said in answers.replies[start : start + across]
        ]
        back = panel(width, max(card.height for card in cards) + 20, look.PAGE, 5)
        parts: list[tuple[float, float, Piece]] = []
        for n, card in enumerate(cards):
            parts += [(n * (width + _GUTTER), 0, back), (n * (width + _GUTTER) + 10, 10, card)]
        yield replace(group(parts), space_above=8)


def _table(table: Table, theme: Theme) -> Iterator[Piece]:
    if table.title:
        yield _heading(table.title, space_above=14)
    rows = table_rows(table, theme)
    rows[-1].keep_with_next = bool(table.note)
    yield from rows
    if table.note:
        yield replace(text(table.note, _NOTE, colour=look.MUTED), space_above=6)


def _block(block: Block, theme: Theme) -> Iterator[Piece]:
    match block:
        case Paragraph():
            yield replace(text(block.text, _BODY), space_above=4)
        case Bullets():
            yield _heading(block.title)
            for item in block.items:
                yield replace(_bullet(item, 10.5), space_above=2)
        case Table():
            yield from _table(block, theme)
        case Plots():
            yield from _plots(block, theme)
        case Answers():
            yield from _answers(block, theme)


def _pieces(document: Document, theme: Theme) -> Iterator[Piece]:
    byline = text(document.byline, 10, colour=look.MUTED)
    top = group([(0, 0, stack([text(document.title, 15, strong=True), byline]))], padding_below=12)
    yield top
    front = replace(document.front, disagreements=None)  # paper has nothing to click
    yield from paper_pieces(front, theme, WIDTH, _PAGE_HEIGHT - _TOP - _BOTTOM - top.height)
    for section in document.sections:
        yield replace(_heading(section.title, 17, 28), starts_page=section is document.sections[0])
        for block in section.blocks:
            yield from _block(block, theme)


def _margins(painter: QPainter, document: Document, page: str) -> None:
    if mark := document.simulated_mark:
        place(painter, panel(WIDTH, 20, look.WARNING_TINT, 4), _LEFT, 24)
        left = (_PAGE_WIDTH - text_width(mark, 9.5, strong=True)) / 2
        place(painter, text(mark, 9.5, colour=look.WARNING, strong=True), left, 27)
    y = _PAGE_HEIGHT - 44
    place(painter, text(shortened(document.title, 90), _NOTE, colour=look.MUTED), _LEFT, y)
    place(painter, text(page, _NOTE, colour=look.MUTED, right=True), _LEFT, y)


def write(runs: Sequence[Run], path: Path) -> None:
    application()
    document = document_of(runs)
    pages = paginate(list(_pieces(document, runs[0].theme)), _PAGE_HEIGHT - _TOP - _BOTTOM)
    buffer = QBuffer()  # writing to a file, Qt would keep quiet about a full disk
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF())
    writer.setResolution(96)
    writer.setTitle(document.title)
    writer.setCreator("tpsgui")
    with QPainter(writer) as painter:
        for number, page in enumerate(pages, start=1):
            if number > 1:
                writer.newPage()
            _margins(painter, document, f"Page {number} of {len(pages)}")
            for y, piece in page:
                place(painter, piece, _LEFT, _TOP + y)
    path.write_bytes(buffer.data().data())
