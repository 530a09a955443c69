"""Finding a table's header, and the rows of a CSV file as objects keyed by their headings."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from tpsgui.cases.layouts import heading_sets
from tpsgui.cases.rows import Row, UnknownLayout, plain_name
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_COLUMNS, MAX_ROW_BYTES

ROWS_ABOVE_A_HEADER = 50
_NO_DELIMITER = "\x1f"
# Under a header of one column, commas and semicolons belong to the prompts.
_DELIMITERS = (_NO_DELIMITER, ",", ";", "\t", "|")
_LIKE_DATA = re.compile(r"[\d.,]+|.{61,}|.*\w \w.*[.?!]", re.DOTALL)

Cells = Sequence[Any]

csv.field_size_limit(MAX_ROW_BYTES)  # its own limit is shorter than a long prompt


class Header(NamedTuple):
    row: int
    """From 0."""
    delimiter: str
    cells: Cells


def _texts(cells: Cells) -> list[str]:
    return ["" if cell is None else str(cell).strip() for cell in cells]


def _filled(cells: Cells) -> list[str]:
    return list(filter(None, _texts(cells)))


def find_header(tops: Mapping[str, list[Cells]], fields: Sequence[str]) -> Header | None:
    """The first row that has a known heading and is no title. `tops` are by delimiter."""
    wanted = heading_sets(fields)
    found = [
        Header(index, delimiter, cells)
        for delimiter, top in tops.items()
        for index, cells in enumerate(top)
        if (names := set(map(plain_name, _texts(cells))))
        and any(headings <= names for headings in wanted)
        and not _is_among_data(top, index)
    ]
    found.sort(key=lambda header: (header.row, -len(header.cells)))
    if found and len(_filled(found[0].cells)) == 1:
        for later in found[1:]:
            if later.row > found[0].row and _is_title(found[0], later, tops[later.delimiter]):
                return later
    return found[0] if found else None


def _is_among_data(top: list[Cells], index: int) -> bool:
    """Any cell may hold the word "prompt", but a header does not continue the rows above it."""
    cells = _filled(top[index])
    above = next(filter(None, map(_filled, reversed(top[:index]))), [])
    return len(above) >= len(cells) > 1 and any(map(_LIKE_DATA.fullmatch, cells))


def _is_title(first: Header, later: Header, top: list[Cells]) -> bool:
    """Whether a lone word such as "Prompts" only stands above the real header."""
    between = list(filter(None, map(_filled, top[first.row + 1 : later.row])))
    if len(_filled(later.cells)) == 1:
        return not between and plain_name(_filled(first.cells)[0]) == "prompts"
    below = next((cells for cells in top[later.row + 1 :] if _filled(cells)), [])
    is_like_a_header = not any(map(_LIKE_DATA.fullmatch, _filled(later.cells)))
    return is_like_a_header and len(between) <= 3 and len(below) >= len(_filled(later.cells))


def likely_headings(tops: Iterable[list[Cells]]) -> list[str]:
    """The first of the fullest rows. Titles above a header fill fewer cells."""
    rows = [_filled(cells) for top in tops for cells in top[:10]]
    short = [row for row in rows if all(len(text) <= 60 for text in row)]
    return max(short, key=len, default=[])


def no_header(tops: Iterable[list[Cells]], fields: Sequence[str]) -> UnknownLayout:
    names = '" and "'.join(fields) or "prompt"
    return UnknownLayout(f'It has no column headed "{names}".', likely_headings(tops))


def check_width(cells: Cells) -> None:
    if len(cells) > MAX_COLUMNS:
        raise UserError(f"It is over the limit of {MAX_COLUMNS:,} columns.")


def keyed_rows(header: Header, numbered: Iterable[tuple[int, Cells]], unit: str) -> Iterator[Row]:
    check_width(header.cells)
    names = [text or f"column {at}" for at, text in enumerate(_texts(header.cells), 1)]
    plain_header = list(map(plain_name, _filled(header.cells)))
    for number, cells in numbered:
        filled = _filled(cells)
        # Files that were joined repeat their header.
        if not filled or (
            len(filled) == len(plain_header) and list(map(plain_name, filled)) == plain_header
        ):
            continue
        fields: dict[str, Any] = {}
        for at, cell in enumerate(cells):
            name = names[at] if at < len(names) else f"column {at + 1}"
            # A space keeps a repeated heading apart, for the layout to refuse if it needs it.
            fields[f"{name} " if name in fields else name] = cell
        yield Row(unit, number, dict.fromkeys(names) | fields, header.delimiter)


def _reader(lines: Iterable[str], delimiter: str, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=delimiter, strict=strict, skipinitialspace=True)


def csv_tops(head: Sequence[str]) -> dict[str, list[Cells]]:
    """The first rows of a file, read with each delimiter."""
    tops: dict[str, list[Cells]] = {delimiter: [] for delimiter in _DELIMITERS}
    for delimiter, top in tops.items():
        with suppress(csv.Error):  # the wrong delimiter, or a fault that reading it all will name
            rows = islice(_reader(head, delimiter), ROWS_ABOVE_A_HEADER)
            top.extend(cells[: MAX_COLUMNS + 1] for cells in rows)
    return tops


def has_header(head: Sequence[str], fields: Sequence[str]) -> bool:
    """Whether a text file is a table, as spreadsheets save "Text (tab delimited)"."""
    lines = [line[:10_000].rstrip("\n") for line in head[:10]] or [""]
    # Prose has commas too, so only a first line of single words counts as such a header.
    rows = [re.split("[,;]", lines[0])] if re.fullmatch(r'[\w"]+([,;][\w"]+)+', lines[0]) else []
    rows += (line.split("\t") for line in lines if "\t" in line)
    top: list[Cells] = [[cell.strip('"') for cell in row] for row in rows]
    return find_header({"\t": top}, fields) is not None


def csv_rows(head: Sequence[str], lines: Iterable[str], fields: Sequence[str]) -> Iterator[Row]:
    """`head` holds the first of `lines` again."""
    tops = csv_tops(head)
    if (header := find_header(tops, fields)) is None:
        raise no_header(tops.values(), fields)
    return keyed_rows(header, _csv_cells(lines, header), "line")


def _csv_cells(lines: Iterable[str], header: Header) -> Iterator[tuple[int, Cells]]:
    rows, width = _reader(lines, header.delimiter, strict=True), len(header.cells)
    try:
        for cells in filter(any, islice(rows, header.row + 1, None)):
            if any(cell.strip() for cell in cells[width:]):
                raise UserError(
                    f"Line {rows.line_num} has more cells than the header. "
                    f'Put a prompt that holds "{header.delimiter}" in double quotes.'
                )
            yield rows.line_num, cells[:width]
    except csv.Error as error:
        raise UserError(f"The quotes are wrong near line {rows.line_num}: {error}.") from None
