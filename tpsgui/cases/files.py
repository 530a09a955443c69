"""A prompt file's rows, one at a time, whatever kind of file it is."""

import gzip
import io
import re
import zlib
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property, partial
from itertools import chain
from pathlib import Path
from typing import IO, Literal, TextIO

from tpsgui.cases import json_rows, tables, workbooks
from tpsgui.cases.pasted import looks_like_request, read_request
from tpsgui.cases.rows import Row, UnknownLayout
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_ROW_BYTES, MAX_ROWS, MB

FileKind = Literal["workbook", "parquet", "table", "lines", "document", "curl", "text"]

_KINDS: dict[str, FileKind] = {
    **dict.fromkeys((".xlsx", ".xlsm"), "workbook"),
    ".parquet": "parquet",
    **dict.fromkeys((".csv", ".tsv"), "table"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson", ".har"), "document"),
    **dict.fromkeys((".curl", ".sh", ".cmd", ".bat"), "curl"),
    **dict.fromkeys(("", ".txt", ".text", ".md", ".prompt", ".prompts"), "text"),
}
_SEPARATOR = re.compile(r"[ \t]*-{3,}\s*")
_DOCUMENT_START = re.compile(r'\s*(\[\s*)?(\{\s*"|\[\s*")')
_HEAD_CHARACTERS = 4 * MB
_HEAD_LINES = 2000
_ROWS_BEFORE_COUNTING = 50_000
"""A file that then seems near the limit is counted, which is far quicker than reading it."""
_PARQUET_ROWS_AT_ONCE = 256


@contextmanager
def errors_about(path: Path) -> Iterator[None]:
    opening = f"Cannot use the prompts in {path}."
    try:
        yield
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UserError(f"{opening} It is not a whole gzip file ({error}).") from None
    except OSError as error:
        raise UserError(f"Cannot read the prompts in {path}: {error.strerror or error}.") from error
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8, or as .xlsx.") from None
    except UnknownLayout as error:
        raise UnknownLayout(f"{opening} {error.fault}", error.fields) from None
    except (UserError, ValueError) as error:
        raise UserError(f"{opening} {error}") from None


def too_many_rows() -> UserError:
    return UserError(f"It is over the limit of {MAX_ROWS:,} rows or lines.")


class PromptFile:
    """Its methods raise whatever `errors_about` puts into words."""

    def __init__(self, path: Path, fields: Sequence[str] = ()) -> None:
        self.path, self.size_bytes = path, path.stat().st_size
        if not path.is_file():
            raise UserError("It is not a file.")
        self.share_read: Callable[[], float] = lambda: 0.0
        """Of the pass that `rows` is making."""
        self._fields = fields
        self._is_counted = False
        self._is_packed = path.suffix.lower() == ".gz"

    @cached_property
    def kind(self) -> FileKind:
        suffix = Path(self.path.name.lower().removesuffix(".gz")).suffix
        named = _KINDS.get(suffix)
        if named in ("workbook", "parquet"):
            if not self._is_packed:
                return named
            named = None
        if named in (None, "text", "document") and (found := self._kind_of_json(named)):
            return found
        if named is None:  # logs have many names, such as requests.log.1
            ending = f"{suffix}.gz" if self._is_packed else suffix
            raise UserError(
                f"A {ending} file cannot be read unless it holds JSON or JSON Lines. "
                "Save it as .xlsx, .csv, .jsonl or .txt."
            )
        start = "".join(self.head)
        if "\0" in start:
            raise UserError("It is not UTF-8 text. Save it as UTF-8.")
        if named != "text":
            return named
        # Other layouts get saved as .txt, and each of their lines would be raced as a prompt.
        if start.lstrip().startswith(("curl ", "curl.exe ")) and looks_like_request(start):
            return "curl"
        return "table" if tables.has_header(self.head, self._fields) else "text"

    @cached_property
    def head(self) -> list[str]:
        """Its first lines, of which the last may be only a start."""
        with self._text("replace") as text:
            return io.StringIO(text.read(_HEAD_CHARACTERS)).readlines()[:_HEAD_LINES]

    def _kind_of_json(self, named: FileKind | None) -> FileKind | None:
        first, *others = [line.strip() for line in self.head if not line.isspace()][:5] or [""]
        value = json_rows.decoded(first)
        if isinstance(value, dict):
            return "lines"
        if named == "document" and type(value) in (str, list):
            return "lines" if others else "document"
        # `tail` leaves the end of a line at the start.
        may_be_cut = first.endswith("}") if named == "text" else not first.endswith(("[", "{", ","))
        if may_be_cut and any(isinstance(json_rows.decoded(line), dict) for line in others):
            return "lines"
        start = "".join(self.head)
        is_whole = len(start) < _HEAD_CHARACTERS and len(self.head) < _HEAD_LINES
        if named == "text" and is_whole:
            return "document" if type(json_rows.decoded(start)) in (dict, list) else None
        return "document" if _DOCUMENT_START.match(start) else None

    def rows(
        self, note: Callable[[str], None], wanted: Container[int] | None = None
    ) -> Iterator[Row]:
        """With `wanted`, only the rows of those numbers."""
        for row in self._all_rows(note, wanted):
            if wanted is None or row.number in wanted:
                yield row

    def _all_rows(
        self, note: Callable[[str], None], wanted: Container[int] | None
    ) -> Iterator[Row]:
        if self.kind == "workbook":
            yield from workbooks.sheet_rows(self.path, self._fields, note)
            return
        if self.kind == "parquet":
            yield from self._parquet_rows()
            return
        # A log may be cut inside a character, which spoils only that line.
        errors = "surrogateescape" if self.kind in ("lines", "document") else "strict"
        with self._text(errors, is_watched=True) as text:
            if self.kind == "lines":
                yield from json_rows.line_rows(self._lines(text), wanted)
            elif self.kind == "document":
                yield from self._document_rows(text)
            elif self.kind == "table":
                yield from tables.csv_rows(self.head, self._lines(text), self._fields)
            elif self.kind == "curl":
                yield Row("line", 1, read_request(text.read(MAX_ROW_BYTES + 1)))
            elif self._fields:
                raise UserError(f'It is plain text, so it has no field "{self._fields[0]}".')
            else:
                yield from self._text_rows(text)

    @contextmanager
    def _bytes(self, is_watched: bool = False) -> Iterator[IO[bytes] | gzip.GzipFile]:
        with self.path.open("rb") as raw:
            if is_watched:
                self.share_read = lambda: min(1.0, raw.tell() / max(1, self.size_bytes))
            yield gzip.GzipFile(fileobj=raw) if self._is_packed else raw

    @contextmanager
    def _text(self, errors: str, is_watched: bool = False) -> Iterator[TextIO]:
        with self._bytes(is_watched) as data, io.TextIOWrapper(data, "utf-8-sig", errors) as text:
            yield text

    def _is_due_a_count(self, rows_read: int) -> bool:
        """True once at most."""
        if self._is_counted:
            return False
        self._is_counted = True
        # Unpacking reads ahead, which says little of how much is left.
        return self._is_packed or rows_read >= self.share_read() * MAX_ROWS / 2

    def _lines(self, text: TextIO) -> Iterator[str]:
        blank_characters = 0
        for number, line in enumerate(iter(partial(text.readline, MAX_ROW_BYTES + 1), ""), 1):
            if len(line) > MAX_ROW_BYTES:
                raise UserError(f"Line {number:,} is over the {MAX_ROW_BYTES // MB} MB limit.")
            if (
                line.isspace()
                and (blank_characters := blank_characters + len(line)) > MAX_ROW_BYTES
            ):
                raise json_rows.too_much_blank_space()
            if number == _ROWS_BEFORE_COUNTING and self._is_due_a_count(number):
                self._count_lines()
            if number > MAX_ROWS:
                raise too_many_rows()
            yield line

    def _count_lines(self) -> None:
        with self._bytes() as data:
            feeds = returns = 0
            for chunk in iter(partial(data.read, MB), b""):
                feeds, returns = feeds + chunk.count(b"\n"), returns + chunk.count(b"\r")
                if feeds > MAX_ROWS or returns > MAX_ROWS:
                    raise too_many_rows()

    def _document_rows(self, text: TextIO) -> Iterator[Row]:
        for row in json_rows.document_rows(text):
            if row.number == _ROWS_BEFORE_COUNTING and self._is_due_a_count(row.number):
                with self._text("replace") as whole:
                    if json_rows.has_more_rows_than(MAX_ROWS, whole):
                        raise too_many_rows()
            yield row

    def _text_rows(self, text: TextIO) -> Iterator[Row]:
        with self._text("strict") as ahead:
            separators = sum(1 for line in self._lines(ahead) if _SEPARATOR.fullmatch(line))
        if not separators:
            numbered = enumerate(self._lines(text), 1)
            yield from (Row("line", number, line) for number, line in numbered if line.strip())
            return
        number, part = 1, io.StringIO()
        for line in chain(self._lines(text), ["---"]):
            if not _SEPARATOR.fullmatch(line):
                part.write(line)
                if part.tell() > MAX_ROW_BYTES:
                    raise UserError(f"Prompt {number} is over the {MAX_ROW_BYTES // MB} MB limit.")
                continue
            if part.getvalue().strip():
                yield Row("prompt", number, part.getvalue())
            number, part = number + 1, io.StringIO()

    def _parquet_rows(self) -> Iterator[Row]:
        try:
            import pyarrow
            import pyarrow.parquet
        except ImportError:
            raise UserError('Parquet needs an extra: pip install "tpsgui[parquet]".') from None
        number = 0
        try:
            with pyarrow.parquet.ParquetFile(self.path, buffer_size=MB, pre_buffer=False) as file:
                if (total := file.metadata.num_rows) > MAX_ROWS:
                    raise too_many_rows()
                self.share_read = lambda: number / total
                for batch in file.iter_batches(_PARQUET_ROWS_AT_ONCE):
                    for value in batch.to_pylist(maps_as_pydicts="lossy"):
                        number += 1
                        yield Row("row", number, _without_nulls(value))
        except pyarrow.ArrowException as error:
            raise UserError(f"It is not a sound Parquet file ({error}).") from None


def _without_nulls(value: object) -> object:
    """Parquet gives each object every field that any other in its column has."""
    if isinstance(value, dict):
        return {name: _without_nulls(inner) for name, inner in value.items() if inner is not None}
    return list(map(_without_nulls, value)) if isinstance(value, list) else value
