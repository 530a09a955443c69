"""The first pass over a log, which keeps a few numbers for each request and none of its text."""

import json
import math
from array import array
from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tpsgui.cases.exports import Envelope
from tpsgui.cases.files import PromptFile, errors_about, too_many_rows
from tpsgui.cases.json_rows import rows_within
from tpsgui.cases.layouts import Entry, RowReader
from tpsgui.cases.notes import ReadingNotes
from tpsgui.cases.prefixes import prefixes_of
from tpsgui.cases.replies import reply_text
from tpsgui.cases.rows import PAID_OMISSIONS, BrokenLine, Row, UnknownLayout, Unusable
from tpsgui.prompts.case import Case
from tpsgui.prompts.prompt import FIRST_MESSAGE
from tpsgui.protocols.conversation import images_in
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MAX_ROWS

Integers = NDArray[np.int64]
OnReading = Callable[[float], None]
"""Is told the share that has been read. It may raise an exception to cancel."""

_BYTES_PER_TOKEN, _TOKENS_PER_IMAGE = 4, 1000
_FIRST_PREFIXES, _LAST_PREFIXES = 64, 16
"""Other conversations share a request's first prefixes, and its own earlier turns the last."""
_ROWS_PER_UPDATE = 100
_MOST_UNKNOWN_ROWS = 20_000
"""With no request among them, the file is in no known layout."""
_MOST_MODELS = 100
_EXAMPLE_CHARACTERS = 400

REQUEST = np.dtype(
    [
        (name, np.int64)
        for name in (
            *("file", "row", "within"),  # where it is: one line can hold many rows
            *("input_tokens", "output_tokens"),  # the second is 0 if it is not known
            *("characters", "blocks"),  # of its text, or of its trace's "hash_ids"
            *("prefixes", "opening_prefixes"),  # how many it has, and those before its messages
            *("session", "trace", "call", "parent_call"),  # hashes, or 0
        )
    ]
)


def rows_of(
    file: PromptFile, note: Callable[[str], None], wanted: Container[int] | None = None
) -> Iterator[tuple[Row, int]]:
    """Each with its number within the line or entry that holds it."""
    for row in file.rows(note, wanted):
        if row.in_table or isinstance(row.value, str):
            yield row, 0
        else:
            for within, value in enumerate(rows_within(row.value)):
                yield row if value is row.value else row._replace(value=value), within


