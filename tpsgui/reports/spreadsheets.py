"""Cells that a spreadsheet takes as they are meant."""

import csv
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from tpsgui.text.phrases import printable

_FORMULA_STARTS = ("=", "+", "-", "@")
# Excel spills what is past 32,767 UTF-16 units into the next row.
_LONGEST_CELL_BYTES = 2 * 32_000


def fitted(text: str) -> str:
    """Short enough for a cell, and without terminal codes, since a CSV file may be printed."""
    text = "\r\n".join(map(printable, text.split("\r\n")))
    if len(units := text.encode("utf-16-le")) <= _LONGEST_CELL_BYTES:
        return text
    return units[:_LONGEST_CELL_BYTES].decode("utf-16-le", "ignore") + "… [cut short]"


def _csv_cell(value: object) -> object:
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if not isinstance(value, str):
        return value
    text = fitted(value)
    return f"'{text}" if text.lstrip().startswith(_FORMULA_STARTS) else text


def write_csv(path: Path, columns: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    # Without the BOM Excel reads the file in the local code page.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(columns)
        writer.writerows(map(_csv_cell, row) for row in rows)


def write_row(sheet: Any, number: int, row: Iterable[object], style: Any = None) -> None:
    """Never through `sheet.write`, which turns some text into formulas and links."""
    for column, value in enumerate(row):
        if isinstance(value, bool):
            sheet.write_boolean(number, column, value, style)
        elif isinstance(value, int | float):
            sheet.write_number(number, column, value, style)
        elif isinstance(value, str) and value:
            value = fitted(value)
            if value.startswith("<r>") and value.endswith("</r>"):
                value += " "  # XlsxWriter would copy it into the file as XML
            sheet.write_string(number, column, value, style)
