"""The rows of a CSV file or workbook, each as an object keyed by its column's heading."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path
from typing import Any

from tpsgui.cases.layouts import Row, UnknownLayout, heading_sets, plain_name
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_PROMPT_FILE_BYTES, MB

_LARGEST_UNPACKED_BYTES = 8 * MAX_PROMPT_FILE_BYTES
_ROWS_ABOVE_A_HEADER = 50
_NO_DELIMITER = "\x1f"
# Under a header of one column, commas and semicolons belong to the prompts.
_DELIMITERS = (_NO_DELIMITER, ",", ";", "\t", "|")
UNCALCULATED = "#UNCALCULATED!"
"""In place of a formula that was saved without its result."""

Cells = Sequence[Any]

csv.field_size_limit(MAX_PROMPT_FILE_BYTES)  # its own limit is shorter than a long prompt


def _top(rows: Iterable[Cells]) -> list[Cells]:
    top: list[Cells] = []
    with suppress(csv.Error):  # the wrong delimiter, or a fault that reading it all will name
        top.extend(islice(rows, _ROWS_ABOVE_A_HEADER))
    return top


def _texts(cells: Cells) -> list[str]:
    return ["" if cell is None else str(cell).strip() for cell in cells]


def _header_row(top: list[Cells], headings: set[str]) -> int | None:
    names = ({plain_name(text) for text in _texts(cells)} for cells in top)
    return next((number for number, each in enumerate(names) if headings <= each), None)


def _likely_headings(tops: Iterable[list[Cells]]) -> list[str]:
    """The first of the fullest rows. Titles above a header fill fewer cells."""
    rows = [list(filter(None, _texts(cells))) for top in tops for cells in top[:10]]
    short = [row for row in rows if all(len(text) <= 60 for text in row)]
    return max(short, key=len, default=[])


def _keyed(header: Cells, numbered: Iterable[tuple[int, Cells]], unit: str) -> Iterator[Row]:
    names = [text or f"column {at}" for at, text in enumerate(_texts(header), 1)]
    plain_header = [plain_name(text) for text in _texts(header)]
    for number, cells in numbered:
        texts = _texts(cells)
        is_header = all(plain_name(a) == b for a, b in zip(texts, plain_header, strict=False) if a)
        if not any(texts) or (
            is_header and texts[: len(names)].count("") == plain_header.count("")
        ):
            continue
        fields: dict[str, Any] = {}
        for at, cell in enumerate(cells):
            name = names[at] if at < len(names) else f"column {at + 1}"
            # A space keeps a repeated heading apart, for the layout to refuse if it needs it.
            fields[f"{name} " if name in fields else name] = cell
        yield Row(f"{unit} {number}", dict.fromkeys(names) | fields, in_table=True)


def _reader(text: str, delimiter: str, strict: bool = False) -> Any:
    return csv.reader(io.StringIO(text), delimiter=delimiter, strict=strict, skipinitialspace=True)


def has_header(text: str, field: str) -> bool:
    """Whether a text file is a table, as spreadsheets save "Text (tab delimited)"."""
    lines = text[:10_000].split("\n")[:10]
    # Prose has commas too, so only a first line of single words counts as such a header.
    rows = [re.split("[,;]", lines[0])] if re.fullmatch(r'[\w"]+([,;][\w"]+)+', lines[0]) else []
    rows += (line.split("\t") for line in lines if "\t" in line)
    top: list[Cells] = [[cell.strip('"') for cell in row] for row in rows]
    return any(_header_row(top, headings) is not None for headings in heading_sets(field))


def csv_headings(text: str) -> list[str]:
    return _likely_headings(_top(_reader(text, delimiter)) for delimiter in _DELIMITERS)


def csv_rows(text: str, field: str) -> Iterator[Row]:
    tops = {delimiter: _top(_reader(text, delimiter)) for delimiter in _DELIMITERS}
    for headings in heading_sets(field):
        numbers = {delimiter: _header_row(top, headings) for delimiter, top in tops.items()}
        if found := {each: number for each, number in numbers.items() if number is not None}:
            delimiter = max(found, key=lambda each: (found[each], len(tops[each][found[each]])))
            header = tops[delimiter][found[delimiter]]
            return _keyed(
                header, _csv_cells(text, delimiter, found[delimiter], len(header)), "line"
            )
    raise UnknownLayout(f'It has no column headed "{field or "prompt"}".', csv_headings(text))


def _csv_cells(
    text: str, delimiter: str, header_row: int, width: int
) -> Iterator[tuple[int, Cells]]:
    rows = _reader(text, delimiter, strict=True)
    try:
        for cells in islice(rows, header_row + 1, None):
            if any(cell.strip() for cell in cells[width:]):
                raise UserError(
                    f"Line {rows.line_num} has more cells than the header. "
                    f'Put a prompt that holds "{delimiter}" in double quotes.'
                )
            yield rows.line_num, cells
    except csv.Error as error:
        raise UserError(f"The quotes are wrong near line {rows.line_num}: {error}.") from None


def read_sheets(path: Path) -> dict[str, list[Cells]]:
    """Each sheet's cells by its name, visible sheets first."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > _LARGEST_UNPACKED_BYTES:
                raise UserError(f"It unpacks to over the {_LARGEST_UNPACKED_BYTES // MB} MB limit.")
        with warnings.catch_warnings(action="ignore"):  # about styles and the like
            return _sheets(path)
    except (UserError, PermissionError):
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        raise UserError(f"It is not a sound xlsx workbook ({error}).") from error


def _sheets(path: Path) -> dict[str, list[Cells]]:
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    def value(cell: Any, written: Any) -> Any:
        if cell.value is None and written.data_type == "f" and cell.data_type == "n":
            return UNCALCULATED
        is_text = isinstance(cell.value, str)
        return unescape(cell.value).replace("\r\n", "\n") if is_text else cell.value

    sheets: dict[str, list[Cells]] = {}
    with (
        closing(load_workbook(path, read_only=True, data_only=True)) as results,
        closing(load_workbook(path, read_only=True)) as formulas,
    ):
        for sheet in sorted(results.worksheets, key=lambda each: each.sheet_state != "visible"):
            written = formulas[sheet.title]
            sheet.reset_dimensions()  # some programs record a wrong size
            written.reset_dimensions()
            rows = zip(sheet.iter_rows(), written.iter_rows(), strict=True)
            sheets[sheet.title] = [list(map(value, *pair)) for pair in rows]
    return sheets


def sheet_headings(sheets: dict[str, list[Cells]]) -> list[str]:
    return _likely_headings(sheets.values())


def sheet_rows(sheets: dict[str, list[Cells]], field: str) -> tuple[str, Iterator[Row]]:
    """The name and the rows of the first sheet that has a known layout."""
    wanted = heading_sets(field)
    # Any sheet with a column of prompts goes before a sheet in another layout.
    for group in (wanted[:2], wanted[2:]):
        for title, cells in sheets.items():
            for headings in group:
                if (number := _header_row(_top(cells), headings)) is not None:
                    below = islice(enumerate(cells, 1), number + 1, None)
                    return title, _keyed(cells[number], below, "row")
    raise UnknownLayout(f'It has no column headed "{field or "prompt"}".', sheet_headings(sheets))
