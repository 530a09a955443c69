"""The user's own cases, from text, CSV, xlsx, JSON, JSON Lines or a curl command."""

import codecs
import gzip
import json
import re
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import islice
from pathlib import Path

from tpsgui.cases import tables
from tpsgui.cases.layouts import CaseFile, CaseReader, Row, UnknownLayout, text_fields
from tpsgui.cases.pasted import looks_like_request, read_request
from tpsgui.prompts.case import Case
from tpsgui.protocols.fields import parse
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_PROMPT_FILE_BYTES, MB

_KINDS = {
    **dict.fromkeys((".xlsx", ".xlsm"), "workbook"),
    **dict.fromkeys((".csv", ".tsv"), "table"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".curl", ".sh", ".cmd", ".bat"), "curl"),
    **dict.fromkeys(("", ".txt", ".text", ".md", ".prompt", ".prompts"), "text"),
}
_SEPARATOR = re.compile(r"^[ \t]*-{3,}[ \t]*$", re.MULTILINE)
_BLANK = re.compile(r"\s*")
_FIRST_LINE = re.compile(rb"[^\r\n]*")
_LOG_LINE = re.compile(r"^\{.*(?=\s*\Z|\n+\{)", re.MULTILINE)
_MOST_BROKEN_LINES = 100
_ROWS_SAMPLED = 50


def read_cases(path: Path, field: str = "", wanted: int | None = None) -> CaseFile:
    """`field` names the column or field of the prompts, where the layout is not a known one.

    Rows after the `wanted` number of cases are only counted, which keeps a long log quick.
    Raises UserError, or its subclass UnknownLayout if naming a field would help.
    """
    with _errors_about(path):
        kind, text = _contents(path, field)
        reader = CaseReader(field)
        if kind == "curl":
            request = read_request(text)
            reader.add_case(Case(request.prompt), "")
            for name in request.left_out:
                reader.note(f"Not sent: {name}")
            return replace(reader.finish(), is_conversations=True)
        if kind == "workbook":
            sheets = tables.read_sheets(path)
            title, rows = tables.sheet_rows(sheets, field)
            for other in (name for name, cells in sheets.items() if cells and name != title):
                reader.note(f'Not used: the sheet "{other}"')
        elif kind == "table":
            rows = tables.csv_rows(text, field)
        elif kind == "json":
            rows = _json_rows(text, reader.note)
        elif field:
            raise UserError(f'It is plain text, so it has no field "{field}".')
        else:
            rows = _text_rows(text)
        for row in rows:
            reader.add(row)
            if wanted and reader.has_first(wanted):
                break
        unread_rows = sum(1 for _ in rows)
        return replace(reader.finish(), unread_rows=unread_rows)


def candidate_fields(path: Path) -> list[str]:
    """The columns or fields that `read_cases` could be told to take the prompts from."""
    with _errors_about(path):
        kind, text = _contents(path, "")
        if kind == "workbook":
            return tables.sheet_headings(tables.read_sheets(path))
        if kind == "table" or (kind == "text" and "\t" in text.partition("\n")[0]):
            return tables.csv_headings(text)
        rows = islice(_json_rows(text, lambda *_: None), _ROWS_SAMPLED) if kind == "json" else ()
        return list(dict.fromkeys(name for row in rows for name in text_fields(row.value)))


@contextmanager
def _errors_about(path: Path) -> Iterator[None]:
    opening = f"Cannot use the prompts in {path}."
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{opening} It is not a whole gzip file ({error}).") from None
    except OSError as error:
        raise UserError(f"Cannot read the prompts in {path}: {error.strerror}.") from error
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8, or as .xlsx.") from None
    except UnknownLayout as error:
        raise UnknownLayout(f"{opening} {error.fault}", error.fields) from None
    except (UserError, ValueError) as error:
        raise UserError(f"{opening} {error}") from None


def _contents(path: Path, field: str) -> tuple[str, str]:
    """The kind of file, and its text unless it is a workbook."""
    too_large = f"It is over the {MAX_PROMPT_FILE_BYTES // MB} MB limit."
    if path.stat().st_size > MAX_PROMPT_FILE_BYTES:
        raise UserError(too_large)
    if not path.is_file():
        raise UserError("It is not a file.")
    is_packed = path.suffix.lower() == ".gz"
    kind = _KINDS.get(suffix := Path(path.name.lower().removesuffix(".gz")).suffix)
    if kind == "workbook" and not is_packed:
        return kind, ""
    with (gzip.open if is_packed else open)(path, "rb") as file:
        data = file.read(MAX_PROMPT_FILE_BYTES + 1)
    if len(data) > MAX_PROMPT_FILE_BYTES:
        raise UserError(too_large)
    if kind in (None, "workbook"):  # logs have many names, such as requests.log.1
        if not _is_json(data):
            raise UserError(
                f"A {suffix}{'.gz' * is_packed} file cannot be read unless it holds JSON or "
                "JSON Lines. Save it as .xlsx, .csv, .jsonl or .txt."
            )
        kind = "json"
    elif kind == "text" and _is_json(data):
        kind = "json"
    # A log may be cut off inside a character, and then its last line is skipped.
    text = codecs.getincrementaldecoder("utf-8-sig")().decode(data, final=kind != "json")
    if "\0" in text:
        raise UserError("It is not UTF-8 text. Save it as UTF-8.")
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return _kind_of_text(text, field) if kind == "text" else kind, text


def _is_json(data: bytes) -> bool:
    start = data.removeprefix(codecs.BOM_UTF8).lstrip()
    if not start.startswith((b"{", b"[")):
        return False
    first = parse(_FIRST_LINE.match(start)[0])  # type: ignore[index]
    return isinstance(first, dict) or isinstance(parse(start), dict | list)


def _kind_of_text(text: str, field: str) -> str:
    """Other layouts get saved as .txt, and each of their lines would be raced as a prompt."""
    if text.lstrip().startswith(("curl ", "curl.exe ")) and looks_like_request(text):
        return "curl"
    return "table" if tables.has_header(text, field) else "text"


def _text_rows(text: str) -> Iterator[Row]:
    has_separators = _SEPARATOR.search(text)
    unit, parts = (
        ("prompt", _SEPARATOR.split(text)) if has_separators else ("line", text.split("\n"))
    )
    return (Row(f"{unit} {number}", part) for number, part in enumerate(parts, 1) if part.strip())


def _json_rows(text: str, note: Callable[[str, str], None]) -> Iterator[Row]:
    """A writer that is stopped leaves part of a line, so JSON Lines can do without that line."""
    decoder, at, line, counted_to, broken_lines = json.JSONDecoder(), 0, 1, 0, 0
    while (start := _BLANK.match(text, at).end()) < len(text):  # type: ignore[union-attr]
        line, counted_to = line + text.count("\n", counted_to, start), start
        try:
            value, at = decoder.raw_decode(text, start)
        except (json.JSONDecodeError, RecursionError) as error:
            broken, broken_lines = _LOG_LINE.match(text, start), broken_lines + 1
            if not (at and broken) or broken_lines > _MOST_BROKEN_LINES:
                raise UserError(f"It is not valid JSON: {error}.") from None
            note("Skipped: A line is cut off, or is not valid JSON", f"line {line}")
            at = broken.end()
            continue
        if not isinstance(value, list):
            yield Row(f"line {line}", value)
        elif value and all(
            isinstance(each, dict) and each.keys() >= {"role", "content"} for each in value
        ):
            yield Row(f"line {line}", {"messages": value})
        else:
            within = f" at line {line}" if line > 1 else ""
            yield from (Row(f"entry {at}{within}", each) for at, each in enumerate(value, 1))
