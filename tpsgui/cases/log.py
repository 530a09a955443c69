"""A log or prompt file, read once for its numbers, from which cases are then drawn."""

import asyncio
import math
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from datetime import datetime, timedelta, timezone
from itertools import groupby, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from tpsgui.cases import profile, tables, workbooks
from tpsgui.cases.conversations import PrefixUses
from tpsgui.cases.exports import FIRST_CLOCK_S
from tpsgui.cases.files import PromptFile, errors_about
from tpsgui.cases.index import Integers, LogIndex, OnReading, rows_of
from tpsgui.cases.layouts import RowReader, text_fields
from tpsgui.cases.prefixes import prefixes_of
from tpsgui.cases.sampling import fair_order
from tpsgui.cases.traces import (
    UNIX_EPOCH_IN_DAYS,
    TimeUnit,
    are_spreadsheet_days,
    block_tokens_of,
    time_unit_of,
)
from tpsgui.cases.warmth import LoggedTurn, WarmthFinder
from tpsgui.prompts.case import USUAL_BLOCK_TOKENS, Case
from tpsgui.prompts.traffic import AverageRequest, Logged, Traffic
from tpsgui.system.errors import UserError
from tpsgui.system.limits import MB
from tpsgui.system.threads import in_background

_MOST_SAMPLE_CHARACTERS = 256 * MB
"""A run that needs more goes round its sample again."""
_ROWS_SAMPLED = 50
_PROGRESS_EVERY_S = 0.1


class LogSource(NamedTuple):
    paths: tuple[Path, ...]
    """Several make one log."""
    fields: tuple[str, ...] = ()
    """Those that make the prompt, where the layout is not a known one."""
    time_unit: TimeUnit | None = None
    block_tokens: int | None = None
    """A trace's, where they cannot be worked out."""


def _ignore(_: object) -> None:
    pass


