"""The rows of JSON Lines, or of a JSON document of any size, wherever in it they sit."""

import json
import re
from collections.abc import Container, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, TextIO

import msgspec

from tpsgui.cases.rows import BrokenLine, Row
from tpsgui.protocols.fields import Json, list_at, string_at
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_ROW_BYTES, MB

_WRAPPERS = {"log", "batches", "resourceSpans", "scopeSpans", "instrumentationLibrarySpans"}
"""What they hold is searched for lists of rows in its turn."""
_LISTS = {"data", "entries", "spans", "runs", "traces", "rows", "results", "logs", "requests"}
_HOLDERS = {*_WRAPPERS, *_LISTS, "observations", "child_runs", "post", "logEvents"}
_SIGNS_OF_A_ROW = {"messages", "prompt", "question", "instruction", "contents", "conversations"}
_BLANK = re.compile(r"[ \t\r\n]*")
_COMMA = re.compile(r"[ \t\r\n]*,[ \t\r\n]*")
_READ_AT_ONCE = MB


def too_much_blank_space() -> UserError:
    return UserError(f"It has blank space that is over the {MAX_ROW_BYTES // MB} MB limit.")


def decoded(text: str) -> Any:
    """A BrokenLine if it is not JSON."""
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError):
        pass
    try:
        return json.loads(text.lstrip("\ufeff"))  # slower, but takes NaN as Python writes it
    except (ValueError, RecursionError):
        return BrokenLine(text)


def line_rows(lines: Iterable[str], wanted: Container[int] | None) -> Iterator[Row]:
    """Only the lines that are `wanted` are decoded, which keeps a second pass quick."""
    for number, line in enumerate(lines, 1):
        if (wanted is None or number in wanted) and not line.isspace():
            yield Row("line", number, decoded(line))


def document_rows(file: TextIO) -> Iterator[Row]:
    return (Row("entry", number, each) for number, each in enumerate(_Document(file).values(), 1))


def has_more_rows_than(most: int, file: TextIO) -> bool:
    return any(True for _ in islice(_Document(file).values(), most, None))


def _is_message(value: object) -> bool:
    return isinstance(value, dict) and "role" in value and "content" in value


def rows_within(value: Any, depth: int = 8) -> Iterator[Any]:
    """The value itself, or the rows of the trace, batch or list that it is."""
    if isinstance(value, list) and depth:
        if value and all(map(_is_message, value)):
            yield {"messages": value}
        else:
            yield from chain.from_iterable(rows_within(each, depth - 1) for each in value)
    elif isinstance(value, dict) and depth and (held := _held(value)):
        yield from chain.from_iterable(rows_within(each, depth - 1) for each in held)
    else:
        yield value


def _held(value: Json) -> list[Any]:
    if _HOLDERS.isdisjoint(value) or not _SIGNS_OF_A_ROW.isdisjoint(value):
        return []
    held: list[Any] = []
    for name in (name for name in value if name in _HOLDERS):
        inner = [value[name]] if name == "log" else list_at(value, name)
        objects = [each for each in inner if isinstance(each, dict)]
        if name == "post":
            objects = _patched(objects, list_at(value, "patch"))
        elif name == "logEvents":  # CloudWatch
            objects = [decoded(string_at(each, "message")) for each in objects]
        elif name == "child_runs" and objects:
            objects.insert(0, value | {name: []})
        elif name == "observations" and value.get("sessionId"):
            objects = [each | {"sessionId": value["sessionId"]} for each in objects]
        held += objects
    return held


def _patched(posts: list[Json], patches: list[Any]) -> list[Json]:
    """LangSmith sends a run as it starts, and again as it ends."""
    runs: dict[object, Json] = {}
    for number, run in enumerate(each for each in (*posts, *patches) if isinstance(each, dict)):
        key = string_at(run, "dotted_order") or string_at(run, "id") or number
        runs[key] = runs.get(key, {}) | run
    return list(runs.values())


