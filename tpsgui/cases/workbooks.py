"""The rows of an xlsx workbook, read as they come, with cells as the spreadsheet shows them."""

import re
import warnings
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import datetime, time
from decimal import ROUND_HALF_UP, Decimal, localcontext
from itertools import chain, islice
from pathlib import Path
from typing import Any

from tpsgui.cases import tables
from tpsgui.cases.rows import UNCALCULATED, Row, plain_name
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_COLUMNS, MAX_WORKBOOK_BYTES, MAX_WORKBOOK_CELLS, MB

_QUOTED = re.compile(r'"[^"]*"|\\.')
_DECIMALS = re.compile(r"0\.([0#]++)(?![Ee])")


def sheet_headings(path: Path) -> list[str]:
    with _sheets(path) as sheets:
        return tables.likely_headings(map(_top, sheets.values()))


def sheet_rows(path: Path, fields: Sequence[str], note: Callable[[str], None]) -> Iterator[Row]:
    """Those of the first sheet that has a known layout."""
    with _sheets(path) as sheets:
        tops = {title: _top(rows) for title, rows in sheets.items()}
        headers = {
            title: header
            for title, top in tops.items()
            if (header := tables.find_header({"": top}, fields))
        }
        if not headers:
            for cells in chain.from_iterable(tops.values()):
                tables.check_width(cells)
            raise tables.no_header(tops.values(), fields)
        title = min(headers, key=lambda each: not _has_prompts(headers[each]))
        for other in (name for name, top in tops.items() if any(top) and name != title):
            note(f'Not used: the sheet "{other}"')
        numbered = enumerate(chain(tops[title], sheets[title]), 1)
        below = islice(numbered, headers[title].row + 1, None)
        for row in tables.keyed_rows(headers[title], below, "row"):
            tables.check_width(row.value)
            yield row


def _has_prompts(header: tables.Header) -> bool:
    """Any sheet with a column of prompts goes before a sheet in another layout."""
    return any(plain_name(str(cell)) in ("prompt", "prompts") for cell in header.cells)


def _top(rows: Iterator[tables.Cells]) -> list[tables.Cells]:
    """Up to the first row that is too wide, since such rows are slow to read."""
    top = []
    for cells in islice(rows, tables.ROWS_ABOVE_A_HEADER):
        top.append(cells)
        if len(cells) > MAX_COLUMNS:
            break
    return top


@contextmanager
def _faults_named() -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and the like
            yield
    except (UserError, PermissionError):
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        raise UserError(f"It is not a sound xlsx workbook ({error}).") from error


@contextmanager
def _sheets(path: Path) -> Iterator[dict[str, Iterator[tables.Cells]]]:
    """Each sheet's rows by its name, visible sheets first."""
    from openpyxl import load_workbook

    with _faults_named():
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_WORKBOOK_BYTES:
                raise UserError(f"It unpacks to over the {MAX_WORKBOOK_BYTES // MB} MB limit.")
        results = load_workbook(path, read_only=True, data_only=True)
        formulas = load_workbook(path, read_only=True)
    with closing(results), closing(formulas):
        in_order = sorted(results.worksheets, key=lambda each: each.sheet_state != "visible")
        yield {sheet.title: _rows(sheet, formulas[sheet.title]) for sheet in in_order}


def _rows(sheet: Any, written: Any) -> Iterator[tables.Cells]:
    sheet.reset_dimensions()  # some programs record a wrong size
    written.reset_dimensions()
    pairs, count = zip(sheet.iter_rows(), written.iter_rows(), strict=True), 0
    while True:
        with _faults_named():
            if (pair := next(pairs, None)) is None:
                return
            cells = list(map(_shown, *pair))
        if (count := count + len(cells)) > MAX_WORKBOOK_CELLS:
            raise UserError(f"It is over the limit of {MAX_WORKBOOK_CELLS:,} cells.")
        while cells and cells[-1] is None:  # formatted, but empty
            cells.pop()
        yield cells


def _shown(cell: Any, written: Any) -> Any:
    if (value := cell.value) is None:
        return UNCALCULATED if written.data_type == "f" and cell.data_type == "n" else None
    if isinstance(value, str):
        from openpyxl.utils.escape import unescape

        return unescape(value).replace("\r\n", "\n")
    if isinstance(value, datetime):
        return value.date().isoformat() if value.time() == time() else value.isoformat(" ")
    if isinstance(value, time):
        return value.isoformat("seconds" if value.second else "minutes")
    if type(value) in (int, float):
        form = _QUOTED.sub("", cell.number_format)
        if "%" in form:
            decimals = max(2, form.partition(".")[2].partition("%")[0].count("0"))
            return f"{round(value * 100, decimals):.15g}%"
        if re.fullmatch("00+", form) and type(value) is int:  # a code with leading zeros
            return f"{value:0{len(form)}d}"
        if type(value) is float and (places := _DECIMALS.search(form)):
            return _rounded(value, max(2, len(places[1]))) or value
    return value


def _rounded(value: float, decimals: int) -> float:
    """As a spreadsheet does: from 15 digits, with halves going up."""
    with localcontext(rounding=ROUND_HALF_UP):
        return float(f"{Decimal(f'{value:.15g}'):.{decimals}f}")