class RequestLog:
    """Reading raises UserError. Its subclasses UnknownLayout and UnknownUnit ask for a choice."""

    def __init__(self, source: LogSource, on_reading: OnReading = _ignore) -> None:
        self.source = source
        self._files = _files_of(source)
        index = LogIndex(self._files, source.fields)
        index.read(on_reading)
        self.size_bytes = sum(file.size_bytes for file in self._files)
        self.tool = next((name for name, _ in index.tools.most_common(1)), "")
        """Whose export it is, if that is known."""
        self.model = next((name for name, _ in index.models.most_common(1)), "")
        """The one that most of its requests went to."""
        self.utc_offset_s = index.utc_offset_s or 0.0
        self._requests, times_s, digests, sizes = _without_copies(index)
        self._times_s = self._in_seconds(index, times_s)
        self._block_tokens = self._settled_block_tokens(index)
        self.has_prefixes = index.is_log or bool(self._requests["blocks"].any())
        """Whether it holds whole requests or shared blocks, which caches are meant for."""
        self._find_conversations(digests, sizes)
        unsent_s = np.frombuffer(index.unsent_times_s)
        all_s = np.concatenate([self._times_s, unsent_s])
        self.arrivals_s = np.sort(all_s[~np.isnan(all_s)]) if self._is_timed else np.zeros(0)
        """When each call came, in order."""
        self.traffic = self._traffic(index)
        self.notes = index.notes

    @property
    def input_tokens(self) -> Integers:
        sizes: Integers = self._requests["input_tokens"]
        return sizes

    @property
    def _is_timed(self) -> bool:
        return bool(np.isnan(self._times_s).mean() < 0.5)

    def _in_seconds(self, index: LogIndex, stamps: profile.Times) -> profile.Times:
        known = stamps[~np.isnan(stamps)]
        if not (index.lacks_time_unit and len(known)):
            return stamps
        if not self.source.time_unit and are_spreadsheet_days(known):
            index.notes.add("The times are taken to be a spreadsheet's dates")
            return (stamps - UNIX_EPOCH_IN_DAYS) * profile.DAY_S
        unit = self.source.time_unit or time_unit_of(known)
        if unit == "s" and not self.source.time_unit:
            index.notes.add("The times are taken to be seconds")
        return stamps if unit == "s" else stamps / 1000

    def _settled_block_tokens(self, index: LogIndex) -> int:
        traced = self._requests[self._requests["blocks"] > 0]
        if self.source.block_tokens or not len(traced):
            return self.source.block_tokens or USUAL_BLOCK_TOKENS
        size = block_tokens_of(traced["input_tokens"], traced["blocks"])
        if size != USUAL_BLOCK_TOKENS:
            index.notes.add(f"The trace's blocks are taken to have {size} tokens each")
        return size

    def _find_conversations(self, digests: Integers, sizes: NDArray[np.int32]) -> None:
        requests, count = self._requests, len(self._requests)
        self._clock_s = _filled(self._times_s) if self._is_timed else np.zeros(count)
        self._in_time = np.argsort(self._clock_s, kind="stable")
        rank = np.argsort(self._in_time)
        uses = PrefixUses(requests, digests, sizes, rank)
        _, conversations, turns = np.unique(
            uses.conversations(), return_inverse=True, return_counts=True
        )
        if self._is_timed:
            self._repeated_sizes = uses.repeated_sizes(self._clock_s)
        else:
            self._repeated_sizes = uses.repeated_sizes_without_times(conversations)
        weights = requests["input_tokens"] + requests["output_tokens"]
        order = fair_order(turns, np.bincount(conversations, weights).astype(np.int64))
        self._conversations = np.argsort(order)[conversations]
        """For each request, its conversation's place in the seeded order."""
        self._in_order = np.lexsort((rank, self._conversations))
        """The requests in that order, turn by turn."""
        self._ends = np.cumsum(turns[order])

    def _repeated_tokens(self, requests: NDArray[Any], sizes: Integers) -> Integers:
        tokens, characters = requests["input_tokens"], requests["characters"]
        of_text = tokens * sizes // np.maximum(1, characters)
        repeated: Integers = np.where(characters, of_text, sizes * self._block_tokens)
        return np.minimum(repeated, tokens.astype(np.int64), out=repeated)

    def _traffic(self, index: LogIndex) -> Traffic:
        inputs, outputs = self.input_tokens, self._requests["output_tokens"]
        unsent = np.frombuffer(index.unsent_counts, np.int64).reshape(-1, 2)
        mean_input, mean_output = (
            _known_mean(np.concatenate(each))
            for each in zip((inputs, outputs), unsent.T, strict=True)
        )
        repeated = self._repeated_tokens(self._requests, self._repeated_sizes).sum() / inputs.sum()
        sent_output = _known_mean(outputs)
        traffic = Traffic(
            requests=len(inputs),
            conversations=len(self._ends),
            left_out=index.notes.omissions.total(),
            input_tokens=int(inputs.sum()),
            output_tokens=round(sent_output * len(outputs)) or None,
            average=AverageRequest(
                mean_input, float(mean_input * repeated), mean_output if sent_output else None
            ),
        )
        if not len(times_s := self.arrivals_s):
            return traffic
        return replace(
            traffic,
            first_at=self._clock_time(times_s[0]),
            last_at=self._clock_time(times_s[-1]),
            span_s=float(times_s[-1] - times_s[0]),
            peak_rate=profile.peak_rate(times_s),
            monthly_requests=profile.monthly_requests(times_s),
        )

    def _clock_time(self, at_s: float) -> str | None:
        zone = timezone(timedelta(seconds=self.utc_offset_s))
        return datetime.fromtimestamp(at_s, zone).isoformat() if at_s >= FIRST_CLOCK_S else None

    def requests_in(self, conversations: int) -> int:
        """How many the first conversations of the seeded order have."""
        return int(self._ends[min(conversations, len(self._ends)) - 1])

    def conversations_for(self, requests: int) -> int:
        """How many conversations of the seeded order it takes to have that many."""
        return min(len(self._ends), int(np.searchsorted(self._ends, requests)) + 1)

    def sample(self, count: int) -> list[Case]:
        """Whole conversations of at least that many requests, in the seeded order.

        If that is all of them, they come in the file's own order.
        """
        characters = np.cumsum(self._requests["characters"][self._in_order[:count]])
        count = min(count, int(np.searchsorted(characters, _MOST_SAMPLE_CHARACTERS)) + 1)
        if count < len(self._requests):
            return self._cases(self._in_order[: self.requests_in(self.conversations_for(count))])
        return self.all_cases()

    def all_cases(self) -> list[Case]:
        """In the file's order, unless it is a trace of lengths."""
        has_text = self._requests["characters"].any()
        return self._cases(np.arange(len(self._requests)) if has_text else self._in_time)

    def stretch(self, choose: Callable[[profile.Times], slice]) -> list[Case]:
        """Requests that follow each other in time. `choose` picks them by all the log's times."""
        if np.isnan(self._times_s).any():
            raise UserError(
                'arrivals = "trace" needs a prompt file that gives every request a time.'
            )
        return self._cases(self._in_time[choose(self._times_s[self._in_time])])

    def _cases(self, numbers: Integers) -> list[Case]:
        """The second pass."""
        cases = self._fetched(numbers)
        first_s = np.nanmin(self._times_s[numbers], initial=math.inf)
        finder = WarmthFinder(has_follow_ups=len(self._ends) < len(self._requests))
        in_order = self._in_order[np.isin(self._in_order, numbers)].tolist()
        for conversation, group in groupby(in_order, self._conversations.item):
            members = list(group)
            turns = [
                LoggedTurn(cases[n], self._clock_s.item(n), self._repeated_sizes.item(n))
                for n in members
            ]
            warmths, sizes = zip(*finder.of_conversation(turns), strict=True)
            requests = self._requests[members]
            repeated = self._repeated_tokens(requests, np.array(sizes)).tolist()
            counts = requests[["input_tokens", "output_tokens"]].tolist()
            for turn, number in enumerate(members):
                (input_tokens, output_tokens), at_s = counts[turn], self._times_s[number] - first_s
                cases[number] = replace(
                    cases[number],
                    at_s=None if math.isnan(at_s) else round(float(at_s), 6),
                    logged=Logged(
                        *(conversation, turn, input_tokens, repeated[turn], output_tokens or None),
                        has_reply=cases[number].reply is not None,
                    ),
                    warmth=warmths[turn],
                )
        return [cases[number] for number in numbers.tolist()]

    def _fetched(self, numbers: Integers) -> dict[int, Case]:
        wanted: dict[int, dict[tuple[int, int], int]] = defaultdict(dict)
        places = self._requests[["file", "row", "within"]][numbers].tolist()
        for number, (file_number, row_number, within) in zip(numbers.tolist(), places, strict=True):
            wanted[file_number][row_number, within] = number
        reader, cases = RowReader(self.source.fields, _ignore, keeps_cases=True), {}
        for file_number, left in wanted.items():
            file = self._files[file_number]
            with errors_about(file.path):
                for row, within in rows_of(file, _ignore, {number for number, _ in left}):
                    if (row.number, within) in left:
                        number = left.pop((row.number, within))
                        cases[number] = self._as_indexed(reader.read(row).case, number)
                        if not left:
                            break
                if left:
                    raise _changed()
        return cases

    def _as_indexed(self, case: Case | None, number: int) -> Case:
        if case and case.lengths:
            return replace(case, lengths=replace(case.lengths, block_tokens=self._block_tokens))
        if case is None or prefixes_of(case)[-1].size != self._requests["characters"][number]:
            raise _changed()
        return case