class _Document:
    """Walks down to the lists of rows, and decodes one row at a time."""

    def __init__(self, file: TextIO) -> None:
        self._file, self._decoder = file, json.JSONDecoder()
        self._text, self._at, self._lines_before = "", 0, 0

    def values(self) -> Iterator[Any]:
        while self._next():
            yield from self._walk(depth=8)

    def _walk(self, depth: int) -> Iterator[Any]:
        if self._next() == "{" and depth:
            yield from self._object(depth)
        elif self._next() == "[" and depth:
            yield from self._list()
        else:
            yield self._value()

    def _object(self, depth: int) -> Iterator[Any]:
        members: Json = {}
        has_rows = False
        for _ in self._items("}"):
            if not isinstance(name := self._value(), str):
                raise self._fault("Expecting a name in double quotes", self._at)
            self._skip(":")
            opening = self._next() if _SIGNS_OF_A_ROW.isdisjoint(members) else ""
            if name in _WRAPPERS and opening == "[":
                for _ in self._items("]"):
                    yield from self._walk(depth - 1)
            elif (name in _WRAPPERS and opening == "{") or (name in _LISTS and opening == "["):
                yield from self._walk(depth - 1)
            else:
                members[name] = self._value()
                continue
            has_rows = True
        if not has_rows:
            yield members

    def _list(self) -> Iterator[Any]:
        values = self._entries()
        for value in values:
            yield [value, *values] if _is_message(value) else value

    def _entries(self) -> Iterator[Any]:
        """Those that are at hand with their commas take a short way, since there are millions."""
        for _ in self._items("]"):
            self._next()
            text, decode = self._text, self._decoder.raw_decode
            with suppress(ValueError, RecursionError):  # `_value` reads more, or says what is wrong
                while comma := _COMMA.match(text, (found := decode(text, self._at))[1]):
                    self._at = comma.end()
                    yield found[0]
            yield self._value()

    def _items(self, closing: str) -> Iterator[None]:
        """Stops before each item of the list or object that opens here."""
        self._at += 1
        is_first = True
        while self._next() != closing:
            if not is_first:
                self._skip(",")
            is_first = False
            yield
        self._at += 1

    def _skip(self, sign: str) -> None:
        if self._next() != sign:
            raise self._fault(f"Expecting '{sign}'", self._at)
        self._at += 1

    def _next(self) -> str:
        """The next character that is not blank. Empty at the end."""
        for _ in range(MAX_ROW_BYTES // _READ_AT_ONCE + 1):
            self._at = _BLANK.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]
        raise too_much_blank_space()

    def _value(self) -> Any:
        self._next()
        while True:
            try:
                value, end = self._decoder.raw_decode(self._text, self._at)
            except json.JSONDecodeError as error:
                # A fault well before the end of what was read will not go away with more.
                is_cut = len(self._text) - error.pos < 16 or error.msg.startswith("Unterminated")
                if not (is_cut and self._read_more()):
                    raise self._fault(error.msg.removesuffix(" at"), error.pos) from None
            except (ValueError, RecursionError):
                raise self._fault("A value is too long or nested too deeply", self._at) from None
            else:
                if len(self._text) - end > 2 or not self._read_more():  # a number may go on
                    self._at = end
                    return value

    def _read_more(self) -> bool:
        if (held := len(self._text) - self._at) >= MAX_ROW_BYTES:
            raise UserError(f"A row is over the {MAX_ROW_BYTES // MB} MB limit.")
        if more := self._file.read(max(_READ_AT_ONCE, held)):
            self._lines_before += self._text.count("\n", 0, self._at)
            self._text, self._at = self._text[self._at :] + more, 0
        return bool(more)

    def _fault(self, message: str, at: int) -> UserError:
        line = self._lines_before + self._text.count("\n", 0, at) + 1
        return UserError(f"It is not valid JSON. {message} at line {line:,}.")
