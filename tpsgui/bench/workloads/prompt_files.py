"""The user's own prompts, from text, CSV, JSON Lines, JSON or xlsx."""

import csv
import io
import json
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

from tpsgui.measure.timeline import Prompt
from tpsgui.race.entries import check_prompt
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MB

MAX_FILE_BYTES = 64 * MB

_LARGEST_UNPACKED_BYTES = 8 * MAX_FILE_BYTES
_ROWS_ABOVE_A_HEADER = 50
_SEPARATOR = re.compile(r"^[ \t]*-{3,}[ \t]*$", re.MULTILINE)
_NO_DELIMITER = "\x1f"
_NO_COLUMN = 'It has no column headed "prompt".'

Row = Sequence[object]

csv.field_size_limit(MAX_FILE_BYTES)  # its own limit is shorter than a long prompt


def read_prompts(path: Path) -> list[str]:
    try:
        prompts = [each.strip() for each in _read(path) if each.strip()]
        if not prompts:
            raise UserError("It holds no prompts.")
        for prompt in prompts:
            check_prompt(Prompt(prompt))
    except OSError as error:
        raise UserError(f"Cannot read the prompts in {path}: {error.strerror}.") from error
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8, or as .xlsx.") from None
    except (UserError, ValueError) as error:
        raise UserError(f"Cannot use the prompts in {path}. {error}") from None
    return prompts


def _read(path: Path) -> Iterable[str]:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UserError(f"It is over the {MAX_FILE_BYTES // MB} MB limit.")
    if not path.is_file():
        raise UserError("It is not a file.")
    suffix = path.suffix.lower()
    if suffix in (".xlsx", ".xlsm"):
        return _from_workbook(path)
    if suffix in (".xls", ".ods", ".numbers", ".doc", ".docx", ".pdf", ".rtf"):
        raise UserError("Save it as .xlsx, .csv, .jsonl or .txt.")
    text = path.read_text(encoding="utf-8-sig")
    if "\0" in text:
        raise UserError("It is not UTF-8 text. Save it as UTF-8.")
    if suffix in (".csv", ".tsv"):
        return _from_csv(text)
    if suffix in (".json", ".jsonl", ".ndjson"):
        return _from_json(text)
    return _SEPARATOR.split(text) if _SEPARATOR.search(text) else text.split("\n")


def _prompt_position(names: Iterable[object], wanted: str = "prompt") -> int | None:
    found = [at for at, name in enumerate(names) if str(name).strip().casefold() == wanted]
    if len(found) > 1:
        raise UserError(f'It has "{wanted}" twice. Rename one.')
    return found[0] if found else None


def _header(rows: Iterable[Row]) -> tuple[int, int, int] | None:
    """Its width, row and prompt column. "Prompts" may be a title, so "prompt" goes first."""
    top: list[Row] = []
    with suppress(csv.Error):  # the wrong delimiter, or a fault that reading it all will name
        top.extend(islice(rows, _ROWS_ABOVE_A_HEADER))
    for wanted in ("prompt", "prompts"):
        for number, row in enumerate(top):
            if (column := _prompt_position(row, wanted)) is not None:
                return len(row), number, column
    return None


def _from_csv(text: str) -> Iterator[str]:
    # Under a header of one column, commas and semicolons belong to the prompts.
    headers = {
        delimiter: header
        for delimiter in (_NO_DELIMITER, ",", ";", "\t", "|")
        if (header := _header(csv.reader(io.StringIO(text), delimiter=delimiter)))
    }
    if not headers:
        raise UserError(_NO_COLUMN)
    delimiter = max(headers, key=lambda each: (headers[each][1], headers[each][0]))
    width, header_row, column = headers[delimiter]
    rows = csv.reader(io.StringIO(text), delimiter=delimiter, strict=True, skipinitialspace=True)
    try:
        for row in islice(rows, header_row + 1, None):
            if any(cell.strip() for cell in row[width:]):
                raise UserError(
                    f"Line {rows.line_num} has more cells than the header. "
                    f'Put a prompt that holds "{delimiter}" in double quotes.'
                )
            if row[column:] and _prompt_position([row[column]]) is None:  # a repeated header
                yield row[column]
    except csv.Error as error:
        raise UserError(f"The quotes are wrong near line {rows.line_num}: {error}.") from None


def _from_json(text: str) -> Iterator[str]:
    decoder, blank, at = json.JSONDecoder(), re.compile(r"\s*"), 0
    while (start := blank.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        try:
            value, at = decoder.raw_decode(text, start)
        except (json.JSONDecodeError, RecursionError) as error:
            raise UserError(f"It is not valid JSON: {error}.") from None
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, dict) and (position := _prompt_position(item)) is not None:
                item = list(item.values())[position]
            if not isinstance(item, str):
                line = text.count("\n", 0, start) + 1
                raise UserError(f'The value at line {line} has no "prompt" that is text.')
            yield item


def _from_workbook(path: Path) -> list[str]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > _LARGEST_UNPACKED_BYTES:
                raise UserError(f"It unpacks to over the {_LARGEST_UNPACKED_BYTES // MB} MB limit.")
        with warnings.catch_warnings(action="ignore"):  # about styles and the like
            return _from_first_fitting_sheet(path)
    except (UserError, PermissionError):
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        raise UserError(f"It is not a sound xlsx workbook ({error}).") from error


def _from_first_fitting_sheet(path: Path) -> list[str]:
    from openpyxl import load_workbook
    from openpyxl.utils.escape import unescape

    with closing(load_workbook(path, read_only=True, data_only=True)) as workbook:
        for sheet in sorted(workbook.worksheets, key=lambda each: each.sheet_state != "visible"):
            sheet.reset_dimensions()  # some programs record a wrong size
            if header := _header(sheet.iter_rows(values_only=True)):
                _, row, column = header
                cells = sheet.iter_rows(row + 2, None, column + 1, column + 1, values_only=True)
                texts = [unescape(str(cell)) for (cell,) in cells if cell is not None]
                return [text.replace("\r\n", "\n") for text in texts]
    raise UserError(_NO_COLUMN)