class LogIndex:
    def __init__(self, files: Sequence[PromptFile], fields: Sequence[str]) -> None:
        self.notes = ReadingNotes()
        self.tools, self.models = Counter[str](), Counter[str]()
        self.utc_offset_s: float | None = None
        self.lacks_time_unit = False
        self.unsent_times_s, self.unsent_counts = array("d"), array("q")
        """Of calls that were paid for and cannot be sent. The counts are pairs: input, output."""
        self._files = files
        self._reader = RowReader(fields, self.notes.add, keeps_cases=False)
        self._requests, self._times_s = array("q"), array("d")
        self._digests, self._sizes = array("q"), array("i")
        self._unknown: tuple[PromptFile, UnknownLayout] | None = None
        """The first row in no known layout. Only a log can do without such rows."""

    @property
    def is_log(self) -> bool:
        return self._reader.has_met_requests

    def arrays(self) -> tuple[NDArray[Any], NDArray[np.float64], Integers, NDArray[np.int32]]:
        """The requests, their times (NaN if unknown), and their prefixes' digests and sizes."""
        return (
            np.frombuffer(self._requests, REQUEST),
            np.frombuffer(self._times_s, np.float64),
            np.frombuffer(self._digests, np.int64),
            np.frombuffer(self._sizes, np.int32),
        )

    def read(self, on_reading: OnReading) -> None:
        total_bytes, done_bytes, count = max(1, sum(f.size_bytes for f in self._files)), 0, 0
        for number, file in enumerate(self._files):
            self.notes.place = ""
            with errors_about(file.path):
                for row, within in rows_of(file, self.notes.add):
                    if count % _ROWS_PER_UPDATE == 0:
                        on_reading((done_bytes + file.share_read() * file.size_bytes) / total_bytes)
                    if (count := count + 1) > MAX_ROWS:
                        raise too_many_rows()
                    self.notes.place = self.place(number, row.number, within, row.unit)
                    self._add(number, row, within)
            done_bytes += file.size_bytes
        self.notes.place = ""
        if self._unknown and not self.is_log:
            with errors_about(self._unknown[0].path):
                raise self._unknown[1]
        if not self._times_s:
            with errors_about(self._files[0].path):
                raise UserError(" ".join(["It holds no prompts.", *self.notes.sentences()[:3]]))

    def place(self, file: int, row: int, within: int, unit: str = "row") -> str:
        place = f"{unit} {row}, entry {within + 1}" if within else f"{unit} {row}"
        return f"{place} of {self._files[file].path.name}" if len(self._files) > 1 else place

    def _add(self, file: int, row: Row, within: int) -> None:
        if isinstance(row.value, BrokenLine):
            self._leave_out(
                row, Unusable("A line is cut off, or is not valid JSON", "not valid JSON")
            )
            return
        try:
            entry = self._reader.read(row)
        except UnknownLayout as fault:
            placed = UnknownLayout(f"At {self.notes.place}: {fault.fault}", fault.fields)
            self._unknown = self._unknown or (self._files[file], placed)
            self._leave_out(row, Unusable("A row of the log holds no request", "without a request"))
            if not self.is_log and self.notes.omissions.total() > _MOST_UNKNOWN_ROWS:
                raise self._unknown[1] from None
        except UserError as fault:
            if row.in_table or not self.is_log:
                raise UserError(f"At {self.notes.place}: {fault}") from None
            self._leave_out(row, Unusable(str(fault)))
        except RecursionError:
            self._leave_out(row, Unusable("The row is nested too deeply"))
        else:
            self._add_entry(entry, (file, row.number, within), row)

    def _leave_out(self, row: Row, fault: Unusable) -> None:
        start = _start_of(row.value) if self.notes.wants_example(fault.omission) else ""
        self.notes.leave_out(fault.omission, str(fault), start)

    def _add_entry(self, entry: Entry, where: tuple[int, int, int], row: Row) -> None:
        envelope = entry.envelope
        at_s = math.nan if envelope.at_s is None else envelope.at_s
        if envelope.tool:
            self.tools[envelope.tool] += 1
        if entry.case:
            self._add_request(entry.case, envelope, entry.size_bytes, where)
            self._times_s.append(at_s)
        elif refusal := envelope.refusal:
            self._leave_out(row, refusal)
            if refusal.omission in PAID_OMISSIONS:
                self.unsent_times_s.append(at_s)
                self.unsent_counts.extend(count or 0 for count in envelope.counts)

    def _add_request(
        self, case: Case, envelope: Envelope, size_bytes: int, where: tuple[int, int, int]
    ) -> None:
        prefixes = prefixes_of(case)
        if len(prefixes) > _FIRST_PREFIXES + _LAST_PREFIXES:
            del prefixes[_FIRST_PREFIXES:-_LAST_PREFIXES]
        opening = 0
        for prefix in prefixes:
            self._digests.append(prefix.digest)
            self._sizes.append(prefix.size)
            opening += (prefix.part, prefix.offset) <= (FIRST_MESSAGE, 0)
        input_tokens, output_tokens = envelope.counts
        if not input_tokens:
            input_tokens = _tokens(size_bytes) + _TOKENS_PER_IMAGE * len(images_in(case.prompt))
        if not output_tokens and case.reply:
            output_tokens = _tokens(len(reply_text(case.reply).encode()))
        # One call is the same request under the same id. A span's parent may repeat it too.
        whole = prefixes[-1].digest if prefixes and envelope.at_s is not None else 0
        self._requests.extend(
            (
                *where,
                input_tokens,
                output_tokens or 0,
                0 if case.lengths else prefixes[-1].size,
                len(case.lengths.block_ids) if case.lengths else 0,
                len(prefixes),
                opening,
                hash(envelope.session),
                hash(envelope.trace),
                hash((envelope.id, whole)) if envelope.id and whole else 0,
                hash((envelope.parent_id, whole)) if envelope.parent_id and whole else 0,
            )
        )
        if envelope.model and (envelope.model in self.models or len(self.models) < _MOST_MODELS):
            self.models[envelope.model] += 1
        if self.utc_offset_s is None and envelope.at_s is not None:
            self.utc_offset_s = envelope.utc_offset_s
        self.lacks_time_unit |= envelope.lacks_time_unit


def _tokens(size_bytes: int) -> int:
    return math.ceil(size_bytes / _BYTES_PER_TOKEN)


def _start_of(value: object) -> str:
    if isinstance(value, BrokenLine):
        return value.text[:_EXAMPLE_CHARACTERS]
    if isinstance(value, dict):  # nested values may hold headers, with their keys
        value = {name: inner for name, inner in value.items() if not isinstance(inner, dict | list)}
    return json.dumps(value, ensure_ascii=False, default=str)[:_EXAMPLE_CHARACTERS]