def _changed() -> UserError:
    return UserError("It changed while it was being read. Use a copy of it.")


def _files_of(source: LogSource) -> list[PromptFile]:
    files = []
    for path in {path.resolve(): path for path in source.paths}.values():
        with errors_about(path):
            files.append(PromptFile(path, source.fields))
    return files


def _without_copies(
    index: LogIndex,
) -> tuple[NDArray[Any], NDArray[np.float64], Integers, NDArray[np.int32]]:
    """Exports overlap, and a call is traced by both a framework and the client within it."""
    requests, times_s, digests, sizes = index.arrays()
    calls = requests["call"]
    is_first = np.zeros(len(calls), bool)
    is_first[np.unique(calls, return_index=True)[1]] = True
    is_copy = (calls != 0) & (~is_first | np.isin(requests["parent_call"], calls[calls != 0]))
    if is_copy.all() or not is_copy.any():
        return requests, times_s, digests, sizes
    for place in requests[["file", "row", "within"]][is_copy].tolist():
        index.notes.place = index.place(*place)
        index.notes.leave_out("logged twice", "The same call is in the log twice")
    index.notes.place = ""
    kept = np.repeat(~is_copy, requests["prefixes"])
    return requests[~is_copy], times_s[~is_copy], digests[kept], sizes[kept]


def _filled(times_s: NDArray[np.float64]) -> NDArray[np.float64]:
    """A row without a time takes that of its neighbours."""
    known = np.flatnonzero(~np.isnan(times_s))
    return np.interp(np.arange(len(times_s)), known, times_s[known])


def _known_mean(counts: Integers) -> float:
    return float(counts.sum() / max(1, np.count_nonzero(counts)))


class _Latest:
    """The window reads a log to show it, and set-up needs the same one again."""

    lock = threading.Lock()
    key: object = None
    log: RequestLog | None = None


def read_log(source: LogSource, on_reading: OnReading = _ignore) -> RequestLog:
    """Waits for the disk, unless these files were the last to be read and have not changed."""
    stats = [file.path.stat() for file in _files_of(source)]
    key = (source, [(each.st_ino, each.st_size, each.st_mtime_ns) for each in stats])
    with _Latest.lock:
        if _Latest.log is None or _Latest.key != key:
            _Latest.log = None  # frees its memory first
            _Latest.key, _Latest.log = key, RequestLog(source, on_reading)
        return _Latest.log


async def read_in_background(source: LogSource, on_progress: OnReading) -> RequestLog:
    """`on_progress` is called in the event loop. Cancelling the task stops the reading."""
    share, is_wanted = 0.0, True

    def on_reading(share_read: float) -> None:
        nonlocal share
        share = share_read
        if not is_wanted:
            raise UserError("The reading was cancelled.")

    reading = asyncio.ensure_future(in_background(lambda: read_log(source, on_reading)))
    try:
        while not (await asyncio.wait([reading], timeout=_PROGRESS_EVERY_S))[0]:
            on_progress(share)
        return reading.result()
    finally:
        is_wanted = False
        reading.cancel()


def candidate_fields(path: Path) -> list[str]:
    """The columns or fields that a `LogSource` could name."""
    with errors_about(path):
        file = PromptFile(path)
        if file.kind == "workbook":
            return workbooks.sheet_headings(path)
        if file.kind == "table" or (file.kind == "text" and "\t" in "".join(file.head[:1])):
            return tables.likely_headings(tables.csv_tops(file.head).values())
        rows: Iterable[tuple[Any, int]] = islice(rows_of(file, _ignore), _ROWS_SAMPLED)
        return list(dict.fromkeys(name for row, _ in rows for name in text_fields(row.value)))
