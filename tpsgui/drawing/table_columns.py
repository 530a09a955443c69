"""How wide a table's columns are, so that no number is split across lines."""

import functools
import re
from collections.abc import Sequence
from itertools import accumulate, zip_longest
from typing import NamedTuple

from PySide6.QtGui import QFontMetricsF

from tpsgui.drawing.fonts import CODE_SHARE, code_font, font
from tpsgui.drawing.inline_text import StyledText, cells
from tpsgui.drawing.markdown import TextBlock

# Widths are in sizes of type, and are measured at one size.
_MEASURED_PX = 40
_GAP = 0.8
_SLACK = 1.06  # type at a small size is not exactly in proportion
_LONGEST_WORD = 7
_LONGEST_FIGURE_CHARACTERS = 14
_LEAST_SIZE_SHARE, _LEAST_SIZE_PX = 0.7, 9
_DIGIT = re.compile(r"\d")


class TableShape(NamedTuple):
    size_px: int
    columns: tuple[tuple[float, float], ...]
    """The left edge and width of each. None fit if it is empty, and a row's cells then run on."""


def _width(text: str, styles: frozenset[str]) -> float:
    face = font(_MEASURED_PX, "strong" in styles)
    if styles & {"code", "math"}:
        face = code_font(round(_MEASURED_PX * CODE_SHARE))
    return _SLACK * QFontMetricsF(face).horizontalAdvance(text) / _MEASURED_PX


def _cell_widths(cell: list[StyledText]) -> tuple[float, float]:
    """The least that it can be given, and what it takes on one line."""
    whole, text = sum(_width(*span) for span in cell), "".join(text for text, _ in cell)
    if len(text) <= _LONGEST_FIGURE_CHARACTERS and _DIGIT.search(text):
        return whole, whole  # a figure stays with its unit
    least = 0.0
    for word, styles in ((word, styles) for text, styles in cell for word in text.split()):
        is_figure = word.isascii() and _DIGIT.search(word) and "/" not in word
        least = max(
            least, min(_width(word, styles), 2 * _LONGEST_WORD if is_figure else _LONGEST_WORD)
        )
    return least, whole


@functools.lru_cache(maxsize=2048)
def _row_widths(row: TextBlock) -> list[tuple[float, float]]:
    bold = {"strong"} if row.first else set()
    return [_cell_widths([(text, styles | bold) for text, styles in cell]) for cell in cells(row)]


def table_shape(rows: Sequence[TextBlock], width_px: float, prose_px: int) -> TableShape:
    """As a browser shares out the width, but in smaller type if that keeps the figures whole."""
    by_column = list(zip_longest(*map(_row_widths, rows), fillvalue=(0, 0)))
    least = [max(1, *(cell[0] for cell in column)) for column in by_column]
    most = [max(1, *(cell[1] for cell in column)) for column in by_column]
    gaps, usual_px = _GAP * (len(least) - 1), round(prose_px * CODE_SHARE)
    size_px = min(usual_px, int(width_px / (sum(least) + gaps)))
    if size_px < min(usual_px, max(_LEAST_SIZE_PX, _LEAST_SIZE_SHARE * usual_px)):
        return TableShape(usual_px, ())
    room = width_px / size_px - gaps
    if sum(most) <= room:
        widths = [each * room / sum(most) for each in most]
    else:
        share = (room - sum(least)) / (sum(most) - sum(least))
        widths = [low + share * (high - low) for low, high in zip(least, most, strict=True)]
    lefts = accumulate((width + _GAP for width in widths), initial=0.0)
    pairs = zip(lefts, widths, strict=False)
    return TableShape(size_px, tuple((round(x * size_px), round(w * size_px)) for x, w in pairs))
