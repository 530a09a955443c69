"""A table as pieces of a page: one for each row."""

from collections.abc import Sequence

from tpsgui.bench.analysis.table_parts import Table
from tpsgui.drawing.theme import Theme
from tpsgui.reports.bench import look
from tpsgui.reports.bench.look import StyledCell
from tpsgui.reports.bench.typesetting import (
    DOT_WIDTH,
    WIDTH,
    Piece,
    group,
    panel,
    stack,
    text,
    text_width,
    with_dot,
)

_SIZE, _HEADER_SIZE, _BELOW_SIZE = 10.5, 9.5, 8.5
_GAP, _PADDING = 16, 3.5
_NARROWEST_WORDS = 60


def _width(cell: StyledCell) -> float:
    dot = 0 if cell.lane is None else DOT_WIDTH
    return max(dot + text_width(cell.text, _SIZE, cell.strong), text_width(cell.below, _BELOW_SIZE))


def _column_widths(header: list[StyledCell], rows: list[list[StyledCell]]) -> list[float]:
    """Figures never wrap. The widest columns of words give way first, and titles before those."""
    room = WIDTH - _GAP * (len(header) - 1)
    bodies = [max((_width(row[n]) for row in rows), default=0) for n in range(len(header))]
    for split in (lambda title: [title], str.split):
        widths = [
            max(body, *(text_width(part, _HEADER_SIZE, True) for part in split(cell.text)))
            for cell, body in zip(header, bodies, strict=True)
        ]
        if sum(widths) <= room:
            return [width + (room - sum(widths)) / len(widths) for width in widths]
    wordy = sorted((n for n, cell in enumerate(header) if not cell.numeric), key=widths.__getitem__)
    left = room - sum(width for n, width in enumerate(widths) if n not in wordy)
    for done, n in enumerate(wordy):
        widths[n] = min(widths[n], max(_NARROWEST_WORDS, left / (len(wordy) - done)))
        left -= widths[n]
    return [width * min(1, room / sum(widths)) for width in widths]


def _cell(cell: StyledCell, width: float, size: float, theme: Theme) -> Piece:
    if cell.lane is not None:
        return with_dot(cell.lane, text(cell.text, size, width - DOT_WIDTH), size, theme)
    main = text(cell.text, size, width, cell.colour, cell.strong, cell.numeric)
    if not cell.below:
        return main
    return stack([main, text(cell.below, _BELOW_SIZE, width, look.MUTED, right=True)], -2)


def _row(
    cells: Sequence[StyledCell], widths: Sequence[float], theme: Theme, is_header: bool = False
) -> Piece:
    size = _HEADER_SIZE if is_header else _SIZE
    pieces = [_cell(cell, width, size, theme) for cell, width in zip(cells, widths, strict=True)]
    tallest = max(piece.height for piece in pieces)
    parts = [
        (sum(widths[:n]) + n * _GAP, _PADDING + (tallest - piece.height if is_header else 0), piece)
        for n, piece in enumerate(pieces)
    ]
    rule = panel(WIDTH, 0.6, look.MUTED if is_header else look.BORDER)
    return group([*parts, (0, tallest + 2 * _PADDING, rule)])


def table_rows(table: Table, theme: Theme) -> list[Piece]:
    titles, cells = look.styled_header(table), look.styled_rows(table)
    widths = _column_widths(titles, cells)
    header = _row(titles, widths, theme, is_header=True)
    header.keep_with_next = True
    rows = [_row(row, widths, theme) for row in cells]
    for number, row in enumerate(rows, start=1):
        row.header = header
        # No page holds fewer than three rows of a table.
        row.keep_with_next = number < len(rows) and (number < 3 or number >= len(rows) - 2)
    return [header, *rows]
